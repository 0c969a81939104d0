#include <gmock/gmock.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "core/findings/analysis.h"
#include "core/findings/scope_results.h"
#include "core/load/load.h"
#include "core/model/collective.h"
#include "core/model/error.h"
#include "core/ranks/joined_run.h"
#include "core/ranks/rank_analysis.h"
#include "tests/support/json_answer.h"
#include "tests/unit/ranks/synthetic_job.h"

namespace gpuline::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Time kMs = 1'000'000;

class Ranks : public testing::Test {
 protected:
  SessionPtr open(const SyntheticJob& job) {
    folder_ = dir_ / ("job" + std::to_string(++jobs_));
    job.write(folder_);
    return loadSession({folder_});
  }

  static Diagnosis diagnosis(const Session& session, std::string_view code) {
    for (const Diagnosis& one : session.diagnoses()) {
      if (one.code == code) return one;
    }
    return {};
  }

  static SyntheticJob withSlowRank(SyntheticJob job, int slow) {
    job.delay = [slow](int rank, int) { return rank == slow ? 2 * kMs : 0; };
    return job;
  }

  TempDir dir_;
  std::filesystem::path folder_;
  int jobs_ = 0;
};

RankDigest digestWith(int rank, const std::string& kernel, std::vector<TimeSpan> spans) {
  return {
      .state = {.rank = rank},
      .clock = "host",
      .collectives = {{std::string(collectiveName(collectiveOperationIn(kernel))), "", 0, std::move(spans)}}};
}

