// What CUPTI's release notes and guide say of its versions, and of the ways in which a GPU can be shared.

#include "core/model/codec/keys.h"
#include "tests/recording/harness/recording.h"

namespace gpuline::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class EachCupti : public StandinTest, public testing::WithParamInterface<const char*> {
 protected:
  EachCupti() { setSwitches(std::string("cupti=") + GetParam()); }
};

TEST_P(EachCupti, RecordsEachWindowAndNothingBetween) {
  // The pause outlasts the second for which callbacks stay on after a window.
  const Recording run =
      record(puppet("cuda new-graph node:inside instantiate profiler-start launch:2 replay:3 sync "
                    "profiler-stop launch:7 replay:7 sync sleep:1300 profiler-start launch:2 replay:3 "
                    "sync profiler-stop launch:7 sync"),
             {"--profiler-api"});
  EXPECT_CODES(run);
  EXPECT_EQ(run.total("kernels"), 10);
  EXPECT_EQ(run.total("untimed_launches"), 0);
  std::set<std::uint64_t> launches;
  for (const NamedEvent& call : run.events(EventKind::DriverCall)) {
    if (call.name == "cuLaunchKernel" || call.name == "cuGraphLaunch")
      launches.insert(call.event.correlation);
  }
  std::set<std::uint64_t> kernels;
  for (const NamedEvent& kernel : run.events(EventKind::Kernel)) kernels.insert(kernel.event.correlation);
  EXPECT_EQ(kernels, launches);
}

TEST_P(EachCupti, LetsStreamsOverlapAndRecordsWaitsButNoQueries) {
  const Recording run =
      record(puppet("cuda load:slow load:quick stream:a long:slow stream:b record-event run:quick "
                    "sync-event sync-stream query sync"));
  EXPECT_CODES(run);
  EXPECT_LT(run.only(EventKind::Kernel, "quick").event.end(),
            run.only(EventKind::Kernel, "slow").event.end());
  Words waits;
  for (const NamedEvent& wait : run.events(EventKind::Sync)) waits.push_back(wait.name);
  EXPECT_THAT(waits, testing::ElementsAre("Event Sync", "Stream Sync", "Context Sync"));
  const std::vector<NamedEvent> overheads = run.events(EventKind::Overhead);
  EXPECT_THAT(overheads, testing::Contains(testing::Field(&NamedEvent::name, "CUPTI buffer request")));
  for (const NamedEvent& overhead : overheads)
    EXPECT_LT(overhead.track.thread.value_or(0), 1 << 22) << "no thread has such an id";
}

INSTANTIATE_TEST_SUITE_P(Versions, EachCupti,
                         testing::Values("12.3", "12.6", "12.8", "13.0.0", "13.0", "13.1.1", "13.5"));

class Cupti : public StandinTest {};

TEST_F(Cupti, APauseWithNoGraphsIsSafeInTheVersionThatHangsOnIt) {
  setSwitches("cupti=13.0.0");
  const Recording run = record(puppet("cuda push:step launch:2 sync pop launch:5 sync"), {"--range", "step"});
  EXPECT_CODES(run);
  EXPECT_EQ(run.total("kernels"), 2);
}

TEST_F(Cupti, ANameThatIsStaleAfterAnUnloadIsTakenFromTheLaunch) {
  setSwitches("stale_names=1");
  const Recording run = record(puppet("cuda run:before sync unload run:after sync"));
  EXPECT_EQ(run.events(EventKind::Kernel).at(1).name, "after");
}

TEST_F(Cupti, IsNotUsedAfterItsDestructorsWhenCudaStartsBeforeMain) {
  if (kSanitized) GTEST_SKIP() << "the sanitizer's runtime must be the first library";
  const Recording run = record({"/bin/true"}, {"--env", "LD_PRELOAD=" + recordedProgram("libearly_cuda.so")});
  EXPECT_EQ(run.status, 0);
  EXPECT_CODES(run);
  EXPECT_EQ(run.total("kernels"), 5);
}

TEST_F(Cupti, AGreenContextsStreamHasOneRowAndItsKernelsKnowTheirShare) {
  for (const char* version : {"cupti=13.0", "cupti=13.5"}) {
    setSwitches(version);
    const Recording run =
        record(puppet("cuda load:k green:16 run:k sync sleep:300 hang:stuck sleep:300 raise:9"));
    const NamedEvent kernel = run.only(EventKind::Kernel, "k");
    EXPECT_EQ(integerAttribute(kernel.detail, attr::kMultiprocessors), 16) << version;
    EXPECT_EQ(kernel.track.name, "green context of 16 SMs");
    EXPECT_EQ(run.only(EventKind::Kernel, "stuck").track, kernel.track);
    EXPECT_THAT(namesOf(run.program().inFlight), testing::ElementsAre("stuck"));
  }
}

