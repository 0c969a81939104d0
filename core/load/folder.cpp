#include "core/load/folder.h"

#include <algorithm>
#include <set>

#include "core/import/format.h"
#include "core/io/files.h"
#include "core/model/error.h"

namespace gpuline {

namespace fs = std::filesystem;

namespace {

/// The name with each run of digits padded to one width.
std::string naturalKey(const std::string& name) {
  constexpr std::size_t kWidth = 20;
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits > 0 && digits < kWidth) key.append(kWidth - digits, '0');
    key.append(name, at, std::max<std::size_t>(digits, 1));
    at += std::max<std::size_t>(digits, 1);
  }
  return key;
}

bool isCompressed(const fs::path& name) { return name.extension() == ".gz" || name.extension() == ".zst"; }

bool isRedundant(const fs::path& name, const std::set<fs::path>& names) {
  const std::string text = name.string();
  if (text.starts_with('.') || text.ends_with("-journal") || text.ends_with("-wal") || text.ends_with("-shm"))
    return true;
  if (isCompressed(name)) return names.contains(name.stem());
  return std::any_of(allFormats().begin(), allFormats().end(), [&](const Format& format) {
    return format.convertedName != nullptr && names.contains(format.convertedName(name));
  });
}

}  // namespace

std::vector<fs::path> candidatesIn(const fs::path& folder) {
  std::set<fs::path> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (std::error_code ignored; entry->is_regular_file(ignored)) names.insert(entry->path().filename());
  }
  if (error) throw Error("Cannot read the folder " + quotedPath(folder) + ": " + error.message() + ".");
  std::vector<fs::path> files;
  for (const fs::path& name : names) {
    if (!isRedundant(name, names)) files.push_back(folder / name);
  }
  std::sort(files.begin(), files.end(), [](const fs::path& a, const fs::path& b) {
    return naturalKey(a.string()) < naturalKey(b.string());
  });
  return files;
}

std::vector<fs::path> xplanesBeside(const fs::path& json, const std::vector<fs::path>& files) {
  const auto plainName = [](const fs::path& file) {
    return (isCompressed(file) ? file.stem() : file.filename()).string();
  };
  constexpr std::string_view kSuffix = "trace.json";
  const std::string name = plainName(json);
  std::vector<fs::path> sources;
  if (!name.ends_with(kSuffix)) return sources;
  const std::string wanted = name.substr(0, name.size() - kSuffix.size()) + "xplane.pb";
  for (const fs::path& file : files) {
    // JAX's copy for Perfetto is not named for its host.
    const bool same =
        name == "perfetto_trace.json" ? plainName(file).ends_with(".xplane.pb") : plainName(file) == wanted;
    if (same && file.parent_path() == json.parent_path()) sources.push_back(file);
  }
  return sources;
}

}  // namespace gpuline
