#pragma once

#include "core/counters/roofline.h"
#include "core/report/report.h"

namespace gpuline {

/// A row for each kernel, which links to one of its launches, and a column for each of these counters.
report::Table titledCounterTable(const CounterTable& counters, const std::vector<std::string>& names);
/// For scripts.
report::List verdictRecords(const KernelCounters& kernel);

}  // namespace gpuline