TEST_F(Ranks, APlantedClockOffsetIsRecovered) {
  // Steps take about 1 ms, so each offset is many collectives' worth. Some ranks also start recording late.
  for (unsigned seed = 1; seed <= 6; ++seed) {
    const Time planted = seed % 2 == 0 ? 50 * kMs : -50 * kMs;
    const SessionPtr session = open({.ranksPerHost = 2,
                                     .clockStep = planted,
                                     .skippedSteps = static_cast<int>(seed / 3 * 4),
                                     .seed = seed});
    EXPECT_EQ(session->parts()[1].clockOffset, 0);
    EXPECT_NEAR(session->parts()[2].clockOffset, -planted, 20'000) << seed;
    EXPECT_EQ(session->parts()[3].clockOffset, session->parts()[2].clockOffset);
    EXPECT_THAT(*textAttribute(session->run().attributes, kClocksAttribute),
                HasSubstr("2 clocks were aligned"));
    const ClockFit fit = analyseRanks(*session).clocks.at(1).second;
    EXPECT_THAT(fit.uncertainty.value(),
                testing::AllOf(testing::Gt(0), testing::Le(2 * SyntheticJob::kJitter)));
  }
}

TEST_F(Ranks, ImportedTracesThatNameNoHostHaveAClockEach) {
  std::filesystem::create_directory(dir_ / "job");
  for (int rank = 0; rank < 4; ++rank) {
    nlohmann::json events;
    for (int step = 0, end = rank < 2 ? 0 : 50'000; step < 20; ++step) {
      end += 8000 + step * step * 37 % 900;
      const int waited = rank == 2 ? 500 : 5500;
      events.push_back({{"ph", "X"},
                        {"cat", "kernel"},
                        {"name", "ncclDevKernel_AllReduce"},
                        {"pid", 0},
                        {"tid", 7},
                        {"ts", end - waited},
                        {"dur", waited},
                        {"args", {{"device", 0}, {"stream", 7}}}});
    }
    writeFile(dir_ / "job" / (std::to_string(rank) + ".json"),
              nlohmann::json{{"distributedInfo", {{"rank", rank}}}, {"traceEvents", events}}.dump());
  }
  const SessionPtr session = loadSession({dir_ / "job"});
  EXPECT_EQ(session->parts()[3].clockOffset, -50 * kMs);
  EXPECT_EQ(analyseRanks(*session).straggler.value().row, 2);
}

TEST_F(Ranks, ClocksThatAgreeAreLeftAlone) {
  for (const PartInfo& part : std::vector(open({})->parts())) EXPECT_EQ(part.clockOffset, 0);
}

TEST_F(Ranks, TwoRunsAreNotTakenForOneJob) {
  open({.ranks = 2});
  const auto first = folder_ / "rank-1.gpuline";
  open({.ranks = 2, .clockStep = 50 * kMs});
  const SessionPtr session = loadSession({first, folder_ / "rank-1.gpuline"});
  EXPECT_EQ(session->parts()[1].clockOffset, 0);
  EXPECT_THAT(session->diagnoses(), IsEmpty());
}

TEST_F(Ranks, DriftWidensTheUncertaintyButSparesTheWaits) {
  const RankAnalysis analysis =
      analyseRanks(*open({.ranks = 2, .steps = 3000, .kernelsPerStep = 1, .drift = 4e-4}));
  EXPECT_GT(analysis.clocks.at(1).second.uncertainty, 500'000);
  EXPECT_EQ(analysis.rows[0].times.unknown, 0);
  EXPECT_LT(analysis.rows[0].times.waiting, 3000 * 20'000);
  EXPECT_FALSE(analysis.straggler);
}

TEST_F(Ranks, ASendWaitsForItsReceive) {
  const RankDigest sender = digestWith(0, "ncclKernel_Send", {{0, 100 * kMs}});
  const RankAnalysis both = compareRanks({sender, digestWith(1, "ncclKernel_Recv", {{90 * kMs, 100 * kMs}})});
  EXPECT_EQ(both.rows[0].times.waiting, 90 * kMs);
  EXPECT_EQ(both.rows[0].times.transfer, 10 * kMs);
  EXPECT_EQ(both.rows[1].times.waiting, 0);
  EXPECT_EQ(both.straggler.value().row, 1U);

  const RankAnalysis alone = compareRanks({sender});
  EXPECT_EQ(alone.rows[0].times.unknown, 100 * kMs);
  EXPECT_EQ(alone.rows[0].times.waiting + alone.rows[0].times.transfer, 0);
  EXPECT_THAT(alone.limits, ElementsAre(HasSubstr("cannot be separated from transfer")));
}

TEST_F(Ranks, InAPipelineEachPairMatchesAlone) {
  const RankAnalysis analysis =
      compareRanks({digestWith(0, "ncclSendRecv", {{0, 10 * kMs}}),
                    digestWith(1, "ncclSendRecv", {{9 * kMs, 10 * kMs}, {29 * kMs, 30 * kMs}}),
                    digestWith(2, "ncclSendRecv", {{0, 30 * kMs}})});
  EXPECT_EQ(analysis.rows[0].times.waiting, 9 * kMs);
  EXPECT_EQ(analysis.rows[2].times.waiting, 29 * kMs);
  EXPECT_EQ(analysis.rows[1].times.unknown, 0);
}

TEST_F(Ranks, TheStragglerIsNamedWithWhatItDid) {
  const SessionPtr session = open(withSlowRank({.clockStep = 50 * kMs}, 2));
  const RankAnalysis analysis = analyseRanks(*session);
  EXPECT_EQ(analysis.straggler.value().row, 2U);
  EXPECT_EQ(analysis.straggler->doing.at(0).activity.name, "load");
  EXPECT_EQ(analysis.rows[2].timesLast, 40);
  EXPECT_NEAR(analysis.rows[0].times.waiting, 40 * 2 * kMs, 40 * 20'000);
  EXPECT_NEAR(analysis.rows[0].times.transfer, 40 * SyntheticJob::kTransfer, 40 * 20'000);
  const Delay& delay = analysis.rows[2].worstDelays.at(0);
  EXPECT_EQ(analysis.splitOf(delay.track, delay.span.end)->ranks, 4U);
  EXPECT_EQ(analysis.splitOf(delay.track, delay.span.end + 1), nullptr);

  const Analysis found = analyse(*session);
  const auto finding = std::find_if(found.findings.begin(), found.findings.end(),
                                    [](const Finding& one) { return one.code == "straggler"; });
  ASSERT_NE(finding, found.findings.end());
  EXPECT_THAT(finding->title, HasSubstr("Rank 2 on node2"));
  EXPECT_NEAR(finding->cost, 40 * 2 * kMs, 40 * 20'000);
  EXPECT_THAT(finding->details, Contains(HasSubstr("load")));
}

TEST_F(Ranks, TheFindingsAndTheirOwnReportShareOneComparison) {
  const ScopeResults results(open(withSlowRank({}, 2)));
  const auto analysis = results.analysis();
  ASSERT_NE(analysis->ranks, nullptr);
  EXPECT_EQ(analysis->ranks, results.ranks());
}

TEST_F(Ranks, RanksThatTakeTurnsAreNotBlamed) {
  const SessionPtr session =
      open({.delay = [](int rank, int step) { return step % 4 == rank ? 2 * kMs : 0; }});
  EXPECT_FALSE(analyseRanks(*session).straggler);
  for (const Finding& finding : analyse(*session).findings) EXPECT_NE(finding.code, "straggler");
}

TEST_F(Ranks, OneGroupDoesNotWaitForAnother) {
  const RankAnalysis analysis = analyseRanks(*open(withSlowRank({.ranksPerHost = 4, .groupSize = 2}, 3)));
  EXPECT_NEAR(analysis.rows[2].times.waiting, 40 * 2 * kMs, 4 * kMs);
  EXPECT_LT(analysis.rows[0].times.waiting, 4 * kMs);
  EXPECT_EQ(analysis.straggler.value().row, 3U);
}

TEST_F(Ranks, TheHeatMapShowsOneSlowStepOfOneRank) {
  const RankAnalysis analysis = analyseRanks(*open({.skippedSteps = 2, .delay = [](int rank, int step) {
                                                      return rank == 1 && step == 17 ? 9 * kMs : 0;
                                                    }}));
  ASSERT_EQ(analysis.stepNames.size(), 40U);
  EXPECT_TRUE(analysis.rows[1].steps[1].span.empty());
  EXPECT_NEAR(analysis.rows[1].steps[17].late, 9 * kMs, 20'000);
  EXPECT_NEAR(analysis.rows[3].steps[17].waiting, 9 * kMs, 20'000);
  EXPECT_GT(analysis.rows[1].steps[17].working(), 5 * analysis.rows[3].steps[17].working());
  EXPECT_LT(analysis.rows[1].steps[18].late, 20'000);
}

TEST_F(Ranks, TheFirstToDieAndTheMissingAreNamed) {
  open({.ranks = 6, .steps = 5, .adjust = [](Process& process) {
          process.exitCode.reset();
          process.signal = process.rank == 2 ? SIGSEGV : SIGTERM;
          process.endTime = process.rank == 2 ? 10 * kMs : 20 * kMs;
        }});
  for (const char* lost : {"rank-4.gpuline", "rank-5.gpuline"}) std::filesystem::remove(folder_ / lost);
  const SessionPtr session = loadSession({folder_});
  EXPECT_THAT(diagnosis(*session, "rank-died").message, HasSubstr("Rank 2 on node2 was killed by SIGSEGV"));
  EXPECT_THAT(diagnosis(*session, "rank-died").evidence, Contains("ranks 0-1, 3: was killed by SIGTERM"));
  EXPECT_EQ(diagnosis(*session, "rank-missing").message,
            "There is no trace of ranks 4-5, in a job of 6 ranks.");
  const RunResult summary = runGpuline({"summary", folder_});
  EXPECT_THAT(summary.out,
              testing::AllOf(HasSubstr("Rank 2 on node2"), HasSubstr("ranks 4-5"), HasSubstr("artial")));
  EXPECT_THAT(loadSession({folder_ / "rank-0.gpuline"})->diagnoses(), IsEmpty());
}

TEST_F(Ranks, DigestsMadeApartMergeToTheSameAnswer) {
  open(withSlowRank({.ranks = 3, .clockStep = 50 * kMs}, 1));
  for (const std::string rank : {"0", "1", "2"}) {
    const RunResult made =
        runGpuline({"ranks", folder_ / ("rank-" + rank + ".gpuline"), "--digest", dir_ / "digests" / rank});
    ASSERT_EQ(made.status, 0) << made.err;
  }
  const auto whole = jsonFromGpuline({"ranks", folder_});
  const auto merged = jsonFromGpuline({"ranks", dir_ / "digests"});
  EXPECT_EQ(merged["straggler"]["rank"], 1);
  EXPECT_EQ(merged["straggler"]["doing"], whole["straggler"]["doing"]);
  EXPECT_NEAR(merged["ranks"][0]["waiting_ns"].get<double>(), whole["ranks"][0]["waiting_ns"].get<double>(),
              1000);
  EXPECT_NEAR(merged["clocks"][2]["offset_ns"].get<double>(), -100 * kMs, 20'000);
  EXPECT_THAT(runGpuline({"ranks", dir_ / "digests"}).out, HasSubstr("Rank 1 on node1 held the others up"));

  EXPECT_THAT(runGpuline({"ranks", folder_, "--digest", dir_ / "digests/0"}).err, HasSubstr("--force"));
  EXPECT_THAT(runGpuline({"ranks", dir_ / "digests/0", folder_ / "rank-1.gpuline"}).err,
              HasSubstr("is not a digest"));
  const std::string text = readFile(dir_ / "digests/0");
  EXPECT_THROW(parseDigestFile(text.substr(0, text.size() / 2), "cut"), Error);
}

TEST_F(Ranks, TheCorpusGivesSensibleWaits) {
  const auto folder = corpusDir() / "chrome-json/dlrm-8rank";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "The corpus of public traces is not here.";
  const RankAnalysis analysis = analyseRanks(*loadSession({folder}));
  ASSERT_EQ(analysis.rows.size(), 8U);
  EXPECT_THAT(analysis.diagnoses, IsEmpty());
  for (const RankRow& row : analysis.rows) {
    EXPECT_EQ(row.times.unknown, 0);
    EXPECT_NEAR(row.times.transfer, analysis.rows[0].times.transfer, 30'000) << row.label;
    EXPECT_GE(row.times.waiting, analysis.rows[7].times.waiting);
  }
}

TEST_F(Ranks, EachStretchHasItsOwnStragglerWhicheverRanksAreListed) {
  open({.delay = [](int rank, int step) { return rank == (step < 20 ? 1 : 3) ? 2 * kMs : 0; }});
  const auto ranks = [&](std::vector<std::string> scope) {
    scope.insert(scope.begin(), {"ranks", folder_.string()});
    return jsonFromGpuline(scope);
  };
  const auto early = ranks({"--step", "3..12"});
  EXPECT_EQ(early.at("straggler").at("rank"), 1);
  EXPECT_NEAR(early["straggler"].at("late_ns").get<Time>(), 20 * kMs, kMs);
  EXPECT_EQ(early.at("steps").size(), 10);
  EXPECT_EQ(early.at("operations").at(0).at("collectives"), 10);

  const auto one = ranks({"--step", "5"});
  ASSERT_FALSE(one.at("straggler").at("doing").empty());
  for (const auto& excess : one["straggler"]["doing"]) EXPECT_GT(excess.at("typical_ns"), 0) << excess;

  const auto late = ranks({"--step", "25..34", "--rank", "0"});
  EXPECT_EQ(late.at("straggler").at("rank"), 3);
  ASSERT_EQ(late.at("ranks").size(), 1);
  EXPECT_EQ(late["ranks"][0].at("rank"), 0);
  EXPECT_EQ(late["operations"][0].at("waiting_ns"), late["ranks"][0].at("waiting_ns"));
}

}  // namespace
}  // namespace gpuline::test
