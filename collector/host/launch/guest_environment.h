#pragma once

#include "collector/host/receive/listener.h"
#include "collector/host/system/environment.h"
#include "core/record/record_spec.h"

namespace gpuline::host {

/// The environment that the user asked for: ours, with `--env` and `--cwd` applied.
Environment plainEnvironment(const RecordSpec& spec);

/// NAME=VALUE entries as they may be stored. A recorder that runs inside a recording inherits the key to it.
std::vector<std::string> withoutKey(std::vector<std::string> entries);

/// `plain` with the variables that bring the guest in and lead it to `listener`.
Environment guestEnvironment(Environment plain, const RecordSpec& spec, const Listener& listener,
                             bool stacksAfterGaps);

}  // namespace gpuline::host
