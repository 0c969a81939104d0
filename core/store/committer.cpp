#include "core/store/committer.h"

#include <fmt/core.h>

#include "core/platform/platform.h"

namespace gpuline {

namespace fs = std::filesystem;

namespace {

HeldFile publishEmptySession(const fs::path& path, const WriterOptions& options) {
  PendingOutput output(path, options.replace);
  {
    Database draft = Database::openForWriting(output.draft());
    draft.execute("PRAGMA journal_mode = OFF");
    createSchema(draft);
    draft.execute(fmt::format("INSERT INTO reserve VALUES (0, zeroblob({}))", kReserveSize));
    // From its first moment, other recorders can see that the file is taken. None looks at a draft.
    Transaction status;
    putRow(status, options.draft ? FileStatus()
                                 : FileStatus{.writer = ownProcessIdentity(), .committedAt = unixNow()});
    applyTransaction(draft, status.bytes());
  }
  HeldFile file(output.draft());
  publishSession(output);
  file.reopenAs(path);
  return file;
}

}  // namespace

void publishSession(PendingOutput& output) {
  const fs::path& target = output.target();
  if (output.replaces()) refuseLiveSession(target);
  // The journal of an earlier file of this name would be rolled back into the new one.
  std::error_code ignored;
  if (output.replaces() || !fs::exists(target, ignored)) fs::remove(journalOf(target), ignored);
  output.publish();
}

Committer Committer::create(const fs::path& path, const WriterOptions& options) {
  const std::string label = options.label.empty() ? quotedPath(path) : options.label;
  try {
    HeldFile held = publishEmptySession(path, options);
    const fs::path real = resolvedPath(path);
    FollowedFile file(real, std::move(held), options.onMishap);
    auto part = std::make_shared<Part>(file.connect(real), label);
    file.noteWritten();
    return Committer(std::move(part), std::move(file), options.onCommit);
  } catch (const DatabaseError& error) {
    throw Error(fmt::format("Cannot write {}: {}.", label, error.what()));
  } catch (const std::system_error& error) {
    throw Error(fmt::format("Cannot write {}: {}.", label, error.code().message()));
  }
}

bool Committer::reach() {
  if (!file_) return true;
  constexpr int kAttempts = 5;
  for (int attempt = 0; attempt < kAttempts && file_->follow(*part_); ++attempt) {
    try {
      // That may roll back what a failed commit has left.
      if (part_->beginReading()) file_->noteWritten();
      return true;
    } catch (const DatabaseError&) {
      file_->noteWritten();
    }
  }
  return false;
}

std::optional<std::string> Committer::attempt(const std::function<void()>& change) {
  if (!reach()) return kOutOfReach;
  while (true) {
    std::optional<std::string> cause;
    try {
      change();
    } catch (const DatabaseError& error) {
      cause = error.what();
    }
    if (!file_) return cause;
    file_->noteWritten();
    // It may have been renamed just now.
    const fs::path before = path();
    if (!reach() || !cause || path() == before) return cause;
  }
}

std::optional<std::string> Committer::apply(std::string_view transaction) {
  std::optional<std::string> cause = attempt([&] { part_->apply(transaction); });
  if (!cause && onCommit_) onCommit_(transaction);
  return cause;
}

std::optional<std::int64_t> Committer::erase(std::string_view transaction) {
  if (transaction.empty()) return 0;
  std::int64_t events = 0;
  if (attempt([&] { events = part_->storedEvents(); }) || apply(transaction) ||
      attempt([&] { events -= part_->storedEvents(); }))
    return std::nullopt;
  return events;
}

void Committer::copyTo(const fs::path& file) {
  if (const auto cause = attempt([&] { part_->copyTo(file); })) throw DatabaseError(*cause);
}

void Committer::tidy() {
  // Without any of these the file is whole all the same. The journal goes last, since readers take a file
  // without one to be final.
  attempt([&] { part_->recordContents(); });
  attempt([&] { part_->execute("PRAGMA incremental_vacuum"); });
  if (file_ && reach()) file_->removeJournal();
}

void Committer::fail(const std::string& cause) const {
  if (file_ && !file_->whyAbandoned().empty()) throw Error(file_->whyAbandoned());
  throw Error(fmt::format("Cannot write {}: {}.", part_->label(), cause));
}

}  // namespace gpuline
