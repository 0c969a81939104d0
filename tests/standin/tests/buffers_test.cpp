// When buffers are delivered, and the ways in which records are lost.

#include <cupti.h>

#include "tests/standin/tests/standin_test.h"

namespace gpuline::test {
namespace {

using testing::HasSubstr;

/// 1,000 kernels, and then ten minutes of nothing.
Command idleAfterWork() { return scenarioCommand("return", 600'000); }

TEST_F(StandinTest, AnUnfinishedRecordHoldsItsBufferUntilForced) {
  const Observation run = watch(scenarioCommand("flush-around-hang"), "endless_kernel=endless");
  EXPECT_EQ(run.count("kernel", {{"flush", "plain"}}), 0);
  EXPECT_EQ(run.timedKernels({{"flush", "forced"}}), 100);
  EXPECT_EQ(run.count("kernel", {{"name", "endless"}}), 1);
  EXPECT_EQ(run.count("kernel", {{"name", "endless"}, {"start", 0}, {"end", 0}}), 1);

  const Observation started =
      watch(scenarioCommand("flush-around-hang"), "endless_kernel=endless,forced_start=1");
  EXPECT_NE(started.select("kernel", {{"name", "endless"}, {"end", 0}}).at(0)["start"], 0);
}

TEST_F(StandinTest, AForcedRecordIsLostOrComesTwice) {
  // On a very busy machine the kernel can end before the forced flush, so it gets longer until it does not.
  for (const auto& [switches, again] : {std::pair{"forced=lost", 0}, std::pair{"forced=twice", 1}}) {
    Observation run;
    for (std::uint64_t milliseconds = 300; run.count("kernel", {{"end", 0}}) == 0 && milliseconds < 60'000;
         milliseconds *= 4) {
      run = watch(scenarioCommand("flush-around-hang", milliseconds), switches);
    }
    EXPECT_EQ(run.count("kernel", {{"name", "endless"}, {"end", 0}}), 1) << switches;
    EXPECT_EQ(run.timedKernels({{"name", "endless"}}), again) << switches;
  }
}

TEST_F(StandinTest, TheWorkerDeliversOnlyFullBuffers) {
  const Observation run = watchUntil(idleAfterWork(), "", {}, [](const Observation& soFar) {
    return soFar.count("exit", {{"name", "cuCtxSynchronize"}}) > 0 &&
           soFar.count("buffer_given") == soFar.count("buffer_done") + 1 &&
           soFar.timedKernels() + soFar.salvage().zero == 1000;
  });
  EXPECT_GT(run.salvage().zero, 0);
  EXPECT_GT(run.timedKernels({{"flush", "worker"}}), 700);
}

TEST_F(StandinTest, UnflushedBuffersMayHoldRawOrFinalTimes) {
  const Environment oneBuffer{{"OBSERVER_BUFFER", "1048576"}};
  for (const auto& [switches, state] : {std::pair{"unflushed_times=raw", &Salvage::raw},
                                        std::pair{"unflushed_times=final", &Salvage::converted}}) {
    const auto allShown = [field = state](const Observation& soFar) {
      return soFar.salvage().*field == 1000;
    };
    EXPECT_EQ(watchUntil(idleAfterWork(), switches, oneBuffer, allShown).count("kernel"), 0);
  }
}

TEST_F(StandinTest, EachThreadHasItsOwnBuffer) {
  const Observation run = watch(workloadCommand("launches", {"30", "3"}));
  std::set<Json> threads;
  for (const Json& buffer : run.select("buffer_given")) threads.insert(buffer["thread"]);
  EXPECT_EQ(threads.size(), 4);
  EXPECT_EQ(run.count("buffer_given"), 4);
}

TEST_F(StandinTest, AFullQueueBlocksTheLaunch) {
  const Json launch{{"launch", true}};
  const Observation run =
      watchUntil(workloadCommand("launches", {"2000"}), "endless_kernel=empty", {},
                 [&](const Observation& soFar) { return soFar.count("enter", launch) > 1024; });
  EXPECT_EQ(run.count("exit", launch), 1024);
}

TEST_F(StandinTest, AFlushMayBeSlowCrashOrHang) {
  EXPECT_GE(watchLaunches(1, "flush_ms=50").select("flush").at(0)["ns"], 50'000'000);
  const Observation crashed = watchLaunches(1, "flush=crash");
  EXPECT_NE(crashed.result.status, 0);
  EXPECT_EQ(crashed.count("flush_begun") - crashed.count("flush"), 1);

  const std::pair<Command, const char*> hangs[] = {{workloadCommand("launches"), "flush=hang"},
                                                   {scenarioCommand("flush-in-child"), ""}};
  for (const auto& [command, switches] : hangs) {
    const Observation run =
        watchHang(command, switches, [](const Observation& soFar) { return soFar.count("flush_begun") > 0; });
    EXPECT_EQ(run.count("flush"), 0) << switches;
  }
}

TEST_F(StandinTest, DroppedRecordsAreCountedButZeroTimesAreNot) {
  const Observation dropped = watchLaunches(100, "drop_every=10");
  EXPECT_EQ(dropped.count("kernel"), 90);
  EXPECT_EQ(dropped.count("flush", {{"dropped", 10}}), 1);
  const Observation exhausted = watchLaunches(100, "device_buffers=30");
  EXPECT_EQ(exhausted.count("kernel"), 100);
  EXPECT_EQ(exhausted.timedKernels(), 30);
  EXPECT_EQ(exhausted.count("flush", {{"dropped", 0}}), 1);
}

TEST_F(StandinTest, ATakeoverStopsRecordsButNotCallbacks) {
  const Observation run = watchLaunches(100, "takeover_after=10");
  EXPECT_EQ(run.count("enter", {{"launch", true}}), 100);
  EXPECT_EQ(run.count("kernel"), 0);
  EXPECT_EQ(watch(scenarioCommand("rival-takes-buffers")).timedKernels(), 100);
}

TEST_F(StandinTest, ASecondSubscriberIsRefused) {
  const Observation run = watch(scenarioCommand("rival-subscribes"));
  EXPECT_THAT(run.result.err, HasSubstr("the rival got 39"));
  EXPECT_EQ(run.timedKernels(), 200);
}

TEST_F(StandinTest, AFatalErrorEndsEverything) {
  const Observation run = watchLaunches(100, "fatal_after=10");
  EXPECT_EQ(run.result.status, 0);
  EXPECT_EQ(run.count("state", {{"cbid", CUPTI_CBID_STATE_FATAL_ERROR}}), 1);
  EXPECT_EQ(run.count("enter", {{"launch", true}}), 11);
  EXPECT_EQ(run.count("kernel"), 0);
}

TEST_F(StandinTest, RecordSizesFollowTheRelease) {
  for (const auto& [release, size] :
       {std::pair{"12.8", 208}, std::pair{"13.0", 216}, std::pair{"13.1", 224}}) {
    const Observation run = watchLaunches(10, std::string("cupti=") + release);
    EXPECT_EQ(run.count("stride", {{"kind", CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL}, {"size", size}}), 1)
        << release;
    EXPECT_EQ(run.timedKernels({{"name", "empty"}}), 10) << release;
  }
}

}  // namespace
}  // namespace gpuline::test
