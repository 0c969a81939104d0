// What others do to the session's file while it is recorded, and what --force may replace.

#include <thread>

#include "core/load/load.h"
#include "core/model/text.h"
#include "tests/recording/harness/recording.h"
#include "tests/support/json_answer.h"

namespace gpuline::test {
namespace {

class LiveFile : public RecordTest {
 protected:
  using Path = std::filesystem::path;

  /// Records 100 ranges to `output`, calls `meddle`, and records 200 more.
  RunResult recordAround(const std::string& output, const std::function<void()>& meddle,
                         Words flags = {}) const {
    flags.insert(flags.begin(), {gpulineProgram(), "record", "--trace", "nvtx", "-o", output});
    flags.emplace_back("--");
    for (const std::string& word : puppet("ranges:100 say:ready await:go ranges:200")) flags.push_back(word);
    Child recorder(flags, options_);
    awaitOutput(recorder, "ready");
    EXPECT_TRUE(eventually([&] { return rangesIn(dir_ / output) == 100; }));
    meddle();
    writeFile(dir_ / "go", "");
    RunResult result = recorder.wait();
    remove(dir_ / "go");
    return result;
  }

  static std::int64_t rangesIn(const Path& file) {
    const SessionPtr session = loadSession({file});
    std::int64_t ranges = 0;
    for (const NameTotal& total : session->totals(session->allTracks()))
      ranges += total.kind == EventKind::Range ? total.count : 0;
    return ranges;
  }

  static void expectWhole(const Path& file) {
    EXPECT_EQ(rangesIn(file), 300);
    EXPECT_EQ(jsonFromGpuline({"summary", file})["state"], "complete");
    EXPECT_FALSE(exists(Path(file) += "-journal"));
  }

  RunResult shell(const std::string& line) const {
    return run({"sh", "-c", "G=$0; " + line, gpulineProgram()}, options_);
  }
};

TEST_F(LiveFile, IsFollowedWhenItOrItsFolderIsRenamed) {
  create_directory(dir_ / "a");
  create_directory(dir_ / "c");
  const Path last = canonical(dir_.path()) / "c/new.gpuline";
  const RunResult result = recordAround("a/s.gpuline",
                                        [&] {
                                          rename(dir_ / "a", dir_ / "b");
                                          EXPECT_EQ(shell("\"$G\" control status b/s.gpuline").status, 0);
                                          rename(dir_ / "b/s.gpuline", last);
                                          EXPECT_THAT(shell("\"$G\" control save c/new.gpuline").out,
                                                      testing::HasSubstr("c/new-saved-1.gpuline"));
                                        },
                                        {"--keep-last", "600"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, testing::HasSubstr("Recorded to " + last.string()));
  expectWhole(last);
  EXPECT_EQ(rangesIn(dir_ / "c/new-saved-1.gpuline"), 100);
  EXPECT_TRUE(is_empty(dir_ / "b"));
}

TEST_F(LiveFile, IsRescuedWithAFailureWhenItIsRemovedOrReplaced) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"rm d/s.gpuline", "was removed", "d/s-rescued.gpuline"},
      {"mv d gone; rm -r gone", "was removed", "s-rescued.gpuline"},
      {"echo theirs > other; mv other d/s.gpuline", "was replaced", "d/s-rescued.gpuline"}};
  for (const auto& [line, what, rescued] : cases) {
    SCOPED_TRACE(line);
    remove_all(dir_ / "d");
    create_directory(dir_ / "d");
    const RunResult result = recordAround("d/s.gpuline", [&, meddling = line] { shell(meddling); });
    EXPECT_EQ(result.status, 125);
    EXPECT_THAT(result.err,
                testing::AllOf(testing::HasSubstr(what), testing::HasSubstr(std::string(rescued) + "\n")));
    expectWhole(dir_ / rescued);
    EXPECT_FALSE(exists(dir_ / "d/s.gpuline-journal"));
  }
  EXPECT_EQ(readFile(dir_ / "d/s.gpuline"), "theirs\n");
}

TEST_F(LiveFile, OverwrittenInPlaceIsAFailureAndIsLeftToItsNewOwner) {
  // Just after a commit, since in the middle of one the recorder could not help finishing it.
  const RunResult result = recordAround("s.gpuline",
                                        [&] {
                                          const std::string before = readFile(dir_ / "s.gpuline");
                                          eventually([&] { return readFile(dir_ / "s.gpuline") != before; });
                                          std::this_thread::sleep_for(std::chrono::milliseconds(50));
                                          writeFile(dir_ / "s.gpuline", "theirs");
                                        },
                                        {"--quiet"});
  EXPECT_EQ(result.status, 125);
  EXPECT_EQ(result.out, "ready\n");
  EXPECT_THAT(result.err, testing::HasSubstr("was overwritten"));
  EXPECT_EQ(readFile(dir_ / "s.gpuline"), "theirs");
}

