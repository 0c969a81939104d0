#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/paths.h"

namespace gpuline::test {

struct RunOptions {
  /// Changes to the test's own environment; no value removes a variable.
  std::map<std::string, std::optional<std::string>> environment;
  std::filesystem::path directory;
  std::filesystem::path input;  ///< By default there is nothing to read.
};

/// NAME=VALUE for each variable of a child. `inherited` ends with a null.
std::vector<std::string> environmentWith(char** inherited, const RunOptions& options);

struct RunResult {
  int status = 0;  ///< The exit code, or 128 + N for signal N.
  std::string out;
  std::string err;
};

/// A running program, which is killed on destruction. On POSIX it leads a process group, which goes with it.
class Child {
 public:
  explicit Child(const std::vector<std::string>& command, const RunOptions& options = {});
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  pid_t pid() const { return pid_; }
  std::string outputSoFar() const;
  std::string errorsSoFar() const;

  /// Throws if the program has not ended within `limit`, which only turns a hang into a failure.
  RunResult wait(std::chrono::seconds limit = std::chrono::seconds(240));

 private:
  TempDir files_;
  pid_t pid_ = -1;
  std::shared_ptr<void> handle_;  ///< Where a pid is not enough to wait for it.
  bool reaped_ = false;
};

RunResult run(const std::vector<std::string>& command, const RunOptions& options = {});
RunResult runGpuline(std::vector<std::string> arguments, const RunOptions& options = {});

/// Text or a path, which on Windows does not convert to text by itself.
struct Argument : std::string {
  Argument(const char* text) : std::string(text) {}
  Argument(std::string text) : std::string(std::move(text)) {}
  Argument(const std::filesystem::path& path) : std::string(path.string()) {}
};
inline RunResult runGpuline(std::initializer_list<Argument> arguments, const RunOptions& options = {}) {
  return runGpuline(std::vector<std::string>(arguments.begin(), arguments.end()), options);
}

/// Polls `condition`; false if it does not hold within `limit`.
bool eventually(const std::function<bool()>& condition,
                std::chrono::seconds limit = std::chrono::seconds(60));

}  // namespace gpuline::test
