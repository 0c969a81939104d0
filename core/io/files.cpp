#include "core/io/files.h"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <random>

#include "core/model/error.h"
#include "core/model/text.h"

namespace gpuline {

namespace fs = std::filesystem;

std::string randomName() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

std::string quotedPath(const fs::path& path) { return "'" + printable(path.string()) + "'"; }

std::string readHead(const fs::path& path, std::size_t length) {
  std::ifstream in(path, std::ios::binary);
  std::string head(length, '\0');
  in.read(head.data(), static_cast<std::streamsize>(length));
  head.resize(static_cast<std::size_t>(in.gcount()));
  return head;
}

void copyFile(const HeldFile& from, const fs::path& to, std::string_view trailer) {
  constexpr std::size_t kPiece = 1 << 20;
  constexpr std::size_t kSector = 4096;
  std::ofstream out(to, std::ios::binary | std::ios::trunc);
  for (std::uint64_t at = 0, size = from.size(); at < size && out;) {
    std::string piece = from.read(at, std::min<std::uint64_t>(kPiece, size - at));
    if (piece.empty()) piece.resize(std::min<std::uint64_t>(kSector, size - at));
    out << piece;
    at += piece.size();
  }
  if (out << trailer) out.close();
  if (!out) throw std::system_error(errno, std::generic_category());
}

bool nameIsTaken(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

fs::path firstFreeName(const fs::path& path) {
  fs::path name = path;
  for (int number = 2; nameIsTaken(name); ++number)
    name.replace_filename(fmt::format("{}-{}{}", path.stem().string(), number, path.extension().string()));
  return name;
}

fs::path journalOf(const fs::path& database) { return fs::path(database) += "-journal"; }

ScratchFolder::ScratchFolder() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  path_ = parent / ("gpuline-" + randomName());
  if (error || !fs::create_directory(path_, error)) {
    throw Error(
        fmt::format("Cannot create a folder for temporary files: {}. Set {} to a folder you can write to.",
                    error.message(), temporaryFolderVariable()));
  }
  fs::permissions(path_, fs::perms::owner_all, error);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

PendingOutput::PendingOutput(fs::path target, bool replace) : target_(std::move(target)), replace_(replace) {
  std::error_code error;
  const fs::file_status status = fs::status(target_, error);
  if (fs::is_directory(status) || !target_.has_filename()) fail("it is a folder. Name a file");
  if (fs::exists(status) && !fs::is_regular_file(status)) fail("it is not an ordinary file");
  if (!replace_ && fs::exists(fs::symlink_status(target_, error))) refuseExisting();

  const fs::path folder = target_.has_parent_path() ? target_.parent_path() : ".";
  draft_ = folder / (".gpuline-" + randomName());
  draftGuard_.emplace(draft_);
  journalGuard_.emplace(journalOf(draft_));
  if (const std::error_code failure = createNewFile(draft_)) {
    if (fs::status(folder, error).type() == fs::file_type::not_found && failure != std::errc::not_a_directory)
      fail(fmt::format("the folder {} does not exist", quotedPath(folder)));
    fail(failure.message() + ". Choose another folder");
  }
}

PendingOutput::~PendingOutput() {
  std::error_code ignored;
  fs::remove(draft_, ignored);
  fs::remove(journalOf(draft_), ignored);
}

void PendingOutput::publish() {
  const std::error_code error = moveFile(draft_, target_, replace_);
  if (!replace_ && error == std::errc::file_exists) refuseExisting();
  if (error) fail(error.message());
}

void PendingOutput::fail(const std::string& cause) const {
  throw Error(fmt::format("Cannot write {}: {}.", quotedPath(target_), cause));
}

void PendingOutput::refuseExisting() const {
  throw Error(fmt::format("{} already exists. Choose another name, or replace it with --force.",
                          quotedPath(target_)));
}

void writeStream(PendingOutput& output, const std::function<void(std::ostream&)>& write) {
  std::ofstream out(output.draft(), std::ios::binary);
  try {
    out.exceptions(std::ios::badbit | std::ios::failbit);
    write(out);
    out.close();
  } catch (const std::ios::failure&) {
    output.fail(std::generic_category().message(errno));
  }
}

}  // namespace gpuline
