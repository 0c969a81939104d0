#include <nlohmann/json.hpp>

#include "tests/cli/command_fixture.h"
#include "tests/findings/tests/paper_machine.h"

namespace gpuline::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Twenty steps of 4 ms. The first ten keep the GPU busy; the others leave it idle for half of the time.
class Scopes : public CommandFixture {
 protected:
  Scopes() { write("run", 2ms); }

  void write(const std::string& file, flaws::Duration lateKernel) const {
    PaperMachine machine(1, 0.001, folder_ / file);
    for (int step = 0; step < 20; ++step) {
      machine.push("step");
      if (step >= 10) {
        machine.push("load");
        machine.compute(2ms);
        machine.pop();
      }
      machine.launch(step < 10 ? flaws::Kernel{"early", 4ms} : flaws::Kernel{"late", lateKernel}, 0);
      machine.synchronise();
      machine.pop();
    }
    machine.finish();
  }

  static std::vector<std::string> column(const nlohmann::json& rows, const char* key) {
    std::vector<std::string> values;
    for (const auto& row : rows) values.push_back(row.at(key));
    return values;
  }
};

TEST_F(Scopes, FindingsStepsAndIdleTimeAreThoseOfTheStepsChosen) {
  const auto early = jsonOf({"analyze", "run", "--step", "2..9"});
  EXPECT_THAT(early.at("findings"), IsEmpty());
  EXPECT_EQ(early.at("steps").size(), 8);
  EXPECT_LT(early["devices"][0].at("idle_ns"), kMs);

  const auto late = jsonOf({"analyze", "run", "--step", "step 13..step 15"});
  EXPECT_THAT(column(late.at("steps"), "name"), ElementsAre("step 13", "step 14", "step 15"));
  EXPECT_THAT(column(late.at("findings"), "code"), ElementsAre("host-gap", "sync-stall"));
  EXPECT_NEAR(late["findings"][0].at("cost_ns").get<Time>(), 6 * kMs, 100 * kUs);
  EXPECT_EQ(late.at("scope").at("start_ns"), late["steps"][0].at("start_ns"));
}

TEST_F(Scopes, ASummaryCountsWhatOverlapsAndCutsBusyTime) {
  const auto step = jsonOf({"summary", "run", "--step", "11"});
  EXPECT_THAT(column(step.at("kernels"), "name"), ElementsAre("late"));
  EXPECT_EQ(step["totals"].at("ranges"), 2);

  const auto inside = jsonOf({"summary", "run", "--from", "1ms", "--to", "2ms"});
  EXPECT_EQ(inside["totals"].at("gpu_busy_ns"), kMs);
  EXPECT_NEAR(inside["totals"].at("kernel_ns").get<Time>(), 4 * kMs, 50 * kUs);
  EXPECT_THAT(gpuline({"summary", "run", "--from", "1ms", "--to", "2ms"}).out,
              testing::StartsWith("Showing only 1.00 ms to 2.00 ms."));
}

TEST_F(Scopes, ADiffComparesTheSamePartOfEachRun) {
  write("slower", 3ms);
  EXPECT_EQ(jsonOf({"diff", "run", "slower", "--step", "1..10"}).at("verdict"), "same");
  const auto late = jsonOf({"diff", "run", "slower", "--step", "11..20"});
  EXPECT_NEAR(late.at("change_percent").get<double>(), 25, 1);
  EXPECT_THAT(column(late.at("kernels"), "name"), ElementsAre("late"));
}

TEST_F(Scopes, AStretchWithoutStepsIsNoGroundForAVerdict) {
  write("slower", 3ms);
  const RunResult stretch =
      gpuline({"diff", "run", "slower", "--from", "50ms", "--to", "54ms", "--fail-over", "5"});
  EXPECT_EQ(stretch.status, 1);
  EXPECT_THAT(stretch.err, HasSubstr("fewer than two steps after the warm-up"));
  EXPECT_EQ(gpuline({"diff", "run", "slower", "--step", "15", "--fail-over", "5"}).status, 3);
}

TEST_F(Scopes, NoGainExceedsTheStretch) {
  PaperMachine machine(1, 0.001, folder_ / "slow");
  for (int step = 0; step < 20; ++step) {
    machine.push("step");
    machine.launch({"work", step == 10 ? 40ms : 4ms}, 0);
    machine.synchronise();
    machine.pop();
  }
  machine.finish();
  const auto step = jsonOf({"analyze", "slow", "--step", "11"});
  EXPECT_THAT(column(step.at("findings"), "code"), ElementsAre("slow-step"));
  EXPECT_NEAR(step["steps_from"].at("typical_ns").get<Time>(), 4 * kMs, 100 * kUs);
  EXPECT_THAT(jsonOf({"analyze", "slow", "--from", "60ms", "--to", "61ms"}).at("findings"), IsEmpty());
}

TEST_F(Scopes, WhatTheRunLacksIsRefusedWithWhatItHas) {
  for (const char* command : {"summary", "analyze", "ranks", "counters", "memory"}) {
    SCOPED_TRACE(command);
    EXPECT_EQ(gpuline({command, "--device", "0", "run"}).status, 0);
    const RunResult device = gpuline({command, "run", "--device", "3"});
    EXPECT_EQ(device.status, 1);
    EXPECT_THAT(device.err, HasSubstr("no GPU 3. It has 0."));
    EXPECT_THAT(gpuline({command, "run", "--rank", "0"}).err, HasSubstr("has no ranks"));
    EXPECT_THAT(gpuline({command, "run", "--from", "9s"}).err, HasSubstr("time range is empty"));
    EXPECT_EQ(gpuline({command, "run", "--from", "2ms", "--to", "1ms"}).status, 2);
    EXPECT_EQ(gpuline({command, "run", "--from", "2ms", "--step", "1"}).status, 2);
  }
}

TEST_F(Scopes, AnyTableComesAsCsv) {
  EXPECT_THAT(gpuline({"summary", "run", "--csv"}).out,
              testing::StartsWith("share,total_ns,calls,mean_ns,min_ns,max_ns,name\n0.66"));
  const std::string steps = gpuline({"analyze", "run", "--csv", "--table", "steps", "--step", "3..4"}).out;
  EXPECT_THAT(steps, testing::StartsWith("name,start_ns,duration_ns,warm_up,slow,kind\nstep 3,"));
  EXPECT_EQ(std::ranges::count(steps, '\n'), 3);
}

}  // namespace
}  // namespace gpuline::test
