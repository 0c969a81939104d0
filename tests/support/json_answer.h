#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/process.h"

namespace gpuline::test {

/// What the command prints with `--json`. The test fails unless the command succeeds.
inline nlohmann::json jsonFromGpuline(std::vector<std::string> arguments, const RunOptions& options = {}) {
  arguments.emplace_back("--json");
  const RunResult result = runGpuline(std::move(arguments), options);
  EXPECT_EQ(result.status, 0) << result.err;
  return nlohmann::json::parse(result.out);
}

inline nlohmann::json jsonFromGpuline(std::initializer_list<Argument> arguments,
                                      const RunOptions& options = {}) {
  return jsonFromGpuline(std::vector<std::string>(arguments.begin(), arguments.end()), options);
}

}  // namespace gpuline::test
