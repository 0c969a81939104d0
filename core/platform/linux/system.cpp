// What only Linux and its C library offer.
#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <sched.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "core/platform/platform.h"
#include "core/platform/posix/variants.h"

namespace gpuline {
namespace {

/// Empty if it cannot be read, as when its process ends meanwhile.
std::string readProcFile(const std::string& path) {
  std::string text;
  std::ifstream file(path);
  std::getline(file, text, '\0');
  return text;
}

/// Where process ids mean the same as here: this boot and this pid namespace.
std::string pidNamespace() {
  constexpr std::size_t kBootIdLength = 36;
  std::error_code error;
  const std::string boot = readProcFile("/proc/sys/kernel/random/boot_id").substr(0, kBootIdLength);
  return boot.empty() ? "" : boot + std::filesystem::read_symlink("/proc/self/ns/pid", error).string();
}

/// "PID START", which a reused pid does not repeat; empty for a process that has ended.
std::string pidAndStartTime(const std::string& pid) {
  const std::string stat = readProcFile("/proc/" + pid + "/stat");
  const std::size_t afterName = stat.rfind(')');
  if (afterName == std::string::npos) return {};
  std::istringstream fields(stat.substr(afterName + 1));
  std::string field;
  fields >> field;
  if (field == "Z" || field == "X") return {};
  constexpr int kFieldsToStartTime = 19;
  for (int i = 0; i < kFieldsToStartTime; ++i) fields >> field;
  return stat.substr(0, stat.find(' ')) + " " + field;
}

}  // namespace

std::array<timespec, 2> changeTimes(const struct stat& status) { return {status.st_mtim, status.st_ctim}; }

bool openPipe(std::array<int, 2>& ends) { return pipe2(ends.data(), O_CLOEXEC) == 0; }

void useEnvironment(char** entries) { environ = entries; }

std::filesystem::path ownProgram() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::string ownProcessIdentity() {
  const std::string space = pidNamespace();
  return space.empty() ? "" : space + " " + pidAndStartTime("self");
}

std::optional<bool> isRunning(const std::string& identity) {
  std::istringstream fields(identity);
  std::string space;
  std::string start;
  std::int64_t pid = 0;
  if (!(fields >> space >> pid >> start) || space != pidNamespace()) return std::nullopt;
  return pidAndStartTime(std::to_string(pid)) == std::to_string(pid) + " " + start;
}

std::optional<std::filesystem::path> HeldFile::find() const {
  for (std::filesystem::path previous;;) {
    std::error_code error;
    auto path = std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", descriptor_), error);
    // NFS and FUSE give a removed file such a name for as long as it is open.
    const std::string name = path.filename();
    if (error || name.starts_with(".nfs") || name.starts_with(".fuse_hidden")) return std::nullopt;
    if (isAt(path)) return path;
    // It may have been renamed once more.
    if (std::exchange(previous, path) == path) return std::nullopt;
  }
}

std::size_t usableCores() {
  // A batch system gives a job a few of a node's cores. Asking fails only on a machine of over 1,024.
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
}

void shareOneHeap() {
#ifdef __GLIBC__
  mallopt(M_ARENA_MAX, 1);
#endif
}

void keepFreedMemory() {
#ifdef __GLIBC__
  // Left to itself, glibc soon puts even tables of 32 MB in the heap, where their holes stay resident.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
#endif
}

}  // namespace gpuline
