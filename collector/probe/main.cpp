// A throwaway process that loads NVIDIA's libraries for the collector, since on a broken driver they can
// crash or hang. It prints a fact a line, with tabs between the fields, as soon as it knows it.
//
//   driver                           the driver and its devices; a context would take an exclusive GPU
//   cupti LIBRARY                    that CUPTI's version
//   launch                           runs one empty kernel
//   self-test CHECK                  the program that this check records
//   metrics LIBRARY LIST             checks the names of metrics
//   sample-counters LIBRARY PERIOD
//   sample-clocks UUID PERIOD

#include <cuda.h>

#include <array>
#include <cstring>

#include "collector/probe/probe.h"
#include "collector/wire/system_text.h"
#include "collector/wire/uuid.h"

namespace {

using namespace gpuline::probe;

/// `nvml` is null if there is none. Only it can tell a MIG instance from a GPU.
std::string uuidOf(const Library& driver, CUdevice device, const Library* nvml) {
  CUuuid uuid{};
  if (driver.call("cuDeviceGetUuid_v2", &uuid, device) != 0) driver.call("cuDeviceGetUuid", &uuid, device);
  std::array<std::uint8_t, 16> bytes{};
  std::memcpy(bytes.data(), uuid.bytes, bytes.size());
  void* instance = nullptr;
  const bool mig =
      nvml != nullptr &&
      nvml->call("nvmlDeviceGetHandleByUUID", gpuline::wire::uuidText(bytes, true).c_str(), &instance) == 0;
  return gpuline::wire::uuidText(bytes, mig);
}

/// The processes that NVML lists on a device, with commas between.
std::string usersOf(const Library& nvml, const std::string& uuid) {
  struct NvmlProcess {
    unsigned pid;
    unsigned long long memory;
    unsigned gpuInstance;
    unsigned computeInstance;
  };
  void* device = nullptr;
  std::vector<NvmlProcess> processes(256);
  auto count = static_cast<unsigned>(processes.size());
  if (nvml.call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device) != 0 ||
      nvml.call("nvmlDeviceGetComputeRunningProcesses_v3", device, &count, processes.data()) != 0) {
    return "";
  }
  std::string list;
  for (unsigned i = 0; i < count; ++i) list += std::to_string(processes[i].pid) + ",";
  return list;
}

void reportDevices(const Library& driver) {
  const Library nvml("libnvidia-ml.so.1");
  const bool haveNvml = nvml && nvml.call("nvmlInit_v2") == 0;
  int count = 0;
  driver.call("cuDeviceGetCount", &count);
  for (int number = 0; number < count; ++number) {
    CUdevice device = 0;
    driver.call("cuDeviceGet", &device, number);
    std::array<char, 256> name{};
    driver.call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
    std::size_t memory = 0;
    driver.call("cuDeviceTotalMem_v2", &memory, device);
    const auto attribute = [&](CUdevice_attribute which) {
      int value = 0;
      driver.call("cuDeviceGetAttribute", &value, which, device);
      return std::to_string(value);
    };
    const std::string uuid = uuidOf(driver, device, haveNvml ? &nvml : nullptr);
    report("device", name.data(), uuid, attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
           attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
           attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE), std::to_string(memory),
           attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT), haveNvml ? usersOf(nvml, uuid) : "");
  }
}

int probeDriver() {
  const Library driver("libcuda.so.1");
  if (!driver) {
    report("unloadable", dlerror());
    return 0;
  }
  report("path", driver.path());
  if (int version = 0; driver.call("cuDriverGetVersion", &version) == 0)
    report("version", std::to_string(version));
  const int result = driver.call("cuInit", 0U);
  report("init", std::to_string(result));
  if (result == 0) reportDevices(driver);
  return 0;
}

int probeCupti(const char* name) {
  const Library cupti(name);
  if (!cupti) {
    report("unloadable", dlerror());
    return 0;
  }
  report("path", cupti.path());
  if (std::uint32_t version = 0; cupti.call("cuptiGetVersion", &version) == 0)
    report("version", std::to_string(version));
  return 0;
}

int launchOneKernel() {
  constexpr const char* kPtx =
      ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry gpuline_check()\n{\n  ret;\n}\n";
  const Library driver("libcuda.so.1");
  CUdevice device = 0;
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  const auto step = [&](const char* name, auto... arguments) {
    const int result = driver.call(name, arguments...);
    if (result != 0) report("failed", name, std::to_string(result));
    return result == 0;
  };
  const bool ran = driver && step("cuInit", 0U) && step("cuDeviceGet", &device, 0) &&
                   step("cuDevicePrimaryCtxRetain", &context, device) && step("cuCtxSetCurrent", context) &&
                   step("cuModuleLoadData", &module, static_cast<const void*>(kPtx)) &&
                   step("cuModuleGetFunction", &kernel, module, "gpuline_check") &&
                   step("cuLaunchKernel", kernel, 1U, 1U, 1U, 32U, 1U, 1U, 0U, CUstream{},
                        static_cast<void**>(nullptr), static_cast<void**>(nullptr)) &&
                   step("cuCtxSynchronize");
  return ran ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view task = argc > 1 ? argv[1] : "";
  if (task == "driver") return probeDriver();
  if (task == "cupti" && argc == 3) return probeCupti(argv[2]);
  if (task == "launch") return launchOneKernel();
  if (task == "self-test" && argc == 3) return runSelfTestProgram(argv[2]);
  if (task == "metrics" && argc == 4) return checkMetrics(argv[2], gpuline::wire::splitAt(argv[3], ','));
  if (task == "sample-counters" && argc == 4)
    return sampleCounters(argv[2], std::strtoll(argv[3], nullptr, 10));
  if (task == "sample-clocks" && argc == 4) return sampleClocks(argv[2], std::strtoll(argv[3], nullptr, 10));
  std::cerr << "This is a part of gpuline. Run `gpuline doctor`.\n";
  return 2;
}
