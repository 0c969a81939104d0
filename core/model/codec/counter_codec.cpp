#include <algorithm>
#include <cmath>

#include "core/model/codec/fields.h"
#include "core/model/counter.h"
#include "core/model/metric_names.h"
#include "core/model/read_real.h"

namespace gpuline {
namespace {

constexpr const char* kToolAdvice = "advice of Nsight Compute";

bool isCounterKey(std::string_view key) {
  if (key.starts_with("metric ") || key.starts_with("event ")) return true;
  // The command-line profiler's occupancy was the theoretical one.
  constexpr std::string_view kOthers[] = {
      attr::kGrid,   attr::kBlock, attr::kGraph,           attr::kContext,
      attr::kSymbol, "occupancy",  "cacheconfigrequested", "cacheconfigexecuted"};
  return key.find(' ') == std::string_view::npos &&
         std::find(std::begin(kOthers), std::end(kOthers), key) == std::end(kOthers);
}

/// nvprof printed "86.1%", "556.5KB/s" and "Low (1)".
std::optional<Counter> counterInText(const std::string& name, std::string_view text) {
  Counter counter{name, 0, unitOfCounter(name)};
  if (const std::size_t open = text.find('('); open != std::string_view::npos) {
    text.remove_prefix(open + 1);
    counter.unit = MetricUnit::Level;
  }
  const auto [end, error] = readReal(text.data(), text.data() + text.size(), counter.value);
  if (error != std::errc()) return std::nullopt;
  const std::string_view suffix = text.substr(end - text.data());
  if (suffix == "%") {
    counter.unit = MetricUnit::Percent;
  } else if (suffix.ends_with("B/s")) {
    counter.unit = MetricUnit::BytesPerSecond;
    counter.value *= std::pow(1024.0, static_cast<double>(std::string_view("KMGT").find(suffix.front()) + 1));
  } else if (!suffix.empty() && suffix != ")") {
    return std::nullopt;
  }
  return counter;
}

}  // namespace

Counters storedCounters(const Attributes& attributes) {
  Counters counters;
  for (const auto& [key, value] : attributes) {
    if (!isCounterKey(key)) continue;
    const std::optional<double> number = toReal(&value);
    std::optional<Counter> counter =
        number ? Counter{key, *number, unitOfCounter(key)} : counterInText(key, std::get<std::string>(value));
    if (counter && std::isfinite(counter->value)) counters.push_back(std::move(*counter));
  }
  return counters;
}

ToolRemarks toolRemarksOf(const Attributes& detail) {
  ToolRemarks remarks;
  const std::string lines = textAttribute(detail, kToolAdvice).value_or("");
  for (std::string_view rest = lines; !rest.empty();)
    remarks.advice.emplace_back(codec::takeUpTo(rest, '\n'));
  if (const auto stated = toReal(findAttribute(detail, "occupancy")); stated > 0 && stated <= 1)
    remarks.occupancy = stated;
  return remarks;
}

void storeToolAdvice(Attributes& detail, const std::vector<std::string>& advice) {
  std::string lines;
  for (std::string line : advice) {
    std::ranges::replace(line, '\n', ' ');
    lines.append(lines.empty() ? "" : "\n").append(line);
  }
  if (!lines.empty()) setAttribute(detail, kToolAdvice, std::move(lines));
}

MetricUnit unitOfCounter(std::string_view name) {
  using enum MetricUnit;
  if (const OldMetric* old = findOldMetric(name)) return old->unit;
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (!isTodaysMetricName(name)) {
    if (name.ends_with("_utilization")) return Level;
    if (name.ends_with("_throughput")) return BytesPerSecond;
    return has("efficiency") || has("hit_rate") || name.starts_with("stall_") ? Percent : Count;
  }
  if (has(".pct")) return Percent;
  if (has("bytes") && name.ends_with(".per_second")) return BytesPerSecond;
  return name.ends_with(".ratio") || has(".per_cycle") ? Ratio : Count;
}

}  // namespace gpuline
