#include "core/store/followed_file.h"

#include <fmt/core.h>

#include <random>

#include "core/store/committer.h"

namespace gpuline {

namespace fs = std::filesystem;

namespace {

constexpr std::uint64_t kChangeCounter = 24;  ///< Its place in SQLite's header.

/// No file system can compress it. Some may stay in unused parts of pages, so the same seed gives the same.
std::string reserveNoise(const std::string& seed) {
  const std::vector<unsigned char> bytes(seed.begin(), seed.end());
  std::seed_seq seeds(bytes.begin(), bytes.end());
  std::mt19937 random(seeds);
  std::string noise(kReserveSize, '\0');
  for (char& byte : noise) byte = static_cast<char>(random());
  return noise;
}

}  // namespace

FollowedFile::FollowedFile(fs::path path, HeldFile file, std::function<void(const std::string&)> onMishap)
    : path_(std::move(path)), file_(std::move(file)), onMishap_(std::move(onMishap)) {}

Database FollowedFile::connect(const fs::path& path) const {
  Database database = Database::openForWriting(path, false);
  if (!file_.isAt(path)) throw DatabaseError("another file has taken its place");
  // A persistent journal keeps the room that rewriting the reserve once has given it.
  database.execute("PRAGMA journal_mode = PERSIST");
  if (std::error_code ignored; !fs::exists(journalOf(path), ignored))
    database.prepare("UPDATE reserve SET space = ?").run({Blob{reserveNoise(file_.read(kChangeCounter, 4))}});
  return database;
}

/// Every commit changes the header.
std::string FollowedFile::contentStamp() const { return file_.read(0, 100) + std::to_string(file_.size()); }

void FollowedFile::noteWritten() {
  written_ = contentStamp();
  if ((journal_ && journal_->isAt(journalOf(path_))) || !file_.isAt(path_)) return;
  try {
    journal_.emplace(journalOf(path_));
  } catch (const std::system_error&) {
    journal_.reset();
  }
}

bool FollowedFile::follow(Part& part) {
  constexpr int kAttempts = 5;
  for (int attempt = 0; attempt < kAttempts && whyAbandoned_.empty(); ++attempt) {
    if (contentStamp() != written_) {
      abandon("was overwritten by another program");
    } else if (file_.isAt(path_)) {
      return true;
    } else if (const std::optional<fs::path> found = file_.find()) {
      if (moveTo(*found, part)) return true;
    } else {
      rescue(part);
    }
  }
  return false;
}

bool FollowedFile::moveTo(const fs::path& path, Part& part) {
  std::error_code error;
  if (const std::optional<fs::path> journal = journal_ ? journal_->find() : std::nullopt) {
    fs::rename(*journal, journalOf(path), error);
  } else {
    fs::remove(journalOf(path), error);  // That of a file whose name ours has taken.
  }
  if (error) return false;
  bool moved = true;
  try {
    part.reopen(connect(path), quotedPath(path));
    path_ = path;
  } catch (const DatabaseError&) {
    moved = false;
  }
  noteWritten();
  return moved;
}

void FollowedFile::rescue(Part& part) {
  std::error_code ignored;
  const std::string lost = quotedPath(path_);
  const char* what = fs::exists(path_, ignored) ? "was replaced by another file" : "was removed";
  if (onMishap_) {
    for (const fs::path& folder :
         {path_.parent_path(), fs::current_path(ignored), fs::temp_directory_path(ignored)}) {
      if (folder.empty() || !copyInto(folder, part)) continue;
      return onMishap_(fmt::format("{} {} during the recording. Nothing was lost: the session is now {}.",
                                   lost, what, quotedPath(path_)));
    }
  }
  abandon(what);
}

bool FollowedFile::copyInto(const fs::path& folder, Part& part) {
  const fs::path name = firstFreeName(folder / (path_.stem().string() + "-rescued.gpuline"));
  try {
    PendingOutput output(name, false);
    // The folder may be open to more people than the one that was chosen.
    fs::permissions(output.draft(), fs::perms::owner_read | fs::perms::owner_write);
    copyFile(file_, output.draft());
    HeldFile copy(output.draft());
    output.publish();
    copy.reopenAs(name);
    std::swap(file_, copy);
    removeJournal();
    if (moveTo(name, part)) return true;
    std::swap(file_, copy);
    written_ = contentStamp();
    fs::remove(journalOf(name));
    fs::remove(name);
    return false;
  } catch (const std::runtime_error&) {
    return false;
  }
}

void FollowedFile::removeJournal() {
  std::error_code ignored;
  if (const std::optional<fs::path> journal = journal_ ? journal_->find() : std::nullopt)
    fs::remove(*journal, ignored);
  journal_.reset();
}

void FollowedFile::abandon(const std::string& why) {
  whyAbandoned_ =
      fmt::format("{} {} while it was being written, and the session is lost.", quotedPath(path_), why);
  // Readers would take the journal for a part of whatever has that name now.
  removeJournal();
  if (onMishap_) onMishap_(whyAbandoned_);
}

}  // namespace gpuline
