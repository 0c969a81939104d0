#include "collector/host/sample/address_space.h"

#include <fmt/core.h>

#include <cinttypes>
#include <cstdio>
#include <ctime>

#include "collector/host/sample/code_file.h"
#include "collector/host/system/proc.h"
#include "collector/wire/system_text.h"

namespace gpuline::host {

CodeFiles::CodeFiles() : startedAt_(std::time(nullptr)) {}

std::shared_ptr<CodeFile> CodeFiles::open(pid_t process, const MappedCode& code) {
  std::string path = code.path;
  if (path != kVdsoName && (code.inode == 0 || !path.starts_with('/'))) return nullptr;
  if (constexpr std::string_view kDeleted = " (deleted)"; path.ends_with(kDeleted))
    path.resize(path.size() - kDeleted.size());

  wire::UniqueFd file;
  struct stat status{};
  const auto tryPath = [&](const std::string& candidate, bool byName) {
    if (file || path == kVdsoName) return;
    file = openRegularFile(candidate);
    // An overlay shows other inodes than are mapped. A file that is older than the run was not replaced.
    if (fstat(file.get(), &status) != 0 ||
        (status.st_ino != code.inode && (!byName || status.st_ctime >= startedAt_)))
      file.reset();
  };
  tryPath(procPath(process, "root").native() + path, true);
  tryPath(path, false);
  tryPath(procPath(process, "exe"), false);
  tryPath(procPath(process, fmt::format("map_files/{:x}-{:x}", code.start, code.end)), false);

  std::weak_ptr<CodeFile>& known = files_[{path, code.inode, file ? modifiedAt(status) : 0}];
  std::shared_ptr<CodeFile> opened = known.lock();
  if (opened) return opened;
  known = opened = std::make_shared<CodeFile>(path, std::move(file));
  std::erase_if(files_, [](const auto& entry) { return entry.second.expired(); });
  return opened;
}

void AddressSpace::add(const MappedCode& code) {
  if (code.start >= code.end) return;
  auto next = mappings_.lower_bound(code.start);
  if (next != mappings_.begin() && std::prev(next)->second.code.end > code.start) --next;
  while (next != mappings_.end() && next->first < code.end) {
    // A change of protection is told as a new mapping of some pages, and leaves those around them.
    const Mapping old = std::move(mappings_.extract(next++).mapped());
    if (old.code.start < code.start) (mappings_[old.code.start] = old).code.end = code.start;
    if (old.code.end > code.end) {
      MappedCode& rest = (mappings_[code.end] = old).code;
      rest.offset += code.end - rest.start;
      rest.start = code.end;
    }
  }
  mappings_[code.start] = {code};
}

void AddressSpace::reload() {
  std::map<std::uint64_t, Mapping> current;
  for (const std::string& line : wire::splitAt(readStart(procPath(process_, "maps"), 32 << 20), '\n')) {
    MappedCode code;
    char executable = 0;
    int path = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote these numbers.
    const int fields =
        std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %*2c%c%*c %" SCNx64 " %*s %" SCNu64 " %n",
                    &code.start, &code.end, &executable, &code.offset, &code.inode, &path);
    if (fields != 5 || executable != 'x') continue;
    code.path = line.substr(static_cast<std::size_t>(path));
    const auto known = mappings_.find(code.start);
    const bool same = known != mappings_.end() && known->second.code.inode == code.inode &&
                      known->second.code.offset == code.offset && known->second.code.end == code.end;
    current[code.start] = same ? known->second : Mapping{code};
  }
  if (!current.empty()) mappings_ = std::move(current);
}

const AddressSpace::Mapping* AddressSpace::at(std::uint64_t address) {
  const auto after = mappings_.upper_bound(address);
  if (after == mappings_.begin() || address >= std::prev(after)->second.code.end) return nullptr;
  Mapping& mapping = std::prev(after)->second;
  if (!std::exchange(mapping.opened, true)) {
    mapping.file = files_.open(process_, mapping.code);
    if (mapping.file) mapping.bias = mapping.code.start - mapping.file->addressOf(mapping.code.offset);
  }
  return &mapping;
}

}  // namespace gpuline::host
