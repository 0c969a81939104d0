#include "collector/host/machine_check.h"

#include <linux/capability.h>

#include "collector/host/diagnose/cupti_problems.h"
#include "collector/host/diagnose/machine_problems.h"
#include "collector/host/sample/sampling_limits.h"
#include "collector/host/system/proc.h"
#include "collector/host/system/subprocess.h"
#include "collector/wire/clock.h"
#include "collector/wire/cupti_search.h"

namespace gpuline::host {
namespace {

void checkCounters(MachineCheck& machine) {
  const auto adminOnly = numberAfter(readStart("/proc/driver/nvidia/params"), "RmProfilingAdminOnly:");
  const bool admin =
      (numberAfter(readStart("/proc/self/status"), "CapEff:", 16).value_or(0) >> CAP_SYS_ADMIN & 1) != 0;
  if (!adminOnly) {
    machine.countersReason = "The driver's settings cannot be read from /proc/driver/nvidia/params.";
  } else if (*adminOnly == 0 || admin) {
    machine.counters = CounterAccess::Allowed;
    machine.countersReason =
        *adminOnly == 0 ? "The driver lets every user read them." : "You have CAP_SYS_ADMIN.";
  } else {
    machine.counters = CounterAccess::Denied;
    machine.countersReason =
        "They need root, or the module option NVreg_RestrictProfilingToAdminUsers=0. Recording does not need "
        "them.";
  }
}

ProbedLibrary findUsableCupti(const std::filesystem::path& chosen, const ProbedDriver& driver,
                              const Environment& environment) {
  if (!chosen.empty()) return probeCupti(std::filesystem::absolute(chosen), environment);
  ProbedLibrary cupti;
  for (const int major : driver.needsCupti12() ? std::array{12, 13} : std::array{13, 12}) {
    std::vector<std::string> libraries = cuptiCopies(major, environment);
    libraries.push_back(wire::cuptiSoname(major));
    for (const std::string& library : libraries) {
      cupti = probeCupti(library, environment);
      if (!cupti.path.empty()) return cupti;
    }
  }
  return cupti;
}

}  // namespace

MachineCheck checkMachine(const std::filesystem::path& cupti) {
  const Environment environment = Environment::own();
  MachineCheck machine{probeDriver(environment, {})};
  machine.cupti = findUsableCupti(cupti, machine.driver, environment);
  checkCounters(machine);
  machine.samplingLimits = SamplingLimits::ofMachine().diagnosis();
  if (std::optional<Diagnosis> problem = explainDriver(machine.driver, environment))
    machine.problems.push_back(*problem);
  if (machine.cupti.path.empty()) {
    machine.problems.push_back(
        {"cupti-missing",
         std::nullopt,
         "CUPTI, the library through which GPU work is traced, cannot be loaded. A program that "
         "brings its own, as PyTorch does, can still be recorded.",
         std::string(kInstallCuptiAdvice),
         {machine.cupti.loadError + machine.cupti.failure}});
  }
  return machine;
}

RecordSpec trialRecording(const std::filesystem::path& cupti) {
  return {.command = {installedFile("gpuline-probe"), "launch"},
          .timeout = 60 * wire::kSecond,
          .input = "/dev/null",
          .cupti = cupti,
          .hostSamples = false,
          .silent = true};
}

}  // namespace gpuline::host
