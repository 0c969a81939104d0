#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>

#include "core/platform/platform.h"

namespace gpuline {

/// Sixteen hexadecimal digits.
std::string randomName();

/// A path for a message: safe for a terminal, and in quotes so that stray spaces show.
std::string quotedPath(const std::filesystem::path& path);

/// Up to `length` bytes from the start of a file; empty if it cannot be read.
std::string readHead(const std::filesystem::path& path, std::size_t length);

/// Copies all of `from`, and then `trailer`. What cannot be read becomes zeros. Throws std::system_error.
void copyFile(const HeldFile& from, const std::filesystem::path& to, std::string_view trailer = {});

/// Whether anything has this name, even a link that leads nowhere.
bool nameIsTaken(const std::filesystem::path& path);

/// `path`, or the first of NAME-2.EXT, NAME-3.EXT and so on that is not taken.
std::filesystem::path firstFreeName(const std::filesystem::path& path);

/// Where SQLite keeps the journal of a database.
std::filesystem::path journalOf(const std::filesystem::path& database);

/// A private folder for scratch files, removed with its content on destruction.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// An output that is written under another name and gets its own only when whole, so that a failure or
/// a signal neither leaves half a file nor costs the one being replaced.
class PendingOutput {
 public:
  /// Throws an Error that names the cause if `target` cannot be written, or exists and `replace` is false.
  PendingOutput(std::filesystem::path target, bool replace);
  ~PendingOutput();
  PendingOutput(const PendingOutput&) = delete;
  PendingOutput& operator=(const PendingOutput&) = delete;

  /// An empty file beside the target.
  const std::filesystem::path& draft() const { return draft_; }
  bool replaces() const { return replace_; }
  const std::filesystem::path& target() const { return target_; }
  void publish();
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  void refuseExisting() const;

  std::filesystem::path target_;
  std::filesystem::path draft_;
  bool replace_;
  std::optional<RemovedOnSignal> draftGuard_;
  std::optional<RemovedOnSignal> journalGuard_;
};

/// Fills the output's draft. Throws an Error that names the cause if that fails.
void writeStream(PendingOutput& output, const std::function<void(std::ostream&)>& write);

}  // namespace gpuline
