#include "core/store/session_writer.h"

#include <fmt/core.h>

#include <cassert>
#include <deque>

#include "core/model/limits.h"
#include "core/model/text.h"
#include "core/platform/platform.h"
#include "core/store/block_codec.h"
#include "core/store/block_writer.h"
#include "core/store/committer.h"
#include "core/store/device_load.h"
#include "core/store/interner.h"
#include "core/store/outage.h"

namespace gpuline {
namespace {

constexpr std::size_t kLargeTransaction = 8 << 20;
constexpr std::string_view kUnwrittenName = "(name lost to a full disk)";
const Flaw kAgedOut = {"events_aged_out",
                       "Events older than the stretch that was to be kept were deleted, as asked."};

/// A commit that fails starts an outage. Its transaction is kept and tried again at each later commit, so
/// that the file always comes to agree with `blocks_`. Until then the file is not read, and new events are
/// held.
class Writer final : public SessionWriter {
 public:
  Writer(Committer file, const WriterOptions& options, std::size_t mostBuffered = kMostBufferedEvents)
      : file_(std::move(file)),
        keepLast_(options.keepLast),
        mostBuffered_(mostBuffered),
        isDraft_(options.draft),
        blocks_(*file_.part(), transaction_) {
    if (!isDraft_) catalog_.status.writer = ownProcessIdentity();
    write();
  }

  /// Takes over a copy of the file that `original` writes, only to finish it.
  Writer(Committer file, Writer& original)
      : file_(std::move(file)),
        keepLast_(original.keepLast_),
        blocks_(*file_.part(), transaction_),
        catalog_(original.catalog_),
        newest_(original.newest_),
        dropped_(original.dropped_) {
    if (const auto cause = file_.apply(original.transaction_.bytes())) file_.fail(*cause);
    blocks_.resume(catalog_.tracks.size());
    for (const auto& [track, event] : original.held_.events()) blocks_.add(track, event);
    if (!original.outage_) return;
    for (const auto& [track, event] : original.outage_->underWay) blocks_.add(track, event);
  }

  ~Writer() override {
    if (catalog_.status.finished) return;
    try {
      catalog_.status.writer.clear();
      transaction_.clear();
      putRow(transaction_, catalog_.status);
      file_.apply(transaction_.bytes());
    } catch (const std::exception&) {
      return;  // Readers learn the same once this process has ended.
    }
  }

  void setRun(const RunInfo& run) override { putRow(transaction_, catalog_.run = run); }
  ProcessId addProcess(const Process& process) override { return append(catalog_.processes, process); }
  void updateProcess(ProcessId id, const Process& process) override {
    putRow(transaction_, id, catalog_.processes.at(id) = process);
  }
  DeviceId addDevice(const Device& device) override { return append(catalog_.devices, device); }
  void updateDevice(DeviceId id, const Device& device) override {
    putRow(transaction_, id, catalog_.devices.at(id) = device);
  }
  TrackId addTrack(const Track& track) override { return append(catalog_.tracks, track); }
  void updateTrack(TrackId id, const Track& track) override {
    putRow(transaction_, id, catalog_.tracks.at(id) = track);
  }
  void addAggregate(const Aggregate& aggregate) override { append(catalog_.aggregates, aggregate); }

  StringId internName(std::string_view text) override {
    if (text.empty()) return 0;
    if (text != kUnwrittenName && refuses(names_, text)) return internName(kUnwrittenName);
    const auto [id, isNew] = names_.intern(text.substr(0, limits::kNameBytes + 1));
    if (!isNew) return id;
    if (text.size() > limits::kNameBytes) {
      count({"names_shortened",
             fmt::format("Names longer than {} were cut to that length.", formatBytes(limits::kNameBytes))},
            1);
    } else if (!isValidUtf8(text)) {
      count({"names_not_utf8", "Names held bytes that are not UTF-8; each such byte is shown as \uFFFD."}, 1);
    }
    transaction_.put(Table::Strings, {std::int64_t{id}, toValidUtf8(text.substr(0, limits::kNameBytes))});
    writeIfLarge();
    return id;
  }

