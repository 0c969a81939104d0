#pragma once

#include <array>

#include "core/platform/platform.h"

// Starting a process in ways that only POSIX has.
namespace gpuline {

struct ProcessRequest {
  std::filesystem::path file;
  bool searchPath = false;  ///< Look for `file` on PATH.
  std::vector<std::string> arguments;
  std::optional<std::vector<std::string>> environment;  ///< NAME=VALUE entries in place of ours.
  std::filesystem::path directory;
  std::array<int, 3> streams = {-1, -1, -1};  ///< Standard input, output and errors; ours where negative.
  /// Runs first in the child, and may return in a second child of ours, which then runs the program. False,
  /// with errno set, on a failure.
  std::function<bool()> enterSession;
  std::function<void()> beforeExec;  ///< Runs in the child, once it has its streams.
};

struct StartedProcess {
  int pid = -1;
  int error = 0;           ///< The errno of exec. If it is set there is no process.
  int sessionLeader = -1;  ///< The first child, if `enterSession` made a second.
};

/// Returns once the program runs, or has failed to. The caller waits for it.
StartedProcess startProcess(const ProcessRequest& request);

/// The list that exec takes. It points into `strings`.
inline std::vector<char*> nullTerminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace gpuline
