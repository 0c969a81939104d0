// Damage costs only what is damaged, in files with checksums and in those of the first release.

#include <fmt/core.h>

#include <set>

#include "core/io/database_pages.h"
#include "core/load/load.h"
#include "core/model/text.h"
#include "core/store/bookmarks.h"
#include "core/store/part.h"
#include "tests/unit/core/fixtures.h"

namespace gpuline::test {
namespace {

constexpr std::size_t kPage = DatabasePages::kPageSize;

/// Two processes with a GPU each. An event's serial is its place in `events`.
struct KnownRun {
  static constexpr int kNames = 300;
  std::vector<Track> tracks;
  std::vector<TrackEvent> events;
  std::string bytes;

  static std::string nameOf(std::int64_t serial) {
    return fmt::format("void kernel_{}<{}>()", serial % kNames,
                       std::string(serial % kNames == 7 ? 9000 : 20, 'T'));
  }
  static Attributes detailOf(std::int64_t serial) { return {{"size", serial % 50}}; }

  KnownRun(int count, bool checksums, bool finished = true) {
    const TempDir folder;
    auto writer = SessionWriter::create(folder / "s");
    writer->setRun({.source = "capture", .command = {"app"}});
    for (std::int64_t i = 0; i < 2; ++i) {
      const ProcessId process = writer->addProcess({.pid = 100 + i, .command = "app"});
      const DeviceId device = writer->addDevice({.number = i, .name = "Test GPU"});
      tracks.push_back({.kind = TrackKind::Stream, .process = process, .device = device, .stream = 7 + i});
      tracks.push_back({.kind = TrackKind::Api, .process = process, .thread = 100 + i});
    }
    for (const Track& track : tracks) writer->addTrack(track);
    Random random(5);
    for (std::int64_t i = 0; i < count; ++i) {
      const auto track = static_cast<TrackId>(random.below(4));
      const Event event{.start = i * 1000,
                        .duration = 1 + random.below(2500),
                        .serial = i,
                        .name = writer->internName(nameOf(i)),
                        .detail = writer->internDetail(detailOf(i)),
                        .kind = track % 2 == 0 ? EventKind::Kernel : EventKind::RuntimeCall};
      writer->addEvent(track, events.emplace_back(TrackEvent{track, event}).event);
      if (i % 300 == 299 || i == count - 1) writer->commit(i * 1000, {});
    }
    if (finished) writer->finish();
    writer.reset();
    if (finished) saveBookmarks(folder / "s", {{{5, 6}, "here"}});
    bytes = readFile(checksums ? folder / "s" : asFirstReleased(folder / "s"));
  }

  static std::filesystem::path asFirstReleased(const std::filesystem::path& file) {
    std::string sql = fmt::format(
        "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA application_id = {}; PRAGMA user_version = 1; ATTACH '{}' "
        "AS source;",
        kSessionApplicationId, file.string());
    const auto tables = tableDefinitions().first(static_cast<std::size_t>(Table::Contents));
    for (const TableDefinition& table : tables)
      sql += fmt::format("CREATE TABLE {} (id INTEGER PRIMARY KEY, {});", table.name, table.columns);
    for (const TableDefinition& table : tables)
      sql += fmt::format("INSERT INTO main.{0} SELECT id, {1} FROM source.{0};", table.name, table.columns);
    std::filesystem::path old = file.string() + ".old";
    Database::openForWriting(old).execute(sql);
    return old;
  }
};

/// SQLite's own account of the pages that each block lies on.
class BlockPages {
 public:
  explicit BlockPages(const std::string& bytes) : whole_(bytes) {
    const TempDir folder;
    writeFile(folder / "s", bytes);
    Database database = Database::openForWriting(folder / "s");
    std::size_t firstOfLeaf = 0;
    for (Statement page = database.prepare(
             "SELECT pageno, pagetype, ncell, path FROM dbstat WHERE name = 'block_data' ORDER BY path");
         page.step();) {
      if (page.text(1) == "leaf") {
        firstOfLeaf = blocks_.size();
        blocks_.resize(firstOfLeaf + page.integer(2), {{page.integer(0)}});
      } else if (page.text(1) == "overflow") {
        const std::string path =
            page.text(3);  // It ends in the cell's number, a plus, and the place in the chain.
        blocks_.at(firstOfLeaf + std::stoi(path.substr(path.rfind('/') + 1), nullptr, 16))
            .pages.push_back(page.integer(0));
      }
    }
    Statement counts = database.prepare("SELECT count * (first_member = 0) FROM blocks ORDER BY id");
    for (std::size_t i = 0; counts.step(); ++i) blocks_.at(i).events = counts.integer(0);
  }

