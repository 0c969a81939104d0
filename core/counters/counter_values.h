#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/entities.h"
#include "core/model/metric_names.h"

namespace gpuline {

/// Whether collecting them distorted the run's timing.
bool wasReplayed(const RunInfo& run);

/// What the user asked for, with presets replaced by their members. Empty for an imported run.
std::vector<std::string> requestedCounters(const RunInfo& run);

/// Whether the user chose this counter by its name, and not through a preset. In an imported run any may be.
bool wasChosenByName(const RunInfo& run, std::string_view name);

/// The value under this name; for an old name, otherwise what its formula gives.
std::optional<double> counterValue(const Counters& stored, std::string_view name);

/// For people: those that were asked for, under the names that were used; for an imported run, all.
Counters shownCounters(const RunInfo& run, const Counters& stored);

}  // namespace gpuline
