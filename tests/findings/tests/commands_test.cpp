#include <nlohmann/json.hpp>

#include "tests/cli/command_fixture.h"
#include "tests/findings/tests/paper_machine.h"

namespace gpuline::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kHostileName = "<script>alert(1)</script>|@team `x` \x1b[2J";

class AnswerCommands : public CommandFixture {
 protected:
  AnswerCommands() {
    write("before.gpuline", 2ms);
    write("after.gpuline", 2400us);
  }

  void write(const std::string& file, flaws::Duration kernel) const {
    PaperMachine machine(1, 0.01, folder_ / file);
    for (int step = 0; step < 20; ++step) {
      machine.push("step");
      machine.launch({kHostileName, kernel}, 0);
      machine.synchronise();
      machine.push(kHostileName);
      machine.compute(1ms);
      machine.pop();
      machine.pop();
    }
    machine.finish();
  }
};

TEST_F(AnswerCommands, AnalyzeKeepsItsContract) {
  const auto answer = jsonOf({"analyze", "before.gpuline"});
  EXPECT_EQ(answer.at("schema"), 1);
  const auto& device = answer.at("devices").at(0);
  EXPECT_EQ(device.at("device"), 0);
  EXPECT_TRUE(device.at("rank").is_null());
  Time idle = 0;
  for (const auto& time : device.at("idle_by_cause")) idle += time.get<Time>();
  EXPECT_EQ(device.at("idle_ns"), idle);
  EXPECT_EQ(device.at("span_ns"), idle + device.at("busy_ns").get<Time>());
  EXPECT_EQ(device.at("compute_ns"), device.at("busy_ns"));
  EXPECT_EQ(device.at("communication_ns"), 0);
  EXPECT_EQ(device.at("overlap_ns"), 0);
  ASSERT_EQ(answer.at("steps").size(), 20);
  EXPECT_EQ(answer["steps"][0].at("start_ns"), 0);
  EXPECT_EQ(answer["steps"][1].at("start_ns"), answer["steps"][0].at("duration_ns"));
  EXPECT_EQ(answer.at("findings").at(0).at("code"), "sync-stall");
  const auto& finding = answer.at("findings").at(1);
  EXPECT_EQ(finding.at("code"), "host-gap");
  EXPECT_NEAR(finding.at("cost_ns").get<Time>(), 20 * kMs, 500 * kUs);
  const auto& evidence = finding.at("evidence").at(0);
  EXPECT_NEAR(evidence.at("end_ns").get<Time>() - evidence.at("start_ns").get<Time>(), kMs, 100 * kUs);
}

TEST_F(AnswerCommands, WhatIfKeepsItsContractAndAgreesWithTheFinding) {
  const auto finding = jsonOf({"analyze", "before.gpuline"}).at("findings").at(1);
  const auto answer = jsonOf({"whatif", "--fix", "host-gap", "before.gpuline"});
  EXPECT_EQ(answer.at("per_step"), true);
  EXPECT_EQ(answer.at("unexplained_ns"), 0);
  EXPECT_NEAR(answer.at("replayed_ns").get<Time>(), answer.at("measured_ns").get<Time>(), 5 * kUs);
  EXPECT_NEAR(answer.at("replayed_ns").get<Time>() - answer.at("predicted_ns").get<Time>(),
              finding.at("step_cost_ns").get<Time>(), 20 * kUs);
  EXPECT_FALSE(answer.at("assumptions").empty());

  const RunResult text = gpuline({"whatif", "--scale", ".=2", "--graphs", "--step", "3", "before.gpuline"});
  EXPECT_THAT(text.out, testing::HasSubstr("The step would take"));
  EXPECT_EQ(gpuline({"whatif", "--scale", "gemm", "before.gpuline"}).status, 2);
  EXPECT_EQ(gpuline({"whatif", "--fix", "everything", "before.gpuline"}).status, 2);
}

TEST_F(AnswerCommands, AnalyzeLooksAtTheStepOrStretchAskedFor) {
  EXPECT_THAT(gpuline({"analyze", "before.gpuline", "--step", "3"}).out,
              HasSubstr("Critical path of step 3 "));
  EXPECT_THAT(gpuline({"analyze", "before.gpuline", "--from", "1ms", "--to", "9ms"}).out,
              HasSubstr("(8.00 ms)"));
  const RunResult missing = gpuline({"analyze", "before.gpuline", "--step", "21"});
  EXPECT_EQ(missing.status, 1);
  EXPECT_THAT(missing.err, HasSubstr("from 1 to 20"));
}