TEST_F(LiveFile, IsReplacedByNoCommandEvenWithForce) {
  const std::string other = shellQuote((sourceDir() / "tests/formats/v1/complete.gpuline").string());
  const RunResult result = recordAround("s.gpuline", [&] {
    for (const std::string& line :
         {std::string("record --force -o ./s.gpuline -- true"), std::string("nvprof -f -o s.gpuline true"),
          std::string("record --force -o s.gpuline --host gpu --ssh false -- true"),
          "import --force -o s.gpuline " + other, "export --format csv --force -o s.gpuline " + other}) {
      const RunResult refused = shell("\"$G\" " + line);
      EXPECT_NE(refused.status, 0) << line;
      EXPECT_THAT(refused.err, testing::HasSubstr("still being recorded")) << line;
    }
  });
  EXPECT_EQ(result.status, 0);
  expectWhole(dir_ / "s.gpuline");
}

TEST_F(LiveFile, ForceReplacesNothingThatTheRunNeeds) {
  create_directories(dir_ / "sub/pkg");
  create_directory_symlink("sub", dir_ / "link");
  const auto file = script("sub/pkg/job.py", "true\n");
  for (const char* rest :
       {"-- sub/pkg/job.py", "--cwd link -- pkg/../pkg/job.py", "--env PATH=sub/pkg -- job.py",
        "-- sh link/pkg/job.py", "-- sh -c 'true;sh ./sub/pkg/job.py|cat'", "-- true --config=sub/pkg/job.py",
        "--cwd sub -- python3 -m pkg.job", "--env CONFIG=sub/pkg/job.py -- true",
        "--stdin link/pkg/job.py -- cat", "-- cat < sub/pkg/job.py"}) {
    const RunResult result = shell(std::string("\"$G\" record --force -o \"$PWD/link/pkg/job.py\" ") + rest);
    EXPECT_EQ(result.status, 125) << rest;
    EXPECT_THAT(result.err, testing::HasSubstr("is not replaced")) << rest;
    ASSERT_EQ(readFile(file), "true\n") << rest;
  }
  script("helper", "#!/bin/sh\n");
  EXPECT_THAT(shell("\"$G\" record --force -o helper -- true").err, testing::HasSubstr("is a program"));

  writeFile(dir_ / "old", "anything else");
  EXPECT_EQ(shell("\"$G\" record --force -o old -- true").status, 0);
  EXPECT_EQ(shell("\"$G\" record --force -o old -- sh -c 'ls old'").status, 0);
}

TEST_F(LiveFile, ASaveForADeathWaitsForRoom) {
  const std::string mount = "mkdir -p m && mount -t tmpfs -o size=2m none m";
  if (run({"unshare", "-Urm", "sh", "-c", mount}, options_).status != 0)
    GTEST_SKIP() << "no small file system can be mounted here";
  const std::string line =
      mount + "; \"$0\" record --trace nvtx --keep-last 600 -o m/s.gpuline -- " +
      shellJoin(puppet("ranges:100 say:ready await:full fork:1 push:fatal abort join await:end")) +
      R"( > said 2>&1 &
      until grep -qs ready said; do sleep 0.02; done
      cat /dev/zero > m/filler; touch full
      until grep -q "tried again" said; do sleep 0.02; done
      rm m/filler
      until grep -q "Saved to" said; do sleep 0.02; done
      touch end; wait $!; cp m/s-saved-1.gpuline .)";
  ASSERT_EQ(run({"unshare", "-Urm", "sh", "-c", line, gpulineProgram()}, options_).status, 0);
  EXPECT_EQ(loadSession({dir_ / "s-saved-1.gpuline"})->processes().at(1).openRanges.at(0).name, "fatal");
}

TEST_F(LiveFile, GoesOnOnceAFullDiskHasRoom) {
  const std::string mount = "mkdir -p m && mount -t tmpfs -o size=2m none m";
  if (run({"unshare", "-Urm", "sh", "-c", mount}, options_).status != 0)
    GTEST_SKIP() << "no small file system can be mounted here";
  const std::string line =
      mount + "; G=$0; \"$G\" record --trace nvtx --keep-last 600 -o m/s.gpuline -- " +
      shellJoin(puppet("ranges:100 say:ready await:full ranges:20000 say:done await:room ranges:7")) +
      R"( > said &
      until grep -q ready said; do sleep 0.02; done
      cat /dev/zero > m/filler; touch full
      until grep -q done said && "$G" summary m/s.gpuline | grep -q disk-full; do sleep 0.02; done
      "$G" control save m/s.gpuline; echo "beside it: $?"
      "$G" control save m/s.gpuline -o elsewhere.gpuline
      rm m/filler; touch room; wait $!; echo "status $?"; ls -A m; cp m/s.gpuline run.gpuline)";
  const Recording recording = collect(run({"unshare", "-Urm", "sh", "-c", line, gpulineProgram()}, options_));
  EXPECT_THAT(recording.out,
              testing::AllOf(testing::HasSubstr("beside it: 1"), testing::EndsWith("status 0\ns.gpuline\n")));
  EXPECT_EQ(recording.state(), "complete");
  EXPECT_EQ(recording.total("ranges"), 20107);
  EXPECT_EQ(rangesIn(dir_ / "elsewhere.gpuline"), 20100);
}

}  // namespace
}  // namespace gpuline::test
