#include "collector/host/system/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "collector/wire/system_text.h"
#include "collector/wire/unique_fd.h"

namespace gpuline::host {
namespace {

constexpr std::uint64_t kForkedWithoutExec = 0x40;  // The kernel's PF_FORKNOEXEC.

std::uint64_t toNumber(const std::string& word) { return std::strtoull(word.c_str(), nullptr, 0); }

/// For a kernel that does not list children: far slower, since it reads every process of the machine.
std::map<pid_t, std::vector<pid_t>> childrenOfAll() {
  std::map<pid_t, std::vector<pid_t>> children;
  for (const pid_t pid : numberedEntries("/proc")) {
    if (const auto status = statusOf(pid)) children[status->parent].push_back(pid);
  }
  return children;
}

bool pollsStandardInput(pid_t pid, std::uint64_t address) {
  const wire::UniqueFd memory(open(procPath(pid, "mem").c_str(), O_RDONLY | O_CLOEXEC));
  pollfd polled{};
  return pread(memory.get(), &polled, sizeof polled, static_cast<off_t>(address)) == sizeof polled &&
         polled.fd == STDIN_FILENO;
}

}  // namespace

std::string readStart(const std::filesystem::path& path, std::size_t limit) {
  const wire::UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string content;
  std::array<char, 8192> piece;
  while (file && content.size() < limit) {
    const ssize_t length = read(file.get(), piece.data(), std::min(piece.size(), limit - content.size()));
    if (length <= 0) break;
    content.append(piece.data(), static_cast<std::size_t>(length));
  }
  return content;
}

std::optional<std::uint64_t> numberAfter(const std::string& text, std::string_view key, int base) {
  const std::size_t at = text.find(key);
  if (at == std::string::npos) return std::nullopt;
  return std::strtoull(text.c_str() + at + key.size(), nullptr, base);
}

std::vector<int> numberedEntries(const std::filesystem::path& folder) {
  std::vector<int> numbers;
  DIR* listing = opendir(folder.c_str());
  if (listing == nullptr) return numbers;
  while (const dirent* entry = readdir(listing)) {
    if (std::isdigit(static_cast<unsigned char>(entry->d_name[0])) != 0)
      numbers.push_back(static_cast<int>(toNumber(entry->d_name)));
  }
  closedir(listing);
  return numbers;
}

wire::UniqueFd openRegularFile(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  return wire::UniqueFd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

std::filesystem::path procPath(pid_t pid, std::string_view entry) {
  return std::filesystem::path("/proc") / std::to_string(pid) / entry;
}

std::string hostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

bool isStopped(pid_t pid) {
  std::array<char, 128> text{};
  std::snprintf(text.data(), text.size(), "/proc/%d/stat", pid);
  const wire::UniqueFd file(open(text.data(), O_RDONLY | O_CLOEXEC));
  const std::string_view line(text.data(), std::max<ssize_t>(read(file.get(), text.data(), text.size()), 0));
  const std::size_t nameEnd = line.rfind(") ");
  return nameEnd != std::string_view::npos && line.substr(nameEnd + 2).starts_with('T');
}

std::optional<ProcessStatus> statusOf(pid_t pid) {
  const std::string line = readStart(procPath(pid, "stat"));
  const std::size_t nameEnd = line.rfind(") ");
  if (nameEnd == std::string::npos) return std::nullopt;
  const std::vector<std::string> words = wire::splitAt(std::string_view(line).substr(nameEnd + 2), ' ');
  // Numbered as in proc(5), where the state is the third.
  const auto field = [&](std::size_t number) {
    return number - 3 < words.size() ? toNumber(words[number - 3]) : 0;
  };
  // A process whose main thread has left is shown as a zombie while its other threads run.
  const bool zombie = line[nameEnd + 2] == 'Z' && field(20) <= 1;
  // The end of the code is set last in an exec, after the environment's bounds have stopped moving.
  return ProcessStatus{zombie,
                       static_cast<pid_t>(field(4)),
                       field(51) - field(50),
                       field(51) != 0 && field(27) > 1,
                       static_cast<int>(field(52)),
                       (field(9) & kForkedWithoutExec) != 0};
}

std::vector<pid_t> threadsOf(pid_t pid) { return numberedEntries(procPath(pid, "task")); }

std::vector<pid_t> listedChildren(pid_t pid) {
  std::vector<pid_t> children;
  for (const pid_t thread : threadsOf(pid)) {
    const std::string list = readStart(procPath(pid, "task") / std::to_string(thread) / "children");
    for (const std::string& word : wire::splitAt(list, ' '))
      children.push_back(static_cast<pid_t>(toNumber(word)));
  }
  return children;
}

std::vector<pid_t> descendantsOf(pid_t pid, const std::vector<pid_t>& except, bool zombiesToo) {
  static const bool kernelLists = access("/proc/thread-self/children", R_OK) == 0;
  auto all = kernelLists ? std::map<pid_t, std::vector<pid_t>>() : childrenOfAll();
  std::vector<pid_t> found = {pid};
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (const pid_t child : kernelLists ? listedChildren(found[i]) : std::move(all[found[i]])) {
      if (std::find(except.begin(), except.end(), child) != except.end()) continue;
      if (const auto status = statusOf(child); status && (zombiesToo || !status->zombie))
        found.push_back(child);
    }
  }
  found.erase(found.begin());
  return found;
}

bool descendsFrom(pid_t pid, pid_t ancestor) {
  while (pid > 1) {
    pid = statusOf(pid).value_or(ProcessStatus{}).parent;
    if (pid == ancestor) return true;
  }
  return false;
}

std::vector<std::string> commandOf(pid_t pid) {
  return wire::splitAt(readStart(procPath(pid, "cmdline"), 4096), '\0');
}

std::optional<std::vector<std::string>> environmentOf(pid_t pid) {
  const auto before = statusOf(pid);
  if (!before || !before->hasEnvironment) return std::nullopt;
  const std::string bytes = readStart(procPath(pid, "environ"));
  if (bytes.size() != before->environmentSize) return std::nullopt;
  std::vector<std::string> entries = wire::splitAt(bytes, '\0');
  const auto sound = [](const std::string& entry) { return entry.find('=') != std::string::npos; };
  if (!std::all_of(entries.begin(), entries.end(), sound)) return std::nullopt;
  return entries;
}

bool blockedOnStandardInput(pid_t pid) {
  const std::vector<std::string> words = wire::splitAt(readStart(procPath(pid, "syscall")), ' ');
  if (words.size() < 7) return false;  // Running, or in no system call.
  const auto argument = [&](std::size_t index) { return toNumber(words[index + 1]); };
  switch (toNumber(words[0])) {
    case SYS_read:
    case SYS_readv:
      return argument(0) == STDIN_FILENO;
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:  // With a time limit it is a loop that only looks for a key.
      return argument(0) == 1 && argument(1) != 0 && argument(4) == 0;
#ifdef SYS_poll
    case SYS_poll:
      return argument(1) == 1 && static_cast<int>(argument(2)) < 0 && pollsStandardInput(pid, argument(0));
#endif
    case SYS_ppoll:
      return argument(1) == 1 && argument(2) == 0 && pollsStandardInput(pid, argument(0));
    default:
      return false;
  }
}

}  // namespace gpuline::host
