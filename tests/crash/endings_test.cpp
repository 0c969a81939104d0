#include <csignal>

#include "core/model/codec/keys.h"
#include "tests/recording/harness/recording.h"

namespace gpuline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Ending {
  const char* name;
  const char* steps;
  int status;
  Words codes;
  bool allTimed;  ///< Whether the guest gets a last word.
};

class EveryEnding : public RecordTest, public testing::WithParamInterface<Ending> {};

TEST_P(EveryEnding, KeepsEveryLaunchAndRange) {
  const Ending& ending = GetParam();
  const Recording run = record(puppet(
      std::string("cuda ranges:700 push:epoch push:step launch:600 sync say:last-words ") + ending.steps));
  EXPECT_EQ(run.status, ending.status);
  EXPECT_THAT(run.codes(), testing::UnorderedElementsAreArray(ending.codes)) << run.err;
  EXPECT_EQ(run.total("ranges"), 700);
  EXPECT_EQ(run.launches(), 600);
  if (ending.allTimed) {
    EXPECT_EQ(run.total("kernels"), 600);
  }
  EXPECT_THAT(namesOf(run.program().openRanges), ElementsAre("epoch", "step"));
  EXPECT_THAT(run.program().inFlight, testing::IsEmpty());
  EXPECT_EQ(run.console(ConsoleStream::Output), "last-words\n");
  EXPECT_EQ(run.program().signal, ending.status > 128 ? std::optional(ending.status - 128) : std::nullopt);
  EXPECT_EQ(run.state(), run.program().signal || run.total("untimed_launches") > 0 ? "partial" : "complete");
  EXPECT_TRUE(run.program().endTime);
}

INSTANTIATE_TEST_SUITE_P(Program, EveryEnding,
                         testing::Values(Ending{"Return", "", 0, {}, true},
                                         Ending{"Exit", "exit:3", 3, {"exit-code"}, true},
                                         Ending{"DeviceReset", "reset", 0, {}, true},
                                         Ending{"UnderscoreExit", "_exit:0", 0, {}, false},
                                         Ending{"Exec", "exec true", 0, {}, false},
                                         Ending{"Abort", "abort", 134, {"crashed"}, true},
                                         Ending{"Segfault", "segfault", 139, {"crashed"}, true},
                                         Ending{"StackOverflow", "overflow", 139, {"crashed"}, false},
                                         Ending{"Sigterm", "raise:15 await:never", 143, {"killed"}, true},
                                         Ending{"Sigkill", "raise:9", 137, {"killed"}, false}),
                         [](const auto& parameter) { return parameter.param.name; });

class Endings : public RecordTest {};

TEST_F(Endings, SigkillBeforeAnyFlushKeepsLaunchesByName) {
  const Recording run = record(puppet("cuda load:tick stream:main hang:slow push:inside launch:50 raise:9"));
  EXPECT_CODES(run, "killed");
  EXPECT_EQ(run.total("untimed_launches"), 51);
  ASSERT_EQ(run.program().inFlight.size(), 51U);
  EXPECT_EQ(run.program().inFlight[0].name, "slow");
  EXPECT_THAT(run.program().inFlight[0].place, HasSubstr("(main)"));
  const NamedEvent slow = run.only(EventKind::Kernel, "slow");
  EXPECT_TRUE(slow.event.has(kUntimed));
  EXPECT_EQ(textAttribute(slow.detail, attr::kBlock), "32 x 1 x 1");
  EXPECT_THAT(run.err, HasSubstr("SIGKILL"));
}

TEST_F(Endings, ExecIntoAnotherCudaProgramRecordsBoth) {
  const Recording run =
      record(puppet("cuda launch:3 sync exec " + recordedProgram("puppet") + " cuda launch:4 sync"));
  EXPECT_CODES(run);
  EXPECT_EQ(run.session->processes().size(), 1U);
  std::set<std::uint64_t> correlations;
  for (const NamedEvent& kernel : run.events(EventKind::Kernel))
    correlations.insert(kernel.event.correlation);
  EXPECT_EQ(correlations.size(), 7U);
}

