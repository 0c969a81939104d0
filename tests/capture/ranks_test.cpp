#include <csignal>
#include <list>

#include "collector/host/system/proc.h"
#include "collector/wire/ranks.h"
#include "core/load/load.h"
#include "core/model/codec/keys.h"
#include "core/model/text.h"
#include "tests/recording/harness/recording.h"
#include "tests/support/json_answer.h"

namespace gpuline::test {
namespace {

using testing::HasSubstr;
using testing::UnorderedElementsAre;
using Variables = std::map<std::string, std::string>;

std::string rankIn(Variables variables) {
  const auto rank = wire::findRank([&](const char* name) { return variables[name]; });
  return rank ? std::to_string(rank->number) + "/" + std::to_string(rank->worldSize) : "none";
}

TEST(RankVariables, TheInnermostLauncherCounts) {
  EXPECT_EQ(rankIn({}), "none");
  EXPECT_EQ(rankIn({{"PMI_RANK", "3"}, {"PMI_SIZE", "8"}, {"SLURM_PROCID", "0"}}), "3/8");
  EXPECT_EQ(rankIn({{"RANK", "9"}, {"WORLD_SIZE", "16"}, {"OMPI_COMM_WORLD_RANK", "1"}}), "9/16");
  EXPECT_EQ(rankIn({{"RANK", "captain"}, {"PMIX_RANK", "2"}}), "2/0");
  EXPECT_EQ(rankIn({{"RANK", "-1"}}), "none");
  EXPECT_EQ(rankIn({{"RANK", "4"}, {"WORLD_SIZE", "2"}}), "4/0");
}

TEST(RankVariables, ABatchScriptIsNoRank) {
  Variables slurm{{"SLURM_JOB_ID", "7"}, {"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "8"}};
  EXPECT_EQ(rankIn(slurm), "none");
  slurm["SLURM_STEP_ID"] = "4294967290";
  EXPECT_EQ(rankIn(slurm), "none");
  slurm["SLURM_STEP_ID"] = "0";
  slurm["SLURM_STEP_NUM_TASKS"] = "4";
  EXPECT_EQ(rankIn(slurm), "0/4");
}

class Ranks : public RecordTest {
 protected:
  /// Starts them all at once. Rank N launches N + 1 kernels.
  std::vector<RunResult> launch(int count, const Words& flags) {
    std::list<Child> ranks;
    for (int rank = 0; rank < count; ++rank) {
      RunOptions options = options_;
      options.environment["OMPI_COMM_WORLD_RANK"] = std::to_string(rank);
      options.environment["OMPI_COMM_WORLD_SIZE"] = std::to_string(count);
      Words command = {gpulineProgram(), "record"};
      for (const Words& part :
           {flags, Words{"--"}, puppet("cuda launch:" + std::to_string(rank + 1) + " sync")})
        command.insert(command.end(), part.begin(), part.end());
      ranks.emplace_back(command, options);
    }
    std::vector<RunResult> results;
    for (Child& rank : ranks) results.push_back(rank.wait());
    return results;
  }

  static std::vector<std::int64_t> ranksOf(const Session& session) {
    std::vector<std::int64_t> ranks;
    for (const Process& process : session.processes()) ranks.push_back(process.rank.value_or(-1));
    return ranks;
  }
};

TEST_F(Ranks, OneNameGivesAFolderWithAFileEach) {
  for (const RunResult& rank : launch(8, {"-o", "run"})) EXPECT_EQ(rank.status, 0) << rank.err;
  const SessionPtr all = loadSession({dir_ / "run"});
  EXPECT_THAT(ranksOf(*all), UnorderedElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
  EXPECT_EQ(integerAttribute(all->run().attributes, attr::kWorldSize), 8);
  EXPECT_EQ(jsonFromGpuline({"summary", dir_ / "run"})["totals"]["kernels"], 36);

  for (const RunResult& rank : launch(2, {"-o", "run"})) EXPECT_EQ(rank.status, 125);
  EXPECT_EQ(loadSession({dir_ / "run"})->processes().size(), 8U);
  launch(2, {"-o", "run", "--force"});
  EXPECT_THAT(ranksOf(*loadSession({dir_ / "run"})), UnorderedElementsAre(0, 1));
}

TEST_F(Ranks, NamesTakePlaceholders) {
  options_.environment["JOB"] = "j7";
  launch(2, {"-o", "%q{JOB}/%h-%r-100%%.gpuline"});
  EXPECT_TRUE(std::filesystem::exists(dir_ / ("j7/" + host::hostName() + "-1-100%.gpuline")));
  launch(2, {"-o", "by-%q{JOB}"});
  EXPECT_TRUE(std::filesystem::exists(dir_ / "by-j7/rank-1.gpuline"));
  launch(2, {});
  EXPECT_TRUE(std::filesystem::exists(dir_ / "puppet-ranks/rank-1.gpuline"));

  Child alone({gpulineProgram(), "record", "-o", "p%p", "--trace", "nvtx", "--", "true"}, options_);
  const std::string name = "p" + std::to_string(alone.pid());
  alone.wait();
  EXPECT_TRUE(std::filesystem::is_regular_file(dir_ / name));

  const RunResult unset = runGpuline({"record", "-o", "%q{NO_SUCH}", "--", "true"}, options_);
  EXPECT_EQ(unset.status, 125);
  EXPECT_THAT(unset.err, HasSubstr("NO_SUCH is not set"));
}

TEST_F(Ranks, WorkersOfAnInnerLauncherHaveTheirOwn) {
  const std::string worker = "WORLD_SIZE=4 " + shellJoin(puppet("cuda launch:1 sync"));
  const Recording run = record({"sh", "-c", "RANK=2 " + worker + " & RANK=3 " + worker + "; wait"},
                               {"--env", "SLURM_PROCID=1", "--env", "SLURM_NTASKS=2"});
  EXPECT_THAT(ranksOf(*run.session), UnorderedElementsAre(-1, 2, 3));
  const Recording annotating =
      record(puppet("ranges:1 fork:1 exec env RANK=5 " + puppet("")[0] + " ranges:1 join ranges:1"),
             {"--env", "SLURM_PROCID=1"});
  EXPECT_THAT(ranksOf(*annotating.session), UnorderedElementsAre(-1, 5));
  EXPECT_EQ(integerAttribute(run.session->run().attributes, attr::kWorldSize), 4);
}

TEST_F(Ranks, ARankWithoutAJobIsNone) {
  options_.environment["RANK"] = "8";
  const std::string worker = shellJoin(puppet("ranges:1"));
  const Recording alone = record({"sh", "-c", worker + "; true"}, {"--trace", "nvtx"});
  EXPECT_TRUE(is_regular_file(sessionFile()));
  EXPECT_THAT(ranksOf(*alone.session), UnorderedElementsAre(-1, -1));
  const Recording launched =
      record({"sh", "-c", "PMI_RANK=1 " + worker + "; PMI_RANK=2 " + worker + "; true"}, {"--trace", "nvtx"});
  EXPECT_THAT(ranksOf(*launched.session), UnorderedElementsAre(-1, 1, 2));
  runGpuline({"record", "-o", "by-%r", "--trace", "nvtx", "--", "true"}, options_);
  EXPECT_TRUE(is_regular_file(dir_ / "by-8"));
}

TEST_F(Ranks, AShellFromSrunIsNoRankButItsStepsAre) {
  options_.environment.insert({{"SLURM_JOB_ID", "7"},
                               {"SLURM_STEP_ID", "0"},
                               {"SLURM_PROCID", "0"},
                               {"SLURM_NTASKS", "4"},
                               {"SLURM_PTY_PORT", "40000"},
                               {"PMIX_RANK", "0"},
                               {"PMIX_NAMESPACE", "slurm.pmix.7.0"}});
  const std::string worker = shellJoin(puppet("ranges:1"));
  const Recording run =
      record({"sh", "-c", worker + "; SLURM_STEP_ID=1 " + worker + "; true"}, {"--trace", "nvtx"});
  EXPECT_THAT(ranksOf(*run.session), UnorderedElementsAre(-1, -1, 0));

  // The first task of such a step inherits the port, and has no terminal.
  const std::string task = "export SLURM_TASK_PID=$$; \"$0\" record -o step --trace nvtx -- true; true";
  test::run({"sh", "-c", task, gpulineProgram()}, options_);
  EXPECT_TRUE(is_regular_file(dir_ / "step/rank-0.gpuline"));
}

TEST_F(Ranks, ASchedulersSigtermLeavesAFinishedSession) {
  Child job(recordCommand(puppet("cuda launch:5 sync push:step say:ready await:never")), options_);
  awaitOutput(job, "ready");
  kill(-job.pid(), SIGTERM);
  const Recording run = collect(job.wait());
  EXPECT_CODES(run, "killed");
  EXPECT_EQ(run.launches(), 5);
  EXPECT_THAT(namesOf(run.program().openRanges), testing::ElementsAre("step"));
}

TEST_F(Ranks, PythonWorkersAreAllRecordedForkedOrSpawned) {
  if (kSanitized) GTEST_SKIP() << "Python is not built for sanitizers";
  const char* chosen = std::getenv("GPULINE_TEST_PYTHON");
  const std::string python = chosen != nullptr ? chosen : buildDir() / "../.deps/test-python/bin/python";
  if (run({"/usr/bin/env", python, "-c", "import nvtx"}).status != 0)
    GTEST_SKIP() << "needs a Python with the nvtx package; name one with GPULINE_TEST_PYTHON";
  const std::string pool = script("pool.py", R"(
import multiprocessing, os, sys, nvtx

def work(rank):
    os.environ.update(RANK=str(rank), WORLD_SIZE="3")
    for _ in range(100):
        with nvtx.annotate("task", domain="pool"):
            pass

if __name__ == "__main__":
    with nvtx.annotate("all", domain="pool"):
        workers = [multiprocessing.get_context(sys.argv[1]).Process(target=work, args=(n,)) for n in range(3)]
        [worker.start() for worker in workers]
        [worker.join() for worker in workers]
)");
  for (const char* method : {"fork", "spawn", "forkserver"}) {
    const Recording run = record({python, pool, method}, {"--trace", "nvtx"});
    EXPECT_CODES(run);
    std::map<std::int64_t, int> ranges;
    for (const NamedEvent& range : run.events(EventKind::Range))
      ++ranges[run.session->processes()[range.track.process].rank.value_or(-1)];
    EXPECT_EQ(ranges, (std::map<std::int64_t, int>{{-1, 1}, {0, 100}, {1, 100}, {2, 100}})) << method;
  }
}

}  // namespace
}  // namespace gpuline::test
