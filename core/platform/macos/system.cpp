// What only macOS offers. It is compiled, and has never been run.
#include <crt_externs.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <libproc.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include <sstream>
#include <thread>

#include "core/platform/platform.h"
#include "core/platform/posix/variants.h"

namespace gpuline {
namespace {

/// Process ids mean the same for as long as this does.
std::string bootSession() {
  std::array<char, 64> text{};
  std::size_t size = text.size() - 1;
  return sysctlbyname("kern.bootsessionuuid", text.data(), &size, nullptr, 0) == 0 ? text.data() : "";
}

/// In microseconds, which a reused pid does not repeat. Nothing, with errno set, if it cannot be told.
std::optional<std::uint64_t> startOfProcess(int pid) {
  proc_bsdinfo info{};
  if (proc_pidinfo(pid, PROC_PIDTBSDINFO, 0, &info, sizeof info) <= 0) return std::nullopt;
  return info.pbi_start_tvsec * 1'000'000 + info.pbi_start_tvusec;
}

}  // namespace

std::array<timespec, 2> changeTimes(const struct stat& status) {
  return {status.st_mtimespec, status.st_ctimespec};
}

bool openPipe(std::array<int, 2>& ends) {
  if (pipe(ends.data()) != 0) return false;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return true;
}

void useEnvironment(char** entries) { *_NSGetEnviron() = entries; }

std::filesystem::path ownProgram() {
  std::array<char, PROC_PIDPATHINFO_MAXSIZE> path{};
  if (proc_pidpath(getpid(), path.data(), path.size()) <= 0)
    throw std::system_error(errno, std::generic_category());
  return path.data();
}

std::string ownProcessIdentity() {
  const std::string boot = bootSession();
  const auto start = startOfProcess(getpid());
  return boot.empty() || !start ? "" : fmt::format("{} {} {}", boot, getpid(), *start);
}

std::optional<bool> isRunning(const std::string& identity) {
  std::istringstream fields(identity);
  std::string boot;
  int pid = 0;
  std::uint64_t start = 0;
  if (!(fields >> boot >> pid >> start) || boot != bootSession()) return std::nullopt;
  if (const auto found = startOfProcess(pid)) return *found == start;
  return errno == ESRCH ? std::optional(false) : std::nullopt;
}

std::optional<std::filesystem::path> HeldFile::find() const {
  std::array<char, MAXPATHLEN> path{};
  if (fcntl(descriptor_, F_GETPATH, path.data()) != 0 || !isAt(path.data())) return std::nullopt;
  return path.data();
}

std::size_t usableCores() { return std::thread::hardware_concurrency(); }

void shareOneHeap() {}  // Its heaps are per core, not per thread.

void keepFreedMemory() {}

}  // namespace gpuline
