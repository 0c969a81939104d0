#include "collector/host/self_test.h"

#include <unistd.h>

#include <csignal>

#include "collector/probe/self_test_kernels.h"
#include "tests/recording/harness/recording.h"
#include "tests/support/json_answer.h"

namespace gpuline::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

json checkNamed(const json& report, const std::string& name) {
  for (const json& check : report["checks"]) {
    if (check["name"] == name) return check;
  }
  throw std::runtime_error("no check is named " + name);
}

class SelfTest : public StandinTest {
 protected:
  RunResult selfTest(Words flags = {"--json"}) const {
    flags.insert(flags.begin(), {"doctor", "--self-test"});
    return runGpuline(flags, options_);
  }
};

TEST_F(SelfTest, PassesAndSaysThatItIsSimulated) {
  const RunResult result = selfTest({});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, HasSubstr("7 passed, 0 failed, 0 skipped, on a simulated GPU"));
  EXPECT_THAT(result.err, HasSubstr("gpuline-self-test.json"));
  const json report = json::parse(readFile(dir_ / "gpuline-self-test.json"));
  EXPECT_EQ(report["passed"], true);
  EXPECT_EQ(report["simulated"], true);
  for (const char* name : {"capture", "streams", "graphs", "timing", "window", "sigkill", "counters"})
    EXPECT_EQ(checkNamed(report, name)["passed"], true) << name;
  EXPECT_THAT(checkNamed(report, "streams")["detail"], HasSubstr("1,000 kernels, 80 copies and 40 memsets"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(dir_.path()), {}), 1);
}

TEST_F(SelfTest, PassesOnCupti12InAJobOfManyRanksWithOddSettings) {
  const TempDir scratch;
  std::filesystem::create_directory(scratch / "100%p sure");
  options_.environment.insert({{"RANK", "3"}, {"WORLD_SIZE", "8"}, {"CUDA_PROFILE", "1"}});
  options_.environment["CUDA_VISIBLE_DEVICES"] = "1,0";
  options_.environment["TMPDIR"] = scratch / "100%p sure";
  const RunResult result = selfTest({"--json", "--cupti", standinDir() / "cupti12/libcupti.so.12"});
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_EQ(result.out, readFile(dir_ / "gpuline-self-test.json"));
  EXPECT_THAT(json::parse(result.out)["cupti"]["version"], testing::StartsWith("12"));
  EXPECT_TRUE(std::filesystem::is_empty(scratch / "100%p sure"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(dir_.path()), {}), 1);
}

struct SelfTestFault {
  const char* switches;
  Words failed;
  Words skipped;
  const char* said;
};

class SelfTestOnFaults : public SelfTest, public testing::WithParamInterface<SelfTestFault> {};

TEST_P(SelfTestOnFaults, FailsTheChecksThatItConcerns) {
  setSwitches(GetParam().switches);
  const RunResult result = selfTest();
  const json report = json::parse(result.out);
  std::map<json, Words> names;
  for (const json& check : report["checks"]) names[check["passed"]].push_back(check["name"]);
  EXPECT_EQ(names[false], GetParam().failed) << result.out;
  EXPECT_EQ(names[nullptr], GetParam().skipped) << result.out;
  EXPECT_THAT(result.out, HasSubstr(GetParam().said));
  EXPECT_EQ(report["passed"], GetParam().failed.empty());
  EXPECT_EQ(result.status, GetParam().failed.empty() ? 0 : 1);
}

const Words kAllButCapture = {"streams", "graphs", "timing", "window", "sigkill", "counters"};

