#include <fmt/core.h>

#include "core/analysis/recording_windows.h"
#include "core/analysis/summary.h"
#include "core/load/load.h"
#include "tests/findings/tests/damaged_traces.h"
#include "tests/findings/tests/sketch.h"
#include "tests/support/paths.h"
#include "tests/support/session_lists.h"

namespace gpuline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<Event> untimedIn(const Session& session) {
  std::vector<Event> events;
  session.visitEvents(session.tracksOf(TrackKind::Stream), {}, [&](TrackId, const Event& event) {
    if (event.has(kUntimed)) events.push_back(event);
    return true;
  });
  return events;
}

class CheckedTraces : public testing::Test {
 protected:
  template <typename Check>
  void forEachSeed(Check check) {
    for (int seed = 0; seed < 12; ++seed) {
      SCOPED_TRACE(seed);
      random_.seed(seed);
      loop_ = randomLoop(random_);
      Trace trace = healthyTrace(loop_, random_);
      check(trace);
    }
  }
  std::int64_t below(std::int64_t bound) { return static_cast<std::int64_t>(random_() % bound); }

  /// Adds a call after the last event.
  std::uint64_t call(const std::string& name, Time duration = 5 * kUs) {
    const Time start = trace_.span().end + kUs;
    trace_.events.push_back({"cuda_runtime", name, {start, start + duration}, ++correlation_});
    return correlation_;
  }

  std::mt19937_64 random_{1};
  TrainingLoop loop_;
  Trace trace_ = healthyTrace({.steps = 3}, random_);
  std::uint64_t correlation_ = 1000;
};

TEST_F(CheckedTraces, AreLeftAloneIfHealthyOrCutAtEitherEnd) {
  forEachSeed([&](Trace& trace) {
    EXPECT_THAT(diagnosisCodes(*openTraces({trace})), IsEmpty());
    const TimeSpan span = trace.span();
    cutStart(trace, span.start + below(span.length() / 3));
    cutEnd(trace, span.end - below(span.length() / 3));
    const SessionPtr session = openTraces({trace});
    EXPECT_THAT(diagnosisCodes(*session), IsEmpty());
    EXPECT_EQ(stateOf(*session), SessionState::Complete);
    EXPECT_EQ(runTotals(*session).kernels, trace.kernels());
  });
}

TEST_F(CheckedTraces, MarkEachDroppedRecordAtItsLaunch) {
  forEachSeed([&](Trace& trace) {
    const std::int64_t first = below(trace.kernels());
    const std::int64_t count = 1 + below(trace.kernels() - first);
    const std::uint64_t correlation = trace.kernel(first).correlation;
    dropRecords(trace, first, count);
    const SessionPtr session = openTraces({trace});
    EXPECT_THAT(diagnosisCodes(*session), ElementsAre("gpu-records-missing"));
    EXPECT_EQ(stateOf(*session), SessionState::Partial);
    EXPECT_EQ(runTotals(*session).untimedLaunches, count);
    const Event marked = untimedIn(*session).at(0);
    EXPECT_EQ(marked.correlation, correlation);
    EXPECT_EQ(marked.start,
              std::ranges::find(trace.events, correlation, &TracedEvent::correlation)->span.start);
  });
}

TEST_F(CheckedTraces, InventNoStreamWhereAllRecordsAreMissing) {
  dropRecords(trace_, 0, 36);
  const Totals totals = runTotals(*openTraces({trace_}));
  EXPECT_EQ(totals.untimedLaunches, 36);
  EXPECT_EQ(totals.streams, 0);
  EXPECT_EQ(totals.devices, 0);
}

TEST_F(CheckedTraces, ExpectNoRecordOfCallsThatMayMakeNoWork) {
  for (const char* name :
       {"cudaMemsetAsync", "cudaMemcpy", "cudaLaunchHostFunc", "cudaGraphLaunch", "cudaDeviceSynchronize",
        "cudaStreamBeginCapture", "cudaLaunchKernel", "cudaStreamEndCapture", "cudaDeviceSynchronize"})
    call(name);
  // A driver call inside a runtime call has the record, under a correlation of its own.
  call("cudaLaunchKernel");
  const Time start = trace_.events.back().span.start;
  trace_.events.push_back({"cuda_driver", "cuLaunchKernel", {start + kUs, start + 2 * kUs}, ++correlation_});
  trace_.events.push_back({"kernel", "inner", {start + 9 * kUs, start + 20 * kUs}, correlation_});
  call("cudaDeviceSynchronize");
  EXPECT_THAT(diagnosisCodes(*openTraces({trace_})), IsEmpty());
}

