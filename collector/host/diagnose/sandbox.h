#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace gpuline::host {

/// What keeps a process that has our variables from being recorded.
struct Isolation {
  std::string reason;  ///< It follows "because".
  std::string advice;
};

/// Looks at a process's user, file system and network from outside. None if nothing is seen to be in the way.
std::optional<Isolation> findIsolation(pid_t pid);

/// What to do about a process that failed to connect with this errno.
const char* adviceOnConnecting(int error);

/// For a process that failed to connect with this errno, where nothing else is seen.
Isolation failedConnection(int error);

}  // namespace gpuline::host
