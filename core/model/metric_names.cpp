#include "core/model/metric_names.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <set>

#include "core/model/read_real.h"
#include "core/model/text.h"

namespace gpuline {
namespace {

struct FormulaTerm {
  double factor = 1;
  std::string_view metric;
  bool divides = false;
};

std::vector<FormulaTerm> termsOf(std::string_view formula) {
  std::vector<FormulaTerm> terms;
  bool divides = false;
  while (!formula.empty()) {
    const std::string_view word = formula.substr(0, formula.find(' '));
    formula.remove_prefix(std::min(word.size() + 1, formula.size()));
    divides = divides || word == "/";
    if (word == "/" || word == "+") continue;
    FormulaTerm& term = terms.emplace_back(FormulaTerm{.metric = word, .divides = divides});
    if (const std::size_t star = word.find('*'); star != std::string_view::npos) {
      const std::string_view factor = word.substr(0, star);
      readReal(factor.data(), factor.data() + factor.size(), term.factor);
      term.metric = word.substr(star + 1);
    }
  }
  return terms;
}

std::size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j - 1]));
      const std::size_t best = std::min({diagonal + (same ? 0 : 1), row[j] + 1, row[j - 1] + 1});
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row.back();
}

void appendOnce(std::vector<std::string>& list, std::string_view text) {
  if (std::find(list.begin(), list.end(), text) == list.end()) list.emplace_back(text);
}

std::vector<std::string_view> analysisMetrics() {
  using namespace metric;
  return {kDuration,
          kComputeShare,
          kMemoryShare,
          kDramShare,
          "lts__throughput.avg.pct_of_peak_sustained_elapsed",
          "l1tex__throughput.avg.pct_of_peak_sustained_elapsed",
          "sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_active",
          "sm__pipe_alu_cycles_active.avg.pct_of_peak_sustained_active",
          "sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_active",
          "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_active",
          "sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_active",
          "sm__inst_executed_pipe_lsu.avg.pct_of_peak_sustained_active",
          "stall_inst_fetch",
          "stall_exec_dependency",
          "stall_memory_dependency",
          "stall_texture",
          "stall_sync",
          "stall_other",
          "stall_pipe_busy",
          "stall_memory_throttle",
          "stall_not_selected",
          "stall_sleeping",
          "smsp__warp_issue_stalled_branch_resolving_per_warp_active.pct",
          "gld_efficiency",
          "gst_efficiency",
          "gld_transactions_per_request",
          "gst_transactions_per_request",
          "local_load_transactions",
          "local_store_transactions",
          "shared_load_transactions_per_request",
          "shared_store_transactions_per_request",
          "shared_ld_bank_conflict",
          "shared_st_bank_conflict",
          "l1tex__m_xbar2l1tex_read_bytes.sum",
          "l1tex__m_l1tex2xbar_write_bytes.sum",
          "dram_read_bytes",
          "dram_write_bytes",
          "tex_cache_hit_rate",
          "lts__t_sector_hit_rate.pct",
          "branch_efficiency",
          "warp_execution_efficiency",
          "achieved_occupancy",
          "flop_count_sp",
          "flop_count_dp",
          "flop_count_hp",
          kDramBytes,
          kDramBytesPerCycle,
          kDramClock,
          kSmClock,
          kSingleFmaPerCycle,
          kDoubleFmaPerCycle};
}

void addToRequest(MetricRequest& request, std::string_view name) {
  if (const OldMetric* old = findOldMetric(name)) {
    for (const std::string& metric : metricsBehind(*old)) appendOnce(request.metrics, metric);
  } else {
    appendOnce(isTodaysMetricName(name) ? request.metrics : request.unknown, name);
  }
}

}  // namespace

const OldMetric* findOldMetric(std::string_view name) {
  for (const OldMetric& old : oldMetrics()) {
    if (old.name == name) return &old;
  }
  return nullptr;
}

std::vector<std::string> metricsBehind(const OldMetric& old) {
  std::vector<std::string> metrics;
  for (const FormulaTerm& term : termsOf(old.formula)) appendOnce(metrics, term.metric);
  return metrics;
}

std::optional<double> computeOldMetric(const OldMetric& old, const Attributes& values) {
  if (old.formula.empty()) return std::nullopt;
  double above = 0;
  std::optional<double> below;
  for (const FormulaTerm& term : termsOf(old.formula)) {
    const std::optional<double> value = toReal(findAttribute(values, term.metric));
    if (!value) return std::nullopt;
    const double part = term.factor * *value;
    if (term.divides) {
      below = below.value_or(0) + part;
    } else {
      above += part;
    }
  }
  return !below ? above : *below == 0 ? 0 : above / *below;
}

