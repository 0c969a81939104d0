#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <iterator>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/support/json_answer.h"

namespace gpuline::test {

/// Runs gpuline in an empty folder, with a cache of its own.
class CommandFixture : public testing::Test {
 protected:
  RunResult gpuline(const std::vector<std::string>& arguments) const {
    return runGpuline(arguments, options_);
  }
  RunResult shell(const std::string& script) const {
    return run({"sh", "-c", script, gpulineProgram()}, options_);
  }
  nlohmann::json jsonOf(const std::vector<std::string>& arguments) const {
    return jsonFromGpuline(arguments, options_);
  }
  nlohmann::json summaryOf(const std::string& file) const { return jsonOf({"summary", file}); }
  static std::ptrdiff_t filesIn(const std::filesystem::path& folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  }

  TempDir folder_;
  TempDir cache_;
  RunOptions options_ = {.environment = {{"XDG_CACHE_HOME", cache_.path()}}, .directory = folder_.path()};
};

}  // namespace gpuline::test
