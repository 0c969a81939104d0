#pragma once

#include <string>

#include "core/model/counter.h"

namespace gpuline {

/// What a metric of any generation is called for people: "Achieved occupancy", "L2 cache: sectors op read".
std::string metricTitle(std::string_view name);

/// The names of at most `most` of these: all if they are so few, else those that say most about a kernel.
std::vector<std::string> mainCounters(const Counters& counters, std::size_t most);

/// A label for the middle of a sentence. "L2 cache" and "FP64 arithmetic" keep their capitals.
std::string inLowerCase(std::string_view label);

/// With its unit: "86.2%", "1.20 GB/s", "290 MiB", "459 µs", "1.62 GHz", "4,096".
std::string formatMetric(const Counter& counter);

}  // namespace gpuline
