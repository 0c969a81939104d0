#pragma once

#include <functional>

#include "core/record/record_spec.h"
#include "core/store/session.h"

namespace gpuline::cli {

// What `record` shares with the commands that are built on it.

void tellUser(const std::string& message);

/// Records here, reports any failure, and gives the status of `record`. `afterwards` gets the finished
/// session.
int recordAndReport(RecordSpec& spec, const std::function<void(const SessionPtr&)>& afterwards);

/// The same, and if the program's environment has CUDA_PROFILE=1, writes the command-line profiler's log too.
int recordWithProfileLog(RecordSpec& spec);

}  // namespace gpuline::cli