  DetailId internDetail(const Attributes& attributes) override {
    if (attributes.empty()) return 0;
    const std::string bytes = encodeAttributes(attributes);
    if (refuses(details_, bytes)) return 0;
    const auto [id, isNew] = details_.intern(bytes);
    if (isNew) transaction_.put(Table::Details, {std::int64_t{id}, Blob{bytes}});
    writeIfLarge();
    return id;
  }

  void addEvent(TrackId track, const Event& event) override {
    assert(track < catalog_.tracks.size());
    if (!isStorable(event.start, event.duration)) {
      count({"impossible_times", "Events that end before they start, or lie centuries away, were left out.",
             true},
            1);
      return;
    }
    ++eventsTaken_;
    newest_ = std::max(newest_, event.end());
    if (outage_) {
      const auto [aged, lost] =
          held_.hold({track, event}, keepLast_ ? std::optional(cutoffBefore(newest_)) : std::nullopt);
      countAged(aged);
      dropped_.events += lost;
      return;
    }
    blocks_.add(track, event);
    if (blocks_.buffered() < mostBuffered_) return;
    flushEvents();
    write();
  }

  void addConsole(const ConsoleChunk& chunk) override {
    consoleTaken_ += std::ssize(chunk.bytes);
    if (outage_ && transaction_.bytes().size() > Outage::kMostBytes / 2) {
      dropped_.outputBytes += std::ssize(chunk.bytes);
      return;
    }
    if (keepLast_) consoleTimes_.push_back(chunk.time);
    transaction_.put(Table::Console, {catalog_.consoleChunks++, chunk.time,
                                      static_cast<std::int64_t>(chunk.stream), Blob{chunk.bytes}});
    writeIfLarge();
  }

  void addDiagnosis(const Diagnosis& diagnosis) override { catalog_.diagnoses.push_back(diagnosis); }
  void withdrawDiagnosis(std::string_view code) override {
    std::erase_if(catalog_.diagnoses, [&](const Diagnosis& diagnosis) { return diagnosis.code == code; });
  }
  void count(const Flaw& flaw, std::int64_t amount) override { addFlaw(catalog_.flaws, flaw, amount); }

  void commit(Time settled, std::span<const TrackEvent> underWay) override {
    capturing_ = true;
    blocks_.beEager();
    settled_ = settled;
    std::vector<TrackEvent> storable(underWay.begin(), underWay.end());
    std::erase_if(storable,
                  [](const TrackEvent& item) { return !isStorable(item.event.start, item.event.duration); });
    if (outage_) catchUp();
    flushEvents();
    if (!outage_) {
      ageOut();
      blocks_.setUnderWay(storable);
      write();
    }
    if (outage_) outage_->underWay = std::move(storable);
  }

  void finish(const std::function<void()>& meanwhile) override {
    // A capture first saves what it has: sealing needs more room, and may be interrupted.
    if (capturing_) commit(settled_, {});
    if (keepLast_) {
      flushEvents();
      write();
      if (canRead()) countAged(blocks_.dropEventsBefore(cutoffBefore(newest_)));
      write();
    }
    const auto afterPiece = [&] {
      meanwhile();
      if (!capturing_) writeIfLarge();
    };
    if (canRead()) blocks_.sealAll(afterPiece);
    write();
    if (canRead()) blocks_.formGroups(afterPiece);
    if (canRead()) putDeviceLoads(transaction_, Session({part()}), meanwhile);
    catalog_.status.finished = true;
    catalog_.status.writer.clear();
    transaction_.eraseAll(Table::Reserve);
    write();
    if (outage_ && !writeShortfall()) file_.fail(outage_->cause);
    file_.tidy();
  }

