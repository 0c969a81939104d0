#include "collector/host/system/subprocess.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>

#include "collector/host/system/proc.h"
#include "collector/host/system/terminal_session.h"
#include "core/model/error.h"

namespace gpuline::host {

void throwSystemError(const std::string& action) {
  throw Error(fmt::format("Cannot {}: {}.", action, std::strerror(errno)));
}

FdPair makePipe() {
  std::array<int, 2> fds{};
  if (pipe2(fds.data(), O_CLOEXEC) != 0) throwSystemError("create a pipe");
  return {wire::UniqueFd(fds[0]), wire::UniqueFd(fds[1])};
}

FdPair makePacketPair() {
  std::array<int, 2> fds{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds.data()) != 0)
    throwSystemError("create a socket");
  return {wire::UniqueFd(fds[0]), wire::UniqueFd(fds[1])};
}

bool writeAll(int fd, std::string_view bytes, std::string_view* unwritten) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    pollfd writable{fd, POLLOUT, 0};
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      if (unwritten != nullptr) *unwritten = bytes;
      return false;
    }
  }
  return true;
}

std::vector<int> openDescriptors(const std::vector<int>& except) {
  std::vector<int> open = numberedEntries("/proc/self/fd");
  std::erase_if(open, [&](int fd) { return std::ranges::find(except, fd) != except.end(); });
  return open;
}

StartedProcess spawn(const SpawnRequest& request) {
  return startProcess(
      {.file = request.file,
       .arguments = request.arguments,
       .environment = request.environment.entries(),
       .directory = request.directory,
       .streams = request.streams,
       .enterSession = [&] { return request.terminal < 0 || becomeForegroundJob(request.terminal); },
       .beforeExec =
           [&] {
             if (request.afterFork) request.afterFork();
             for (const auto& [theirs, ours] : request.replaced) dup2(ours, theirs);
             if (request.signals.ignoresChildren) std::signal(SIGCHLD, SIG_IGN);
             sigprocmask(SIG_SETMASK, &request.signals.mask, nullptr);
           }});
}

pid_t forkHelper(const char* name, const std::vector<int>& kept, const std::function<void()>& work) {
  // Listed here, since another thread may hold the allocator's lock at the fork.
  const std::vector<int> others = openDescriptors(kept);
  const pid_t pid = fork();
  if (pid < 0) throwSystemError("start a helper process");
  if (pid > 0) return pid;
  try {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    prctl(PR_SET_NAME, name);
    for (const int fd : others) close(fd);
    work();
  } catch (...) {
    _exit(1);  // Unwinding any further would run the collector's own clean-up.
  }
  _exit(0);
}

std::filesystem::path installedFile(std::string_view name) {
  std::error_code error;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) throw Error("Cannot read /proc/self/exe. Recording needs /proc to be mounted.");
  std::filesystem::path file = program.parent_path().parent_path() / "lib" / "gpuline" / name;
  if (access(file.c_str(), R_OK) != 0) {
    throw Error(
        fmt::format("{} is missing. Keep gpuline's bin and lib folders side by side, or install it again.",
                    file.string()));
  }
  return file;
}

}  // namespace gpuline::host
