#include "core/store/part.h"

#include <fmt/core.h>

#include <deque>
#include <utility>

#include "core/model/text.h"
#include "core/store/block_codec.h"
#include "core/store/lru_cache.h"

namespace gpuline {
namespace {

/// Leaves most descriptors to the rest of the program.
std::size_t mostOpenFiles() { return std::clamp<std::size_t>(openFileLimit() * 3 / 8, 5, 388) - 4; }

constexpr StringId kNamesInPage = 256;
/// Fetching a block of so few events, as each of thousands of threads has, costs far more than they do.
constexpr std::size_t kTinyBlock = 8;

struct Shared {
  std::atomic<std::uint64_t> serials = 0;
  LruCache<std::vector<Event>> events{28 << 20};
  LruCache<ZoomLevel> zoom{16 << 20};
  LruCache<PackedRows> names{16 << 20};  ///< Those read singly.
  /// Enough for the window's analyses to share one reading of three million names.
  LruCache<PackedRows> namePages{96 << 20};
  std::atomic<std::size_t> keptBytes = 0;
  std::mutex openMutex;
  std::deque<Part*> open;  ///< Parts that can be closed, the earliest opened first.
};

/// Never destroyed, since a part may outlive any static object.
Shared& shared() {
  static auto* const instance = new Shared();
  return *instance;
}

}  // namespace

Part::Part(Database database, std::string label)
    : database_(std::move(database)), label_(std::move(label)), serial_(shared().serials++) {}

Part::Part(std::filesystem::path file, std::string label)
    : file_(std::move(file)), label_(std::move(label)), serial_(shared().serials++) {
  const std::scoped_lock lock(mutex_);
  database();
}

Part::~Part() {
  for (const PackedRows& rows : kept_) shared().keptBytes -= rows.size();
  const std::scoped_lock lock(shared().openMutex);
  std::erase(shared().open, this);
}

Database& Part::database() {
  if (database_) return *database_;
  Database opened = Database::openUntrusted(file_);
  // What is worth keeping is kept decoded.
  opened.execute("PRAGMA cache_size = -96");
  database_ = std::move(opened);
  const std::scoped_lock lock(shared().openMutex);
  std::deque<Part*>& open = shared().open;
  const std::size_t most = mostOpenFiles();
  for (auto other = open.begin(); open.size() >= most && other != open.end();) {
    if (const std::unique_lock idle((*other)->mutex_, std::try_to_lock); idle) {
      (*other)->close();
      other = open.erase(other);
    } else {
      ++other;
    }
  }
  open.push_back(this);
  return *database_;
}

RowReader Part::reader() {
  if (!checksums_) checksums_ = hasChecksums(database());
  return {database(), *checksums_};
}

void Part::close() {
  for (std::optional<Statement>& query : queries_) query.reset();
  database_.reset();
}

void Part::rethrowNamingFile() {
  std::string cause;
  try {
    throw;
  } catch (const DamagedData& error) {
    cause = error.what();
  } catch (const CorruptDatabase& error) {
    cause = error.what();
  } catch (const DatabaseError& error) {
    throw Error(fmt::format("Cannot read {}: {}.", label_, error.what()));
  }
  if (noticeDamage_) {
    noticeDamage_();
    foundDamaged_ = true;
  }
  throw DamagedSession(fmt::format("{} is damaged: {}.", label_, printable(cause)));
}

void Part::markSalvaged(std::string label) {
  salvaged_ = true;
  label_ = std::move(label);
}

void Part::keep(Query query, PackedRows rows) {
  constexpr std::size_t kMostInAll = 128 << 20;
  if (file_.empty() || shared().keptBytes + rows.size() > kMostInAll) return;
  shared().keptBytes += rows.size() - kept_[query].size();
  rows.shrink();
  kept_[query] = std::move(rows);
}

void Part::apply(std::string_view transaction) {
  const std::scoped_lock lock(mutex_);
  applyTransaction(afterReading(), transaction);
}

void Part::execute(const std::string& sql) {
  const std::scoped_lock lock(mutex_);
  afterReading().execute(sql);
}

bool Part::beginReading() {
  const std::scoped_lock lock(mutex_);
  if (database().inTransaction()) return false;
  try {
    database().execute("BEGIN; PRAGMA schema_version");
  } catch (const DatabaseError&) {
    afterReading();
    throw;
  }
  return true;
}

Database& Part::afterReading() {
  if (database().inTransaction()) database().execute("ROLLBACK");
  return database();
}

void Part::reopen(Database database, std::string label) {
  const std::scoped_lock lock(mutex_);
  close();
  database_ = std::move(database);
  label_ = std::move(label);
}

std::int64_t Part::storedEvents() {
  const std::scoped_lock lock(mutex_);
  return countStoredEvents(database());
}

void Part::recordContents() {
  const std::scoped_lock lock(mutex_);
  Transaction transaction;
  Contents::measure(database()).put(transaction);
  applyTransaction(afterReading(), transaction.bytes());
}

void Part::copyTo(const std::filesystem::path& file) {
  const std::scoped_lock lock(mutex_);
  afterReading().copyTo(file);
}

Catalog Part::catalog() {
  const std::scoped_lock lock(mutex_);
  if (checkedCatalog_) return *std::exchange(checkedCatalog_, std::nullopt);
  return reading([&] { return readCatalog(reader()); });
}

FileStatus Part::status() { return checkedCatalog_ ? checkedCatalog_->status : catalog().status; }

RunInfo Part::run() { return checkedCatalog_ ? checkedCatalog_->run : catalog().run; }

std::vector<Block> Part::blockIndex(std::size_t trackCount) {
  const std::scoped_lock lock(mutex_);
  if (checkedIndex_) return *std::exchange(checkedIndex_, std::nullopt);
  return reading([&] { return readBlockIndex(reader(), trackCount); });
}

void Part::visitRows(Table table, std::string_view condition, const RowVisitor& visit) {
  const std::scoped_lock lock(mutex_);
  if (!emptyTables_.contains(table)) reading([&] { reader().visit(table, visit, condition); });
}

std::vector<ConsoleChunk> Part::console(std::int64_t first, std::int64_t end) {
  std::vector<ConsoleChunk> chunks;
  if (first >= end) return chunks;
  visitRows(Table::Console, fmt::format("id >= {} AND id < {}", first, end),
            [&](const StoredRow& row) { chunks.push_back(parseConsoleChunk(row)); });
  return chunks;
}

std::optional<std::string> Part::fetch(Query query, std::int64_t id) {
  static constexpr Table kTableOf[] = {Table::Strings, Table::Details, Table::BlockData};
  // Each of these has a checksum of its own.
  static constexpr const char* kBlobs[] = {"totals", "zoom", "events"};
  const std::scoped_lock lock(mutex_);
  if (const auto kept = kept_[query].find(id)) return std::string(*kept);
  const RowReader rows = reader();
  if (!queries_[query]) {
    queries_[query] = rows.database.prepare(
        query < kTotals ? selectAll(kTableOf[query], rows.checksums, "id = ?")
                        : fmt::format("SELECT {} FROM block_data WHERE id = ?", kBlobs[query - kTotals]));
  }
  Statement& row = *queries_[query];
  row.reset();  // Damage may have left it in the middle of a row.
  row.bind(1, id);
  std::optional<std::string> bytes;
  if (query < kTotals) {
    rows.visit(kTableOf[query], row, [&](const StoredRow& found) { bytes = found.bytes(1); });
  } else if (row.step()) {
    bytes = row.text(0);
    row.reset();
  }
  if (!bytes && (!ageing_ || query < kTotals)) throw DamagedData("a row is missing");
  return bytes;
}

std::optional<std::string> Part::fetch(Query query, const Block& block) {
  if (!block.packed) return fetch(query, block.id);
  return query == kTotals ? block.packed->totals : query == kZoom ? block.packed->zoom : block.packed->events;
}

/// Null until so many names of the page have been read singly that reading it whole would have been as quick.
std::shared_ptr<const PackedRows> Part::namesAround(StringId id) {
  constexpr int kMissesWorthAPage = 12;
  constexpr std::size_t kLargestPage = 256 << 10;
  const StringId page = id / kNamesInPage;
  const std::scoped_lock lock(mutex_);
  if (kept_[kName].find(id)) return nullptr;
  auto& [missedPage, misses] = nameMisses_[page % nameMisses_.size()];
  if (std::exchange(missedPage, page) != page) misses = 0;
  if (++misses < kMissesWorthAPage) return nullptr;
  misses = 0;
  // A reader that goes in order is likely to need the next page too.
  nameMisses_[(page + 1) % nameMisses_.size()] = {page + 1, kMissesWorthAPage * 2 / 3};
  const auto names = std::make_shared<PackedRows>();
  const std::int64_t first = std::int64_t{page} * kNamesInPage;
  const auto add = [&](const StoredRow& row) {
    const std::string_view text = row.bytes(1);
    if (names->size() < kLargestPage && isValidUtf8(text)) names->add(row.id(), text);
  };
  reading([&] {
    reader().visit(Table::Strings, add, fmt::format("id BETWEEN {} AND {}", first, first + kNamesInPage - 1));
  });
  names->shrink();
  shared().namePages.insert({serial_, page}, names, names->size());
  return names;
}

std::string_view Part::name(StringId id, std::shared_ptr<const PackedRows>& held) {
  if (id == 0) return {};
  const auto inHeld = [&] { return held ? held->find(id) : std::nullopt; };
  if (const auto text = inHeld()) return *text;
  held = shared().namePages.find({serial_, id / kNamesInPage});
  if (const auto text = inHeld()) return *text;
  const bool pageLacksIt = held != nullptr;
  held = shared().names.find({serial_, id});
  if (!held && !pageLacksIt) held = namesAround(id);
  if (const auto text = inHeld()) return *text;
  const auto single = std::make_shared<PackedRows>();
  single->add(id, reading([&] { return toValidUtf8(*fetch(kName, id)); }));
  shared().names.insert({serial_, id}, single, sizeof(PackedRows) + single->size());
  held = single;
  return *inHeld();
}

std::string Part::name(StringId id) {
  std::shared_ptr<const PackedRows> held;
  return std::string(name(id, held));
}

Attributes Part::detail(DetailId id) {
  if (id == 0) return {};
  return reading([&] { return decodeAttributes(*fetch(kDetail, id)); });
}

std::vector<Event> Part::decode(const Block& block) {
  return reading([&] {
    const auto packed = fetch(kEvents, block);
    if (!packed) return std::vector<Event>();
    std::vector<Event> decoded = decodeEvents(*packed);
    if (!(*checksums_ ? block.spans(decoded) : block.describes(decoded)))
      throw DamagedData("a block of events differs from its index");
    return decoded;
  });
}

EventsPtr Part::events(const Block& block, bool keep) {
  if (block.events) return block.events;
  if (auto cached = shared().events.find({serial_, block.id})) return cached;
  EventsPtr events = std::make_shared<std::vector<Event>>(decode(block));
  if (keep || events->size() <= kTinyBlock)
    shared().events.insert({serial_, block.id}, events, events->size() * sizeof(Event));
  return events;
}

std::vector<Event> Part::ownEvents(const Block& block) {
  if (block.whole.count <= kTinyBlock) return *events(block);
  const EventsPtr cached = shared().events.find({serial_, block.id});
  if (cached) return *cached;
  return decode(block);
}

ZoomSummary Part::storedZoomSummary(const Block& block, Time resolution) {
  return reading([&] {
    const auto packed = fetch(kZoom, block);
    ZoomSummary decoded = packed ? decodeZoomSummary(*packed, resolution) : ZoomSummary();
    for (const ZoomLevel& level : decoded) {
      for (const Cluster& cluster : level.clusters) {
        if (cluster.start >= block.whole.start && cluster.end <= block.whole.end) continue;
        throw DamagedData("a zoom summary differs from its index");
      }
    }
    return decoded;
  });
}

std::shared_ptr<const ZoomLevel> Part::zoomLevel(const Block& block, Time resolution) {
  const int shift = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(resolution))) - 1;
  if (!block.summarised() || (block.whole.span().length() >> shift) >= block.whole.count) return nullptr;
  const CacheKey key{serial_, block.id, shift};
  auto level = shared().zoom.find(key);
  if (!level) {
    ZoomSummary stored = storedZoomSummary(block, resolution);
    ZoomLevel made;
    if (levelFor(stored, resolution) != nullptr) {
      made = std::move(stored.front());
    } else if (!block.isGroup()) {
      if (const EventsPtr all = events(block); !all->empty()) made = zoomLevelAt(*all, shift);
    }
    made.clusters.shrink_to_fit();
    level = std::make_shared<const ZoomLevel>(std::move(made));
    shared().zoom.insert(key, level, level->clusters.size() * sizeof(Cluster));
  }
  return level->clusters.empty() ? nullptr : level;
}

std::vector<NameTotal> Part::totals(const Block& block, std::vector<NameTotal> spare) {
  if (!block.summarised()) return totalsByName(*events(block, false));
  return reading([&] {
    const auto packed = fetch(kTotals, block);
    if (!packed) return std::vector<NameTotal>();
    std::vector<NameTotal> decoded = decodeTotals(*packed, std::move(spare));
    std::int64_t count = 0;
    for (const NameTotal& total : decoded) count += total.count;
    if (count != block.whole.count) throw DamagedData("a block's totals differ from its index");
    return decoded;
  });
}

}  // namespace gpuline