TEST_F(AnswerCommands, ARunWithoutGpuWorkGetsAReasonAndNoFigures) {
  Sketch(folder_ / "empty.gpuline").finish();
  EXPECT_THAT(gpuline({"analyze", "empty.gpuline"}).out, HasSubstr("no timed GPU work"));
  EXPECT_EQ(gpuline({"export", "empty.gpuline", "--format", "html", "-o", "empty.html"}).status, 0);
  const RunResult diff = gpuline({"diff", "before.gpuline", "empty.gpuline", "--fail-over", "5"});
  EXPECT_EQ(diff.status, 1);
  EXPECT_THAT(diff.err, HasSubstr("The run after has no timed GPU work"));
}

TEST_F(AnswerCommands, DiffGatesOnlyOnASlowdownOverTheLimit) {
  const RunResult tripped =
      gpuline({"diff", "before.gpuline", "after.gpuline", "--fail-over", "5", "--json"});
  EXPECT_EQ(tripped.status, 3);
  EXPECT_THAT(tripped.err, HasSubstr("alert(1)"));
  const auto answer = nlohmann::json::parse(tripped.out);
  EXPECT_EQ(answer.at("verdict"), "slower");
  const auto& kernel = answer.at("kernels").at(0);
  EXPECT_EQ(kernel.at("name"), kHostileName);
  EXPECT_EQ(kernel.at("significant"), true);
  EXPECT_EQ(kernel.at("before_calls"), 20);
  EXPECT_EQ(kernel.at("after_calls"), 20);
  EXPECT_NEAR(kernel.at("after_ns").get<Time>() - kernel.at("before_ns").get<Time>(), 8 * kMs, kMs);
  EXPECT_EQ(gpuline({"diff", "before.gpuline", "after.gpuline", "--fail-over", "20"}).status, 0);
  EXPECT_EQ(gpuline({"diff", "after.gpuline", "before.gpuline", "--fail-over", "5"}).status, 0);
  EXPECT_EQ(gpuline({"diff", "before.gpuline", "after.gpuline", "--fail-over", "-1"}).status, 2);
}

TEST_F(AnswerCommands, ARunEqualsItsExportInAnotherFormat) {
  for (const std::string format : {"chrome", "sqlite"}) {
    ASSERT_EQ(gpuline({"export", "before.gpuline", "--format", format, "-o", format}).status, 0);
    const auto answer = jsonOf({"diff", "before.gpuline", format});
    EXPECT_EQ(answer.at("per_step"), true) << format;
    EXPECT_EQ(answer.at("change_percent"), 0) << format;
  }
}

TEST_F(AnswerCommands, NamesStayTextInEveryReport) {
  ASSERT_EQ(gpuline({"export", "before.gpuline", "--format", "html", "-o", "report.html"}).status, 0);
  ASSERT_EQ(
      gpuline({"export", "before.gpuline", "--format", "svg", "--to", "5ms", "-o", "picture.svg"}).status, 0);
  const std::string html = readFile(folder_ / "report.html");
  const std::string markdown = gpuline({"diff", "before.gpuline", "after.gpuline", "--markdown"}).out;
  for (const std::string& report : {html, markdown, readFile(folder_ / "picture.svg")}) {
    EXPECT_THAT(report, HasSubstr("alert(1)"));
    EXPECT_THAT(report, Not(HasSubstr("<script")));
    EXPECT_THAT(report, Not(HasSubstr("\x1b")));
  }
  for (const char* part : {"<svg", "host-gap", "class=\"bars\"", "Critical path"})
    EXPECT_THAT(html, HasSubstr(part));
  for (const char* reference : {"src=", "href=", "url("}) EXPECT_THAT(html, Not(HasSubstr(reference)));
  for (const char* markup : {"|@", "@team", "`"}) EXPECT_THAT(markdown, Not(HasSubstr(markup)));
  for (const RunResult& terminal :
       {gpuline({"analyze", "before.gpuline"}), gpuline({"diff", "before.gpuline", "after.gpuline"})}) {
    EXPECT_THAT(terminal.out, HasSubstr("alert(1)"));
    EXPECT_THAT(terminal.out, Not(HasSubstr("\x1b")));
  }
}

}  // namespace
}  // namespace gpuline::test