TEST_F(CheckedTraces, ExcuseTheLaunchesOfACaptureThatBeganBeforeThem) {
  trace_.events.clear();
  trace_.events.push_back({"cuda_runtime", "cudaLaunchKernel", {kMs, kMs + kUs}, 1});
  call("cudaStreamEndCapture");
  call("cudaDeviceSynchronize");
  EXPECT_THAT(diagnosisCodes(*openTraces({trace_})), IsEmpty());
}

TEST_F(CheckedTraces, MissAGraphThatWasWaitedFor) {
  const std::uint64_t graph = call("hipGraphLaunch");
  call("hipDeviceSynchronize", 3 * kMs);
  const std::vector<Event> untimed = untimedIn(*openTraces({trace_}));
  ASSERT_EQ(untimed.size(), 1U);
  EXPECT_EQ(untimed[0].kind, EventKind::Graph);
  EXPECT_EQ(untimed[0].correlation, graph);
}

TEST_F(CheckedTraces, AlignAClockThatIsOffByMicrosecondsOrDays) {
  forEachSeed([&](Trace& trace) {
    const Time firstStart = trace.kernel(0).span.start;
    const Totals healthy = runTotals(*openTraces({trace}));
    const Time shift = (below(2) == 0 ? -1 : 1) * (40 * kUs << below(34));
    SCOPED_TRACE(shift);
    shiftGpuClock(trace, shift);
    const SessionPtr session = openTraces({trace});
    ASSERT_THAT(diagnosisCodes(*session), ElementsAre("clock-mismatch"));
    EXPECT_THAT(session->diagnoses()[0].message, HasSubstr(shift > 0 ? "earlier" : "later"));
    EXPECT_EQ(stateOf(*session), SessionState::Complete);
    EXPECT_EQ(runTotals(*session).gpuBusy, healthy.gpuBusy);
    // The least shift leaves no time between a launch and its work, or between work and its wait.
    EXPECT_EQ(session->extent(session->streamsOf(0)[0]).span.start - firstStart,
              shift > 0 ? 3 * kUs : -8 * kUs);
  });
}

TEST_F(CheckedTraces, SetAsideOnlyTheRecordThatCannotBe) {
  forEachSeed([&](Trace& trace) {
    const Time error = 30 * kMs << below(22);
    TracedEvent& kernel = trace.kernel(below(trace.kernels()));
    const std::int64_t how = below(3);
    kernel.span = how == 0   ? TimeSpan{kernel.span.start - error, kernel.span.end - error}
                  : how == 1 ? TimeSpan{kernel.span.start + error, kernel.span.end + error}
                             : TimeSpan{kernel.span.start, kernel.span.end + error};
    const SessionPtr session = openTraces({trace});
    ASSERT_THAT(diagnosisCodes(*session), ElementsAre("clock-mismatch"));
    EXPECT_THAT(session->diagnoses()[0].message, testing::Not(HasSubstr("moved")));
    EXPECT_THAT(untimedIn(*session), ElementsAre(testing::Field(&Event::correlation, kernel.correlation)));
    EXPECT_EQ(session->span(), (TimeSpan{trace.steps().front().start, trace.steps().back().end}));
  });
}

TEST_F(CheckedTraces, TellAWrongRecordOnAWrongClockEvenWithoutWaits) {
  for (const bool waits : {true, false}) {
    Trace trace = trace_;
    if (!waits)
      std::erase_if(trace.events, [](const auto& event) { return event.name.ends_with("Synchronize"); });
    trace.kernel(0).span = {kMs, 2 * kMs};
    trace.kernel(16).span.end += 900 * kMs;
    for (const Time shift : {Time{0}, -kMs}) {
      shiftGpuClock(trace, shift / 2);
      const SessionPtr session = openTraces({trace});
      EXPECT_EQ(runTotals(*session).untimedLaunches, 2);
      EXPECT_EQ(session->diagnoses().at(0).message.find("moved") != std::string::npos, shift != 0);
    }
  }
}

TEST_F(CheckedTraces, LetNeighboursOverlapAndDisbelieveAWaitForAnotherDevice) {
  trace_.kernel(3).span.end = trace_.kernel(4).span.end + 5 * kUs;
  const Time launched = trace_.kernel(24).span.start + 200 * kUs;
  trace_.events.push_back({"cuda_runtime", "cudaDeviceSynchronize", {launched, launched + 6 * kUs}, 999});
  std::erase_if(trace_.events, [](const TracedEvent& event) { return event.correlation == 39; });
  EXPECT_THAT(diagnosisCodes(*openTraces({trace_})), IsEmpty());
}