TEST_F(Cupti, WorkOnAnotherDevicesStreamIsOnThatDevice) {
  const Recording run = record(puppet("device:1 stream:far device:0 hang:stuck sleep:300 raise:9"));
  const Track track = run.only(EventKind::Kernel, "stuck").track;
  EXPECT_EQ(track.name, "far");
  EXPECT_EQ(run.session->devices().at(track.device.value()).number, 1);
}

TEST_F(Cupti, AMigInstanceHasTheUuidThatTheDriverKnowsItBy) {
  setSwitches("mig=1");
  const Recording run =
      record(puppet("cuda launch:1 sync sleep:1000"), {"--sample-clocks", "--sample-counters"});
  EXPECT_CODES(run);
  EXPECT_THAT(run.session->devices().at(0).uuid, StartsWith("MIG-"));
  EXPECT_THAT(runGpuline({"doctor", "--json"}, options_).out, HasSubstr(run.session->devices().at(0).uuid));
}

TEST_F(Cupti, UnderMpsTheTimelineIsWholeAndCountersAreExplained) {
  setSwitches("mps=1");
  const Recording run = record(puppet("cuda launch:3 sync"), {"--metrics", "memory"});
  EXPECT_EQ(run.total("kernels"), 3);
  EXPECT_EQ(integerAttribute(run.program().attributes, attr::kUnderMps), 1);
  EXPECT_THAT(run.diagnosis("counters-denied").message, HasSubstr("under MPS"));
}

TEST_F(Cupti, DependentLaunchesOverlapInOneStreamAndCountOnceAsBusy) {
  const Recording run = record(puppet("cuda load:first load:second dependent:first dependent:second sync"));
  const NamedEvent first = run.only(EventKind::Kernel, "first");
  const NamedEvent second = run.only(EventKind::Kernel, "second");
  EXPECT_LT(second.event.start, first.event.end());
  EXPECT_NE(second.event.lane, first.event.lane);
  EXPECT_EQ(integerAttribute(second.detail, attr::kDependentLaunch), 1);
  EXPECT_EQ(run.total("gpu_busy_ns"), second.event.end() - first.event.start);
}

TEST_F(Cupti, APeerCopyThroughTheHostIsItsTwoHalves) {
  setSwitches("peer_access=0");
  const Recording run = record(puppet("cuda peer-copy sync"));
  EXPECT_CODES(run);
  EXPECT_EQ(run.total("copies"), 2);
}

TEST_F(Cupti, UnifiedMemoryIsTracedWheneverItBecomesPossible) {
  for (const char* ready : {"unified_memory_ready=init", "unified_memory_ready=context"}) {
    setSwitches(ready);
    const Recording run = record(puppet("cuda managed-on-host launch:1 sync"));
    EXPECT_CODES(run);
    EXPECT_EQ(run.events(EventKind::Migration).size(), 1) << ready;
    EXPECT_THAT(run.events(EventKind::PageFault), testing::IsEmpty());
  }
}

TEST_F(Cupti, ARefusalOfUnifiedMemoryIsToldOnlyToThoseWhoUseIt) {
  setSwitches("unified_memory_ready=never");
  EXPECT_CODES(record(puppet("cuda launch:1 sync")));
  const Recording run = record(puppet("cuda managed-on-host launch:1 sync"));
  EXPECT_THAT(run.diagnosis("unified-memory-unavailable").evidence.at(0), HasSubstr("(13)"));
  setSwitches("unified_memory_error=30");
  EXPECT_THAT(record(puppet("cuda managed launch:1 sync")).diagnosis("unified-memory-unavailable").advice,
              HasSubstr("CUDA_VISIBLE_DEVICES"));
}

TEST_F(Cupti, AReplayedKernelIsTimedOnceWithOrWithoutARecord) {
  for (const char* records : {"replay_records=0", "replay_records=1"}) {
    setSwitches(records);
    const Recording run = record(puppet("cuda brief brief"), {"--metrics", "memory"});
    EXPECT_EQ(run.state(), "complete") << records;
    EXPECT_THAT(run.program().inFlight, testing::IsEmpty());
    ASSERT_EQ(run.events(EventKind::Kernel).size(), 2);
    for (const NamedEvent& kernel : run.events(EventKind::Kernel)) {
      EXPECT_NEAR(kernel.event.duration, 2'000'000, 30'000);
      EXPECT_GT(integerAttribute(kernel.detail, attr::kRegisters), 0);
    }
  }
}

TEST_F(Cupti, AMissedRangeIsSetBesideThoseThatWereSeen) {
  const Recording run =
      record(puppet("push:load pop push:Train_Step pop in-domain:registered"), {"--range", "step"});
  EXPECT_THAT(run.diagnosis("window-missed").evidence,
              testing::ElementsAre(R"(The program's ranges were "Train_Step", "load", "registered".)"));
}

}  // namespace
}  // namespace gpuline::test