  /// The events of the blocks whose pages are all unchanged.
  std::int64_t intactIn(const std::string& bytes) const {
    const auto isIntact = [&](std::size_t page) {
      return page * kPage <= bytes.size() &&
             bytes.compare((page - 1) * kPage, kPage, whole_, (page - 1) * kPage, kPage) == 0;
    };
    std::int64_t intact = 0;
    for (const auto& [pages, events] : blocks_)
      intact += std::all_of(pages.begin(), pages.end(), isIntact) ? events : 0;
    return intact;
  }

 private:
  struct Stored {
    std::vector<std::int64_t> pages;
    std::int64_t events = 0;
  };

  std::string whole_;
  std::vector<Stored> blocks_;
};

SessionPtr openBytes(const std::string& bytes) {
  const TempDir folder;
  writeFile(folder / "s.gpuline", bytes);
  return loadSession({folder / "s.gpuline"});
}

/// Every event that is left is a true one, once, and the totals are theirs. Returns how many names,
/// attributes and tracks differ from the true ones without saying that they were lost.
int expectOnlyTrueEvents(const Session& session, const KnownRun& run) {
  std::vector<bool> seen(run.events.size());
  std::set<std::pair<StringId, std::int64_t>> names;
  std::set<std::pair<DetailId, std::int64_t>> details;
  std::set<std::pair<TrackId, TrackId>> tracks;
  std::int64_t kernels = 0;
  std::int64_t count = 0;
  Time kernelTime = 0;
  session.visitEvents(session.allTracks(), {}, [&](TrackId track, const Event& event) {
    const auto& [trueTrack, original] = run.events.at(event.serial);
    if (seen[event.serial] || event.span() != original.span() || event.kind != original.kind)
      ADD_FAILURE() << event.serial;
    seen[event.serial] = true;
    if (event.serial % 7 == 0) {
      names.insert({event.name, event.serial % KnownRun::kNames});
      details.insert({event.detail, event.serial % 50});
      tracks.emplace(track, trueTrack);
    }
    ++count;
    kernels += event.kind == EventKind::Kernel ? 1 : 0;
    kernelTime += event.kind == EventKind::Kernel ? event.duration : 0;
    return true;
  });
  EXPECT_EQ(session.eventCount(), count);
  EXPECT_THAT(totalsOf(session),
              testing::IsSupersetOf(TotalsByKey{
                  {"kernels", kernels}, {"kernel_ns", kernelTime}, {"api_calls", count - kernels}}));

  int wrong = 0;
  const auto isLost = [](const std::string& name) { return name.ends_with("lost to damage)"); };
  for (const auto& key : names) {
    const std::string name = session.name(key.first);
    wrong += name == KnownRun::nameOf(key.second) || isLost(name) ? 0 : 1;
  }
  for (const auto& key : details)
    wrong += key.first == 0 || session.detail(key.first) == KnownRun::detailOf(key.second) ? 0 : 1;
  for (const auto& [id, trueId] : tracks) {
    const Track& track = session.tracks()[id];
    const Track& original = run.tracks[trueId];
    const auto pid = session.processes()[track.process].pid;
    const bool same = track.stream == original.stream && track.thread == original.thread;
    wrong += (same || isLost(track.name)) && (!pid || pid == 100 + original.process) ? 0 : 1;
  }
  return wrong;
}

class Damage : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (Database::openTemporary().queryInteger("SELECT sqlite_compileoption_used('ENABLE_DBSTAT_VTAB')") == 0)
      GTEST_SKIP() << "This SQLite has no dbstat.";
  }
  static bool checksums() { return GetParam(); }
};

