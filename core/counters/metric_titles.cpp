#include "core/counters/metric_titles.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "core/model/metric_names.h"
#include "core/model/text.h"
#include "core/model/words.h"

namespace gpuline {
namespace {

using Words = std::map<std::string_view, std::string_view>;

/// By the name up to its first dot.
const Words kCounterTitles = {
    {"gpu__time_duration", "Duration"},
    {"sm__throughput", "Compute use"},
    {"gpu__compute_memory_throughput", "Memory use"},
    {"dram__throughput", "Device memory use"},
    {"gpu__dram_throughput", "Device memory use"},
    {"lts__throughput", "L2 cache use"},
    {"l1tex__throughput", "L1 cache use"},
    {"dram__bytes", "Device memory traffic"},
    {"dram__bytes_read", "Read from device memory"},
    {"dram__bytes_write", "Written to device memory"},
    {"l1tex__t_bytes", "L1 cache traffic"},
    {"lts__t_bytes", "L2 cache traffic"},
    {"l1tex__m_xbar2l1tex_read_bytes", "Read from L2 cache"},
    {"l1tex__m_l1tex2xbar_write_bytes", "Written to L2 cache"},
    {"l1tex__t_sector_hit_rate", "L1 hit rate"},
    {"lts__t_sector_hit_rate", "L2 hit rate"},
    {"sm__maximum_warps_per_active_cycle_pct", "Theoretical occupancy"},
    {"launch__waves_per_multiprocessor", "Waves of blocks"},
    {"smsp__thread_inst_executed_per_inst_executed", "Active threads in a warp"},
    {"smsp__average_warp_latency_per_inst_issued", "Cycles between a warp's instructions"},
    {"sm__pipe_fma_cycles_active", "FP32 unit use"},
    {"sm__pipe_alu_cycles_active", "Integer and logic unit use"},
    {"sm__pipe_fp64_cycles_active", "FP64 unit use"},
    {"sm__pipe_tensor_cycles_active", "Tensor core use"},
    {"sm__inst_executed_pipe_xu", "Special function unit use"},
    {"sm__inst_executed_pipe_lsu", "Load and store unit use"},
    {"memory_l2_theoretical_sectors_global", "Sectors moved for global memory"},
    {"memory_l2_theoretical_sectors_global_ideal", "Sectors needed for global memory"},
    {"memory_l1_wavefronts_shared", "Passes through shared memory"},
    {"memory_l1_wavefronts_shared_ideal", "Passes needed through shared memory"}};

const Words kHardwareUnits = {{"dram", "Device memory"},  {"lts", "L2 cache"},
                              {"l1tex", "L1 cache"},      {"sm", "Multiprocessor"},
                              {"smsp", "Warp scheduler"}, {"gpu", "GPU"},
                              {"gpc", "GPU cluster"},     {"fbpa", "Memory controller"},
                              {"idc", "Constant cache"},  {"sass", "Machine code"},
                              {"pcie", "PCIe"},           {"nvlink", "NVLink"}};

/// An empty word is left out.
const Words kAbbreviations = {{"t", ""},
                              {"m", ""},
                              {"d", ""},
                              {"op", ""},
                              {"sass", ""},
                              {"pred", ""},
                              {"on", ""},
                              {"lsu", "load/store"},
                              {"inst", "instructions"},
                              {"ld", "load"},
                              {"st", "store"},
                              {"mem", "memory"},
                              {"atom", "atomic"},
                              {"red", "reduction"},
                              {"lg", "local or global"},
                              {"tex", "texture"},
                              {"srcunit", "from"},
                              {"srcnode", "from"},
                              {"wavefronts", "passes"},
                              {"ctas", "blocks"},
                              {"cta", "block"},
                              {"gld", "global load"},
                              {"gst", "global store"},
                              {"fu", "unit"},
                              {"cf", "control flow"},
                              {"ldst", "load/store"},
                              {"sysmem", "system memory"},
                              {"ffma", "FP32 multiply-add"},
                              {"fadd", "FP32 add"},
                              {"fmul", "FP32 multiply"},
                              {"dfma", "FP64 multiply-add"},
                              {"dadd", "FP64 add"},
                              {"dmul", "FP64 multiply"},
                              {"hfma", "FP16 multiply-add"},
                              {"hadd", "FP16 add"},
                              {"hmul", "FP16 multiply"},
                              {"l1", "L1"},
                              {"l2", "L2"},
                              {"alu", "ALU"},
                              {"fp64", "FP64"},
                              {"fp16", "FP16"}};

/// The parts after the first dot. A sum or a mean is what one expects, and gets no word.
const Words kSuffixes = {{"sum", ""},
                         {"avg", ""},
                         {"ratio", ""},
                         {"pct", ""},
                         {"max", "highest"},
                         {"min", "lowest"},
                         {"per_second", "per second"},
                         {"peak_sustained", "peak per cycle"},
                         {"per_cycle_active", "per active cycle"},
                         {"per_cycle_elapsed", "per cycle"},
                         {"pct_of_peak_sustained_elapsed", "of peak"},
                         {"pct_of_peak_sustained_active", "of peak while active"}};

std::string spelledOut(std::string_view text, char separator, const Words& words, std::string_view joint) {
  std::string result;
  while (!text.empty()) {
    std::string_view word = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    if (const auto found = words.find(word); found != words.end()) word = found->second;
    if (!word.empty()) result.append(result.empty() ? "" : joint).append(word);
  }
  return result;
}

/// nvprof wrote "Global Load Throughput". Initials such as IPC and L2 stay.
std::string inSentenceCase(std::string_view title) {
  std::string text(title);
  for (std::size_t i = 1; i + 1 < text.size(); ++i) {
    if (std::islower(static_cast<unsigned char>(text[i + 1])) != 0)
      text[i] = static_cast<char>(std::tolower(static_cast<unsigned char>(text[i])));
  }
  return text;
}

}  // namespace

std::string metricTitle(std::string_view name) {
  if (const OldMetric* old = findOldMetric(name)) return inSentenceCase(old->description);
  // An importer that has only a number or a label for a metric puts this before it.
  constexpr std::string_view kUnnamed = "metric ";
  if (name.starts_with(kUnnamed) && name.find_first_not_of("0123456789", kUnnamed.size()) != name.npos)
    return std::string(name.substr(kUnnamed.size()));
  if (name == "sm__warps_active.avg.pct_of_peak_sustained_active") return "Achieved occupancy";
  const std::string_view base = name.substr(0, name.find('.'));
  const std::string suffix = spelledOut(name.substr(base.size()), '.', kSuffixes, ", ");
  std::string title;
  if (const auto known = kCounterTitles.find(base); known != kCounterTitles.end()) {
    title = known->second;
    if (title.ends_with(" use") && suffix == "of peak") return title;
  } else if (const std::size_t split = base.find("__"); split != std::string_view::npos) {
    title = spelledOut(base.substr(0, split), '_', kHardwareUnits, " ") + ": " +
            spelledOut(base.substr(split + 2), '_', kAbbreviations, " ");
  } else {
    title = spelledOut(base, '_', kAbbreviations, " ");
  }
  return capitalised(suffix.empty() ? title : title + " (" + suffix + ")");
}

std::vector<std::string> mainCounters(const Counters& counters, std::size_t most) {
  static constexpr std::string_view kTelling[] = {metric::kComputeShare,
                                                  metric::kMemoryShare,
                                                  "issue_slot_utilization",
                                                  "dram_utilization",
                                                  "achieved_occupancy",
                                                  "sm__warps_active.avg.pct_of_peak_sustained_active",
                                                  "sm__maximum_warps_per_active_cycle_pct",
                                                  "gld_efficiency",
                                                  "gst_efficiency",
                                                  "warp_execution_efficiency",
                                                  "dram__bytes.sum.per_second",
                                                  metric::kDramBytes,
                                                  "l1tex__t_sector_hit_rate.pct",
                                                  "lts__t_sector_hit_rate.pct",
                                                  "launch__registers_per_thread",
                                                  "launch__waves_per_multiprocessor"};
  std::vector<std::string> names;
  names.reserve(counters.size());
  for (const Counter& counter : counters) names.push_back(counter.name);
  if (names.size() <= most) return names;
  std::ranges::stable_sort(names, {},
                           [](const std::string& name) { return std::ranges::find(kTelling, name); });
  names.resize(most);
  return names;
}

std::string inLowerCase(std::string_view label) {
  std::string text(label);
  if (text.size() > 1 && (text[1] == ' ' || std::islower(static_cast<unsigned char>(text[1])) != 0))
    text[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(text[0])));
  return text;
}