  void saveCopy(const std::filesystem::path& path, bool replace,
                const std::function<void()>& meanwhile) override {
    PendingOutput output(path, replace);
    flushEvents();
    write();
    try {
      file_.copyTo(output.draft());
      Database draft = Database::openForWriting(output.draft());
      draft.execute("PRAGMA journal_mode = OFF");
      Writer(Committer(std::make_shared<Part>(std::move(draft), quotedPath(path))), *this).finish(meanwhile);
    } catch (const DatabaseError& error) {
      output.fail(error.what());
    }
    publishSession(output);
  }

  std::filesystem::path path() override {
    file_.reach();
    return file_.path();
  }

  std::shared_ptr<Part> part() override { return file_.part(); }

 private:
  template <typename Row>
  std::uint32_t append(std::vector<Row>& rows, const Row& row) {
    const auto id = static_cast<std::uint32_t>(rows.size());
    putRow(transaction_, id, rows.emplace_back(row));
    return id;
  }

  /// Whether this would be one new name too many for memory, during an outage.
  bool refuses(const Interner& interner, std::string_view bytes) {
    if (!outage_ || transaction_.bytes().size() <= Outage::kMostBytes || interner.knows(bytes)) return false;
    ++dropped_.names;
    return true;
  }

  bool canRead() {
    if (!outage_ && !file_.reach()) beginOutage(Committer::kOutOfReach);
    return !outage_;
  }

  void flushEvents() {
    if (!canRead()) return;
    blocks_.formGroups([] {});
    blocks_.flush(settled_);
  }

  Time cutoffBefore(Time newest) const { return saturatingAdd(newest, -*keepLast_); }

  void countAged(std::int64_t events) {
    aged_ += events;
    count(kAgedOut, events);
  }

  void ageOut() {
    if (!keepLast_) return;
    const std::size_t before = transaction_.bytes().size();
    countAged(blocks_.dropBlocksBefore(cutoffBefore(newest_)));
    erasures_.append(transaction_.bytes().substr(before));
    // The last chunk stays, since readers number the chunks by it.
    for (; consoleTimes_.size() > 1 &&
           consoleTimes_.front() < cutoffBefore(std::max(newest_, consoleTimes_.back()));
         consoleTimes_.pop_front())
      transaction_.erase(Table::Console, catalog_.consoleChunks - std::ssize(consoleTimes_));
  }

  void writeIfLarge() {
    if (transaction_.bytes().size() >= kLargeTransaction) write();
  }

  /// Does nothing during an outage.
  void write() {
    if (outage_) return;
    if (const auto cause = tryToWrite()) beginOutage(*cause);
  }

  void beginOutage(const std::string& cause) {
    if (!capturing_) file_.fail(cause);
    outage_ = {dropped_.cause = cause};
    // All that `blocks_` holds joins the transaction, without sealing, which would read the file.
    blocks_.flush(-kTimeLimit);
    blocks_.setUnderWay({});
    writeShortfall();
  }

  /// A finished file tells nothing of when it was written, so the same input gives the same bytes.
  void stampCommit() { catalog_.status.committedAt = catalog_.status.finished || isDraft_ ? 0 : unixNow(); }

  std::optional<std::string> tryToWrite() {
    const std::size_t changes = transaction_.bytes().size();
    if (stored_.reserveSpent)
      transaction_.put(Table::Reserve, {std::int64_t{0}, Blob{std::string(kReserveSize, '\0')}});
    stampCommit();
    putState(transaction_, catalog_, dropped_, dropped_.any());
    auto cause = file_.apply(transaction_.bytes());
    transaction_.truncate(cause ? changes : 0);
    if (cause) return cause;
    erasures_.clear();
    const auto waiting = static_cast<std::int64_t>(blocks_.buffered() + held_.events().size());
    stored_ = {eventsTaken_ - waiting - dropped_.events, consoleTaken_ - dropped_.outputBytes, aged_,
               blocks_.underWayIds()};
    return std::nullopt;
  }

