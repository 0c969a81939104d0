#include "core/counters/counter_values.h"

#include <algorithm>

#include "core/model/run_facts.h"

namespace gpuline {

bool wasReplayed(const RunInfo& run) { return runFactsOf(run).replayed; }

std::vector<std::string> requestedCounters(const RunInfo& run) {
  std::vector<std::string> names;
  for (const std::string& asked : runFactsOf(run).metrics) {
    std::vector<std::string_view> members = {asked};
    for (const MetricPreset& preset : metricPresets()) {
      if (members.size() == 1 && preset.name == members.front()) members = preset.members;
    }
    for (const std::string_view member : members) {
      if (std::find(names.begin(), names.end(), member) == names.end()) names.emplace_back(member);
    }
  }
  return names;
}

bool wasChosenByName(const RunInfo& run, std::string_view name) {
  const RunFacts facts = runFactsOf(run);
  return facts.metrics.empty() || std::ranges::any_of(facts.metrics, [&](const std::string& asked) {
           return name == asked || name.starts_with(asked + '.');
         });
}

std::optional<double> counterValue(const Counters& stored, std::string_view name) {
  for (const Counter& counter : stored) {
    if (counter.name == name) return counter.value;
  }
  const OldMetric* old = findOldMetric(name);
  if (old == nullptr) return std::nullopt;
  Attributes values;
  for (const Counter& counter : stored) {
    if (old->formula.find(counter.name) != std::string_view::npos)
      values.push_back({counter.name, counter.value});
  }
  return computeOldMetric(*old, values);
}

Counters shownCounters(const RunInfo& run, const Counters& stored) {
  Counters shown;
  for (const std::string& name : requestedCounters(run)) {
    if (const auto value = counterValue(stored, name)) {
      shown.push_back({name, *value, unitOfCounter(name)});
    } else {
      // A name without its suffix was collected with one.
      std::copy_if(stored.begin(), stored.end(), std::back_inserter(shown),
                   [&](const Counter& counter) { return counter.name.starts_with(name + '.'); });
    }
  }
  return shown.empty() ? stored : shown;
}

}  // namespace gpuline
