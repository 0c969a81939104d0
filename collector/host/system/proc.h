#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/wire/unique_fd.h"

/// What /proc tells. A process can vanish at any moment, so every answer may be empty.
namespace gpuline::host {

/// The start of a file; empty if it cannot be read.
std::string readStart(const std::filesystem::path& path, std::size_t limit = std::size_t{4} << 20);
/// The number that follows the first `key` in such a file.
std::optional<std::uint64_t> numberAfter(const std::string& text, std::string_view key, int base = 10);
/// The processes, threads or descriptors that a folder lists.
std::vector<int> numberedEntries(const std::filesystem::path& folder);
/// For reading. None if it is anything else, which is then not opened.
wire::UniqueFd openRegularFile(const std::filesystem::path& path);
std::filesystem::path procPath(pid_t pid, std::string_view entry);

std::string hostName();

struct ProcessStatus {
  bool zombie = false;
  pid_t parent = 0;
  std::uint64_t environmentSize = 0;
  bool hasEnvironment = false;  ///< False in the middle of an exec or an exit.
  int waitStatus = 0;           ///< Of a zombie.
  bool onlyForked = false;      ///< It has run no program of its own.
};
std::optional<ProcessStatus> statusOf(pid_t pid);
/// Allocates nothing, so a child that was forked beside other threads may call it.
bool isStopped(pid_t pid);

std::vector<pid_t> threadsOf(pid_t pid);
/// Empty on a kernel that does not list them.
std::vector<pid_t> listedChildren(pid_t pid);
/// The living descendants of a process, each after its parent, but for `except` and theirs.
std::vector<pid_t> descendantsOf(pid_t pid, const std::vector<pid_t>& except = {}, bool zombiesToo = false);
bool descendsFrom(pid_t pid, pid_t ancestor);
std::vector<std::string> commandOf(pid_t pid);

/// None unless it could be read whole and has not been written over, as programs that set their title do.
std::optional<std::vector<std::string>> environmentOf(pid_t pid);

/// Whether the main thread is blocked reading its standard input, or waiting for it alone.
bool blockedOnStandardInput(pid_t pid);

}  // namespace gpuline::host
