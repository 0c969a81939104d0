#pragma once

#include <array>
#include <atomic>
#include <filesystem>
#include <functional>
#include <mutex>
#include <set>

#include "core/io/files.h"
#include "core/model/progress.h"
#include "core/store/block.h"
#include "core/store/catalog.h"
#include "core/store/damage.h"
#include "core/store/name_totals.h"
#include "core/store/packed_rows.h"

namespace gpuline {

/// One session file. Any thread may use it. All parts share bounded caches of what has been decoded.
/// Ids and times are the file's own. Reading throws DamagedSession where it is damaged.
class Part {
 public:
  /// `label` names the file in messages.
  Part(Database database, std::string label);
  /// A finished file. Only so many of these are kept open at once. Throws DatabaseError.
  Part(std::filesystem::path file, std::string label);
  ~Part();
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;

  const std::string& label() const { return label_; }
  /// Whether a writer is known to be still at work.
  bool live() const { return live_; }
  void setLive(bool live) { live_ = live; }

  /// For a part that changes under its readers: a block that has gone reads as empty, and not as damage.
  void expectAgeing() { ageing_ = true; }

  /// Whether this was put together from what is intact in a damaged file.
  bool salvaged() const { return salvaged_; }
  void markSalvaged(std::string label);

  /// Reads and checks the catalog and the index, and keeps them for the Session that follows.
  void checkIndex();
  /// Checks all the rest, so that later reading finds no damage. For both, no other thread may use the part.
  void checkData(const Progress& progress = {});
  /// Whether this is an input that `checkData` has not been through.
  bool mayHideDamage() const { return noticeDamage_ && !checkedData_; }
  /// Whether `checkData` takes no more than about a frame. Call it after `checkIndex`.
  bool isQuickToCheck(std::uint64_t fileSize) const;
  /// `notice` is called, on any thread, when reading finds damage. It sees to it that the next opening knows.
  void onDamage(std::function<void()> notice) { noticeDamage_ = std::move(notice); }
  bool foundDamaged() const { return foundDamaged_; }

  /// For the writer. Throws DatabaseError or DamagedData.
  void apply(std::string_view transaction);
  void execute(const std::string& sql);
  /// Keeps a read transaction open until the next change. SQLite looks for a journal by the file's name at
  /// the start of each, so only within one is reading safe from a rename. False if one was open already.
  bool beginReading();
  /// For the writer, whose file has moved.
  void reopen(Database database, std::string label);
  std::int64_t storedEvents();
  /// Fills the table `contents`. It is no part of the writer's transactions, which older viewers must follow.
  void recordContents();

  /// Writes the whole session into an empty file. Throws DatabaseError.
  void copyTo(const std::filesystem::path& file);

  Catalog catalog();
  FileStatus status();
  RunInfo run();
  std::vector<Block> blockIndex(std::size_t trackCount);
  std::vector<ConsoleChunk> console(std::int64_t first, std::int64_t end);
  std::string name(StringId id);
  /// Valid while `held` is unchanged. Names that are asked for in order come from it without a search.
  std::string_view name(StringId id, std::shared_ptr<const PackedRows>& held);
  Attributes detail(DetailId id);

  /// A long walk passes `keep` as false, so that it does not push out what is on screen.
  EventsPtr events(const Block& block, bool keep = true);
  /// The same for a long walk that changes them.
  std::vector<Event> ownEvents(const Block& block);
  /// The block at `resolution`; none where its events are as cheap to read, or a group has no level so fine.
  std::shared_ptr<const ZoomLevel> zoomLevel(const Block& block, Time resolution);
  /// Only the levels from the one that suits `resolution` on; all for 0.
  ZoomSummary storedZoomSummary(const Block& block, Time resolution);
  /// `spare` is as for `decodeTotals`.
  std::vector<NameTotal> totals(const Block& block, std::vector<NameTotal> spare = {});

  /// Gives `visit` each row of a table that meets `condition`. It may throw DamagedData.
  void visitRows(Table table, std::string_view condition, const RowVisitor& visit);

 private:
  enum Query : std::uint8_t { kName, kDetail, kWholeBlock, kTotals, kZoom, kEvents, kQueryCount };

  template <typename Read>
  auto reading(Read read) {
    try {
      return read();
    } catch (const Error&) {
      rethrowNamingFile();
    }
  }
  [[noreturn]] void rethrowNamingFile();
  std::vector<Event> decode(const Block& block);
  std::shared_ptr<const PackedRows> namesAround(StringId id);
  void keep(Query query, PackedRows rows);
  std::optional<std::string> fetch(Query query, std::int64_t id);
  std::optional<std::string> fetch(Query query, const Block& block);
  /// Call these with `mutex_` held.
  Database& afterReading();
  RowReader reader();
  Database& database();
  void close();

  std::mutex mutex_;
  std::filesystem::path file_;
  std::optional<Database> database_;
  std::optional<Statement> queries_[kQueryCount];
  /// The small tables of a file that may be closed, so that a walk through thousands reopens none.
  PackedRows kept_[kQueryCount];
  std::set<Table> emptyTables_;
  /// For a few pages of names, how many of their names have been read singly.
  std::array<std::pair<StringId, int>, 16> nameMisses_{};
  std::optional<bool> checksums_;
  std::optional<Catalog> checkedCatalog_;
  std::optional<std::vector<Block>> checkedIndex_;
  std::function<void()> noticeDamage_;
  std::string label_;
  std::uint64_t serial_;
  std::atomic<bool> live_ = false;
  std::atomic<bool> ageing_ = false;
  std::atomic<bool> foundDamaged_ = false;
  std::atomic<bool> checkedData_ = false;
  bool salvaged_ = false;
};

/// Whether a file that starts with these bytes is a session.
bool isSessionFile(std::string_view head);

struct OpenOptions {
  Progress progress;
  /// The file will soon be removed, so it is checked whole and kept open.
  bool temporary = false;
  /// Check all of it now, however large it is.
  bool checkAll = false;
  /// Otherwise damage is a DamagedSession.
  bool salvage = true;
};

/// Never writes to the file or beside it: one that is unfinished is recovered on a copy, and one that is
/// damaged is salvaged. Throws an Error that names the file by `label`, and the cause.
std::shared_ptr<Part> openSessionFile(const std::filesystem::path& path, const std::string& label,
                                      const OpenOptions& options = {});

/// Throws an Error if a running recorder writes this file.
void refuseLiveSession(const std::filesystem::path& path);

}  // namespace gpuline
