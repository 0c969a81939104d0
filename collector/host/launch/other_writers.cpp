#include "collector/host/launch/other_writers.h"

#include <sys/inotify.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "collector/host/system/proc.h"

namespace gpuline::host {

OtherWriters::OtherWriters(int fd)
    : link_(procPath(getpid(), "fd/" + std::to_string(fd))),
      events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  inotify_add_watch(events_.get(), link_.c_str(), IN_OPEN | IN_CLOSE_WRITE);
  findHolders(false);
  writeCount_ = writeCount();
}

bool OtherWriters::holdsFile(pid_t pid, bool anyDescriptor) const {
  // By name, since a look at another's file could hang on a dead server.
  std::error_code ignored;
  const std::filesystem::path file = std::filesystem::read_symlink(link_, ignored);
  for (const int fd :
       anyDescriptor ? numberedEntries(procPath(pid, "fd")) : std::vector{STDOUT_FILENO, STDERR_FILENO}) {
    const std::filesystem::path link = procPath(pid, "fd/" + std::to_string(fd));
    struct stat status{};
    if (std::filesystem::read_symlink(link, ignored) == file && lstat(link.c_str(), &status) == 0 &&
        (status.st_mode & S_IWUSR) != 0)
      return true;
  }
  return false;
}

bool OtherWriters::findHolders(bool programStarted) {
  // Whoever opened the file for us may have it under any number. So may one who opens it later.
  std::set<pid_t> ancestors;
  for (pid_t pid = getppid(); pid > 0; pid = statusOf(pid).value_or(ProcessStatus{}).parent)
    ancestors.insert(pid);
  const std::size_t before = holders_.size();
  for (const pid_t pid : numberedEntries("/proc")) {
    if (pid != getpid() && holdsFile(pid, programStarted || ancestors.contains(pid)) &&
        !(programStarted && descendsFrom(pid, getpid())))
      holders_.insert(pid);
  }
  return holders_.size() != before;
}

std::optional<std::uint64_t> OtherWriters::writeCount() {
  std::erase_if(holders_, [](pid_t pid) { return !statusOf(pid); });
  std::uint64_t count = 0;
  for (const pid_t holder : holders_) {
    if (holders_.contains(statusOf(holder).value_or(ProcessStatus{}).parent)) continue;
    ++count;  // So that its end shows, after which its last writes can no longer be read.
    std::vector<pid_t> family = descendantsOf(holder, {getpid()}, true);
    family.insert(family.begin(), holder);
    // Children first: one that is waited for meanwhile is then counted with its parent.
    std::reverse(family.begin(), family.end());
    for (const pid_t pid : family) {
      // With those of the children that it has waited for.
      const std::optional<std::uint64_t> bytes = numberAfter(readStart(procPath(pid, "io")), "wchar:");
      const std::optional<ProcessStatus> status = bytes ? std::nullopt : statusOf(pid);
      if (status && !status->zombie) return std::nullopt;
      count += bytes.value_or(status ? pid : 0);
    }
  }
  return count;
}

bool OtherWriters::mayHaveWritten() {
  std::uint32_t seen = 0;
  // Those of a watch on a file carry no name.
  for (inotify_event event{}; read(events_.get(), &event, sizeof event) == sizeof event;) seen |= event.mask;
  const bool newHolder = (seen & IN_OPEN) != 0 && findHolders(true);
  const std::optional<std::uint64_t> before = std::exchange(writeCount_, writeCount());
  return newHolder || (seen & (IN_CLOSE_WRITE | IN_Q_OVERFLOW)) != 0 || !before || before != writeCount_;
}

}  // namespace gpuline::host
