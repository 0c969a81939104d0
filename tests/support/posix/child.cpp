#include "tests/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <stdexcept>

#include "core/platform/posix/process.h"

namespace gpuline::test {

Child::Child(const std::vector<std::string>& command, const RunOptions& options) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO,
                                   options.input.empty() ? "/dev/null" : options.input.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (files_ / "out").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (files_ / "err").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  if (!options.directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, options.directory.c_str());

  // A test runner started in the background ignores SIGINT, and children would inherit that.
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  const std::vector<std::string> environment = environmentWith(environ, options);
  const int error = posix_spawnp(&pid_, command.front().c_str(), &actions, &attributes,
                                 nullTerminated(command).data(), nullTerminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start " + command.front() + ": " + std::strerror(error));
}

Child::~Child() {
  if (reaped_) return;
  kill(-pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

RunResult Child::wait(std::chrono::seconds limit) {
  int status = 0;
  reaped_ = eventually([&] { return waitpid(pid_, &status, WNOHANG) == pid_; }, limit);
  if (!reaped_) throw std::runtime_error("the program did not end; its errors so far:\n" + errorsSoFar());
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), outputSoFar(), errorsSoFar()};
}

}  // namespace gpuline::test