const std::vector<MetricPreset>& metricPresets() {
  using namespace metric;
  static const std::vector<MetricPreset> kPresets = {
      {"memory",
       "Bandwidth, cache hits, coalescing and bank conflicts",
       {kComputeShare, kMemoryShare, kDramShare, "dram_read_throughput", "dram_write_throughput",
        "gld_efficiency", "gst_efficiency", "gld_transactions_per_request", "gst_transactions_per_request",
        "tex_cache_hit_rate", "lts__t_sector_hit_rate.pct", "warp_serialize"}},
      {"compute",
       "Use of the arithmetic units, and divergence",
       {kComputeShare, kMemoryShare, "ipc", "inst_executed", "branch_efficiency", "warp_execution_efficiency",
        "single_precision_fu_utilization", "double_precision_fu_utilization",
        "tensor_precision_fu_utilization"}},
      {"occupancy",
       "Warps resident and ready, and what they wait for",
       {kComputeShare, kMemoryShare, "achieved_occupancy", "sm_efficiency", "eligible_warps_per_cycle",
        "stall_memory_dependency", "stall_exec_dependency", "stall_sync"}},
      {"roofline",
       "Floating-point operations against bytes of device memory, and the device's limits",
       {kDuration, "flop_count_sp", "flop_count_dp", "flop_count_hp", kDramBytes, kDramBytesPerCycle,
        kDramClock, kSmClock, kSingleFmaPerCycle, kDoubleFmaPerCycle}},
      {"analysis", "Everything that the analysis of a kernel needs", analysisMetrics()}};
  return kPresets;
}

bool isTodaysMetricName(std::string_view name) {
  return name.find("__") != std::string_view::npos &&
         std::all_of(name.begin(), name.end(),
                     [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; });
}

std::string otherSpelling(std::string_view name) {
  // GeForce Blackwell says dram__bytes_op_read for dram__bytes_read.
  for (const std::string_view stem : {"dram__bytes_", "dram__sectors_"}) {
    if (!name.starts_with(stem)) continue;
    const std::string_view rest = name.substr(stem.size());
    if (rest.starts_with("read") || rest.starts_with("write"))
      return std::string(stem).append("op_").append(rest);
  }
  return {};
}

MetricRequest resolveMetrics(std::span<const std::string> names) {
  MetricRequest request;
  for (const std::string& name : names) {
    const auto preset = std::find_if(metricPresets().begin(), metricPresets().end(),
                                     [&](const MetricPreset& candidate) { return candidate.name == name; });
    if (preset != metricPresets().end()) {
      for (const std::string_view member : preset->members) addToRequest(request, member);
      continue;
    }
    addToRequest(request, name);
    if (const OldMetric* old = findOldMetric(name); old != nullptr && !old->note.empty()) {
      appendOnce(request.notes, name + (old->formula.empty() ? " has no equivalent today: " : ": ") +
                                    std::string(old->note));
    }
  }
  return request;
}

std::vector<std::string> nearestMetricNames(std::string_view name, std::span<const std::string> others) {
  constexpr std::size_t kLongestName = 200;
  name = name.substr(0, kLongestName);
  const std::size_t farthest = std::max<std::size_t>(2, name.size() / 3);
  std::set<std::pair<std::size_t, std::string>> ranked;
  const auto consider = [&](std::string_view candidate) {
    std::size_t distance = editDistance(name, candidate);
    // Someone who remembers only a part of a name is near too.
    if (name.size() >= 4 && candidate.find(name) != std::string_view::npos)
      distance = std::min(distance, farthest);
    if (distance <= farthest && candidate != name) ranked.emplace(distance, candidate);
  };
  for (const MetricPreset& preset : metricPresets()) consider(preset.name);
  for (const OldMetric& old : oldMetrics()) {
    consider(old.name);
    if (!isTodaysMetricName(name)) continue;
    for (const std::string& metric : metricsBehind(old)) consider(metric);
  }
  for (const std::string& other : others) consider(other);
  std::vector<std::string> nearest;
  for (const auto& [distance, candidate] : ranked) {
    if (nearest.size() < 3) nearest.push_back(candidate);
  }
  return nearest;
}

std::string unknownMetricMessage(std::string_view name, std::span<const std::string> others) {
  std::string message = "There is no metric \"" + printable(name) + "\".";
  const std::vector<std::string> nearest = nearestMetricNames(name, others);
  for (std::size_t i = 0; i < nearest.size(); ++i)
    message += (i == 0 ? " Did you mean " : i + 1 == nearest.size() ? " or " : ", ") + nearest[i];
  return message + (nearest.empty() ? "" : "?") + " `gpuline nvprof --query-metrics` lists the names.";
}

}  // namespace gpuline
