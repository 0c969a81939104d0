#include "collector/host/diagnose/memory_kills.h"

#include <cstdlib>

#include "collector/host/system/proc.h"
#include "collector/wire/system_text.h"

namespace gpuline::host {
namespace {

std::int64_t killsCountedIn(const std::filesystem::path& file) {
  constexpr std::string_view kKey = "oom_kill ";
  for (const std::string& line : wire::splitAt(readStart(file), '\n')) {
    if (line.starts_with(kKey)) return std::strtoll(line.c_str() + kKey.size(), nullptr, 10);
  }
  return 0;
}

}  // namespace

MemoryKills MemoryKills::read(const std::filesystem::path& root) {
  MemoryKills kills{0, killsCountedIn(root / "proc/vmstat")};
  for (const std::string& line : wire::splitAt(readStart(root / "proc/self/cgroup"), '\n')) {
    const std::size_t pathStart = line.find(":/");
    if (pathStart == std::string::npos) continue;
    const std::string group = line.substr(pathStart + 2);
    if (line.starts_with("0::"))
      kills.inOurGroup += killsCountedIn(root / "sys/fs/cgroup" / group / "memory.events");
    if (line.find(":memory:") != std::string::npos) {
      kills.inOurGroup += killsCountedIn(root / "sys/fs/cgroup/memory" / group / "memory.oom_control");
    }
  }
  return kills;
}

}  // namespace gpuline::host
