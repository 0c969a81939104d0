#include "core/io/invocation_store.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "core/io/files.h"
#include "core/platform/platform.h"

namespace gpuline {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kInvocationIdLength = 16;
// A file is a series of entries, each a letter for its list, the text and a NUL. The last is kInvocationEnd.
constexpr auto kInvocationLists =
    std::to_array<std::pair<char, std::vector<std::string> Invocation::*>>({{'c', &Invocation::command},
                                                                            {'f', &Invocation::flags},
                                                                            {'e', &Invocation::environment},
                                                                            {'l', &Invocation::caveats}});
constexpr std::string_view kInvocationEnd = ".";

std::optional<fs::path> fileOfInvocation(const std::string& id) {
  if (id.size() != kInvocationIdLength || id.find_first_not_of("0123456789abcdef") != std::string::npos)
    return std::nullopt;
  const std::optional<fs::path> folder = privateFolder();
  if (!folder || !makePrivateFolder(*folder / "invocations")) return std::nullopt;
  return *folder / "invocations" / id;
}

void forgetOldInvocations(const fs::path& folder) {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    std::error_code gone;  // Another recorder may be doing the same.
    const std::uintmax_t size = entry->file_size(gone);
    if (!gone) files.emplace_back(entry->last_write_time(gone), size, entry->path());
  }
  std::sort(files.rbegin(), files.rend());
  std::uintmax_t bytes = 0;
  for (std::size_t count = 0; const auto& [time, size, path] : files) {
    bytes += size;
    if (++count > kMostInvocations || bytes > kMostInvocationBytes) fs::remove(path, error);
  }
}

}  // namespace

fs::path privateFolderPath() { return userFolder(UserFolder::State) / "private"; }

std::optional<fs::path> privateFolder() {
  const fs::path folder = privateFolderPath();
  return folder.is_absolute() && makePrivateFolder(folder) ? std::optional(folder) : std::nullopt;
}

std::string newInvocationId() { return randomName(); }

bool storeInvocation(const std::string& id, const Invocation& invocation) {
  const std::optional<fs::path> file = fileOfInvocation(id);
  if (!file) return false;
  std::ofstream out(*file, std::ios::binary);
  std::error_code error;
  fs::permissions(*file, fs::perms::owner_read | fs::perms::owner_write, error);
  for (const auto& [letter, list] : kInvocationLists) {
    for (const std::string& text : invocation.*list) out << letter << text << '\0';
  }
  out << kInvocationEnd << '\0';
  out.close();
  if (!out) fs::remove(*file, error);
  forgetOldInvocations(file->parent_path());
  return fs::exists(*file, error);
}

std::optional<Invocation> findInvocation(const std::string& id) {
  const std::optional<fs::path> file = fileOfInvocation(id);
  if (!file) return std::nullopt;
  std::ifstream in(*file, std::ios::binary);
  Invocation invocation;
  for (std::string entry; std::getline(in, entry, '\0');) {
    if (entry == kInvocationEnd && !invocation.command.empty()) {
      std::error_code ignored;
      fs::last_write_time(*file, fs::file_time_type::clock::now(), ignored);
      return invocation;
    }
    for (const auto& [letter, list] : kInvocationLists) {
      if (entry.starts_with(letter)) (invocation.*list).push_back(entry.substr(1));
    }
  }
  return std::nullopt;  // Half a command is worse than none.
}

}  // namespace gpuline