INSTANTIATE_TEST_SUITE_P(
    Faults, SelfTestOnFaults,
    testing::Values(
        SelfTestFault{"devices=0", {"capture"}, kAllButCapture, "no-device"},
        SelfTestFault{"subscribe_error=39", {"capture"}, kAllButCapture, "cupti-in-use"},
        SelfTestFault{"module_error=222", {"capture"}, kAllButCapture, "cuModuleLoadData returned error 222"},
        SelfTestFault{"drop_every=350", {"streams", "graphs"}, {}, "has times for 998 kernels"},
        SelfTestFault{"device_buffers=5",
                      {"streams", "graphs", "timing", "window", "sigkill"},
                      {},
                      "before the kill, 5 have times"},
        SelfTestFault{"counters_fault=decode", {"counters"}, {}, "cuptiRangeProfilerDecodeData returned"},
        SelfTestFault{"lacks_metric=requests", {"counters"}, {}, "left no session"},
        SelfTestFault{"counters_error=35", {}, {"counters"}, "may not read hardware counters"}));

TEST_F(SelfTest, ReportsNothingPrivate) {
  const TempDir home;
  std::filesystem::copy(standinDir(), home / "alices-driver", std::filesystem::copy_options::recursive);
  options_.environment["LD_LIBRARY_PATH"] = home / "alices-driver";
  for (const char* name : {"HOME", "USER", "PROJECT"}) options_.environment[name] = home / "alice";
  const std::string uuid = jsonFromGpuline({"doctor"}, options_)["devices"][0]["uuid"];
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  // Each failure has a diagnosis that quotes a path, a variable or another user's process.
  const Child holder({"/bin/sh", "-c", "sleep 200; : alices-job"});
  const std::string held = "compute_mode=exclusive,holder=" + std::to_string(holder.pid());
  const std::pair<std::string, std::string> cases[] = {
      {"", uuid}, {"subscribe_error=999", uuid}, {held, uuid}, {"init_error=803", "0"}, {"", "alices-gpu"}};
  for (const auto& [switches, visible] : cases) {
    setSwitches(switches);
    options_.environment["CUDA_VISIBLE_DEVICES"] = visible;
    selfTest({"-o", "report.json", "--force"});
    const std::string report = readFile(dir_ / "report.json");
    EXPECT_EQ(json::parse(report)["passed"], switches.empty() && visible == uuid) << report;
    EXPECT_THAT(report, Not(testing::ContainsRegex("/|alice|GPU-|CUDA_VISIBLE|\"pids?\"")));
    EXPECT_THAT(report, Not(HasSubstr(uuid.substr(4, 8))));
    EXPECT_THAT(report, Not(HasSubstr('"' + std::string(host.data()) + '"')));
  }
}

TEST_F(SelfTest, NeverReplacesAFileUnasked) {
  setSwitches("devices=0");
  writeFile(dir_ / "gpuline-self-test.json", "earlier");
  EXPECT_THAT(selfTest().err, HasSubstr("gpuline-self-test-2.json"));
  const RunResult refused = selfTest({"-o", "gpuline-self-test.json"});
  EXPECT_THAT(refused.err, HasSubstr("--force"));
  EXPECT_EQ(refused.out, "");
  EXPECT_EQ(readFile(dir_ / "gpuline-self-test.json"), "earlier");
  EXPECT_EQ(runGpuline({"doctor", "-o", "report.json"}, options_).status, 2);
}

TEST_F(SelfTest, CtrlCEndsItAndLeavesNothing) {
  const TempDir scratch;
  options_.environment["TMPDIR"] = scratch.path();
  setSwitches("endless_kernel=measured");
  Child child({gpulineProgram(), "doctor", "--self-test"}, options_);
  ASSERT_TRUE(eventually([&] {
    std::error_code ignored;
    return std::distance(std::filesystem::recursive_directory_iterator(scratch.path(), ignored), {}) > 1;
  }));
  kill(child.pid(), SIGINT);
  EXPECT_EQ(child.wait().status, 128 + SIGINT);
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
  EXPECT_TRUE(std::filesystem::is_empty(dir_.path()));
}

