#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/export/privacy.h"
#include "core/io/files.h"
#include "core/store/session.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace gpuline::cli {

/// Adds --include. `included` must outlive `command`.
CLI::Option* addIncludeFlag(CLI::App& command, Included& included);

/// Throws Error if `output` is one of the inputs, a trace that opening an input folder would read, or a
/// session that is being recorded.
void refuseInputAsOutput(const std::vector<std::string>& inputs, const std::filesystem::path& output);

}  // namespace gpuline::cli
