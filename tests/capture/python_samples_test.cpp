#include "tests/capture/sampled_run.h"
#include "tests/support/json_answer.h"

namespace gpuline::test {
namespace {

class PythonSamples : public SamplingTest {
 protected:
  static Words pythonWork(Words arguments = {}, const std::string& python = "/usr/bin/python3") {
    arguments.insert(arguments.begin(), {python, recordedProgram("host_work.py")});
    return arguments;
  }

  /// Those of pyenv, and those that GPULINE_TEST_PYTHONS lists with colons between, by minor version.
  static std::multimap<int, std::string> otherPythons() {
    Words paths;
    const char* listed = std::getenv("GPULINE_TEST_PYTHONS");
    std::istringstream list(listed != nullptr ? listed : "");
    for (std::string path; std::getline(list, path, ':');) paths.push_back(path);
    std::istringstream pyenv(run({"sh", "-c", "ls -d ~/.pyenv/versions/3.*/bin/python3"}).out);
    for (std::string path; std::getline(pyenv, path);) paths.push_back(path);
    std::multimap<int, std::string> found;
    for (const std::string& path : paths)
      found.emplace(std::stoi(run({path, "-c", "import sys; print(sys.version_info[1])"}).out), path);
    return found;
  }
};

TEST_F(PythonSamples, NameTheFunctionAndLineOfWorkAndOfWaits) {
  dropPrivilege();
  expectPlant(pythonWork(), "work", "planted_work");
  expectPlant(pythonWork(), "sleep", "planted_sleep", FrameRole::Blocked);
  expectPlant(pythonWork(), "lock", "planted_lock", FrameRole::Blocked);
  expectPlant(pythonWork(), "read", "planted_read", FrameRole::Blocked);
  expectPlant(pythonWork(), "gil", "planted_gil", FrameRole::GilWait);
}

TEST_F(PythonSamples, AreReadInEveryVersionThatIsHere) {
  auto pythons = otherPythons();
  pythons.erase(pythons.begin(), pythons.lower_bound(10));
  if (pythons.empty()) GTEST_SKIP() << "needs other versions of Python";
  for (const auto& [minor, python] : pythons) {
    expectPlant(pythonWork({}, python), "gc", "planted_gc", FrameRole::Collection);
    expectPlant(pythonWork({}, python), "lock", "planted_lock", FrameRole::Blocked);
  }
}

TEST_F(PythonSamples, OfAnUnknownVersionShowTheInterpreter) {
  const auto pythons = otherPythons();
  if (!pythons.contains(9)) GTEST_SKIP() << "needs other versions of Python";
  const SampledRun run = sample(pythonWork({"work", "5"}, pythons.find(9)->second));
  EXPECT_GT(run.timeIn("_PyEval_EvalFrameDefault"), 0);
  EXPECT_GT(run.counter("host_python_unread"), 0);
  EXPECT_THAT(run.diagnosis("host-samples-limited").message, testing::HasSubstr("version of Python"));
  EXPECT_EQ(run.state(), "complete");
}

TEST_F(PythonSamples, HaveNativeFramesInPlaceOfTheInterpreters) {
  const SampledRun run = sample(pythonWork({"sleep", "5"}));
  EXPECT_GT(run.timeIn("cuCtxSynchronize", "main"), 0);
  EXPECT_GT(run.timeIn("cuCtxSynchronize", "<module>"), 0);
  for (const SampledCall& call : run.calls) {
    if (call.isUnder("<module>")) {
      EXPECT_THAT(call.frame.module, testing::Not(testing::HasSubstr("bin/python")));
    }
  }
}

TEST_F(PythonSamples, GiveCollectionsAsRanges) {
  expectPlant(pythonWork(), "gc", "planted_gc", FrameRole::Collection);
  const SampledRun run = sample(pythonWork({"gc", "10"}));
  double total = 0;
  for (const NamedEvent& range : run.events(EventKind::Range, true)) {
    EXPECT_EQ(range.name, "Garbage collection");
    EXPECT_EQ(range.track.name, "Garbage collector");
    total += static_cast<double>(range.event.duration) / 1e6;
  }
  EXPECT_GT(total, run.printed("planted_ns") / 2);
  EXPECT_EQ(run.total("ranges"), 0);
  for (const char* format : {"chrome", "perfetto", "sqlite"}) {
    ASSERT_EQ(runGpuline({"export", sessionFile(), "--format", format, "-o", dir_ / format}).status, 0);
    EXPECT_EQ(jsonFromGpuline({"summary", dir_ / format})["totals"]["ranges"], 0) << format;
  }
}

TEST_F(PythonSamples, SayWhoHoldsTheGil) {
  const SampledRun run = sample(pythonWork({"gil", "10"}));
  const auto worker = std::ranges::find_if(
      run.calls, [](const SampledCall& call) { return call.frame.function == "planted_work"; });
  ASSERT_NE(worker, run.calls.end());
  Time held = 0;
  for (const NamedEvent& span : run.events(EventKind::Span)) {
    if (span.track.name == "GIL" && span.name.ends_with(" " + std::to_string(*worker->track.thread)))
      held += span.event.duration;
  }
  EXPECT_GT(held, 50'000'000);
}

TEST_F(PythonSamples, FollowAForkedWorker) {
  const SampledRun run = sample(pythonWork({"worker", "15"}));
  ASSERT_EQ(run.session->processes().size(), 2U);
  EXPECT_GT(run.timeWhere([](const SampledCall& call) {
    return call.track.process == 1 && call.frame.function == "planted_work" && call.isUnder("fork_worker");
  }),
            75);
  EXPECT_CODES(run);
  const auto listed = jsonFromGpuline({"summary", sessionFile()})["processes"];
  ASSERT_EQ(listed.size(), 1U);
  EXPECT_EQ(listed[0]["exit_code"], 0);
}

TEST_F(PythonSamples, OfAWorkerBelongToItsRank) {
  wrapper_ = {"env", "RANK=0", "WORLD_SIZE=1"};
  sample(pythonWork({"worker", "15"}));
  EXPECT_THAT(runGpuline({"host", "--rank", "0", sessionFile()}).out, testing::HasSubstr("planted_work\n"));
}

TEST_F(PythonSamples, NeedNoPerfEvents) {
  refuse("perf");
  expectPlant(pythonWork(), "work", "planted_work");
  expectPlant(pythonWork(), "read", "planted_read", FrameRole::Blocked);
}

TEST_F(PythonSamples, WithoutPerfEventsShowBriefWorkBetweenLongWaits) {
  refuse("perf");
  const SampledRun run = sample(pythonWork({"brief", "15"}));
  const auto isBrief = [](const SampledCall& call) { return call.frame.function == "planted_brief"; };
  EXPECT_GE(std::ranges::count_if(run.calls, isBrief), 12) << run.err;
  EXPECT_NEAR(run.timeWhere(isBrief) / run.printed("planted_ns"), 1, 0.3);
}

}  // namespace
}  // namespace gpuline::test
