#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/cli/command_fixture.h"

namespace gpuline::test {
namespace {

using nlohmann::json;

class ServingCommand : public CommandFixture {
 protected:
  /// A step of `length` µs. Its matrix product takes half of that and its softmax a quarter, launched one by
  /// one, as a graph, or with no record of the call.
  void step(const std::string& name, int length, const std::string& call = "cudaLaunchKernel") {
    const auto onHost = [&](const char* category, const std::string& what, int start, int duration) {
      events_.push_back({{"ph", "X"},
                         {"cat", category},
                         {"name", what},
                         {"pid", 1},
                         {"tid", 1},
                         {"ts", start},
                         {"dur", duration},
                         {"args", {{"correlation", correlation_}}}});
    };
    onHost("user_annotation", name, now_, length);
    for (const bool first : {true, false}) {
      if (first || call != "cudaGraphLaunch") {
        ++correlation_;
        if (!call.empty()) onHost("cuda_runtime", call, now_ + (first ? 1 : 4), 2);
      }
      events_.push_back({{"ph", "X"},
                         {"cat", "kernel"},
                         {"name", first ? "sgemm" : "softmax_warp"},
                         {"pid", 0},
                         {"tid", 7},
                         {"ts", now_ + 10 + (first ? 0 : length / 2)},
                         {"dur", length / (first ? 2 : 4)},
                         {"args", {{"correlation", correlation_}, {"stream", 7}, {"device", 0}}}});
    }
    now_ += length;
  }

  void save(const std::string& file, int rank = 0) const {
    writeFile(folder_ / file, json{{"distributedInfo", {{"rank", rank}}}, {"traceEvents", events_}}.dump());
  }

  std::string printed(std::vector<std::string> arguments) const {
    save("t.json");
    arguments.insert(arguments.begin(), {"serving", "t.json"});
    const RunResult result = gpuline(arguments);
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out;
  }

  json report(std::vector<std::string> arguments = {}) const {
    arguments.emplace_back("--json");
    return json::parse(printed(std::move(arguments)));
  }

  /// Each row's values for these keys.
  static json columnsOf(const json& rows, const std::vector<std::string>& keys) {
    json all = json::array();
    for (const json& row : rows) {
      json values = json::array();
      for (const std::string& key : keys) values.push_back(row.at(key));
      all.push_back(values);
    }
    return all;
  }

  json events_ = json::array();
  int now_ = 1000;
  int correlation_ = 0;
};

TEST_F(ServingCommand, GivesEachKindAndBatchSizeItsRateAndGraphShare) {
  for (int round = 0; round < 2; ++round) {
    step("execute_context_1(400)_generation_0(0)", 8000);
    step("execute_context_1(96)_generation_4(4)", 4000);
    for (int i = 0; i < 3; ++i) step("execute_context_0(0)_generation_4(4)", 1000, "cudaGraphLaunch");
    step("execute_context_0(0)_generation_5(5)", 1000);
  }
  const json answer = report();
  EXPECT_EQ(columnsOf(answer["batches"], {"kind", "requests", "tokens", "steps", "typical_ns", "ns_per_token",
                                          "tokens_per_s", "graph_share"}),
            json::parse(R"([["prefill", 1, 400, 2, 8000000, 20000, 50000, 0],
                            ["decode", 4, 4, 6, 1000000, 250000, 4000, 1],
                            ["decode", 5, 5, 2, 1000000, 200000, 5000, 0],
                            ["mixed", 5, 100, 2, 4000000, 40000, 25000, 0]])"));
  EXPECT_EQ(columnsOf(answer["phases"], {"kind", "tokens", "tokens_per_s", "graph_share"})[1],
            json::parse(R"(["decode", 34, 4250, 0.75])"));
  EXPECT_EQ(report({"--step", "3..4"})["phases"][0]["tokens"], 8);
  EXPECT_THAT(printed({}), testing::HasSubstr("4,250 tokens per second. Graphs ran 75%"));

  save("other.json", 1);
  EXPECT_EQ(columnsOf(report({"other.json"})["processes"], {"rank", "steps"}),
            json::parse("[[0,12],[1,12]]"));
}

TEST_F(ServingCommand, CountsTokensOnlyWhereTheNamesSettleThem) {
  for (int i = 0; i < 3; ++i) step("step[DECODE bs=8]", 1000);
  EXPECT_EQ(report()["phases"][0]["tokens_per_s"], 8000);
  step("step[TARGET_VERIFY bs=8]", 1000);
  EXPECT_EQ(columnsOf(report()["phases"], {"steps", "tokens", "ns_per_token", "tokens_per_s"}),
            json::parse("[[4, null, null, null]]"));
}

TEST_F(ServingCommand, WithoutLaunchCallsTheGraphShareIsUnknown) {
  for (int i = 0; i < 3; ++i) step("step[DECODE bs=8]", 1000, "");
  EXPECT_EQ(columnsOf(report()["phases"], {"steps", "graph_share"}), json::parse("[[3, null]]"));
}

TEST_F(ServingCommand, AGraphLaunchCountsWholeInAnyScope) {
  for (int i = 0; i < 3; ++i) step("train", 1000, "cudaGraphLaunch");
  const json answer = report();
  EXPECT_EQ(answer["batches"], json::array());
  EXPECT_THAT(printed({"--csv", "--table", "phases"}), testing::StartsWith("rank,pid,kind,"));
  EXPECT_EQ(answer["graphs"], json::parse(R"([{"launches": 3, "nodes": 2, "total_ns": 2250000,
      "typical_ns": 750000, "categories": [{"category": "matrix_product", "calls": 3, "total_ns": 1500000},
                                           {"category": "softmax", "calls": 3, "total_ns": 750000}]}])"));
  EXPECT_EQ(columnsOf(report({"--from", "600us", "--to", "1100us"})["graphs"], {"launches", "nodes"}),
            json::parse("[[2, 2]]"));
}

}  // namespace
}  // namespace gpuline::test
