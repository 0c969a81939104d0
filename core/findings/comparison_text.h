#pragma once

#include "core/findings/comparison.h"

namespace gpuline {

/// Fills in the headline and the explanations of a comparison that has its figures.
/// `measure` follows a time: "per step", "in kernels and copies".
void putIntoWords(Comparison& comparison, std::string_view measure);

/// "decode: 6.03 ms to 6.61 ms (+9.6 ± 0.4%), in 18 steps before and 12 after"
std::string describeKind(const KindChange& kind);

/// "faster", "fewer calls", "fewer calls, each slower". Both runs must have the work.
std::string howWorkChanged(const WorkChange& work);

/// "12", "0.25": a number of calls in a mean step.
std::string formatCalls(double calls);

/// "new", "gone", "renamed" or nothing.
std::string_view statusOf(const WorkChange& change);

}  // namespace gpuline
