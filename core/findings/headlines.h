#pragma once

#include "core/findings/analysis.h"

namespace gpuline {

/// From an analysis that has everything else.
std::vector<Headline> headlinesOf(const Session& session, const Analysis& analysis);

/// What the trace cannot tell.
std::vector<std::string> limitsOf(const Session& session, const Analysis& analysis);

/// "12.0 ms of each 40.0 ms step, or 480 ms in total"
std::string describeGain(const Finding& finding);
/// A sentence on how far a replay can be trusted.
std::string describeCheck(const ReplayCheck& check);

/// "52%", or "0.3%" where that would round to nothing.
std::string formatShare(double part, double whole);
inline std::string formatShare(Time part, Time whole) {
  return formatShare(static_cast<double>(part), static_cast<double>(whole));
}

}  // namespace gpuline