TEST_F(Endings, OneKernelAndTwoMilliseconds) {
  const Recording run = record(puppet("cuda brief sync"));
  EXPECT_CODES(run);
  EXPECT_EQ(run.total("kernels"), 1);
  EXPECT_GE(run.total("kernel_ns"), 1900000);
}

TEST_F(Endings, AReturnWithAHungKernelDoesNotWaitForIt) {
  const Recording run = record(puppet("cuda load:stuck launch:10 sync hang:stuck"));
  EXPECT_CODES(run);
  EXPECT_EQ(run.total("kernels"), 10);
  EXPECT_THAT(namesOf(run.program().inFlight), ElementsAre("stuck"));
  EXPECT_EQ(run.state(), "partial");
}

TEST_F(Endings, ATimeLimitEndsARenderLoop) {
  const Recording run = record(puppet("cuda loop:counts"), {"--timeout", onRealDriver() ? "6" : "2"});
  EXPECT_EQ(run.status, 124);
  EXPECT_CODES(run, "timeout");
  EXPECT_GT(run.total("kernels"), 0);
  EXPECT_NEAR(run.launches(), run.total("ranges"), 1);
  EXPECT_EQ(run.diagnosis("timeout").fix->setting, Fix::Setting::Timeout);
}

TEST_F(Endings, ATimeLimitEndsAProgramThatIgnoresItAndItsChildren) {
  const Recording run = record({"sh", "-c", "trap '' TERM; sleep 100 & sleep 100"}, {"--timeout", "0.5"});
  EXPECT_EQ(run.status, 124);
  EXPECT_CODES(run, "timeout");
  EXPECT_THAT(run.diagnosis("timeout").message, HasSubstr("CUDA had not been started"));
}

TEST_F(Endings, ADeadlockShowsTheCallAndTheKernelsOfEachRank) {
  Child recorder(
      recordCommand(
          puppet("fork:2 cuda load:all_reduce launch:5 sync push:exchange hang:all_reduce pid sync join")),
      options_);
  awaitSession([](const Session& session) {
    std::vector<NamedEvent> calls =
        Recording{{}, {}, SessionPtr(SessionPtr(), &session)}.events(EventKind::DriverCall);
    return std::count_if(calls.begin(), calls.end(), [](const NamedEvent& call) {
             return call.event.has(kOpen) && call.name == "cuCtxSynchronize" &&
                    call.event.duration > 500000000;
           }) == 2;
  });
  std::istringstream lines(recorder.outputSoFar());
  std::string word;
  for (pid_t pid = 0; lines >> word >> pid;) kill(pid, SIGABRT);
  const Recording run = collect(recorder.wait());
  EXPECT_CODES(run, "crashed", "crashed", "collective-unfinished");
  EXPECT_EQ(run.total("kernels"), 10);
  for (const Process& rank : {run.session->processes().at(1), run.session->processes().at(2)}) {
    EXPECT_EQ(rank.signal, SIGABRT);
    EXPECT_THAT(namesOf(rank.openRanges), ElementsAre("exchange"));
    EXPECT_THAT(namesOf(rank.openCalls), ElementsAre("cuCtxSynchronize"));
    EXPECT_THAT(namesOf(rank.inFlight), ElementsAre("all_reduce"));
  }
}

TEST_F(Endings, AGpuFaultNamesTheCallAndTheSuspect) {
  for (const char* timings : {"kept", "lost"}) {
    options_.environment["GPULINE_STANDIN"] = std::string("fault_kernel=faulty,fault_timings=") + timings;
    const Recording run = record(puppet("cuda launch:5 sync faulty sync"));
    EXPECT_CODES(run, "gpu-fault", "exit-code");
    EXPECT_EQ(run.launches(), 6);
    EXPECT_THAT(run.program().firstFailedCall, HasSubstr("cuCtxSynchronize returned error 700"));
    if (!onRealDriver()) {
      EXPECT_THAT(run.diagnosis("gpu-fault").evidence, ElementsAre(HasSubstr("faulty")));
    }
  }
}

