#include "core/counters/readings.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/counters/stall_reasons.h"
#include "core/model/device_properties.h"

namespace gpuline {
namespace {

constexpr double kSectorBytes = 32;

MaybeReading readingOf(const Counters& stored, std::string_view name) {
  return firstReading(stored, {{name, 1}});
}

MaybeReading sumOf(const MaybeReading& a, const MaybeReading& b) {
  return a && b ? MaybeReading({a->value + b->value, a->source + " + " + b->source}) : std::nullopt;
}

MaybeReading percentOf(const MaybeReading& part, const MaybeReading& whole) {
  if (!part || !whole || whole->value <= 0) return std::nullopt;
  const auto term = [](const std::string& source) {
    return source.find(' ') == std::string::npos ? source : "(" + source + ")";
  };
  return CounterReading{100 * part->value / whole->value, term(part->source) + " / " + term(whole->source)};
}

MaybeReading highestOf(const Counters& stored, std::initializer_list<std::string_view> names) {
  MaybeReading highest;
  for (const std::string_view name : names) {
    if (auto one = readingOf(stored, name); one && (!highest || one->value > highest->value)) highest = one;
  }
  return highest;
}

/// How many of an instruction, such as "dfma", all threads ran.
std::optional<double> instructionCount(const Counters& stored, const std::string& operation,
                                       std::optional<double> seconds) {
  const std::string name = "__sass_thread_inst_executed_op_" + operation + "_pred_on.sum";
  if (const auto count = firstReading(stored, {{"smsp" + name, 1}, {"sm" + name, 1}})) return count->value;
  const auto perCycle = counterValue(stored, "smsp" + name + ".per_cycle_elapsed");
  const auto clock =
      firstReading(stored, {{"smsp__cycles_elapsed.avg.per_second", 1}, {metric::kSmClock, 1}});
  return perCycle && clock && seconds ? std::optional(*perCycle * clock->value * *seconds) : std::nullopt;
}

std::optional<double> arithmeticOf(const Counters& stored, char precision, std::optional<double> seconds,
                                   double weightOfFma) {
  const auto count = [&](const char* what) {
    return instructionCount(stored, precision + std::string(what), seconds);
  };
  const auto add = count("add");
  const auto multiply = count("mul");
  const auto both = count("fma");
  return add && multiply && both ? std::optional(*add + *multiply + weightOfFma * *both) : std::nullopt;
}

/// An add or a multiply occupies the unit for as long as a multiply-add does.
MaybeReading useFromInstructions(const Counters& stored, char precision, const char* peakName,
                                 std::optional<double> seconds) {
  const auto count = arithmeticOf(stored, precision, seconds, 1);
  const double peak = counterValue(stored, peakName).value_or(0) *
                      counterValue(stored, metric::kSmClock).value_or(0) * seconds.value_or(0);
  if (!count || peak <= 0) return std::nullopt;
  return CounterReading{100 * *count / peak,
                        fmt::format("{0}add, {0}mul and {0}fma instructions / {1}", precision, peakName)};
}

void addUse(std::vector<UnitUse>& units, UnitUse unit, MaybeReading percent) {
  if (!percent) return;
  unit.percent = std::move(*percent);
  units.insert(std::ranges::upper_bound(units, unit.percent.value, std::greater(),
                                        [](const UnitUse& other) { return other.percent.value; }),
               std::move(unit));
}

void readCompute(Readings& readings, const Counters& stored) {
  const auto pipe = [&](const std::string& today, std::string_view old) {
    return firstReading(stored, {{today + ".avg.pct_of_peak_sustained_elapsed", 1},
                                 {today + ".avg.pct_of_peak_sustained_active", 1},
                                 {old, 1}});
  };
  const auto orElse = [](MaybeReading first, MaybeReading second) {
    return first ? std::move(first) : std::move(second);
  };
  std::vector<UnitUse>& units = readings.computeUnits;
  const MaybeReading fp32 =
      orElse(pipe("sm__pipe_fma_cycles_active", "single_precision_fu_utilization"),
             useFromInstructions(stored, 'f', metric::kSingleFmaPerCycle, readings.seconds));
  if (fp32 && fp32->value > 0 && flopsOf(stored, 'f', readings.seconds) == 0) {
    addUse(units,
           {"fp32", "Integer or FP16 multiplies",
            "Multiply less, for example by moving index calculations out of loops."},
           fp32);
  } else {
    addUse(
        units,
        {"fp32", "FP32 arithmetic",
         "Do less arithmetic, or cheaper arithmetic: half precision, tensor cores or fast-math functions."},
        fp32);
  }
  addUse(units,
         {"fp64", "FP64 arithmetic",
          "Use float in place of double where the accuracy allows, and write constants as 1.0f."},
         orElse(pipe("sm__pipe_fp64_cycles_active", "double_precision_fu_utilization"),
                useFromInstructions(stored, 'd', metric::kDoubleFmaPerCycle, readings.seconds)));
  addUse(units, {"fp16", "FP16 arithmetic", "Use half2, or tensor cores."},
         readingOf(stored, "half_precision_fu_utilization"));
  addUse(units,
         {"integer", "Integer and logic instructions",
          "Do less integer work: move index calculations out of loops, and avoid division."},
         pipe("sm__pipe_alu_cycles_active", ""));
  addUse(units, {"arithmetic", "Arithmetic", "Do less arithmetic, or use fast-math functions."},
         readingOf(stored, "alu_fu_utilization"));
  addUse(units,
         {"tensor", "Tensor cores", "Only a smaller number type, or less work, will make it much faster."},
         pipe("sm__pipe_tensor_cycles_active", "tensor_precision_fu_utilization"));
  addUse(units,
         {"special", "Special functions",
          "Call functions such as sin, exp and sqrt less often, and convert between types less."},
         pipe("sm__inst_executed_pipe_xu", "special_fu_utilization"));
  addUse(units,
         {"load_store", "Load and store instructions",
          "Make fewer and wider accesses, for example with float4."},
         pipe("sm__inst_executed_pipe_lsu", "ldst_fu_utilization"));
  addUse(units,
         {"issue", "Issuing instructions",
          "Run fewer instructions: move work out of loops, and give each thread more elements."},
         pipe("sm__issue_active", "issue_slot_utilization"));
  readings.compute = readingOf(stored, metric::kComputeShare);
  if (readings.compute) return;
  readings.compute = highestOf(
      stored, {"issue_slot_utilization", "flop_sp_efficiency", "flop_dp_efficiency", "alu_fu_utilization",
               "single_precision_fu_utilization", "double_precision_fu_utilization",
               "half_precision_fu_utilization", "tensor_precision_fu_utilization", "special_fu_utilization"});
  if (!units.empty() && (!readings.compute || units.front().percent.value > readings.compute->value))
    readings.compute = units.front().percent;
  // Every instruction is issued. Without that count, a unit that was not measured may be the busy one.
  readings.computeIsPartial = readings.compute && !readingOf(stored, "issue_slot_utilization");
}

MaybeReading deviceBytesOf(const Counters& stored, std::optional<double> seconds) {
  const auto both = [&](const std::string& suffix, double factor) {
    return sumOf(firstReading(stored, {{"dram_read_" + suffix, factor}}),
                 firstReading(stored, {{"dram_write_" + suffix, factor}}));
  };
  MaybeReading bytes = readingOf(stored, metric::kDramBytes);
  if (!bytes) bytes = both("bytes", 1);
  if (!bytes) bytes = both("transactions", kSectorBytes);
  if (!bytes && seconds) bytes = firstReading(stored, {{"dram__bytes.sum.per_second", *seconds}});
  if (!bytes && seconds) bytes = both("throughput", *seconds);
  return bytes;
}

void readMemory(Readings& readings, const Counters& stored, const Device* device) {
  MaybeReading dram = firstReading(stored, {{metric::kDramShare, 1},
                                            {"gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed", 1},
                                            {"dram_utilization", 1}});
  const double ratedPeak = device != nullptr ? peakBandwidth(*device).value_or(0) : 0;
  if (!dram) {
    dram = percentOf(
        sumOf(readingOf(stored, "dram_read_throughput"), readingOf(stored, "dram_write_throughput")),
        CounterReading{ratedPeak, "the GPU's bandwidth"});
  }
  const bool dramWasStated = dram.has_value();
  if (!dram && readings.seconds) {
    const double measuredPeak = counterValue(stored, metric::kDramBytesPerCycle).value_or(0) *
                                counterValue(stored, metric::kDramClock).value_or(0);
    dram = percentOf(readings.deviceBytes,
                     CounterReading{(measuredPeak > 0 ? measuredPeak : ratedPeak) * *readings.seconds,
                                    "the GPU's bandwidth"});
  }
  std::vector<UnitUse>& levels = readings.memoryLevels;
  addUse(levels,
         {"device_memory", "Device memory",
          "Move fewer bytes: merge kernels that use the same data, reuse data in shared memory, or use "
          "smaller types."},
         dram);
  addUse(
      levels,
      {"l2", "L2 cache", "Reuse data in shared memory or registers, so that less of it passes through L2."},
      firstReading(stored,
                   {{"lts__throughput.avg.pct_of_peak_sustained_elapsed", 1}, {"l2_utilization", 1}}));
  addUse(levels, {"l1", "L1 cache", "Keep values in registers, and make fewer and wider accesses."},
         firstReading(stored, {{"l1tex__throughput.avg.pct_of_peak_sustained_elapsed", 1},
                               {"l1tex__throughput.avg.pct_of_peak_sustained_active", 1},
                               {"tex_utilization", 1}}));
  // Its share of the peak also counts other traffic through the same part of L1.
  if (!readings.noSharedMemory) {
    addUse(
        levels, {"shared", "Shared memory", "Avoid bank conflicts, and keep values in registers."},
        firstReading(stored,
                     {{"shared_utilization", 1},
                      {"l1_shared_utilization", 1},
                      {"l1tex__data_pipe_lsu_wavefronts_mem_shared.sum.pct_of_peak_sustained_elapsed", 1}}));
  }
  readings.memory = readingOf(stored, metric::kMemoryShare);
  if (readings.memory || levels.empty()) return;
  readings.memory = levels.front().percent;
  readings.memoryIsPartial = !dram || (levels.size() == 1 && !dramWasStated);
}

/// `old` is "gld" or "gst", and `today` is "ld" or "st".
GlobalAccess accessOf(const Counters& stored, const std::string& old, const std::string& today) {
  GlobalAccess access{
      .bytesUsed =
          firstReading(stored, {{old + "_efficiency", 1},
                                {"smsp__sass_average_data_bytes_per_sector_mem_global_op_" + today + ".ratio",
                                 100 / kSectorBytes}}),
      .perRequest = readingOf(stored, old + "_transactions_per_request")};
  const MaybeReading incoherent = readingOf(stored, old + "_incoherent");
  const MaybeReading all = sumOf(incoherent, readingOf(stored, old + "_coherent"));
  if (!access.bytesUsed) access.incoherent = percentOf(incoherent, all);
  // Each is 0 for a kernel that makes no such access.
  for (MaybeReading* reading : {&access.bytesUsed, &access.perRequest}) {
    if (!*reading || (*reading)->value > 0) continue;
    reading->reset();
    access.none = true;
  }
  access.none = (access.none || (all && all->value == 0)) && !access.bytesUsed && !access.perRequest;
  return access;
}

void readSharedMemory(Readings& readings, const Counters& stored) {
  MaybeReading passes = readingOf(stored, "memory_l1_wavefronts_shared");
  MaybeReading extra = sumOf(passes, firstReading(stored, {{"memory_l1_wavefronts_shared_ideal", -1}}));
  if (extra) {
    extra->source = "memory_l1_wavefronts_shared - memory_l1_wavefronts_shared_ideal";
  } else {
    passes =
        sumOf(readingOf(stored, "shared_load_transactions"), readingOf(stored, "shared_store_transactions"));
    extra = sumOf(readingOf(stored, "shared_ld_bank_conflict"), readingOf(stored, "shared_st_bank_conflict"));
  }
  readings.conflictShare = percentOf(extra, passes);
  if (readings.conflictShare)
    readings.conflictShare->value = std::clamp(readings.conflictShare->value, 0.0, 100.0);
  const MaybeReading loads = readingOf(stored, "shared_load_transactions_per_request");
  const MaybeReading stores = readingOf(stored, "shared_store_transactions_per_request");
  if (loads && loads->value > 0) readings.sharedLoadPasses = loads;
  if (stores && stores->value > 0) readings.sharedStorePasses = stores;
  readings.noSharedMemory =
      passes ? passes->value == 0 : loads && stores && loads->value + stores->value == 0;
  if (!readings.conflictShare && !readings.noSharedMemory)
    readings.serialisedWarps = readingOf(stored, "warp_serialize");
}

void readDivergence(Readings& readings, const Counters& stored) {
  // The efficiency is 0 for a kernel without branches.
  if (const auto uniform = readingOf(stored, "branch_efficiency"); uniform && uniform->value > 0) {
    readings.divergentBranches =
        CounterReading{std::max(100 - uniform->value, 0.0), "100 - " + uniform->source};
  } else {
    readings.divergentBranches =
        percentOf(readingOf(stored, "divergent_branch"), readingOf(stored, "branch"));
  }
  readings.activeThreads = firstReading(
      stored,
      {{"warp_execution_efficiency", 1}, {"smsp__thread_inst_executed_per_inst_executed.ratio", 100.0 / 32}});
  if (readings.activeThreads && readings.activeThreads->value <= 0) readings.activeThreads.reset();
}

}  // namespace

std::string CounterReading::percentText() const {
  return fmt::format("{}{:.0f}%", fromLevel ? "about " : "", value);
}

MaybeReading firstReading(const Counters& stored,
                          std::initializer_list<std::pair<std::string_view, double>> names) {
  for (const auto& [name, factor] : names) {
    const auto value = counterValue(stored, name);
    if (!value) continue;
    const bool isStored = std::ranges::count(stored, name, &Counter::name) > 0;
    const bool isLevel = unitOfCounter(name) == MetricUnit::Level;
    // A level that a formula gives is as exact as the metric behind it.
    return CounterReading{*value * factor * (isLevel ? 10 : 1),
                          std::string(isStored ? name : findOldMetric(name)->formula), isLevel && isStored};
  }
  return std::nullopt;
}

std::optional<double> flopsOf(const Counters& stored, char precision, std::optional<double> seconds) {
  const auto stated = counterValue(stored, fmt::format("flop_count_{}p", precision == 'f' ? 's' : precision));
  return stated ? stated : arithmeticOf(stored, precision, seconds, 2);
}

std::optional<double> peakBandwidth(const Device& device) {
  const auto kilobytes = devicePropertiesOf(device.attributes).memoryKilobytesPerSecond;
  return kilobytes > 0 ? std::optional(static_cast<double>(*kilobytes) * 1e3) : std::nullopt;
}

Readings::Readings(const Counters& stored, const Device* device, std::optional<Time> duration)
    : stalls(stallsOf(stored)),
      loads(accessOf(stored, "gld", "ld")),
      stores(accessOf(stored, "gst", "st")),
      sectorsNeeded(percentOf(readingOf(stored, "memory_l2_theoretical_sectors_global_ideal"),
                              readingOf(stored, "memory_l2_theoretical_sectors_global"))),
      achievedOccupancy(firstReading(stored, {{"achieved_occupancy", 100}})) {
  const double nanoseconds =
      counterValue(stored, metric::kDuration).value_or(static_cast<double>(duration.value_or(0)));
  if (nanoseconds > 0) seconds = nanoseconds / 1e9;
  deviceBytes = deviceBytesOf(stored, seconds);
  // nvprof's printed tables have no durations, but bytes and their rate give one.
  const auto rate =
      sumOf(readingOf(stored, "dram_read_throughput"), readingOf(stored, "dram_write_throughput"));
  if (!seconds && deviceBytes && deviceBytes->value > 0 && rate && rate->value > 0)
    seconds = deviceBytes->value / rate->value;
  readCompute(*this, stored);
  readSharedMemory(*this, stored);
  readMemory(*this, stored, device);
  readDivergence(*this, stored);
}

}  // namespace gpuline
