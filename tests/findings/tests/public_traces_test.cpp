#include <nlohmann/json.hpp>
#include <set>

#include "core/findings/comparison.h"
#include "core/findings/scope_results.h"
#include "core/findings/significance.h"
#include "core/findings/what_if.h"
#include "core/load/load.h"
#include "tests/findings/tests/sketch.h"
#include "tests/support/paths.h"

namespace gpuline::test {
namespace {

using testing::ElementsAre;

class PublicTraces : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(corpusDir() / "chrome.json"))
      GTEST_SKIP() << "The public traces are absent: " << corpusDir();
    setenv("GPULINE_CACHE_MB", "0", 1);
  }
  static SessionPtr open(const std::string& name) {
    return loadSession({corpusDir() / "chrome-json" / (name + ".json.gz")});
  }
};

TEST_F(PublicTraces, GetTheFindingsThatTheyAreKnownFor) {
  EXPECT_THAT(codesOf(analyse(*open("gpu-bound-v100"))), testing::IsEmpty());
  EXPECT_THAT(codesOf(analyse(*open("torch-compile-mi300"))), testing::IsEmpty());
  EXPECT_THAT(codesOf(analyse(*open("vllm-decode-graph-rocm"))), testing::IsEmpty());
  EXPECT_THAT(codesOf(analyse(*open("launch-bound-bert-h100"))), ElementsAre("launch-bound"));
  EXPECT_THAT(codesOf(analyse(*open("ddp-rccl-mi300"))), ElementsAre("exposed-communication"));
  const Finding starved = analyse(*open("resnet50-v100-before")).findings.at(0);
  EXPECT_EQ(starved.code, "host-gap");
  EXPECT_THAT(starved.advice, testing::HasSubstr("num_workers"));
}

TEST_F(PublicTraces, ReplayUnchangedToTheirMeasuredTimeWithLittleCopied) {
  for (const char* name : {"cuda-graphs-v100", "ddp-rccl-mi300", "qwen-mi300", "vllm-prefill-rocm"}) {
    const PredictedTime time = ScopeResults(open(name)).predict({}).typical;
    EXPECT_NEAR(time.replayed, time.measured, time.measured / 50.0) << name;
    EXPECT_LT(time.unexplained, time.measured / 50) << name;
  }
}

TEST_F(PublicTraces, TheLoadersFixPredictsTheRunWithWorkers) {
  const Time after = ScopeResults(open("resnet50-v100-after")).predict({}).typical.measured;
  EXPECT_NEAR(ScopeResults(open("resnet50-v100-before")).predict({.fixes = {"host-gap"}}).typical.predicted,
              after, 0.15 * after);
}

TEST_F(PublicTraces, MoreLoaderWorkersAreFasterBecauseOfLessIdleTime) {
  const Comparison comparison = compare(*open("resnet50-v100-before"), *open("resnet50-v100-after"));
  EXPECT_EQ(comparison.verdict, Verdict::Faster);
  EXPECT_THAT(comparison.explanations.at(0), testing::HasSubstr("DataLoader"));
}

TEST_F(PublicTraces, FortyUnmarkedIterationsAreFoundAndTheOddOnesEqualTheEven) {
  const Steps found = findSteps(*open("forty-iterations-rtx2080"), 0);
  EXPECT_EQ(found.steps.size(), 40);
  std::array<std::vector<double>, 2> halves;
  for (std::size_t index = 0; const Step& step : found.steady())
    halves[index++ % 2].push_back(static_cast<double>(step.span.length()));
  EXPECT_FALSE(testMeans(estimateOfSeries(halves[0]), estimateOfSeries(halves[1])).isChange(0.02));
}

/// The work as Holistic Trace Analysis prepares it: rounded inwards to whole microseconds and, if there are
/// several profiler steps, only that launched before the last one.
SessionPtr asThePeerSeesIt(const Session& session) {
  std::set<std::string> steps;
  Time cut = -kTimeLimit;
  session.visitEvents(session.allTracks(), {}, [&](TrackId, const Event& range) {
    const bool marks = range.kind == EventKind::Range || range.kind == EventKind::GpuRange;
    if (!marks || !session.name(range.name).starts_with("ProfilerStep#")) return true;
    steps.insert(session.name(range.name));
    cut = range.start;
    return true;
  });
  Sketch sketch;
  visitWork(session, session.tracksOf(TrackKind::Stream), TimeSpan::all(), [&](const Work& work) {
    Event event = work.event;
    event.start = (event.start + kUs - 1) / kUs * kUs;
    event.duration = std::max<Time>(work.event.end() / kUs * kUs - event.start, 0);
    if (steps.size() < 2 || (work.launch && work.launch->start < cut))
      sketch.add({.kind = TrackKind::Stream, .device = 0}, session.name(event.name), event);
    return true;
  });
  return sketch.finish();
}

TEST_F(PublicTraces, BreakdownAndOverlapAgreeWithHolisticTraceAnalysis) {
  // docs/analysis.md says why these differ: the peer counts waits and host operators as GPU work.
  const std::set<std::string> miscounted = {"sync-records-alexnet-a100", "event-sync-3streams-a100",
                                            "torch-compile-mi300"};
  const auto index = nlohmann::json::parse(readFile(corpusDir() / "chrome.json"));
  int compared = 0;
  for (const auto& entry : index) {
    const std::filesystem::path file = entry.at("file").get<std::string>();
    if (!entry.contains("hta_run") || miscounted.contains(file.stem().stem())) continue;
    SCOPED_TRACE(file);
    const auto& peer = entry["hta_run"];
    const DeviceTime device = measureDevices(*asThePeerSeesIt(*loadSession({corpusDir() / file}))).at(0);
    // The peer rounds in doubles, which are a quarter of a microsecond coarse at these times.
    const double slack = 0.005 * peer.at("total_us").get<double>();
    EXPECT_NEAR(device.span.length() / 1e3, peer.at("total_us").get<double>(), 2);
    EXPECT_NEAR(device.idle() / 1e3, peer.at("idle_us").get<double>(), slack);
    EXPECT_NEAR(device.compute / 1e3, peer.at("compute_us").get<double>(), slack);
    if (peer.contains("comm_compute_overlap_pct")) {
      EXPECT_NEAR(100.0 * device.overlap / device.communication,
                  peer["comm_compute_overlap_pct"].get<double>(), 0.1);
    }
    ++compared;
  }
  EXPECT_GE(compared, 15);
}

}  // namespace
}  // namespace gpuline::test
