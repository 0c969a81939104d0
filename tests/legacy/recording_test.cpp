// nvprof's command line and CUDA_PROFILE, on the stand-in driver.

#include "tests/recording/harness/recording.h"
#include "tests/support/json_answer.h"

namespace gpuline::test {
namespace {

namespace fs = std::filesystem;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class OldInterfaces : public StandinTest {
 protected:
  RunResult nvprof(Words flags, const Words& program) const {
    std::error_code ignored;
    fs::create_symlink(gpulineProgram(), dir_ / "nvprof", ignored);
    flags.insert(flags.begin(), dir_ / "nvprof");
    flags.insert(flags.end(), program.begin(), program.end());
    return run(flags, options_);
  }

  nlohmann::json summaryOf(const std::string& file) const {
    return jsonFromGpuline({"summary", dir_ / file});
  }

  void configureLog(const std::string& configuration, bool csv) {
    writeFile(dir_ / "config", configuration);
    options_.environment["CUDA_PROFILE"] = "1";
    options_.environment["CUDA_PROFILE_CONFIG"] = "config";
    options_.environment["CUDA_PROFILE_CSV"] = csv ? "1" : "0";
  }
};

TEST_F(OldInterfaces, ALinkNamedNvprofPrintsItsSummary) {
  const RunResult result = nvprof({}, puppet("cuda push:solve launch:3 pop sync pid exit:4"));
  EXPECT_EQ(result.status, 4);
  const std::string pid = result.out.substr(4, result.out.size() - 5);
  EXPECT_THAT(result.err, HasSubstr("==" + pid + "== Profiling result:\n            Type"));
  EXPECT_THAT(result.err, ContainsRegex("GPU activities:  100.00% +[0-9.]+[nu]s +3 .*  tick\n"));
  EXPECT_THAT(result.err, HasSubstr("Range \"solve\""));
  EXPECT_THAT(result.err, testing::EndsWith("======== Error: Application returned non-zero code 4\n"));
  EXPECT_EQ(std::distance(fs::directory_iterator(dir_.path()), {}), 1);
}

TEST_F(OldInterfaces, WhatNvprofPrintsIsReadBack) {
  options_.environment["JOB"] = "j";
  const RunResult exported = nvprof({"-o", "out.%q{JOB}.%p.nvvp"}, {workloadProgram("streams")});
  EXPECT_THAT(exported.err, Not(HasSubstr("Profiling result")));
  const std::string file = "out.j." + exported.err.substr(2, exported.err.find("==", 2) - 2) + ".nvvp";
  const auto recorded = summaryOf(file)["totals"];
  for (const Words& flags : std::vector<Words>{
           {}, {"--csv"}, {"--print-gpu-trace"}, {"--print-gpu-trace", "--csv"}, {"-u", "us"}}) {
    ASSERT_EQ(nvprof(flags, {"--log-file", "log", "-i", file}).status, 0);
    const auto printed = summaryOf("log");
    for (const char* total : {"kernels", "copies", "memsets"})
      EXPECT_EQ(printed["totals"][total], recorded[total]) << readFile(dir_ / "log");
    EXPECT_EQ(printed["state"], "complete") << printed["diagnoses"];
  }
}

TEST_F(OldInterfaces, AProfileIsReplacedOnlyByForce) {
  writeFile(dir_ / "out", "mine");
  EXPECT_EQ(nvprof({"-o", "out"}, {"true"}).status, 125);
  EXPECT_EQ(readFile(dir_ / "out"), "mine");
  EXPECT_THAT(nvprof({"-fo", "out", "-s", "--log-file", "%1"}, puppet("cuda launch:1 sync")).out,
              HasSubstr("tick"));
  EXPECT_EQ(summaryOf("out")["totals"]["kernels"], 1);
}

TEST_F(OldInterfaces, NvprofsFlagsReachTheRecorder) {
  const Words windowed =
      puppet("cuda launch:5 sync profiler-start launch:2 sync profiler-stop launch:9 sync");
  EXPECT_THAT(nvprof({"--csv", "--profile-from-start", "off"}, windowed).err,
              ContainsRegex(",2,[0-9.,]*\"tick\""));
  EXPECT_THAT(nvprof({"--csv"}, windowed).err, ContainsRegex(",7,[0-9.,]*\"tick\""));
  EXPECT_THAT(nvprof({}, puppet("cuda managed")).err, HasSubstr("Host To Device"));
  EXPECT_THAT(nvprof({"--unified-memory-profiling", "off"}, puppet("cuda managed")).err,
              Not(HasSubstr("Unified")));
  EXPECT_EQ(nvprof({"-t", "0.1"}, puppet("await:never")).status, 124);

  const Words family = puppet("fork:1 cuda brief sync join cuda launch:1 sync");
  EXPECT_THAT(nvprof({}, family).err,
              testing::AllOf(Not(HasSubstr("  brief\n")), HasSubstr("Add --profile-child-processes")));
  EXPECT_THAT(nvprof({"--profile-child-processes"}, family).err, HasSubstr("  brief\n"));
}

TEST_F(OldInterfaces, CountersComeUnderTheirOldNames) {
  const std::string text = nvprof({"--metrics", "gld_efficiency,dram_utilization", "--events",
                                   "branch,tlb_miss", "--kernels", "::tick:2"},
                                  puppet("cuda launch:3 brief sync"))
                               .err;
  EXPECT_THAT(text, ContainsRegex("Event result:\n.*    Kernel: tick\n +1 +branch "));
  EXPECT_THAT(text, ContainsRegex(" 1 +gld_efficiency +Global Memory Load Efficiency +[0-9.]+%"));
  EXPECT_THAT(text, testing::AllOf(Not(HasSubstr("Kernel: brief")), HasSubstr("tlb_miss has no equivalent")));
  writeFile(dir_ / "printed", text);
  EXPECT_THAT(runGpuline({"counters", dir_ / "printed"}).out, HasSubstr("gld_efficiency"));
}

TEST_F(OldInterfaces, EveryLogIsReadBack) {
  options_.environment["CUDA_PROFILE_LOG"] = "log_%d";
  for (const bool csv : {false, true}) {
    configureLog(
        "# "
        "all\ntimestamp\ngpustarttimestamp\ngridsize\nthreadblocksize\nregperthread\nstreamid\nmemtransfersiz"
        "e\n"
        "memtransferdir\nmemtransferhostmemtype\ndynsmemperblock\nstasmemperblock\ntlb_miss\nbranh\n",
        csv);
    const Recording recording = record({workloadProgram("example")});
    const std::string log = readFile(dir_ / "log_0");
    EXPECT_THAT(
        log,
        HasSubstr(
            "\ntimestamp,gpustarttimestamp,method,gputime,cputime,gridsizeX,gridsizeY,threadblocksizeX,"));
    EXPECT_THAT(log,
                testing::AllOf(HasSubstr(",tlb_miss,branh\n"), HasSubstr("# NOTE tlb_miss has no equivalent"),
                               HasSubstr("Is it branch?")));
    EXPECT_EQ(log.find("method=[ ") == std::string::npos, csv);
    const auto read = summaryOf("log_0");
    for (const char* total :
         {"kernels", "kernel_ns", "copies", "copy_ns", "copy_bytes", "memsets", "streams", "gpu_busy_ns"})
      EXPECT_EQ(read["totals"][total], recording.total(total)) << total;
    EXPECT_EQ(read["kernels"], recording.summary["kernels"]);
    EXPECT_EQ(read["state"], "complete");
  }
}

TEST_F(OldInterfaces, TheLogIsWholeAfterOneKernelAndACrash) {
  configureLog("gld_incoherent\n", false);
  record(puppet("cuda launch:1 sync segfault"));
  EXPECT_THAT(readFile(dir_ / "cuda_profile_0.log"),
              ContainsRegex("method=\\[ tick \\] gputime=\\[ [0-9.]+ \\] .*gld_incoherent=\\[ [0-9]+ \\]"));
  const auto read = summaryOf("cuda_profile_0.log");
  EXPECT_EQ(read["totals"]["kernels"], 1);
  EXPECT_EQ(read["diagnoses"][0]["code"], "crashed");
  EXPECT_EQ(read["simulated"], true);
  EXPECT_THAT(runGpuline({"counters", dir_ / "cuda_profile_0.log"}).out, HasSubstr("replayed"));

  configureLog("", true);
  record(puppet("cuda hang:stuck raise:9"));
  EXPECT_EQ(summaryOf("cuda_profile_0.log")["totals"]["untimed_launches"], 1);
  record({"true"});
  EXPECT_THAT(readFile(dir_ / "cuda_profile_0.log"), HasSubstr("# NOTE [cuda-not-used]"));
}

TEST_F(OldInterfaces, WithoutPermissionTheLogKeepsItsColumns) {
  setSwitches("counters_error=35");
  configureLog("branch\n", true);
  record(puppet("cuda launch:1 sync"));
  EXPECT_THAT(readFile(dir_ / "cuda_profile_0.log"),
              testing::AllOf(HasSubstr("branch was not collected"), HasSubstr("[counters-denied]"),
                             ContainsRegex(",branch\ntick,[0-9.,]*,\n")));
  EXPECT_THAT(runGpuline({"counters", sessionFile()}).out, HasSubstr("CAP_SYS_ADMIN"));
  EXPECT_THAT(runGpuline({"analyze", sessionFile()}).out, Not(HasSubstr("replayed")));
}

TEST_F(OldInterfaces, TheLogReplacesNoOtherFile) {
  configureLog("", false);
  writeFile(dir_ / "cuda_profile_0.log", "my notes");
  EXPECT_THAT(record(puppet("cuda launch:1 sync")).err, HasSubstr("is not a profiler's log"));
  EXPECT_EQ(readFile(dir_ / "cuda_profile_0.log"), "my notes");
  fs::remove(dir_ / "config");
  const RunResult refused = run(recordCommand({"true"}), options_);
  EXPECT_EQ(refused.status, 125);
  EXPECT_THAT(refused.err, HasSubstr("CUDA_PROFILE_CONFIG"));
}

}  // namespace
}  // namespace gpuline::test