// The stand-in reads no kernel's code.
TEST(SelfTestKernels, AssembleForOldAndNewGpus) {
  if (run({"/bin/sh", "-c", "command -v ptxas"}).status != 0) GTEST_SKIP() << "ptxas is not on PATH";
  const TempDir folder;
  writeFile(folder / "kernels.ptx", probe::kSelfTestPtx);
  for (const char* chip : {"sm_75", "sm_90"}) {
    const RunResult result = run({"ptxas", "-arch", chip, folder / "kernels.ptx", "-o", folder / "out"});
    EXPECT_EQ(result.status, 0) << result.err;
  }
}

// No switch of the stand-in gives wrong figures with the right counts, so these runs are made up.

host::Verdict judged(const std::string& name, const host::SelfTestRun& run) {
  for (const host::SelfTestCheck& check : host::selfTestChecks(false)) {
    if (check.name == name) return check.judge(run);
  }
  throw std::runtime_error("no check is named " + name);
}

/// Kernels that last as given, each between events 10 ms apart, in the program's first 30 ms.
host::SelfTestRun timedRun(const std::array<Time, 3>& microseconds, Time shift = 0) {
  host::SelfTestRun run{.output = "count\tmeasured\t3\nbetween\t0\t30000000\n", .complete = true};
  for (const Time duration : microseconds) {
    const Time start = shift + std::ssize(run.work) * 10'000'000;
    run.work.push_back(
        {{.start = start, .duration = duration * 1000, .kind = EventKind::Kernel}, "measured"});
    run.output += "elapsed\t10000000\n";
  }
  return run;
}

TEST(SelfTestJudge, HoldsTimesAgainstEventsAndTheHostsClock) {
  EXPECT_EQ(judged("timing", timedRun({9990, 9990, 9990})).passed, true);
  EXPECT_EQ(judged("timing", timedRun({9990, 5000, 9990})).passed, true) << "one interval was stretched";
  EXPECT_EQ(judged("timing", timedRun({9700, 9700, 9990})).passed, false);
  EXPECT_EQ(judged("timing", timedRun({10300, 9990, 9990})).passed, false);
  EXPECT_EQ(judged("timing", timedRun({9990, 9990, 9990}, 2'000'000)).passed, false);
  EXPECT_EQ(judged("timing", timedRun({9990, 9990, 9990}, -2'000'000)).passed, false);
}

TEST(SelfTestJudge, WantsTheRightKernelsOnTheRightStreams) {
  host::SelfTestRun run = timedRun({1, 1, 1});
  run.output += "streams\t2\n";
  EXPECT_EQ(judged("streams", run).passed, false);
  run.work[0].stream = 1;
  EXPECT_EQ(judged("streams", run).passed, true);
  EXPECT_EQ(judged("window", run).passed, true);
  run.work[0].name = "other";
  EXPECT_EQ(judged("window", run).passed, false);
}

TEST(SelfTestJudge, WantsEveryLaunchOfAKilledProgram) {
  host::SelfTestRun run = timedRun({1, 1, 1});
  EXPECT_EQ(judged("sigkill", run).passed, false);
  run.signal = SIGKILL;
  run.output += "count\tother\t1\n";
  EXPECT_EQ(judged("sigkill", run).passed, false);
  run.work.push_back({{.kind = EventKind::Kernel, .flags = kUntimed}, "other"});
  EXPECT_EQ(judged("sigkill", run).passed, true);
}

TEST(SelfTestJudge, WantsTheSectorsThatEachPatternMustTake) {
  const auto passes = [](double coalesced, double strided) {
    host::SelfTestRun run{.output = "count\tcoalesced\t1\ncount\tstrided\t1\n", .complete = true};
    for (const auto& [name, sectors] : {std::pair("coalesced", coalesced), {"strided", strided}}) {
      run.work.push_back({{.kind = EventKind::Kernel},
                          name,
                          0,
                          {{"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", sectors},
                           {"l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum", 10.0}}});
    }
    return judged("counters", run).passed;
  };
  EXPECT_EQ(passes(40, 320), true);
  EXPECT_EQ(passes(320, 40), false);
  EXPECT_EQ(passes(40, 40), false);
  EXPECT_EQ(passes(0, 320), false);
}

}  // namespace
}  // namespace gpuline::test
