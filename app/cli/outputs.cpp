#include "app/cli/outputs.h"

#include <CLI/CLI.hpp>

#include "core/model/error.h"
#include "core/store/part.h"
#include "core/store/session_writer.h"

namespace gpuline::cli {

CLI::Option* addIncludeFlag(CLI::App& command, Included& included) {
  const auto include = [&included](const std::vector<std::string>& names) {
    const auto has = [&](const char* name) { return std::count(names.begin(), names.end(), name) != 0; };
    included = {has("arguments"), has("environment"), has("output")};
  };
  return command
      .add_option_function<std::vector<std::string>>(
          "--include", include, "Which of arguments,environment,output to keep. Secrets stay hidden")
      ->option_text("LIST")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"arguments", "environment", "output"}));
}

void refuseInputAsOutput(const std::vector<std::string>& inputs, const std::filesystem::path& output) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (!fs::exists(output, ignored)) return;
  refuseLiveSession(output);
  for (const std::string& input : inputs) {
    if (fs::equivalent(input, output, ignored) ||
        fs::equivalent(input, absolutePath(output).parent_path(), ignored)) {
      throw Error(quotedPath(output) + " is an input, and inputs are never changed. Choose another output.");
    }
  }
}

}  // namespace gpuline::cli