TEST_F(CheckedTraces, NeedNoWaitThatBlocks) {
  const Trace brief = healthyTrace({.steps = 30, .kernelsPerStep = 1, .kernel = 10 * kUs}, random_);
  Trace late = brief;
  shiftGpuClock(late, 300 * kUs);
  EXPECT_THAT(openTraces({late})->diagnoses().at(0).message, HasSubstr("moved 297 µs earlier"));
  Trace stretched = brief;
  stretched.kernel(7).span.end += 5 * kMs;
  EXPECT_THAT(untimedIn(*openTraces({stretched})),
              ElementsAre(testing::Field(&Event::correlation, stretched.kernel(7).correlation)));
}

TEST_F(CheckedTraces, ExcuseALongKernelThatTheEndCutOff) {
  Trace trace = healthyTrace({.steps = 1, .streams = 2, .hostWork = kMs}, random_);
  trace.events.resize(24);
  for (int index = 3; index < 12; ++index) trace.kernel(index).stream = 7;
  dropRecords(trace, 3, 1);
  EXPECT_THAT(diagnosisCodes(*openTraces({trace})), IsEmpty());
  dropRecords(trace, 3, 2);
  EXPECT_EQ(runTotals(*openTraces({trace})).untimedLaunches, 3);
}

TEST_F(CheckedTraces, KeepTheRecordsOfAClockThatDrifts) {
  Trace trace = healthyTrace({.steps = 40, .hostWork = 600 * kUs}, random_);
  for (const Time start = trace.span().start; TracedEvent & event : trace.events) {
    const Time drift = event.isKernel() ? (event.span.start - start) / 500 : 0;
    event.span = {event.span.start - drift, event.span.end - drift};
  }
  const SessionPtr session = openTraces({trace});
  EXPECT_THAT(session->diagnoses().at(0).message, HasSubstr("no shift of the clock cures"));
  EXPECT_EQ(runTotals(*session).kernels, 480);
}

