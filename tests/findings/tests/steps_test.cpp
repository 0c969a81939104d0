#include "core/analysis/critical_path.h"
#include "core/model/capture_windows.h"
#include "tests/findings/tests/paper_machine.h"

namespace gpuline::test {
namespace {

using namespace std::chrono_literals;

void launchAll(PaperMachine& machine, std::string_view letters) {
  for (const char letter : letters) machine.launch({std::string(1, letter), 200us}, 0);
}

Steps stepsOfPattern(std::string_view before, std::string_view round, int rounds,
                     std::string_view after = "") {
  PaperMachine machine(1, 0);
  launchAll(machine, before);
  for (int index = 0; index < rounds; ++index) launchAll(machine, round);
  launchAll(machine, after);
  return findSteps(*machine.finish(), 0);
}

TEST(Steps, EndWithTheirRangeOrTheirWorkAndFollowEachOther) {
  Sketch sketch;
  sketch.range("ProfilerStep#5", {0, 2 * kMs});
  sketch.kernel("k", {kMs, 5 * kMs}, 7, sketch.launchEnding(500 * kUs, 2));
  sketch.range("ProfilerStep#6", {3 * kMs, 9 * kMs});
  sketch.kernel("k", {5 * kMs, 7 * kMs}, 7, sketch.launchEnding(4 * kMs));
  const SessionPtr session = sketch.finish();
  const Steps found = findSteps(*session, 0);
  ASSERT_EQ(found.steps.size(), 2);
  EXPECT_FALSE(found.inferred);
  EXPECT_EQ(found.steps[0].span, (TimeSpan{0, 5 * kMs}));
  EXPECT_EQ(found.steps[1].span, (TimeSpan{5 * kMs, 9 * kMs}));
  EXPECT_EQ(stepName(*session, found, 1), "ProfilerStep#6");
}

TEST(Steps, AreInferredFromAnyRepeatingSequence) {
  for (const char* round : {"abc", "aabb", "a", "xlmlmlmlmlmlmlmlmlmlmlmlmy", "abacabad"}) {
    const Steps found = stepsOfPattern("", round, 20);
    EXPECT_TRUE(found.inferred) << round;
    EXPECT_EQ(found.steps.size(), 20) << round;
    EXPECT_THAT(found.evidence, testing::HasSubstr("repeats 20 times")) << round;
    EXPECT_NEAR(found.typical, std::string_view(round).size() * 201 * kUs, kUs) << round;
  }
  EXPECT_EQ(stepsOfPattern("pqr", "abcd", 20, "st").steps.size(), 20);
}

TEST(Steps, AFirstRoundThatLacksSomethingIsWarmUp) {
  const Steps found = stepsOfPattern("abcdef", "zzabcdef", 19);
  ASSERT_EQ(found.steps.size(), 20);
  EXPECT_EQ(found.steady().size(), 19);
}

TEST(Steps, IrregularWorkWithLibraryRangesHasNone) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    PaperMachine machine(seed);
    for (int call = 0; call < 12; ++call) {
      machine.push(call % 3 == 0 ? "cub::DeviceSort" : "thrust::transform");
      for (auto count = 1 + random() % 20; count > 0; --count)
        launchAll(machine, std::string(1, static_cast<char>('a' + random() % 6)));
      machine.pop();
    }
    EXPECT_EQ(findSteps(*machine.finish(), 0).evidence, "") << seed;
  }
}

TEST(Steps, RangesOfLayersOrOfTheOptimiserAreNotSteps) {
  PaperMachine machine;
  for (int step = 0; step < 10; ++step) {
    launchAll(machine, "x");
    for (int layer = 0; layer < 12; ++layer) {
      machine.push("layer");
      launchAll(machine, "lmn");
      machine.pop();
    }
    machine.push("Optimizer.step#SGD.step");
    launchAll(machine, "y");
    machine.pop();
  }
  const Steps found = findSteps(*machine.finish(), 0);
  EXPECT_TRUE(found.inferred);
  EXPECT_EQ(found.steps.size(), 10);
}

TEST(Steps, WarmUpIsSetApartAndASlowStepSaysWhatDiffers) {
  PaperMachine machine;
  for (int step = 0; step < 20; ++step) {
    machine.push("iteration");
    machine.launch({"solve", step < 2 ? 9ms : 2ms}, 0);
    machine.synchronise();
    machine.push("save");
    machine.compute(step == 11 ? 8ms : 0ms);
    machine.pop();
    machine.pop();
  }
  const SessionPtr session = machine.finish();
  const Steps found = findSteps(*session, 0);
  EXPECT_EQ(found.steady().size(), 18);
  for (std::size_t index = 0; index < 20; ++index) EXPECT_EQ(found.steps[index].slow, index == 11) << index;
  const StepDifference largest = contrastStep(*session, found, 11).at(0);
  EXPECT_EQ(largest.what, "CPU busy with other work (save)");
  EXPECT_NEAR(largest.time - largest.typicalTime, 8 * kMs, kMs);
}

std::map<std::string, Time> pathTotals(const SessionPtr& session) {
  std::map<std::string, Time> totals;
  for (const PathTotal& total : criticalPath(*session, session->span()).totals)
    totals[total.name] = total.time;
  return totals;
}

