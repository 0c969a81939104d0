#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "collector/host/system/environment.h"
#include "collector/wire/unique_fd.h"
#include "core/platform/posix/process.h"

namespace gpuline::host {

/// Throws an Error: "Cannot `action`: " and the text of errno.
[[noreturn]] void throwSystemError(const std::string& action);

/// Both ends close on exec. Of a pipe, `ours` is the end that reads.
struct FdPair {
  wire::UniqueFd ours;
  wire::UniqueFd theirs;
};
FdPair makePipe();
FdPair makePacketPair();

/// Writes all of it, waiting as needed. False on an error, and then `unwritten` is the rest.
bool writeAll(int fd, std::string_view bytes, std::string_view* unwritten = nullptr);

std::vector<int> openDescriptors(const std::vector<int>& except = {});

inline sigset_t setOf(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

/// What a program would have inherited of our signal state, had we not changed it.
struct InheritedSignals {
  sigset_t mask{};
  bool ignoresChildren = false;
};

struct SpawnRequest {
  std::filesystem::path file;
  std::vector<std::string> arguments;
  Environment environment;
  std::filesystem::path directory;
  std::array<int, 3> streams = {-1, -1, -1};  ///< Standard input, output and errors; ours where negative.
  InheritedSignals signals;
  std::map<int, int> replaced;      ///< Descriptors that it inherits, and ours to put in their place.
  int terminal = -1;                ///< Makes it the foreground job of a new session on this terminal.
  std::function<void()> afterFork;  ///< Runs in the child, while it still holds our signals back.
};

/// `startProcess`, with the terminal and the signal state that the collector hands on.
StartedProcess spawn(const SpawnRequest& request);

/// Runs `work` in a copy of this process that holds only the descriptors in `kept`. It has every signal
/// blocked and a name of its own, so that `pkill gpuline` passes it by.
pid_t forkHelper(const char* name, const std::vector<int>& kept, const std::function<void()>& work);

/// A file that is installed with us, in ../lib/gpuline. Throws an Error if it is missing.
std::filesystem::path installedFile(std::string_view name);

}  // namespace gpuline::host
