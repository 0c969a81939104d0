#include "core/counters/verdict.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/analysis/occupancy.h"
#include "core/counters/metric_titles.h"
#include "core/model/device_properties.h"
#include "core/model/text.h"

namespace gpuline {
namespace {

using MaybeVerdict = std::optional<KernelVerdict>;

/// In percent of a unit's peak. NVIDIA's profilers draw the line here too.
constexpr double kBusy = 60;

double valueOr0(const MaybeReading& reading) { return reading ? reading->value : 0; }

KernelVerdict boundBy(KernelVerdict verdict, const std::vector<UnitUse>& units, double percent) {
  // The busiest unit that was measured need not be the one that sets the total.
  if (!units.empty() && units.front().percent.value >= 0.85 * percent) {
    verdict.evidence += fmt::format(" The busiest part is {}.", inLowerCase(units.front().label));
    verdict.advice = units.front().advice;
  }
  return verdict;
}

KernelVerdict boundByLatency(const Readings& readings, std::string evidence) {
  std::string advice =
      "Give the GPU more to do at once: more blocks, higher occupancy, or independent loads in "
      "each thread.";
  evidence += " Neither is busy, so the kernel mostly waits.";
  if (readings.achievedOccupancy)
    evidence += fmt::format(" Occupancy is {:.0f}%.", readings.achievedOccupancy->value);
  const auto worst =
      std::ranges::find_if(readings.stalls, [](const Stall& stall) { return !stall.advice.empty(); });
  if (worst != readings.stalls.end() && worst->percent.value >= 25) {
    evidence += fmt::format(" Warps spend {:.0f}% of their time waiting for {}.", worst->percent.value,
                            inLowerCase(worst->label));
    advice = worst->advice;
  }
  return {"latency-bound", "Bound by latency", std::move(evidence), std::move(advice)};
}

MaybeVerdict judgeLimit(const Readings& readings) {
  const auto shown = [](const MaybeReading& share, bool partial) {
    return share ? fmt::format("is at {} {}of its peak", share->percentText(), partial ? "or more " : "")
                 : "was not measured";
  };
  const std::string evidence =
      fmt::format("Memory {}, and compute {}.", shown(readings.memory, readings.memoryIsPartial),
                  shown(readings.compute, readings.computeIsPartial));
  const double memory = valueOr0(readings.memory);
  const double compute = valueOr0(readings.compute);
  if (memory >= std::max(kBusy, compute)) {
    return boundBy({"memory-bound", "Bound by memory", evidence,
                    "Move fewer bytes: merge kernels, reuse data in shared memory, or use smaller types."},
                   readings.memoryLevels, memory);
  }
  if (compute >= kBusy) {
    return boundBy(
        {"compute-bound", "Bound by compute", evidence,
         "Do less arithmetic, or cheaper arithmetic: lower precision, tensor cores or fast-math functions."},
        readings.computeUnits, compute);
  }
  if (!readings.memory || !readings.compute || readings.memoryIsPartial || readings.computeIsPartial)
    return std::nullopt;
  return boundByLatency(readings, evidence);
}

constexpr const char* kCoalesce =
    "Let neighbouring threads use neighbouring addresses, or rearrange the data in shared memory.";

MaybeVerdict judgeCoalescing(const Readings& readings, const GlobalAccess& access, const std::string& what) {
  std::string evidence;
  if (access.bytesUsed) {
    // A request that takes one transaction cannot take fewer, however little of it is used.
    if (access.bytesUsed->value <= 50 && (!access.perRequest || access.perRequest->value > 1))
      evidence =
          fmt::format("Global {} use {:.0f}% of the bytes that they move.", what, access.bytesUsed->value);
  } else if (access.incoherent) {
    if (access.incoherent->value >= 50)
      evidence = fmt::format("{:.0f}% of the transactions of global {} are uncoalesced.",
                             access.incoherent->value, what);
  } else if (valueOr0(access.perRequest) > 16 && !readings.sectorsNeeded) {  // What the widest access needs.
    evidence =
        fmt::format("Global {} take {:.0f} transactions for each request.", what, access.perRequest->value);
  }
  if (evidence.empty()) return std::nullopt;
  return KernelVerdict{"uncoalesced-" + what, "Uncoalesced " + what, evidence, kCoalesce};
}

/// For a report that counts loads and stores together.
MaybeVerdict judgeSectors(const Readings& readings) {
  if (!readings.sectorsNeeded || readings.sectorsNeeded->value > 50 || readings.loads.bytesUsed ||
      readings.stores.bytesUsed)
    return std::nullopt;
  return KernelVerdict{"uncoalesced-accesses", "Uncoalesced accesses",
                       fmt::format("Global loads and stores need only {:.0f}% of the data that they move.",
                                   readings.sectorsNeeded->value),
                       kCoalesce};
}

MaybeVerdict judgeBanks(const Readings& readings, const Counters& stored) {
  std::string evidence;
  const double passes = std::max(valueOr0(readings.sharedLoadPasses), valueOr0(readings.sharedStorePasses));
  const double instructions = counterValue(stored, "instructions").value_or(0);
  if (readings.conflictShare) {
    if (readings.conflictShare->value >= 10) {
      evidence =
          fmt::format("{:.0f}% of the passes through shared memory are repeats, caused by bank conflicts.",
                      readings.conflictShare->value);
    }
  } else if (passes > 4) {  // What the widest access needs.
    evidence = fmt::format("An access to shared memory takes {:.1f} passes, where 1 to 4 would do.", passes);
  } else if (instructions > 0 && valueOr0(readings.serialisedWarps) >= instructions / 10) {
    evidence = fmt::format("Conflicts make warps repeat an access {:.0f} times in every 100 instructions.",
                           100 * readings.serialisedWarps->value / instructions);
  }
  if (evidence.empty()) return std::nullopt;
  return KernelVerdict{"bank-conflicts", "Bank conflicts", evidence,
                       "Let the threads of a warp use different banks, for example by adding one column to a "
                       "shared array: tile[32][33]."};
}

MaybeVerdict judgeDivergence(const Readings& readings) {
  std::string evidence;
  if (valueOr0(readings.divergentBranches) > 10)
    evidence = fmt::format("{:.0f}% of branches diverge. ", readings.divergentBranches->value);
  if (readings.activeThreads && readings.activeThreads->value < 75)
    evidence += fmt::format("Only {:.0f}% of a warp's threads are active. ", readings.activeThreads->value);
  if (evidence.empty()) return std::nullopt;
  evidence.pop_back();
  return KernelVerdict{"divergence", "Divergence", evidence,
                       "Let the threads of a warp take one path, and make blocks a multiple of 32 threads."};
}

/// More warps help only a kernel that is not already near a peak.
MaybeVerdict judgeShape(const Readings& readings, const Device* device, const KernelLaunch& launch) {
  if (device == nullptr || std::max(valueOr0(readings.memory), valueOr0(readings.compute)) >= kBusy)
    return std::nullopt;
  const auto multiprocessors = launch.multiprocessors
                                   ? launch.multiprocessors
                                   : devicePropertiesOf(device->attributes).multiprocessors;
  if (const auto blocks = launch.blocks(); blocks && multiprocessors && *blocks < *multiprocessors) {
    return KernelVerdict{
        "small-grid", "Too few blocks",
        fmt::format("The grid has {} for {} multiprocessors, so it leaves {} of them unused.",
                    formatCount(*blocks, "block", "blocks"), *multiprocessors, *multiprocessors - *blocks),
        "Split the work into more blocks, or run other kernels at the same time."};
  }
  const auto occupancy = occupancyOf(*device, launch);
  const auto limit = judgeLimit(readings);
  if (!occupancy || occupancy->theoretical >= 0.5 || !limit ||
      (occupancy->waves > 0 && occupancy->waves <= 1))
    return std::nullopt;
  using enum OccupancyLimiter;
  return KernelVerdict{
      "low-occupancy", "Low occupancy",
      fmt::format("Because of its {}, the kernel can use only {:.0f}% of a multiprocessor's warps.",
                  limiterName(occupancy->limiter), 100 * occupancy->theoretical),
      occupancy->limiter == BlockSize      ? "Try blocks of 128 or 256 threads."
      : occupancy->limiter == Registers    ? "Use fewer registers, for example with __launch_bounds__."
      : occupancy->limiter == SharedMemory ? "Use less shared memory in each block."
                                           : "Use fewer registers and less shared memory."};
}

}  // namespace

std::vector<KernelVerdict> judgeKernel(const Counters& stored, const Device* device,
                                       const KernelLaunch& launch, std::optional<Time> duration) {
  const Readings readings(stored, device, duration);
  std::vector<KernelVerdict> verdicts;
  for (const auto& verdict :
       {judgeLimit(readings), judgeCoalescing(readings, readings.loads, "loads"),
        judgeCoalescing(readings, readings.stores, "stores"), judgeSectors(readings),
        judgeDivergence(readings), judgeBanks(readings, stored), judgeShape(readings, device, launch)}) {
    if (verdict) verdicts.push_back(*verdict);
  }
  return verdicts;
}

}  // namespace gpuline