  /// Ends the outage if there is room. Held events go a slice at a time, so that a little room is of use too.
  void catchUp() {
    constexpr std::size_t kSlice = 1 << 15;
    // A flight recorder can go on in the room that its old events took.
    ageOut();
    if (const auto erased = file_.erase(erasures_.bytes())) {
      stored_.aged += *erased;
      erasures_.clear();
    }
    if (tryToWrite()) {
      writeShortfall();
      return;
    }
    outage_.reset();
    for (std::deque<TrackEvent>& held = held_.events(); !outage_ && !held.empty(); write()) {
      for (std::size_t i = 0; i < kSlice && !held.empty(); ++i, held.pop_front())
        blocks_.add(held.front().track, held.front().event);
      blocks_.flush(-kTimeLimit);
    }
  }

  /// With no room for events, the reserve pays for the small tables, which tell how the run ended and what
  /// is missing. If even they do not fit, the loss alone is stated. False if nothing could be.
  bool writeShortfall() {
    const WriteLosses missing{outage_->cause, eventsTaken_ - stored_.events,
                              consoleTaken_ - stored_.outputBytes, dropped_.names};
    stampCommit();
    Catalog state = catalog_;
    std::erase_if(state.flaws, [](const FlawCount& counted) { return counted.flaw == kAgedOut; });
    addFlaw(state.flaws, kAgedOut, stored_.aged);
    for (const bool everything : {true, false}) {
      Transaction transaction;
      transaction.eraseAll(Table::Reserve);
      for (const std::int64_t id : stored_.underWay) eraseBlock(transaction, id);
      if (everything) putEntities(transaction, state);
      putState(transaction, state, missing, missing.any() || !everything);
      if (file_.apply(transaction.bytes())) continue;
      stored_.reserveSpent = true;
      return true;
    }
    return false;
  }

  /// What the file holds, as of the last transaction that it took.
  struct Stored {
    std::int64_t events = 0;  ///< With those that have aged out.
    std::int64_t outputBytes = 0;
    std::int64_t aged = 0;
    std::vector<std::int64_t> underWay;
    bool reserveSpent = false;
  };

  Committer file_;
  std::optional<Time> keepLast_;
  std::size_t mostBuffered_ = kMostBufferedEvents;
  /// A draft never names a writer or a time, since a stray byte of either could stay in the finished file.
  bool isDraft_ = false;
  Transaction transaction_;
  Transaction erasures_;  ///< What `transaction_` has of the deletion of old blocks.
  BlockWriter blocks_;
  Catalog catalog_;
  Time newest_ = -kTimeLimit;
  std::deque<Time> consoleTimes_;  ///< Of the chunks that a flight recorder still holds.
  Interner names_;
  Interner details_;
  Time settled_ = -kTimeLimit;
  bool capturing_ = false;
  std::optional<Outage> outage_;
  HeldEvents held_;
  WriteLosses dropped_;  ///< What outages have cost for good.
  Stored stored_;
  std::int64_t eventsTaken_ = 0;
  std::int64_t consoleTaken_ = 0;
  std::int64_t aged_ = 0;
};

}  // namespace

std::unique_ptr<SessionWriter> SessionWriter::create(const std::filesystem::path& path,
                                                     const WriterOptions& options) {
  return std::make_unique<Writer>(Committer::create(path, options), options);
}

std::unique_ptr<SessionWriter> SessionWriter::createTemporary(std::size_t mostBuffered) {
  Database database = Database::openTemporary();
  createSchema(database);
  return std::make_unique<Writer>(
      Committer(std::make_shared<Part>(std::move(database),
                                       fmt::format("a temporary file (see {})", temporaryFolderVariable()))),
      WriterOptions(), mostBuffered);
}

}  // namespace gpuline