TEST_F(Endings, LaunchesDuringGraphCaptureAreNotLostKernels) {
  const Recording run = record(puppet("cuda capture launch:2 sync raise:9"));
  EXPECT_CODES(run, "killed");
  EXPECT_EQ(run.launches(), 2);
  EXPECT_THAT(run.program().inFlight, testing::IsEmpty());
}

TEST_F(Endings, ALeftoverChildIsNamedAndLeftAlone) {
  Child recorder(
      recordCommand(puppet("daemon await:go ranges:100000 say:still-alive join cuda launch:3 sync")),
      options_);
  const Recording run = collect(recorder.wait());
  EXPECT_EQ(run.status, 0);
  EXPECT_CODES(run, "children-left");
  EXPECT_THAT(run.diagnosis("children-left").message, HasSubstr("puppet"));
  EXPECT_EQ(run.state(), "complete");
  writeFile(dir_ / "go", "");
  awaitOutput(recorder, "still-alive");
}

TEST_F(Endings, ClosedDescriptorsChangeNothing) {
  const Recording run = annotate("ranges:1 close-all ranges:200000 descriptors");
  EXPECT_EQ(run.total("ranges"), 200001);
  EXPECT_EQ(run.out, "descriptors 0 1 2 3\n");
}

TEST_F(Endings, TheProgramInheritsNoDescriptorAndNoSignalStateOfOurs) {
  // Of the signals, the last seven digits: those above are the C library's own.
  const Words look = {
      "sh", "-c", "ls /proc/self/fd; exec sed -nE 's/^(Sig(Blk|Ign)).*(.{7})$/\\1 \\3/p' /proc/self/status"};
  const std::string plain = run(look, options_).out;
  ASSERT_THAT(plain, testing::AllOf(HasSubstr("SigBlk "), HasSubstr("SigIgn ")));
  EXPECT_EQ(record(look).out, plain);
}

class SimulatedEndings : public StandinTest {};

TEST_F(SimulatedEndings, AFlushThatHangsDoesNotHangTheProgram) {
  setSwitches("flush=hang");
  const Recording returned = record(puppet("cuda launch:4 sync"));
  EXPECT_EQ(returned.status, 0);
  EXPECT_CODES(returned, "cupti-failed");
  EXPECT_EQ(returned.launches(), 4);
  EXPECT_EQ(record(puppet("cuda launch:4 abort")).status, 134);
}

TEST_F(SimulatedEndings, AFlushThatCrashesStillLeavesTheJournal) {
  setSwitches("flush=crash");
  const Recording run = record(puppet("push:before cuda launch:4 sync"));
  EXPECT_CODES(run, "crashed");
  EXPECT_THAT(run.diagnosis("crashed").evidence, testing::Contains(HasSubstr("flush")));
  EXPECT_THAT(namesOf(run.program().openRanges), ElementsAre("before"));
}

TEST_F(SimulatedEndings, ADriverThatShutsDownFirstLosesOnlyTimings) {
  for (const char* teardown : {"teardown=timings", "teardown=all"}) {
    setSwitches(teardown);
    const Recording run = record(puppet("cuda hang:last launch:4"));
    EXPECT_CODES(run);
    EXPECT_EQ(run.total("untimed_launches"), 5);
    EXPECT_EQ(run.state(), "partial");
  }
}

TEST_F(SimulatedEndings, AHungKernelHidesNoFinishedNeighbourFromATimeLimit) {
  for (const char* forced : {"forced=lost", "forced=twice", "forced_start=1"}) {
    setSwitches(forced);
    const Recording run =
        record(puppet("cuda stream:a hang:stuck stream:b launch:30 sync"), {"--timeout", "1.5"});
    EXPECT_CODES(run, "timeout");
    EXPECT_EQ(run.total("kernels"), 30);
    EXPECT_THAT(namesOf(run.program().inFlight), ElementsAre("stuck"));
  }
}

}  // namespace
}  // namespace gpuline::test
