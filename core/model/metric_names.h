#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/attributes.h"
#include "core/model/counter.h"

namespace gpuline {

/// Today's metrics that verdicts and the roofline read. A recorded value is an attribute of its kernel, with
/// the metric's full name as key and a double as value.
namespace metric {
inline constexpr const char* kDuration = "gpu__time_duration.sum";
inline constexpr const char* kComputeShare = "sm__throughput.avg.pct_of_peak_sustained_elapsed";
inline constexpr const char* kMemoryShare =
    "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed";
inline constexpr const char* kDramShare = "dram__throughput.avg.pct_of_peak_sustained_elapsed";
inline constexpr const char* kDramBytes = "dram__bytes.sum";
inline constexpr const char* kDramBytesPerCycle = "dram__bytes.sum.peak_sustained";
inline constexpr const char* kDramClock = "dram__cycles_elapsed.avg.per_second";
inline constexpr const char* kSmClock = "sm__cycles_elapsed.avg.per_second";
inline constexpr const char* kSingleFmaPerCycle =
    "sm__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained";
inline constexpr const char* kDoubleFmaPerCycle =
    "sm__sass_thread_inst_executed_op_dfma_pred_on.sum.peak_sustained";
}  // namespace metric

/// A metric or event of nvprof, or a counter of the command-line profiler.
struct OldMetric {
  std::string_view name;
  std::string_view description;
  MetricUnit unit = MetricUnit::Count;
  /// Its value from today's metrics: a sum of `[FACTOR*]METRIC` terms joined by " + ", and perhaps " / " and
  /// another such sum. Empty where there is no equivalent.
  std::string_view formula;
  /// How the meaning differs, or what to ask for where there is no equivalent.
  std::string_view note = {};
  bool isEvent = false;
};

std::span<const OldMetric> oldMetrics();
const OldMetric* findOldMetric(std::string_view name);
/// Today's metrics in its formula.
std::vector<std::string> metricsBehind(const OldMetric& old);
/// No value if a metric of the formula is not among `values`, or if there is no formula. 0 / 0 is 0.
std::optional<double> computeOldMetric(const OldMetric& old, const Attributes& values);

struct MetricPreset {
  std::string_view name;
  std::string_view purpose;
  std::vector<std::string_view> members;  ///< Old names and today's.
};
const std::vector<MetricPreset>& metricPresets();

/// Whether a name has the form of today's metrics, `unit__counter`. Only NVIDIA's library knows if it exists.
bool isTodaysMetricName(std::string_view name);

/// The name that some chips have for the same metric, or empty. Try it where a chip refuses `name`, and store
/// the value under `name`.
std::string otherSpelling(std::string_view name);

/// What to collect for the names that a user gave.
struct MetricRequest {
  std::vector<std::string> metrics;  ///< Today's names, each once, in the order asked for.
  /// A sentence for each old name that was asked for whose meaning differs, or that has no equivalent.
  std::vector<std::string> notes;
  std::vector<std::string> unknown;  ///< Neither a preset, nor an old name, nor of today's form.
};
/// `names` are presets, old names and today's names.
MetricRequest resolveMetrics(std::span<const std::string> names);

/// Up to three names that `name` may be a slip for, nearest first: presets, old names, and `others`, such as
/// the chip's own list.
std::vector<std::string> nearestMetricNames(std::string_view name, std::span<const std::string> others = {});
/// "There is no metric "x". Did you mean a or b? ..."
std::string unknownMetricMessage(std::string_view name, std::span<const std::string> others = {});

}  // namespace gpuline
