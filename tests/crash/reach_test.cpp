// Every process that loads the guest is recorded, or named with the true reason.

#include <csignal>
#include <thread>

#include "core/model/text.h"
#include "tests/recording/harness/recording.h"

namespace gpuline::test {
namespace {

using testing::HasSubstr;

class Reach : public RecordTest {
 protected:
  /// The steps follow `say:ready await:go`, and run to their `say:done` while the collector is stopped.
  Recording whileStopped(const std::string& steps, std::chrono::seconds longer = {}) const {
    Child recorder(recordCommand(puppet("say:ready await:go " + steps), {"--trace", "nvtx"}), options_);
    awaitOutput(recorder, "ready");
    kill(recorder.pid(), SIGSTOP);
    writeFile(dir_ / "go", "");
    awaitOutput(recorder, "done");
    std::this_thread::sleep_for(longer);
    kill(recorder.pid(), SIGCONT);
    return collect(recorder.wait());
  }

  static void expectWhole(const Recording& run, std::int64_t ranges) {
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_CODES(run);
    EXPECT_EQ(run.state(), "complete");
    EXPECT_EQ(run.total("ranges"), ranges);
  }

  static void expectUnreachable(const Recording& run, const std::string& reason, std::size_t processes = 1) {
    EXPECT_EQ(run.status, 0) << run.err;
    ASSERT_EQ(run.codes(), Words(processes, "process-unreachable")) << run.err;
    EXPECT_THAT(run.diagnosis("process-unreachable").message, HasSubstr(reason));
    EXPECT_EQ(run.state(), run.session->eventCount() == 0 ? "empty" : "partial");
  }
};

TEST_F(Reach, ProcessesThatStartAndEndWhileTheCollectorIsStoppedAreKept) {
  const Recording run = whileStopped("fork:60 ranges:10 join say:done");
  expectWhole(run, 600);
  EXPECT_EQ(run.session->processes().size(), 61);
}

TEST_F(Reach, AQueueThatOverflowsIsNoCompleteRun) {
  expectUnreachable(whileStopped("fill-queue ranges:1 say:done", std::chrono::seconds(1)),
                    "Cannot tell whether processes");
}

TEST_F(Reach, AProcessWithNoFreeDescriptorIsRecorded) {
  expectWhole(annotate("ranges:1 use-up-descriptors:32 crowd:3,5 fork:4 ranges:10 join"), 1 + 3 * 6 + 40);
}

TEST_F(Reach, ChildrenThatMayOpenNothingAreNamed) {
  const Recording run = annotate("ranges:1 fork:2 use-up-descriptors:0 ranges:10 join");
  expectUnreachable(run, "could not reach gpuline (Too many open files), so nothing of it was recorded", 2);
}

TEST_F(Reach, ChildrenTooManyToNameAreCounted) {
  const Recording run = annotate("ranges:1 fork:260 use-up-descriptors:0 ranges:1 join");
  EXPECT_EQ(run.codes().size(), 257);
  EXPECT_THAT(run.summary.dump(), HasSubstr("4 more processes could not reach"));
  EXPECT_THAT(run.summary.dump(), HasSubstr("ulimit -n"));
  EXPECT_THAT(run.summary.dump(), testing::Not(HasSubstr("its sandbox")));
}

TEST_F(Reach, ADaemonIsNamedAfterItsParentHasGone) {
  expectUnreachable(annotate("ranges:1 daemon sleep:200 use-up-descriptors:0 ranges:1 join"),
                    "Too many open");
}

TEST_F(Reach, ThreadsThatGetNoRingAreCountedWithTheTrueReason) {
  const Recording run = annotate("ranges:1 use-up-descriptors:0 crowd:2,4 ranges:100000");
  expectUnreachable(run, "(Too many open files), so it lost 20 records");
  EXPECT_EQ(run.total("ranges"), 100001);
}

TEST_F(Reach, ThousandsOfThreadsFitTheAddressSpaceThatTheyFitUnrecorded) {
  if (kSanitized) GTEST_SKIP() << "sanitizers reserve terabytes";
  options_.environment["MALLOC_ARENA_MAX"] = "1024";  // As on a machine with 128 cores.
  const std::string steps = "address-space:800 crowd:2000,3";
  ASSERT_EQ(test::run(puppet(steps), options_).status, 0);
  expectWhole(annotate(steps), 2000 * 4);
}

TEST_F(Reach, ARingThatGrowsKeepsTheRangesThatAreOpen) {
  const Recording run = annotate("crowd:24,15000");
  expectWhole(run, 24 * 15001);
  for (const NamedEvent& range : run.events(EventKind::Range)) ASSERT_FALSE(range.event.has(kOpen));
}

TEST_F(Reach, ASmallRingCutsNoName) {
  const Recording run = annotate("crowd:24,1,9000");
  expectWhole(run, 48);
  for (const NamedEvent& range : run.events(EventKind::Range))
    EXPECT_THAT(range.name.size(), testing::AnyOf(4, 9000));
}

TEST_F(Reach, ANameThatIsCutIsCounted) {
  EXPECT_EQ(annotate("crowd:24,1,70000").counter("names_shortened"), 1);
}

class Sandbox : public Reach {
 protected:
  void SetUp() override {
    if (geteuid() != 0 || run({"unshare", "-mn", "true"}).status != 0)
      GTEST_SKIP() << "needs root, to change user and make namespaces";
    permissions(dir_.path(), std::filesystem::perms::all);
  }
};

TEST_F(Sandbox, WorkersAndThreadsOfAnotherUserAreRecorded) {
  const Recording run =
      annotate("ranges:1 fork:10 become:65534 ranges:2 _exit:0 join become:65534 crowd:5,1");
  expectWhole(run, 1 + 20 + 10);
  EXPECT_EQ(run.session->processes().size(), 11);
}

TEST_F(Sandbox, AProcessWithItsOwnTmpOrItsOwnNetworkIsRecorded) {
  for (const std::string sandbox : {"own-tmp", "own-network"}) {
    std::filesystem::remove(sessionFile());
    const Recording run = record(puppet(sandbox + " cuda ranges:3 launch:20 sync"));
    expectWhole(run, 3);
    EXPECT_EQ(run.total("kernels"), 20);
  }
}

TEST_F(Sandbox, AProcessWithNeitherWayIsNamedFromOutside) {
  expectUnreachable(record(puppet("own-tmp own-network cuda launch:1 sync sleep:1500")),
                    "a network namespace of its own, and its file system does not have");
}

TEST_F(Sandbox, BriefProcessesWithNeitherWayAreEachNamed) {
  const std::string hidden = shellJoin(puppet("own-tmp own-network ranges:1"));
  const std::string script =
      shellJoin(puppet("ranges:2 sleep:600")) + "; " + hidden + " & " + hidden + " & " + hidden + "; wait";
  const Recording run = record({"sh", "-c", script}, {"--trace", "nvtx"});
  expectUnreachable(run, "a network namespace of its own", 3);
  EXPECT_EQ(run.total("ranges"), 2);
}

TEST_F(Sandbox, AnotherUsersProcessWithoutTheKeyIsNamed) {
  using std::filesystem::perms;
  for (auto folder = buildDir(); folder != folder.root_path(); folder = folder.parent_path()) {
    if ((status(folder).permissions() & perms::others_exec) == perms::none)
      GTEST_SKIP() << "needs a build that other users can load the library from";
  }
  const std::string script = shellJoin(puppet("ranges:2 sleep:600")) + "; env -u GPULINE_KEY " +
                             shellJoin(puppet("ranges:0 become:65534 ranges:1"));
  expectUnreachable(record({"sh", "-c", script}, {"--trace", "nvtx"}), "user 65534");
}

TEST_F(Sandbox, AnIdleChildInASandboxIsNoLoss) {
  expectWhole(annotate("ranges:1 fork:1 own-tmp own-network sleep:700 join"), 1);
}

TEST_F(Sandbox, ALibraryThatTheUserCannotReadIsNamed) {
  const TempDir closed;
  permissions(closed.path(), std::filesystem::perms::owner_all);
  copy_file(buildDir() / "lib/gpuline/libgpuline-inject.so", closed / "libgpuline-inject.so");
  Words command = {"env", "CUDA_INJECTION64_PATH=" + (closed / "libgpuline-inject.so").string()};
  for (const std::string& word : puppet("become:65534 cuda sleep:1500")) command.push_back(word);
  expectUnreachable(record(command),
                    "it runs as user 65534, to whom " + closed.path().string() + " is closed");
}

TEST_F(Sandbox, AnotherUsersProcessThatEndedUnseenIsNamedAndOneThatWasKnownIsKept) {
  const Recording run = whileStopped(
      "ranges:1 fork:1 become:65534 ranges:5 join fork:1 ranges:1 become:65534 crowd:1 join say:done");
  expectUnreachable(run, "ran as another user");
  EXPECT_EQ(run.total("ranges"), 3);
}

TEST_F(Sandbox, AStrangerGetsNothingIntoTheSessionEvenWithTheKey) {
  Child recorder(
      recordCommand(
          {"sh", "-c", "export -p > variables; echo ready; exec " + shellJoin(puppet("ranges:1 await:go"))},
          {"--trace", "nvtx"}),
      options_);
  awaitOutput(recorder, "ready");
  // Each waits to be let in, so both at once.
  const std::string stranger = shellJoin(puppet("become:65534 push:intruder sleep:300"));
  const std::string keyless = "GPULINE_KEY='0 1' ";
  const RunResult strangers = test::run(
      {"sh", "-c", ". ./variables; " + keyless + stranger + " & " + stranger + " && wait $!"}, options_);
  EXPECT_EQ(strangers.status, 0) << strangers.err;
  writeFile(dir_ / "go", "");
  const Recording run = collect(recorder.wait());
  expectWhole(run, 1);
  EXPECT_EQ(run.session->processes().size(), 1);
}

}  // namespace
}  // namespace gpuline::test
