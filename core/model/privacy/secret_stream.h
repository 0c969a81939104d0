#pragma once

#include <optional>

#include "core/model/privacy/secrets.h"

namespace gpuline {

/// One stream of a program's output, in which a secret may be split between writes or run over several lines.
class SecretStream {
 public:
  /// So much of the text before a cut is enough to tell whether a secret goes on after it.
  static constexpr std::size_t kLeadIn = 16 << 10;

  explicit SecretStream(const Secrets& secrets) : secrets_(secrets) {}

  /// What can be stored now. An end that may be the start of a secret is held back.
  std::string add(std::string_view bytes);
  /// Reads the end of a gap, in which a secret may start. Returns how many bytes that left out.
  std::size_t skip(std::string_view leadIn);
  /// Lets go of what is held, if it is too short to give a secret away: it may be the end of a prompt.
  std::string pause();
  std::string finish();

 private:
  /// What earlier lines say of the next one.
  struct Context {
    int keyLinesLeft = 0;  ///< After the start of a private key: how many more lines may lack a part of it.
    bool afterKeyLine = false;
    std::optional<std::size_t> blockIndent;  ///< Of a YAML key whose secret value follows.
    bool inLongSecret = false;               ///< The line goes on with one that was too long to hold.

    std::vector<SecretSpan> secretsIn(std::string_view line) const;
    /// Where the end of an unfinished line may be the start of a secret; its size if nowhere.
    std::size_t startOfPartial(std::string_view line) const;
    void pass(std::string_view line);
  };

  std::string release(bool last);

  const Secrets& secrets_;
  Context context_;           ///< Of the start of `text_`.
  std::string text_;          ///< The line that is being written.
  std::size_t released_ = 0;  ///< How much of `text_` has been given out.
  bool pauseMayRelease_ = false;
};

}  // namespace gpuline
