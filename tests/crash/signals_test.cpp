#include <sched.h>
#include <sys/stat.h>

#include <csignal>

#include "core/model/text.h"
#include "tests/recording/harness/recording.h"

namespace gpuline::test {
namespace {

class Signals : public RecordTest {};

TEST_F(Signals, ToRecordReachTheProgram) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
    Child recorder(recordCommand(puppet("cuda launch:5 sync say:ready await:never")), options_);
    awaitOutput(recorder, "ready");
    kill(recorder.pid(), signal);
    const Recording run = collect(recorder.wait());
    EXPECT_EQ(run.status, 128 + signal);
    EXPECT_CODES(run, "killed");
    EXPECT_EQ(run.launches(), 5);
  }
}

TEST_F(Signals, TwoQuickCtrlCsLeaveAGoodRecording) {
  Child recorder(recordCommand(puppet("cuda launch:1 say:ready loop:counts")), options_);
  awaitOutput(recorder, "ready");
  kill(-recorder.pid(), SIGINT);
  kill(-recorder.pid(), SIGINT);
  const Recording run = collect(recorder.wait());
  EXPECT_EQ(run.status, 130);
  EXPECT_CODES(run, "killed");
  EXPECT_THAT(run.diagnosis("killed").message, testing::HasSubstr("Ctrl-C"));
  EXPECT_GT(run.launches(), 0);
}

TEST_F(Signals, TheProgramsOwnHandlerRunsOnceAndLetsItLive) {
  // Installed before CUDA starts, and after; signalled alone, and with the whole group.
  for (const char* start : {"handle:15 cuda", "cuda handle:15"}) {
    for (const int sign : {1, -1}) {
      Child recorder(recordCommand(puppet(
                         start + std::string(" say:ready await-signal sleep:200 say-signals launch:2 sync"))),
                     options_);
      awaitOutput(recorder, "ready");
      kill(sign * recorder.pid(), SIGTERM);
      const Recording run = collect(recorder.wait());
      EXPECT_EQ(run.out, "ready\nsignals 1\n");
      EXPECT_EQ(run.status, 0);
      EXPECT_CODES(run);
    }
  }
}

TEST_F(Signals, OneThatTheGroupGetsAtTheProgramsVeryStartArrivesOnce) {
  // As a batch job on one core, the collector waits for the program's first turn to end.
  const Words command = recordCommand({"sh", "-c", "trap 'echo got' USR1; kill -USR1 0; sleep .1"},
                                      {"--trace", "nvtx", "--force"});
  const std::string line =
      "chrt --batch --pid 0 $$; exec taskset -c " + std::to_string(sched_getcpu()) + " " + shellJoin(command);
  for (int i = 0; i < 8; ++i) EXPECT_EQ(run({"sh", "-c", line}, options_).out, "got\n");
}

TEST_F(Signals, OneThatTheGroupGetsBeforeTheProgramStartsStillReachesIt) {
  // The collector waits to open the program's input until the pipe has a writer.
  ASSERT_EQ(mkfifo((dir_ / "input").c_str(), 0600), 0);
  Child recorder(recordCommand({"sleep", "60"}, {"--trace", "nvtx", "--stdin", "input"}), options_);
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(sessionFile()); }));
  kill(-recorder.pid(), SIGTERM);
  writeFile(dir_ / "input", "");
  EXPECT_EQ(collect(recorder.wait()).program().signal, SIGTERM);
}

TEST_F(Signals, CtrlCAfterTheProgramsEndStillEndsRecord) {
  // The child keeps `record` waiting for a second, and signals it once the program has been reaped.
  const Recording run =
      record({"sh", "-c", "(while kill -0 $$; do sleep .01; done; kill -INT $PPID) &"}, {"--trace", "nvtx"});
  EXPECT_EQ(run.status, 130);
  EXPECT_EQ(run.program().exitCode, 0);
}

TEST_F(Signals, AnIgnoredSignalStaysIgnored) {
  const std::string line =
      "trap '' HUP; exec " + shellJoin(recordCommand(puppet("cuda raise:1 launch:1 sync")));
  EXPECT_EQ(run({"sh", "-c", line}, options_).status, 0);
}

TEST_F(Signals, AReaderThatLeavesGivesTheProgramItsSigpipe) {
  const Recording run =
      collect(test::run({"sh", "-c", shellJoin(recordCommand({"yes"})) + " | head -n 1"}, options_));
  EXPECT_EQ(run.out, "y\n");
  EXPECT_EQ(run.program().signal, SIGPIPE);
}

}  // namespace
}  // namespace gpuline::test