std::string formatMetric(const Counter& counter) {
  const std::string_view name = counter.name;
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  const bool fitsWhole = counter.value >= 0 && counter.value < 1e18;
  if (counter.unit == MetricUnit::BytesPerSecond) return formatRate(counter.value);
  if (name == "achieved_occupancy") return fmt::format("{:.1f}%", 100 * counter.value);
  if (name == "sm__maximum_warps_per_active_cycle_pct") return fmt::format("{:.1f}%", counter.value);
  if (counter.unit == MetricUnit::Percent) return fmt::format("{:.1f}%", counter.value);
  if (counter.unit == MetricUnit::Level) return fmt::format("{:.2g} of 10", counter.value);
  const bool isCount = counter.unit == MetricUnit::Count;
  if (isCount && fitsWhole) {
    if (name.ends_with(".per_second"))
      return formatDecimal(counter.value, has("cycles_elapsed") ? "Hz" : "/s");
    if (name.starts_with("gpu__time_")) return formatDuration(std::llround(counter.value));
    if ((has("_bytes") && !has("_per_") && !has("peak")) || name.starts_with("launch__shared_mem"))
      return formatBytes(std::llround(counter.value));
  }
  const double size = std::abs(counter.value);
  const bool whole = size >= 1000 || (isCount && size == std::floor(size));
  return whole && size < 1e18 ? formatCount(std::llround(counter.value))
                              : fmt::format("{:.3g}", counter.value);
}

}  // namespace gpuline
