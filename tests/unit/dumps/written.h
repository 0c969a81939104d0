#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/support/json_answer.h"

namespace gpuline::test {

using Json = nlohmann::json;

/// Files that real Python writes into a fresh folder, and what gpuline says of them.
class Written : public testing::Test {
 protected:
  /// The script has what writers.py defines.
  void python(const std::string& script) const {
    const std::string writers = readFile(sourceDir() / "tests/unit/dumps/writers.py");
    const RunResult result = run({"python3", "-c", writers + script}, {.directory = dir_.path()});
    ASSERT_EQ(result.status, 0) << result.err;
  }

  RunResult ask(std::vector<std::string> arguments) const {
    return runGpuline(std::move(arguments), options_);
  }

  Json answer(const std::string& command, const std::string& file = ".") const {
    return jsonFromGpuline({command, file}, options_);
  }

  std::string refusal(const std::string& file) const {
    const RunResult result = ask({"summary", file});
    EXPECT_EQ(result.status, 1) << result.out;
    return result.err;
  }

  TempDir dir_;
  const RunOptions options_ = {.environment = {{"GPULINE_CACHE_MB", "0"}}, .directory = dir_.path()};
};

}  // namespace gpuline::test