TEST_F(CheckedTraces, AreFollowedPastWhatIsHeldInMemory) {
  Trace trace =
      healthyTrace({.steps = 1, .kernelsPerStep = 70'000, .streams = 2, .kernel = 20 * kUs}, random_);
  dropRecords(trace, 69'000, 5);
  const SessionPtr session = openTraces({trace});
  EXPECT_THAT(diagnosisCodes(*session), ElementsAre("gpu-records-missing"));
  EXPECT_EQ(runTotals(*session).untimedLaunches, 5);
}

TEST_F(CheckedTraces, AreNotJudgedWhereCorrelationsRepeat) {
  for (TracedEvent& event : trace_.events)
    event.correlation = event.correlation == 0 ? 0 : event.correlation % 13 + 1;
  const SessionPtr session = openTraces({trace_});
  EXPECT_THAT(diagnosisCodes(*session), IsEmpty());
  EXPECT_EQ(session->flaws().at(0).flaw.name, "processes_unchecked");
}

TEST_F(CheckedTraces, JoinTheCyclesOfEachRank) {
  forEachSeed([&](Trace& trace) {
    trace.worldSize = 2;
    std::vector<Trace> files = splitIntoCycles(trace, 2, 3);
    const TimeSpan pause = {files[0].span().end, files[1].span().start};
    trace.rank = 1;
    std::ranges::move(splitIntoCycles(trace, 2, 3), std::back_inserter(files));
    std::ranges::shuffle(files, random_);
    const SessionPtr session = openTraces(files);
    EXPECT_THAT(diagnosisCodes(*session), IsEmpty());
    ASSERT_EQ(session->processes().size(), 2U);
    const Totals totals = runTotals(*session);
    EXPECT_EQ(totals.devices, 2);
    EXPECT_EQ(totals.streams, 2 * loop_.streams);
    EXPECT_EQ(totals.kernels, std::ssize(files) * 2 * loop_.kernelsPerStep);
    EXPECT_EQ(session->correlated(1, 1).size(), 2U);
    EXPECT_EQ(RecordingWindows(*session, 1).lastPauseIn({pause.start - kUs, pause.end + kUs}), pause);
  });
  EXPECT_EQ(openTraces({trace_, trace_})->processes().size(), 2U);
}

/// Each rank's pid, devices and work.
std::map<std::int64_t, std::string> ranksIn(const Session& session) {
  std::map<std::int64_t, std::string> ranks;
  for (ProcessId id = 0; id < session.processes().size(); ++id) {
    const Totals totals = runTotals(session, {.processes = {id}});
    ranks[session.processes()[id].rank.value_or(-1)] +=
        fmt::format("{} {} {} {} {}", session.processes()[id].pid.value_or(0), *totals.kernelTime,
                    *totals.apiCalls, *totals.streams, *totals.gpuBusy);
  }
  return ranks;
}

TEST_F(CheckedTraces, SplitAMergedFileIntoItsRanks) {
  forEachSeed([&](Trace&) {
    const auto merge = static_cast<Merge>(below(3));
    // On several machines, each may have a GPU 0.
    const bool oneNumber = merge != Merge::Sorted && below(2) == 0;
    std::vector<Trace> ranks;
    for (int rank = 0; rank < 3; ++rank) {
      Trace& trace = ranks.emplace_back(healthyTrace(loop_, random_));
      std::tie(trace.rank, trace.worldSize, trace.device) = std::tuple(rank, 3, oneNumber ? 0 : rank);
    }
    const SessionPtr merged = openTraceJson(traceJson(ranks, merge));
    EXPECT_THAT(diagnosisCodes(*merged), IsEmpty());
    EXPECT_EQ(ranksIn(*merged), ranksIn(*openTraces(ranks)));
    EXPECT_EQ(runTotals(*merged).devices, 3);
  });
}

TEST_F(CheckedTraces, CountAMergedFileBesideItsRanksOnce) {
  std::vector<Trace> ranks(2, trace_);
  ranks[1].rank = 1;
  const TempDir folder;
  writeFile(folder / "merged.json", traceJson(ranks, Merge::Labelled));
  for (const Trace& rank : ranks) writeFile(folder / fmt::format("{}.json", rank.rank), traceJson({rank}));
  EXPECT_EQ(runTotals(*loadSession({folder.path()})).kernels, 72);
}

TEST_F(CheckedTraces, CountProtonsKernelsInBothOfItsLayouts) {
  const std::string kernel =
      R"({"name":"mm","cat":"kernel","ph":"X","ts":0,"dur":5,"args":{"call_stack":["mm"]},)";
  const SessionPtr old = openTraceJson(R"({"traceEvents":[)" + kernel + R"("tid":7}]})" + "\n" +
                                       R"({"traceEvents":[)" + kernel + R"("tid":9}]})");
  EXPECT_EQ(runTotals(*old).kernels, 2);
  EXPECT_EQ(runTotals(*old).streams, 2);
  const SessionPtr laned = openTraceJson(
      R"({"traceEvents":[{"ph":"M","pid":0,"tid":207,"name":"thread_name","args":{"name":"GPU Stream 7"}},)"
      R"({"ph":"M","pid":0,"tid":1,"name":"thread_name","args":{"name":"CPU Thread 0"}},)"
      R"({"name":"step","cat":"scope","ph":"X","ts":0,"dur":9,"pid":0,"tid":1,"args":{"call_stack":[]}},)" +
      kernel + R"("pid":0,"tid":207}]})");
  EXPECT_EQ(laned->tracks()[laned->streamsOf(0)[0]].stream, 7);
  EXPECT_EQ(runTotals(*laned).ranges, 1);
  EXPECT_THAT(runFactsOf(laned->run()).format, HasSubstr("Proton"));
}

TEST_F(CheckedTraces, FindNothingWrongInThePublicOnes) {
  if (!std::filesystem::exists(corpusDir() / "chrome.json"))
    GTEST_SKIP() << "The public traces are absent: " << corpusDir();
  // Memsets of nothing; a ROCm clock; a graph capture; work queued at the end; four GPUs.
  for (const char* name :
       {"chrome-json/launch-bound-bert-h100.json.gz", "chrome-json/qwen-mi300.json.gz",
        "nsys-sqlite/2025.5-cuda-graph.sqlite.gz", "nsys-sqlite/2026.2-nccl-2proc-2gpu.sqlite.gz",
        "nvprof-db/v16-nccl-4gpu.nvvp.gz"}) {
    EXPECT_THAT(diagnosisCodes(*loadSession({corpusDir() / name})),
                testing::Each(testing::Not(testing::AnyOf("gpu-records-missing", "clock-mismatch"))))
        << name;
  }
}

}  // namespace
}  // namespace gpuline::test
