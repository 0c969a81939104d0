// Properties of the codec, the lanes and the queries, against brute force.

#include <utility>

#include "core/store/block_codec.h"
#include "core/store/bytes.h"
#include "core/store/replica.h"
#include "tests/unit/core/fixtures.h"

namespace gpuline::test {
namespace {

TEST(BlockCodec, AnyEventsComeBackUnchanged) {
  std::vector<NameTotal> totals;
  for (unsigned seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const Time unit = random.oneIn(2) ? 1000 : 1;
    std::vector<Event> events(random.ofAnySize(9));
    for (Event& event : events) {
      const auto maybe = [&] {
        return random.oneIn(2) ? kNoValue : random.ofAnySize(62) - random.ofAnySize(62);
      };
      event = {(random.ofAnySize(61) - random.ofAnySize(61)) / unit * unit,
               random.ofAnySize(60) / unit * unit,
               static_cast<std::uint64_t>(maybe()),
               maybe(),
               maybe(),
               static_cast<StringId>(random.ofAnySize(32)),
               static_cast<DetailId>(random.ofAnySize(32)),
               static_cast<EventKind>(random.below(kEventKindCount)),
               static_cast<std::uint8_t>(random.below(32)),
               static_cast<std::uint16_t>(random.below(65536))};
    }
    ASSERT_TRUE(decodeEvents(encodeEvents(events)) == events) << "seed " << seed;
    totals = decodeTotals(encodeTotals(totalsByName(events)), std::move(totals));
    ASSERT_TRUE(totals == totalsByName(events)) << "seed " << seed;
  }
}

TEST(BlockCodec, AColumnThatRepeatsButForOneEventKeepsThatOne) {
  const Event usual{.duration = 3, .correlation = 9, .name = 300, .detail = 1 << 30, .flags = 1, .lane = 2};
  const Event odd{.value = 5, .serial = -5, .name = 301, .detail = 7, .kind = EventKind::Copy, .lane = 200};
  for (std::size_t place = 0; place < 20; ++place) {
    std::vector<Event> events(20, usual);
    ASSERT_TRUE(decodeEvents(encodeEvents(events)) == events);
    events[place] = odd;
    ASSERT_TRUE(decodeEvents(encodeEvents(events)) == events) << "event " << place;
  }
}

TEST(BlockCodec, ColumnsThatEndEarlyAreRefused) {
  const std::string whole =
      decompress(encodeEvents(std::vector<Event>(20, {.correlation = 1, .value = 300})));
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_THROW(decodeEvents(compress(whole.substr(0, size))), DamagedData) << size << " bytes";
}

TEST(BlockCodec, NoChangedByteGivesOtherEvents) {
  const std::vector<Event> events = {{.start = 5, .duration = 7, .name = 1},
                                     {.start = 90, .duration = 3, .name = 2}};
  const std::string packed = encodeEvents(events);
  std::size_t refused = 0;
  for (std::size_t i = 0; i < packed.size(); ++i) {
    std::string damaged = packed;
    damaged[i] ^= 0x5A;
    try {
      EXPECT_TRUE(decodeEvents(damaged) == events) << "byte " << i;
    } catch (const DamagedData&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, packed.size() / 2);
}

/// One track, written as a capture writes it: in commits, with overlaps, bursts, instants and late events.
class CapturedTrack : public testing::TestWithParam<unsigned> {
 protected:
  void SetUp() override {
    Random random(GetParam());
    const auto writer = SessionWriter::create(
        folder_ / "s", {.onCommit = [&](std::string_view transaction) { replica_.apply(transaction); }});
    writer->addTrack({.kind = TrackKind::Stream,
                      .process = writer->addProcess({}),
                      .device = writer->addDevice({}),
                      .stream = 7});
    const StringId names[] = {writer->internName("a"), writer->internName("b")};
    Time now = 1'700'000'000'000'000'000;
    for (std::int64_t i = 0; i < 12'000; ++i) {
      now += random.oneIn(500) ? random.ofAnySize(24) : random.below(300);
      written_.push_back({.start = now - (random.oneIn(200) ? random.ofAnySize(22) : 0),
                          .duration = random.oneIn(300) ? random.ofAnySize(18) : random.below(100),
                          .correlation = static_cast<std::uint64_t>(1 + i / 2),
                          .serial = i,
                          .name = names[random.below(2)],
                          .kind = EventKind::Kernel});
      writer->addEvent(0, written_.back());
      if (i % 70 == 69) writer->commit(now - 1000, {});
    }
    writer->commit(now, {});
    // Odd seeds are read while they have an unsealed tail.
    if (GetParam() % 2 == 0) writer->finish();
    session_ = GetParam() % 2 == 0 ? writer->session() : replica_.session();
    for (const TrackEvent& item : eventsOf(*session_)) read_.push_back(item.event);
  }

  TempDir folder_;
  Replica replica_;
  SessionPtr session_;
  std::vector<Event> written_;
  std::vector<Event> read_;
};

TEST_P(CapturedTrack, HoldsEveryEventInOrderInLanesThatDoNotOverlap) {
  ASSERT_EQ(read_.size(), written_.size());
  std::map<int, Time> freeFrom;
  std::vector<bool> seen(written_.size());
  for (Time previous = 0; Event event : read_) {
    ASSERT_GE(event.start, std::exchange(previous, event.start));
    ASSERT_GE(event.start,
              std::exchange(freeFrom[event.lane],
                            event.start + std::max<Time>(event.duration, isGpuWork(event.kind) ? 0 : 1)));
    event.lane = kAnyLane;
    ASSERT_TRUE(event == written_.at(event.serial) && !seen[event.serial]);
    seen[event.serial] = true;
  }
}

TEST_P(CapturedTrack, AnyZoomAccountsForEveryEventAndShowsLongOnesAlone) {
  for (Time resolution = 1; resolution < session_->span().length() * 8; resolution = resolution * 7 + 1) {
    std::array<std::int64_t, 3> expected{};
    std::array<std::int64_t, 3> shown{};
    for (const Event& event : read_)
      expected = {expected[0] + 1, expected[1] + event.duration,
                  expected[2] + (event.duration >= resolution)};
    for (int lane = 0; lane < session_->extent(0).lanes; ++lane) {
      std::int64_t clusters = 0;
      session_->visitLane(0, lane, TimeSpan::all(), resolution, [&](const Cluster& cluster) {
        shown = {shown[0] + cluster.count, shown[1] + cluster.busy,
                 shown[2] + (cluster.longest >= resolution)};
        ASSERT_TRUE(cluster.count == 1 ||
                    (cluster.longest < resolution && cluster.span().length() <= 2 * resolution));
        ++clusters;
      });
      ASSERT_LE(clusters, 6 * (session_->span().length() / resolution + 4));
    }
    ASSERT_EQ(shown, expected) << "resolution " << resolution;
  }
}

TEST_P(CapturedTrack, QueriesAgreeWithBruteForce) {
  Random random(GetParam());
  for (int round = 0; round < 30; ++round) {
    const Event& target = read_[random.below(static_cast<std::int64_t>(read_.size()))];
    ASSERT_TRUE(session_->eventAt(0, target.lane, target.start, 5) == target);
    ASSERT_EQ(session_->correlated(0, target.correlation).size(), 2U);
    const EventFilter filter{.span = {target.end(), target.end() + random.ofAnySize(20)},
                             .names = {target.name}};
    std::int64_t visited = 0;
    session_->visitEvents(session_->allTracks(), filter,
                          [&](TrackId, const Event&) { return ++visited > 0; });
    ASSERT_EQ(visited, std::count_if(read_.begin(), read_.end(), [&](const Event& e) {
                return e.name == target.name && e.span().touches(filter.span);
              }));
  }
  std::map<Time, int> edges;
  Time total = 0;
  for (const Event& event : written_) {
    ++edges[event.start];
    --edges[event.end()];
    total += event.duration;
  }
  Time busy = 0;
  Time last = 0;
  for (int running = 0; const auto& [time, change] : edges) {
    if (running > 0) busy += time - last;
    running += change;
    last = time;
  }
  EXPECT_EQ(totalsOf(*session_)["gpu_busy_ns"], busy);
  EXPECT_EQ(totalsOf(*session_)["kernel_ns"], total);
}

INSTANTIATE_TEST_SUITE_P(Seeds, CapturedTrack, testing::Range(0U, 4U));

TEST(Lanes, AnOuterRangeThatArrivesAfterSealingStillLiesOnTop) {
  const auto writer = SessionWriter::createTemporary();
  writer->addTrack({.kind = TrackKind::Ranges, .process = writer->addProcess({})});
  for (Time start = 1; start < 200; ++start) {
    writer->addEvent(0, {.start = start * 10, .duration = 5, .kind = EventKind::Range, .lane = 1});
    writer->commit(start * 10, {});
  }
  writer->addEvent(0, {.start = 0, .duration = 5000, .kind = EventKind::Range, .lane = 0});
  writer->finish();
  EXPECT_EQ(writer->session()->extent(0).lanes, 2);
  EXPECT_EQ(writer->session()->eventAt(0, 0, 100, 0).value().duration, 5000);
}

}  // namespace
}  // namespace gpuline::test
