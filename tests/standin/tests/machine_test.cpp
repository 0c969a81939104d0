// The switches that describe the machine and make the driver fail.

#include "tests/standin/common/device.h"
#include "tests/standin/tests/standin_test.h"

extern "C" {
int nvmlInit_v2();
int nvmlDeviceGetHandleByUUID(const char* uuid, void** device);
int nvmlDeviceGetComputeMode(void* device, int* mode);
int nvmlDeviceGetComputeRunningProcesses_v3(void* device, unsigned* count, void* processes);
}

namespace gpuline::test {
namespace {

using testing::HasSubstr;

TEST_F(StandinTest, AMistakeInTheSwitchesIsLoud) {
  for (const char* mistake : {"device=1", "devices=two", "devices", "flush=never", "launch_cbid=1"}) {
    const RunResult result = watchLaunches(1, mistake).result;
    EXPECT_EQ(result.status, 78) << mistake;
    EXPECT_THAT(result.err, HasSubstr("GPULINE_STANDIN")) << mistake;
  }
}

TEST_F(StandinTest, VisibleDevicesAreChosenAsByADriver) {
  const std::pair<std::string, std::vector<int>> cases[] = {
      {"2,0", {2, 0}}, {"1,7,0", {1}}, {standin::deviceUuidText(2), {2}}, {"GPU-01,0", {1, 0}}, {"", {}},
      {"-1,0", {}},    {"GPU-0", {}}};
  for (const auto& [list, expected] : cases) {
    const Observation run = watchLaunches(1, "devices=3", {{"CUDA_VISIBLE_DEVICES", list}});
    std::vector<int> physical;
    for (const Json& device : run.select("device")) physical.push_back(device["uuid_start"]);
    EXPECT_EQ(physical, expected) << list;
    EXPECT_EQ(run.result.err, expected.empty() ? "cuInit(0): CUDA_ERROR_NO_DEVICE\n" : "") << list;
  }
}

TEST_F(StandinTest, AFailingInitCallsTheHookOnlyIfAsked) {
  const Observation without = watchLaunches(1, "init_error=803");
  EXPECT_THAT(without.result.err, HasSubstr("CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"));
  EXPECT_EQ(without.count("hook"), 0);
  EXPECT_EQ(watchLaunches(1, "init_error=803,hook_on_failure=1").count("hook"), 1);
}

TEST_F(StandinTest, FailuresComeFromTheirOwnCall) {
  const std::tuple<const char*, const char*, int> cases[] = {
      {"context_error=999", "cuDevicePrimaryCtxRetain", 999},
      {"compute_mode=prohibited", "cuDevicePrimaryCtxRetain", 46},
      {"compute_mode=exclusive,holder=1", "cuDevicePrimaryCtxRetain", 46},
      {"compute_mode=exclusive", "cuDevicePrimaryCtxRetain", 0},
      {"module_error=222", "cuModuleLoadData", 222},
      {"launch_error=209", "cuLaunchKernel", 209}};
  for (const auto& [switches, call, code] : cases) {
    const Observation run = watchLaunches(1, switches);
    EXPECT_EQ(run.count("exit", {{"name", call}, {"result", code}}), 1) << switches;
    EXPECT_EQ(run.count("kernel"), code == 0 ? 1 : 0) << switches;
  }
}

TEST_F(StandinTest, CuptiRefusesWhatItShould) {
  const std::pair<const char*, int> cases[] = {{"capability=75", 0},
                                               {"capability=70", 2},
                                               {"capability=70,cupti=12.8", 0},
                                               {"driver_version=12080", 999},
                                               {"driver_version=12080,cupti=12.8", 0},
                                               {"subscribe_error=35", 35}};
  for (const auto& [switches, code] : cases) {
    EXPECT_EQ(watchLaunches(1, switches).count("setup", {{"name", "cuptiSubscribe_v2"}, {"result", code}}), 1)
        << switches;
  }
  EXPECT_EQ(watchLaunches(1, "subscribe_error=39").count("holder", {{"name", "Simulated profiler"}}), 1);
  EXPECT_EQ(watchLaunches(1, "enable_error=35").count("setup", {{"kind", 10}, {"result", 35}}), 1);
}

TEST_F(StandinTest, AFaultIsStickyAndMayTakeEarlierTimings) {
  const Observation kept = watch(scenarioCommand("bad-address"), "fault_kernel=bad_address");
  EXPECT_EQ(kept.count("exit", {{"name", "cuLaunchKernel"}, {"result", 0}}), 1001);
  EXPECT_THAT(kept.result.err, HasSubstr("cuCtxSynchronize(): CUDA_ERROR_ILLEGAL_ADDRESS"));
  EXPECT_EQ(kept.timedKernels(), 1000);
  EXPECT_EQ(kept.count("kernel", {{"name", "bad_address"}, {"end", 0}}), 1);

  const Observation lost =
      watch(scenarioCommand("bad-address"), "fault_kernel=bad,fault_error=710,fault_timings=lost",
            {{"OBSERVER_BUFFER", "1048576"}});
  EXPECT_THAT(lost.result.err, HasSubstr("CUDA_ERROR_ASSERT"));
  EXPECT_EQ(lost.count("kernel"), 1001);
  EXPECT_EQ(lost.timedKernels(), 0);
}

TEST_F(StandinTest, AnEndlessKernelHoldsUpItsStream) {
  const Json wait{{"name", "cuCtxSynchronize"}};
  const Observation run = watchHang(workloadCommand("graphs"), "endless_kernel=right",
                                    [&](const Observation& soFar) { return soFar.count("enter", wait) > 0; });
  EXPECT_EQ(run.count("exit", wait), 0);
}

TEST_F(StandinTest, TheDriverMayShutDownBeforeTheExitHandler) {
  const Observation timings = watchLaunches(10, "teardown=timings");
  EXPECT_EQ(timings.count("kernel", {{"end", 0}}), 10);
  const Observation all = watchLaunches(10, "teardown=all");
  EXPECT_EQ(all.count("flush", {{"result", 15}}), 1);
  EXPECT_EQ(all.count("kernel"), 0);
}

TEST_F(StandinTest, AForkedChildHasNoCuda) {
  const Observation run = watch(scenarioCommand("fork"));
  EXPECT_EQ(run.result.err, "cuInit in the child: 3\n");
  EXPECT_EQ(run.timedKernels(), 1010);
}

TEST_F(StandinRuntimeTest, TheRuntimeFailsBeforeTheDriver) {
  const Observation old = watch(program, "driver_version=12080");
  EXPECT_THAT(old.result.err, HasSubstr("cudaErrorInsufficientDriver"));
  EXPECT_EQ(old.count("hook"), 0);
  const Observation noCode = watch(program, "runtime_launch_error=209");
  EXPECT_THAT(noCode.result.err, HasSubstr("cudaGetLastError(): cudaErrorNoKernelImageForDevice"));
  EXPECT_EQ(noCode.count("enter", {{"launch", true}}), 0);
}

TEST_F(StandinTest, NvidiasRuntimePassesOnAFailingInit) {
  const Command program = workloadCommand("runtime_static");
  if (program.empty()) GTEST_SKIP() << "built without static cudart";
  EXPECT_THAT(watch(program, "init_error=803").result.err, HasSubstr("cudaErrorSystemDriverMismatch"));
}

/// Exits with the compute mode, plus 10 if the holder is listed.
void askNvml() {
  setenv("GPULINE_STANDIN", "compute_mode=exclusive,holder=4321", 1);
  void* device = nullptr;
  int mode = 0;
  unsigned count = 1;
  std::uint32_t process[6] = {};
  nvmlInit_v2();
  nvmlDeviceGetHandleByUUID(standin::deviceUuidText(1).c_str(), &device);
  nvmlDeviceGetComputeMode(device, &mode);
  nvmlDeviceGetComputeRunningProcesses_v3(device, &count, process);
  std::_Exit(mode + (count == 1 && process[0] == 4321 ? 10 : 0));
}

TEST(StandinNvmlDeathTest, NamesTheHolder) { EXPECT_EXIT(askNvml(), testing::ExitedWithCode(13), ""); }

}  // namespace
}  // namespace gpuline::test
