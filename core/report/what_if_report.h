#pragma once

#include "core/findings/what_if.h"
#include "core/report/report.h"

namespace gpuline {

/// What `gpuline whatif` says. `rows` steps are listed, or all for 0.
report::Report whatIfReport(const Session& session, const Prediction& prediction, bool changed,
                            std::size_t rows);

/// "A typical step would take 126 ms instead of 175 ms, which is 28% less."
std::string describePrediction(const Prediction& prediction);

}  // namespace gpuline
