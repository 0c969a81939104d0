// What happens to the collector, to its disk, and to the memory that it shares.

#include <csignal>

#include "core/model/text.h"
#include "tests/recording/harness/recording.h"

namespace gpuline::test {
namespace {

class Collector : public RecordTest {
 protected:
  /// The program's status comes out as its last line, since no recorder is left to return it.
  Words reportingStatus(const std::string& steps) const {
    return {"sh", "-c", shellJoin(puppet(steps)) + "; echo status $?"};
  }
};

TEST_F(Collector, KilledLeavesAFileThatOpensAndAProgramThatRunsOn) {
  Child recorder(
      recordCommand(reportingStatus("cuda push:open launch:40 sync await:go ranges:200000 launch:3000 sync")),
      options_);
  awaitSession([](const Session& session) { return session.eventCount() > 80; });
  kill(recorder.pid(), SIGKILL);
  const Recording run = collect(recorder.wait());
  EXPECT_CODES(run, "collector-interrupted");
  EXPECT_EQ(run.state(), "partial");
  EXPECT_GT(run.launches(), 0);
  EXPECT_TRUE(run.only(EventKind::Range, "open").event.has(kOpen));
  writeFile(dir_ / "go", "");
  awaitOutput(recorder, "status 0");
}

TEST_F(Collector, KilledWithTheProgramKeepsTheLaunchesUnderWay) {
  Child recorder(recordCommand(puppet("cuda hang:stuck ranges:1 await:never")), options_);
  awaitSession([](const Session& session) {
    const std::vector<NameTotal> totals = session.totals(session.allTracks());
    return std::any_of(totals.begin(), totals.end(),
                       [](const NameTotal& total) { return total.kind == EventKind::Range; });
  });
  kill(-recorder.pid(), SIGKILL);
  const Recording run = collect(recorder.wait());
  EXPECT_CODES(run, "collector-interrupted");
  EXPECT_TRUE(run.only(EventKind::Kernel, "stuck").event.has(kUntimed));
}

TEST_F(Collector, StalledCostsTheProgramRecordsThatAreCounted) {
  constexpr int kRanges = 200000;
  Child recorder(
      recordCommand(puppet("ranges:1 say:ready await:go ranges:" + std::to_string(kRanges - 1) + " say:done"),
                    {"--trace", "nvtx"}),
      options_);
  awaitOutput(recorder, "ready");
  kill(recorder.pid(), SIGSTOP);
  writeFile(dir_ / "go", "");
  awaitOutput(recorder, "done");
  kill(recorder.pid(), SIGCONT);
  const Recording run = collect(recorder.wait());
  EXPECT_CODES(run, "records-dropped");
  EXPECT_EQ(run.state(), "partial");
  // A range is two records, and where the ring became full one may have got through without the other.
  EXPECT_NEAR(2 * run.total("ranges") + run.counter("records_dropped"), 2 * kRanges, 2);
}

class Disk : public RecordTest {
 protected:
  static constexpr std::int64_t kRanges = 900000;

  void expectCountedLoss(const RunResult& result) const {
    const Recording run = collect(result);
    EXPECT_EQ(run.status, 0);
    EXPECT_EQ(run.out, "finished\n");
    EXPECT_CODES(run, "disk-full");
    EXPECT_EQ(run.state(), "partial");
    EXPECT_GT(run.total("ranges"), 0);
    // The count is of events, among which are the times that the program had to wait for us.
    const auto waits = std::ssize(run.events(EventKind::Overhead));
    EXPECT_GE(run.total("ranges") + run.counter("events_not_written"), kRanges);
    EXPECT_LE(run.total("ranges") + waits + run.counter("events_not_written"), kRanges + kRanges / 100);
  }
  std::string recordLine() const {
    return shellJoin(recordCommand(
        puppet("ranges:1000 sleep:600 ranges:" + std::to_string(kRanges - 1000) + " say:finished"),
        {"--trace", "nvtx"}));
  }
};

TEST_F(Disk, OverALimitOnFileSize) {
  expectCountedLoss(run({"sh", "-c", "ulimit -f 1200; exec " + recordLine()}, options_));
}

TEST_F(Disk, Full) {
  const std::string mount = "mount -t tmpfs -o size=600k none \"$0\"";
  if (run({"sh", "-c", "unshare -Urm sh -c \"$1\" \"$0\"", dir_.path(), mount}).status != 0) {
    GTEST_SKIP() << "no small file system can be mounted here";
  }
  const TempDir outside;
  const std::string line =
      mount + "; cd \"$0\"; " + recordLine() + "; status=$?; cp run.gpuline* \"$1\"; exit $status";
  const RunResult result = run({"unshare", "-Urm", "sh", "-c", line, dir_.path(), outside.path()}, options_);
  std::filesystem::copy(outside.path(), dir_.path());
  expectCountedLoss(result);
}

class Mischief : public RecordTest {};

TEST_F(Mischief, AScribbledRingIsCountedAndOthersAreUnharmed) {
  for (int seed = 1; seed <= 5; ++seed) {
    const Recording run =
        annotate("fork:1 in-domain:a ranges:50 scribble:" + std::to_string(seed) + " _exit:0 join ranges:7");
    EXPECT_EQ(run.status, 0);
    EXPECT_CODES(run, "records-dropped");
    EXPECT_GT(run.counter("garbled_records"), 0);
    EXPECT_GE(run.total("ranges"), 7);
  }
}

TEST_F(Mischief, WellFramedNonsenseCannotCrashTheCollector) {
  for (int seed = 1; seed <= 8; ++seed) {
    const Recording run = annotate("ranges:1 nonsense:" + std::to_string(seed));
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_GT(run.counter("garbled_records"), 0);
  }
}

TEST_F(Mischief, AGuestOfAnotherVersionIsTurnedAway) {
  const Recording run = record(puppet("other-version"));
  EXPECT_CODES(run, "records-dropped");
  EXPECT_THAT(run.diagnosis("records-dropped").message, testing::HasSubstr("another version"));
}

TEST_F(Mischief, ASandboxWithoutSharedMemoryIsNamed) {
  const Recording run = annotate("no-memfd ranges:3 say:unharmed");
  EXPECT_EQ(run.out, "unharmed\n");
  EXPECT_CODES(run, "records-dropped");
}

}  // namespace
}  // namespace gpuline::test
