#include "collector/host/diagnose/sandbox.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "collector/host/system/environment.h"
#include "collector/host/system/proc.h"
#include "collector/wire/protocol.h"

namespace gpuline::host {
namespace {

using std::filesystem::path;

struct Identity {
  uid_t user = 0;
  std::vector<gid_t> groups;

  bool isOursOrRoot() const { return user == geteuid() || user == 0; }
};

std::vector<unsigned> numbersAfter(const std::string& status, const std::string& label) {
  const std::size_t start = status.find(label);
  if (start == std::string::npos) return {};
  std::istringstream numbers(status.substr(start + label.size()));
  return {std::istream_iterator<unsigned>(numbers), {}};
}

std::optional<Identity> identityOf(pid_t pid) {
  const std::string status = readStart(procPath(pid, "status"));
  const std::vector<unsigned> users = numbersAfter(status, "\nUid:");
  const std::vector<unsigned> groups = numbersAfter(status, "\nGid:");
  if (users.empty() || groups.empty()) return std::nullopt;
  // The last of each is the one that counts for files.
  Identity identity{users.back(), numbersAfter(status, "\nGroups:")};
  identity.groups.push_back(groups.back());
  return identity;
}

/// Whether the process's file system is known not to have this file.
bool lacks(pid_t pid, const path& file) {
  const path root = procPath(pid, "root");
  return access((root / file.relative_path()).c_str(), F_OK) != 0 && errno == ENOENT &&
         access(root.c_str(), F_OK) == 0;
}

/// The first folder on the way to a file, or the file, whose mode keeps this user from reading it.
std::optional<path> closedPart(pid_t pid, const Identity& identity, const path& file) {
  path part;
  for (const path& name : file.relative_path()) {
    part /= name;
    struct stat status{};
    if (stat((procPath(pid, "root") / part).c_str(), &status) != 0) break;
    const bool inGroup = std::count(identity.groups.begin(), identity.groups.end(), status.st_gid) != 0;
    const mode_t rights = status.st_mode >> (status.st_uid == identity.user ? 6 : inGroup ? 3 : 0);
    if ((rights & (S_ISDIR(status.st_mode) ? S_IXOTH : S_IROTH)) == 0) return "/" / part;
  }
  return std::nullopt;
}

bool hasOwnNetwork(pid_t pid) {
  std::error_code error;
  const path theirs = std::filesystem::read_symlink(procPath(pid, "ns/net"), error);
  return !error && theirs != std::filesystem::read_symlink("/proc/self/ns/net", error);
}

}  // namespace

std::optional<Isolation> findIsolation(pid_t pid) {
  auto entries = environmentOf(pid);
  const std::optional<Identity> identity = identityOf(pid);
  if (!entries || !identity) return std::nullopt;
  const Environment environment(std::move(*entries));
  const std::optional<std::string> socket = environment.get(wire::kSocketVariable);
  auto library = environment.get(wire::kCudaHookVariable);
  if (!library) library = environment.get(wire::kNvtxHookVariable);
  if (!socket || !library) return std::nullopt;

  const std::string recordInside = "Or put `gpuline record --` inside the wrapper, next to the program.";
  if (lacks(pid, *library)) {
    return Isolation{fmt::format("its file system does not have {}", *library),
                     "Mount that file into its sandbox. " + recordInside};
  }
  if (const auto closed = identity->isOursOrRoot() ? std::nullopt : closedPart(pid, *identity, *library)) {
    return Isolation{fmt::format("it runs as user {}, to whom {} is closed, and so cannot load {}",
                                 identity->user, closed->native(), path(*library).filename().native()),
                     "Install gpuline where every user can read it."};
  }
  if (!identity->isOursOrRoot() && !environment.get(wire::kKeyVariable)) {
    return Isolation{fmt::format("it runs as user {}, and {} has been taken out of its environment",
                                 identity->user, wire::kKeyVariable),
                     fmt::format("Let it inherit {}. {}", wire::kKeyVariable, recordInside)};
  }
  if (!hasOwnNetwork(pid) || (identity->isOursOrRoot() && !lacks(pid, *socket))) return std::nullopt;
  if (!identity->isOursOrRoot()) {
    return Isolation{fmt::format("it runs as user {} in a network namespace of its own, and so cannot reach "
                                 "gpuline's socket",
                                 identity->user),
                     "Let it share your network namespace. " + recordInside};
  }
  const std::string folder = path(*socket).parent_path();
  return Isolation{fmt::format("it has a network namespace of its own, and its file system does not have "
                               "gpuline's socket in {}",
                               folder),
                   fmt::format("Let it share {} or your network namespace. {}", folder, recordInside)};
}

const char* adviceOnConnecting(int error) {
  switch (error) {
    case EMFILE:
      return "Raise its limit on open files (see `ulimit -n`).";
    case ENFILE:
      return "The whole system is out of open files. Close other programs, or raise fs.file-max.";
    case ENOMEM:
    case ENOBUFS:
      return "Free some memory, or raise its limit on memory.";
    default:
      return "Let it share /tmp or your network namespace, and use Unix sockets. Or put `gpuline record --` "
             "inside its sandbox.";
  }
}

Isolation failedConnection(int error) {
  return {fmt::format("it could not reach gpuline's socket ({})", std::generic_category().message(error)),
          adviceOnConnecting(error)};
}

}  // namespace gpuline::host
