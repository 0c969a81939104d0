// Small cases of all that core does on several threads. `./dev sanitize` runs them under ThreadSanitizer.

#include <fmt/core.h>

#include <future>

#include "core/analysis/device_time.h"
#include "core/analysis/steps.h"
#include "core/findings/scope_results.h"
#include "core/load/load.h"
#include "core/store/block_codec.h"
#include "core/store/read_ahead.h"
#include "tests/support/rendezvous.h"
#include "tests/support/system.h"
#include "tests/unit/core/fixtures.h"

namespace gpuline::test {
namespace {

/// What `work` returns on each of several threads that start together.
template <typename Work>
auto onSeveralThreads(const Work& work) {
  constexpr int kThreads = 4;
  test::Rendezvous start(kThreads);
  std::array<std::future<decltype(work(0))>, kThreads> running;
  for (int thread = 0; thread < kThreads; ++thread) {
    running[thread] = std::async(std::launch::async, [&, thread] {
      start.arriveAndWait();
      return work(thread);
    });
  }
  std::array<decltype(work(0)), kThreads> results;
  std::ranges::transform(running, results.begin(), [](auto& each) { return each.get(); });
  return results;
}

/// A line for each event, from every way of looking it up.
std::vector<std::string> readEveryWay(const Session& session) {
  std::vector<std::string> lines;
  for (const auto& [track, event] : eventsOf(session)) {
    lines.push_back(fmt::format("{} at {}: {} details, {} correlated, {}", session.name(event.name),
                                event.start, session.detail(event.detail).size(),
                                session.correlated(session.tracks()[track].process, event.correlation).size(),
                                session.eventAt(track, 0, event.start, 100).has_value()));
  }
  for (const TrackId track : session.allTracks()) {
    session.visitLane(track, 0, session.span(), 50'000,
                      [&](const Cluster& cluster) { lines.push_back(std::to_string(cluster.count)); });
  }
  NameReader names(session);
  for (const NameTotal& total : session.totals(session.allTracks())) lines.emplace_back(names(total.name));
  return lines;
}

/// Kernel number i starts at 10 i.
void writeKernels(const std::filesystem::path& file, int count) {
  const auto writer = SessionWriter::create(file);
  writer->addProcess({.pid = 1});
  writer->addDevice({.number = 0});
  const TrackId stream = writer->addTrack({.kind = TrackKind::Stream, .device = 0, .stream = 7});
  const StringId name = writer->internName("k");
  for (Time i = 0; i < count; ++i)
    writer->addEvent(stream, {.start = 10 * i, .duration = 5, .name = name, .kind = EventKind::Kernel});
  writer->finish();
}

TEST(Threads, ReadersOfOneSessionSeeWhatALoneReaderSees) {
  const SessionPtr session = randomSession(1, 400);
  const auto seen = onSeveralThreads([&](int) { return readEveryWay(*session); });
  EXPECT_THAT(seen, testing::Each(readEveryWay(*randomSession(1, 400))));
  EXPECT_GT(seen[0].size(), 400U);
}

TEST(Threads, ReadersShareTheFewFilesThatMayStayOpen) {
  constexpr int kFiles = 60;
  const TempDir folder;
  writeKernels(folder / "0.gpuline", 3);
  for (int i = 1; i < kFiles; ++i) copy_file(folder / "0.gpuline", folder / fmt::format("{}.gpuline", i));
  const auto limit = limitOpenFiles(64);
  const SessionPtr shared = loadSession({folder.path()});
  // Two of them open and close sessions of their own meanwhile.
  const auto counts = onSeveralThreads(
      [&](int thread) { return eventsOf(thread < 2 ? *shared : *loadSession({folder.path()})).size(); });
  EXPECT_THAT(counts, testing::Each(3U * kFiles));
}

TEST(Threads, BatchesOfWorkAreExplainedOnOtherThreadsInOrder) {
  constexpr Time kLaunches = 170'000, kPeriod = 20'000;
  const auto writer = SessionWriter::createTemporary();
  writer->addProcess({.pid = 1});
  writer->addDevice({.number = 0});
  const TrackId stream = writer->addTrack({.kind = TrackKind::Stream, .device = 0, .stream = 7});
  const TrackId calls = writer->addTrack({.kind = TrackKind::Api, .thread = 1});
  const StringId launch = writer->internName("cudaLaunchKernel"), kernel = writer->internName("k");
  for (Time index = 0; index < kLaunches; ++index) {
    const auto correlation = static_cast<std::uint64_t>(index + 1);
    writer->addEvent(calls, {.start = index * kPeriod,
                             .duration = 4000,
                             .correlation = correlation,
                             .name = launch,
                             .kind = EventKind::RuntimeCall});
    writer->addEvent(stream, {.start = index * kPeriod + 9000,
                              .duration = 1000,
                              .correlation = correlation,
                              .name = kernel,
                              .kind = EventKind::Kernel});
  }
  writer->finish();
  const Session session({writer->part()});
  const IdleTimes idle = measureDevices(session).at(0).idleByCause;
  EXPECT_EQ(idle[IdleCause::SlowLaunch], (kLaunches - 1) * 14'000);
  EXPECT_EQ(idle[IdleCause::LaunchLatency], (kLaunches - 1) * 5000);
}

TEST(Threads, BlocksPackedAndReadAheadOnOtherThreadsComeBackInOrder) {
  constexpr int kEvents = 20 * kBlockCapacity;
  const TempDir folder;
  writeKernels(folder / "run.gpuline", kEvents);
  const SessionPtr session = loadSession({folder / "run.gpuline"});
  const auto inOrder = onSeveralThreads([&](int) {
    Time count = 0;
    visitReadingAhead(session->eventRuns(session->allTracks(), {}),
                      [&](const Event& event) { count += event.start == 10 * count ? 1 : 0; });
    return count;
  });
  EXPECT_THAT(inOrder, testing::Each(kEvents));
}

TEST(Threads, AChromeTraceOfSeveralBatchesIsWholeAroundItsGarbage) {
  constexpr int kEvents = 2500;
  const std::string padding(4000, ' ');  // Fills the reader's batches with few events.
  std::string trace = "{\"traceEvents\":[\n";
  for (int i = 0; i < kEvents; ++i) {
    trace +=
        fmt::format(R"({{"ph":"X","name":"n{}","pid":1,"tid":1,"ts":{},{}"dur":1}})", i, 2 * i + 1, padding);
    trace += i + 1 == kEvents ? "\n" : i == 1600 ? ",\n@@garbage@@,\n" : ",\n";
  }
  const SessionPtr session = importContent(trace + "]}");
  EXPECT_EQ(session->eventCount(), kEvents);
  EXPECT_EQ(flawCount(*session, "events_unreadable"), 1);
}

TEST(Threads, BatchesThatAreCutInsideAnEventAreReadAgainInOrder) {
  constexpr int kEvents = 1500;
  Random random(7);
  std::string trace = "{\"traceEvents\":[";
  for (int i = 0; i < kEvents; ++i) {
    trace +=
        fmt::format(R"({}{{"ph":"X","name":"n{}","pid":1,"tid":1,"ts":{},"args":{{"a":[{}]}},{}"dur":1}})",
                    i == 0 ? "" : ", ", i, 2 * i + 1, random.oneIn(5) ? "{},{}" : "",
                    std::string(random.below(8000), ' '));
  }
  const SessionPtr session = importContent(trace + R"(],"deviceProperties":[{"id":0},{"id":1}]})");
  EXPECT_THAT(diagnosisCodes(*session), testing::IsEmpty());
  const std::vector<TrackEvent> events = eventsOf(*session);
  ASSERT_EQ(events.size(), kEvents);
  // Names are numbered as they come.
  EXPECT_TRUE(std::ranges::is_sorted(events, {}, [](const TrackEvent& one) { return one.event.name; }));
}

TEST(Threads, TheFilesOfAFolderKeepTheirOrderAndCanBeCalledOff) {
  constexpr int kFiles = 9;
  const TempDir folder;
  for (int rank = 0; rank < kFiles; ++rank) {
    // The first takes longest.
    writeFile(folder / fmt::format("{}.json", rank),
              fmt::format(R"({{"traceEvents":[{}{{"ph":"X","name":"n","pid":{},"tid":1,"ts":1,"dur":{}}}]}})",
                          std::string(rank == 0 ? 1 << 20 : 0, ' '), 100 - rank, rank + 1));
  }
  std::vector<double> shares;
  const SessionPtr session = loadSession({folder.path()}, [&](double share) { shares.push_back(share); });
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  ASSERT_EQ(session->processes().size(), kFiles);
  for (int rank = 0; rank < kFiles; ++rank) EXPECT_EQ(session->processes()[rank].pid, 100 - rank);
  int calls = 0;
  EXPECT_THROW(loadSession({folder.path()},
                           [&](double) {
                             if (++calls == 2) throw Cancelled();
                           }),
               Cancelled);
}

TEST(Threads, ThoseThatAskForAScopesResultsShareOneOfEach) {
  const ScopeResults whole(randomSession(2, 400));
  const Scope firstHalf{.span = {0, 500'000}};
  const ScopeResults half = whole.narrowed(firstHalf);
  const auto answers = onSeveralThreads([&](int thread) {
    const ScopeResults& of = thread % 2 == 0 ? whole : half;
    if (thread < 2) of.ranks();  // So that the two of a scope ask in different orders.
    return std::vector<std::shared_ptr<const void>>{of.analysis(), of.summary(),      of.ranks(),
                                                    of.counters(), of.deviceMemory(), of.unifiedMemory(),
                                                    of.steps()};
  });
  EXPECT_EQ(answers[0], answers[2]);
  EXPECT_EQ(answers[1], answers[3]);
  EXPECT_EQ(whole.steps(), half.steps());
  EXPECT_EQ(half.summary()->totals.kernels, summarise(*whole.session(), firstHalf).totals.kernels);
  EXPECT_LT(half.summary()->totals.kernels, whole.summary()->totals.kernels);
}

}  // namespace
}  // namespace gpuline::test
