#pragma once

#include "core/analysis/critical_path.h"
#include "core/analysis/steps.h"

namespace gpuline {

/// Without its middle, if it is so long that it would hide the sentence around it.
std::string nameInSentence(std::string_view name);

/// "+12.0 ms", "-3.00 µs"
std::string signedDuration(double nanoseconds);

/// "+12.0 ms gemm (20 calls, not 10)", "+5.00 ms idle: CPU busy with other work (load)"
std::string describeDifference(const StepDifference& difference);

/// "40 steps, typically 25.0 ms, after a warm-up of 1 step that took 1.20 s." Kinds of step are told apart.
std::string describeSteps(std::span<const Step> steps, bool inferred);

/// "GPU 60%, CPU 35%, Delay 5%"
std::string describePath(const CriticalPath& path);

}  // namespace gpuline
