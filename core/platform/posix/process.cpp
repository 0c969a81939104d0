#include "core/platform/posix/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "core/model/error.h"
#include "core/model/text.h"
#include "core/platform/posix/variants.h"

namespace gpuline {
namespace {

class Descriptor {
 public:
  Descriptor(const std::filesystem::path& path, int flags)
      : number_(open(path.c_str(), flags | O_CLOEXEC, 0600)) {
    if (number_ < 0) throw Error(fmt::format("Cannot open {}: {}.", path.string(), std::strerror(errno)));
  }
  ~Descriptor() { close(number_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return number_; }

 private:
  int number_;
};

/// It allocates nothing, since another thread of the parent may have held the heap's lock.
[[noreturn]] void execInChild(const ProcessRequest& request, char* const* arguments, int report) {
  const auto tell = [report](int error) {
    const StartedProcess news{getpid(), error};
    while (write(report, &news, sizeof news) < 0 && errno == EINTR) continue;
  };
  if (!request.enterSession || request.enterSession()) {
    tell(0);
    for (int stream = 0; stream < 3; ++stream) {
      if (request.streams[stream] >= 0) dup2(request.streams[stream], stream);
    }
    if (request.beforeExec) request.beforeExec();
    if (request.directory.empty() || chdir(request.directory.c_str()) == 0)
      (request.searchPath ? execvp : execv)(request.file.c_str(), arguments);
  }
  tell(errno);
  _exit(127);
}

}  // namespace

std::string typedArgument(const std::string& word) { return shellQuote(word); }

StartedProcess startProcess(const ProcessRequest& request) {
  const std::vector<char*> arguments = nullTerminated(request.arguments);
  std::vector<char*> environment =
      request.environment ? nullTerminated(*request.environment) : std::vector<char*>();
  // The child tells its pid and any failure through this, and exec closes it.
  std::array<int, 2> report{};
  if (!openPipe(report)) throw Error(fmt::format("Cannot create a pipe: {}.", std::strerror(errno)));
  const pid_t child = fork();
  if (child == 0) {
    if (request.environment) useEnvironment(environment.data());
    execInChild(request, arguments.data(), report[1]);
  }
  const int forkError = errno;
  close(report[1]);
  StartedProcess started{child};
  for (ssize_t got = 1; got > 0 || (got < 0 && errno == EINTR);)
    got = read(report[0], &started, sizeof started);
  close(report[0]);
  if (child < 0) throw Error(fmt::format("Cannot start a process: {}.", std::strerror(forkError)));
  if (started.pid != child) started.sessionLeader = child;
  if (started.error == 0) return started;
  waitpid(started.pid, nullptr, 0);
  if (started.pid != child) waitpid(child, nullptr, 0);
  return {-1, started.error};
}

std::optional<int> runProgram(const std::vector<std::string>& command, const std::filesystem::path& log,
                              const Progress& progress) {
  const Descriptor input("/dev/null", O_RDONLY);
  const Descriptor output(log, O_WRONLY | O_CREAT);
  const StartedProcess child = startProcess({.file = command.front(),
                                             .searchPath = true,
                                             .arguments = command,
                                             .streams = {input.get(), output.get(), output.get()}});
  if (child.error != 0) return std::nullopt;

  int status = 0;
  try {
    while (waitpid(child.pid, &status, WNOHANG) == 0) {
      if (progress) progress(-1);
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  } catch (...) {
    kill(child.pid, SIGKILL);
    waitpid(child.pid, nullptr, 0);
    throw;
  }
  if (progress) progress(-1);  // Ctrl-C reaches the child too, and is no failure of its own.
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void exitProcess(int status) { std::exit(status); }

}  // namespace gpuline