TEST_P(Damage, OfAnyKindLeavesTrueEventsAndCountsTheRest) {
  constexpr int kCases = 150;
  const KnownRun run(20'000, checksums());
  const BlockPages blocks(run.bytes);
  const auto size = std::ssize(run.bytes);
  const auto total = std::ssize(run.events);
  std::array<std::int64_t, 3> kept{};
  int opened = 0;
  int unnoticed = 0;
  for (int seed = 0; seed < kCases; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::string bytes = run.bytes;
    const int kind = seed % 3;
    if (kind == 0) bytes.resize(random.below(size));
    for (std::int64_t n = random.below(3); kind == 1 && n >= 0; --n)
      bytes.replace(random.below(size / kPage) * kPage, kPage, kPage, '\0');
    for (std::int64_t n = random.below(8); kind == 2 && n >= 0; --n)
      bytes[random.below(size)] ^= static_cast<char>(1 << random.below(8));
    if (bytes.size() < 4 * kPage) {
      EXPECT_THAT(refusalOf(bytes), testing::HasSubstr("cut short"));
      continue;
    }
    const SessionPtr session = openBytes(bytes);
    ++opened;
    EXPECT_GE(session->eventCount(), blocks.intactIn(bytes));
    kept.at(kind) += session->eventCount();
    const int wrong = expectOnlyTrueEvents(*session, run);
    unnoticed += wrong > 0 ? 1 : 0;
    // Without a checksum, nothing can tell a name with a flipped bit from another name.
    EXPECT_TRUE(wrong == 0 || (!checksums() && kind == 2));
    const std::int64_t missing = total - session->eventCount();
    EXPECT_LE(flawCount(*session, "events_damaged"), missing);
    if (missing == 0) continue;
    ASSERT_THAT(diagnosisCodes(*session), testing::Contains("truncated-input"));
    EXPECT_NE(stateOf(*session), SessionState::Complete);
    if (session->diagnoses().front().message.find("intact. " + formatCount(missing) + " w") ==
        std::string::npos) {
      EXPECT_THAT(session->diagnoses().front().message,
                  testing::AnyOf(testing::HasSubstr("At least"), testing::HasSubstr("cannot tell")));
    }
  }
  const auto share = [&](int kind) {
    return 100.0 * static_cast<double>(kept.at(kind)) / (static_cast<double>(total) * kCases / 3);
  };
  fmt::print(
      "{} of {} opened, {} with a wrong name or attribute. Events kept: {:.0f}% after a cut, {:.0f}% with "
      "zeroed pages, {:.0f}% with flipped bits\n",
      opened, kCases, unnoticed, share(0), share(1), share(2));
}

TEST_P(Damage, ToOnePageCostsOnlyTheBlocksOnIt) {
  for (const bool finished : {true, false}) {
    const KnownRun run(finished ? 6000 : 21'000, checksums(), finished);
    const BlockPages blocks(run.bytes);
    std::int64_t lostInAll = 0;
    for (std::size_t page = 0; page < run.bytes.size() / kPage; page += finished || page < 20 ? 1 : 5) {
      SCOPED_TRACE(page);
      const std::string bytes = std::string(run.bytes).replace(page * kPage, kPage, kPage, '\0');
      const SessionPtr session = openBytes(bytes);
      EXPECT_EQ(expectOnlyTrueEvents(*session, run), 0);
      const std::int64_t missing = std::ssize(run.events) - session->eventCount();
      EXPECT_EQ(flawCount(*session, "events_damaged"), missing);
      EXPECT_EQ(session->eventCount(), blocks.intactIn(bytes));
      lostInAll += missing;
      if (checksums() && page >= 7) {
        EXPECT_EQ(flawCount(*session, "events_without_track"), 0);
      }
    }
    EXPECT_GT(lostInAll, 0);
  }
}

TEST_P(Damage, ToTheHeaderCostsNothingWhateverTheFileIsCalled) {
  const KnownRun run(500, checksums());
  for (std::size_t at = 0; at < 112; ++at) {
    SCOPED_TRACE(at);
    if (at >= 60 && at < 64) continue;  // That is the format's version, and a newer one is refused.
    std::string bytes = run.bytes;
    bytes[at] ^= static_cast<char>(1 << at % 8);
    const SessionPtr session = importContent(bytes);
    EXPECT_EQ(session->eventCount(), 500);
    EXPECT_EQ(expectOnlyTrueEvents(*session, run), 0);
    EXPECT_EQ(savedBookmarks(*session).size(), 1U);
  }
}

TEST_P(Damage, ThatSqliteAcceptsIsFound) {
  const KnownRun run(2000, checksums());
  std::vector<std::string> changes = {
      "UPDATE tracks SET process = 5",
      "UPDATE blocks SET track = 9",
      "UPDATE blocks SET count = count + 1",
      "UPDATE blocks SET busy_ns = 3",
      "UPDATE blocks SET end_ns = end_ns + 1",
      "DELETE FROM block_data WHERE id % 2",
      "UPDATE block_data SET zoom = x'00'",
      "DELETE FROM strings WHERE id > 100",
      "UPDATE processes SET in_flight = '[1]'",
      "UPDATE bookmarks SET note = 'hare'",
      "DROP TABLE devices; CREATE VIEW devices AS SELECT 0 id, 0 number, '' name, '' uuid, '[]' attributes"};
  if (checksums()) {
    changes.insert(changes.end(), {"UPDATE strings SET text = 'other'", "UPDATE tracks SET stream = 9",
                                   "DELETE FROM blocks WHERE id % 2", "DELETE FROM run"});
  }
  for (const std::string& sql : changes) {
    SCOPED_TRACE(sql);
    const TempDir folder;
    writeFile(folder / "s", run.bytes);
    Database::openForWriting(folder / "s").execute(sql);
    const SessionPtr session = loadSession({folder / "s"});
    EXPECT_THAT(diagnosisCodes(*session), testing::ElementsAre("truncated-input"));
    EXPECT_EQ(expectOnlyTrueEvents(*session, run), 0);
    EXPECT_THROW(saveBookmarks(folder / "s", {}), Error);
  }
}

TEST_P(Damage, FromAHalfWrittenCommitCountsNoEventTwice) {
  const KnownRun run(2000, checksums(), false);
  const TempDir folder;
  writeFile(folder / "s", run.bytes);
  Database database = Database::openForWriting(folder / "s");
  // The sealed form of the first events has reached the disk, and the deletion of the unsealed has not.
  std::vector<Event> events;
  for (const auto& [track, event] : std::span(run.events).first(100)) {
    if (track == 0 && (events.empty() || event.start > events.back().end()))
      events.emplace_back(event).lane = 0;
  }
  const Block block = Block::describe(9999, 0, 0, events);
  const PackedBlock packed = packBlock(block, events);
  if (checksums()) {
    Transaction transaction;
    putBlock(transaction, block, packed);
    applyTransaction(database, transaction.bytes());
  } else {
    database.prepare("REPLACE INTO blocks VALUES (9999, 0, 0, ?, ?, 0, 0, ?, 0, 0, 0, 0, 0, 0, 0, 0)")
        .run({block.whole.start, block.whole.end, std::ssize(events)});
    database.prepare("INSERT INTO block_data VALUES (9999, x'', x'', ?)").run({Blob{packed.events}});
  }
  const SessionPtr session = openBytes(readFile(folder / "s").replace(0, kPage, kPage, '\0'));
  EXPECT_EQ(expectOnlyTrueEvents(*session, run), 0);
  EXPECT_EQ(session->eventCount(), 2000);
  EXPECT_THAT(diagnosisCodes(*session), testing::ElementsAre("truncated-input", "collector-interrupted"));
}

INSTANTIATE_TEST_SUITE_P(Sessions, Damage, testing::Bool(),
                         [](const auto& test) { return test.param ? "WithChecksums" : "AsFirstReleased"; });

}  // namespace
}  // namespace gpuline::test