TEST(CriticalPath, GoesThroughEventsAndSynchronisationsAndSkipsWhatIsOverlapped) {
  PaperMachine machine(1, 0);
  machine.push("load");
  machine.compute(3ms);
  machine.pop();
  machine.launch({"long", 5ms}, 0);
  machine.launch({"hidden", 2ms}, 1);
  machine.order(0, 1);
  machine.launch({"joined", 1ms}, 1);
  machine.push("overlapped");
  machine.compute(4ms);
  machine.pop();
  machine.synchronise();
  machine.push("write");
  machine.compute(2ms);
  machine.pop();
  const auto totals = pathTotals(machine.finish());
  for (const auto& [name, time] : {std::pair("load", 3), {"long", 5}, {"joined", 1}, {"write", 2}})
    EXPECT_NEAR(totals.contains(name) ? totals.at(name) : 0, time * kMs, kUs) << name;
  EXPECT_FALSE(totals.contains("hidden"));
  EXPECT_FALSE(totals.contains("overlapped"));
  EXPECT_LT(totals.at("cudaDeviceSynchronize"), 10 * kUs);
}

TEST(RecordingWindows, APauseIsNoStepsTimeAndNobodysFault) {
  Sketch sketch;
  for (const Time opened : {Time{0}, 1000 * kMs, 3000 * kMs}) {
    sketch.add({.kind = TrackKind::Other, .name = std::string(capture_window::kTrack)}, "Recording",
               {.start = opened, .duration = 40 * kMs, .kind = EventKind::Span});
    for (Time start = opened; start < opened + 40 * kMs; start += 10 * kMs) {
      sketch.range("step", {start, start + 10 * kMs});
      sketch.kernel("k", {start + 20 * kUs, start + 10 * kMs}, 7, sketch.launchEnding(start + 10 * kUs));
    }
  }
  const SessionPtr session = sketch.finish();
  const Steps found = findSteps(*session, 0);
  ASSERT_EQ(found.steps.size(), 12);
  for (const Step& step : found.steps) EXPECT_EQ(step.span.length(), 10 * kMs);
  const Analysis analysis = analyse(*session);
  EXPECT_THAT(codesOf(analysis), testing::IsEmpty());
  EXPECT_NEAR(causesOf(analysis.devices.at(0)).at("not-recorded"), 2920 * kMs, 50 * kUs);
  EXPECT_EQ(pathTotals(session).at("Recording was paused"), 2920 * kMs);
}

TEST(RecordingWindows, WhatLiesInsideThemKeepsItsCause) {
  for (const Time pause : {100 * kUs, 500 * kMs}) {
    Sketch sketch;
    for (Time start = 0, step = 0; step < 6; ++step, start += 10 * kMs + pause) {
      sketch.add({.kind = TrackKind::Other, .name = std::string(capture_window::kTrack)}, "Recording",
                 {.start = start, .duration = 10 * kMs, .kind = EventKind::Span});
      sketch.kernel("k", {start + 20 * kUs, start + 2 * kMs}, 7, sketch.launchEnding(start + 10 * kUs));
      sketch.range("load", {start + 2 * kMs, start + 10 * kMs});
    }
    const Analysis analysis = analyse(*sketch.finish());
    EXPECT_NEAR(causesOf(analysis.devices.at(0)).at("host-busy"), 40 * kMs, kMs);
    EXPECT_THAT(codesOf(analysis), testing::Contains("host-gap"));
  }
}

TEST(CriticalPath, FollowsARecordedWaitPastOtherWorkThatEndsLater) {
  Sketch sketch;
  sketch.kernel("awaited", {0, 5 * kMs}, 1, sketch.launchEnding(-40 * kUs));
  const std::uint64_t record = sketch.call("cudaEventRecord", {-39 * kUs, -38 * kUs});
  sketch.kernel("bystander", {kUs, 5 * kMs + kUs}, 2, sketch.launchEnding(-30 * kUs));
  sketch.add({.kind = TrackKind::GpuOther, .device = 0}, "Stream Wait Event",
             {.start = -25 * kUs,
              .duration = kUs,
              .value = static_cast<std::int64_t>(record),
              .kind = EventKind::Sync},
             {{"stream", 3}, {"wait_on_stream", 1}});
  sketch.kernel("waiting", {5 * kMs + 3 * kUs, 6 * kMs}, 3, sketch.launchEnding(-10 * kUs));
  const auto totals = pathTotals(sketch.finish());
  EXPECT_TRUE(totals.contains("awaited"));
  EXPECT_FALSE(totals.contains("bystander"));
}

TEST(CriticalPath, CountsEveryNodeOfAGraphAndItsLaunchOnce) {
  PaperMachine machine(1, 0);
  for (int replay = 0; replay < 10; ++replay) {
    machine.launchAsGraph({"node", 10us}, 50);
    machine.synchronise();
  }
  const auto totals = pathTotals(machine.finish());
  EXPECT_EQ(totals.at("node"), 500 * 10 * kUs);
  EXPECT_NEAR(totals.at("cudaGraphLaunch"), 10 * 15 * kUs, 2 * kUs);
}

TEST(CriticalPath, CrossesToTheThreadThatWorkedWhileAnotherWaited) {
  Sketch sketch;
  sketch.range("backward", {0, 10 * kMs});
  sketch.range("MmBackward0", {20 * kUs, 10 * kMs - 20 * kUs}, 2, EventKind::Operator);
  sketch.kernel("gradient", {9 * kMs, 9 * kMs + kUs}, 7, sketch.launchEnding(9 * kMs - kUs, 2));
  sketch.kernel("update", {10 * kMs + 20 * kUs, 11 * kMs}, 7, sketch.launchEnding(10 * kMs + 15 * kUs));
  EXPECT_GT(pathTotals(sketch.finish()).at("MmBackward0"), 9 * kMs);
}

TEST(PartsOfProgress, PassAnUnknownShareOnAsUnknown) {
  double told = 0;
  const Progress secondHalf = partOf([&](double share) { told = share; }, 1, 2);
  secondHalf(0.5);
  EXPECT_EQ(told, 0.75);
  secondHalf(-1);
  EXPECT_LT(told, 0);
}

}  // namespace
}  // namespace gpuline::test
