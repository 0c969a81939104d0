#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/gpu/observation.h"

namespace gpuline::test {

/// Runs programs on the stand-in, under the observer.
class StandinTest : public testing::Test {
 protected:
  static Environment onStandin(const std::string& switches, Environment environment = {}) {
    environment["LD_LIBRARY_PATH"] = buildDir() / "standin";
    environment["GPULINE_STANDIN"] = switches;
    environment.try_emplace("CUDA_VISIBLE_DEVICES", std::nullopt);
    return environment;
  }

  Observation watch(const Command& command, const std::string& switches = "",
                    const Environment& environment = {}) {
    return observe(command, onStandin(switches, environment), nextFiles(), std::chrono::seconds(200));
  }

  Observation watchLaunches(int count, const std::string& switches = "",
                            const Environment& environment = {}) {
    return watch(workloadCommand("launches", {std::to_string(count)}), switches, environment);
  }

  /// Watches a program that does not end by itself until `reached` holds, or fails the test.
  Observation watchUntil(const Command& command, const std::string& switches, const Environment& environment,
                         const std::function<bool(const Observation&)>& reached) {
    const std::filesystem::path files = nextFiles();
    const Child child(command, {.environment = withObserver(onStandin(switches, environment), files)});
    EXPECT_TRUE(eventually([&] { return reached(readObservation(files)); }))
        << switches << child.errorsSoFar();
    return readObservation(files);
  }

  /// Watches a program that must hang where `reached` comes to hold.
  Observation watchHang(const Command& command, const std::string& switches,
                        const std::function<bool(const Observation&)>& reached) {
    const std::filesystem::path files = nextFiles();
    Child child(command, {.environment = withObserver(onStandin(switches), files)});
    EXPECT_TRUE(eventually([&] { return reached(readObservation(files)); }))
        << switches << child.errorsSoFar();
    EXPECT_THROW(child.wait(std::chrono::seconds(1)), std::runtime_error) << switches;
    return readObservation(files);
  }

 private:
  std::filesystem::path nextFiles() { return folder_ / std::to_string(++runs_); }

  TempDir folder_;
  int runs_ = 0;
};

/// For tests that need nvcc's output.
class StandinRuntimeTest : public StandinTest {
 protected:
  void SetUp() override {
    if (program.empty()) GTEST_SKIP() << "built without nvcc";
  }

  const Command program = workloadCommand("runtime");
};

}  // namespace gpuline::test
