#include "tests/recording/harness/recording.h"
#include "tests/support/json_answer.h"

namespace gpuline::test {
namespace {

class Doctor : public RecordTest {};

TEST_F(Doctor, TriesACapture) {
  const RunResult result = runGpuline({"doctor", "--json"}, options_);
  const auto report = nlohmann::json::parse(result.out);
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(report["ready"], true) << result.out;
  EXPECT_EQ(report["capture"], "worked");
  EXPECT_EQ(report["simulated"], !onRealDriver());
  EXPECT_EQ(report["cupti"]["found"], true);
  EXPECT_FALSE(report["devices"].empty());
  EXPECT_THAT(runGpuline({"doctor"}, options_).out, testing::HasSubstr("Ready to record"));
  EXPECT_TRUE(std::filesystem::is_empty(dir_.path()));
}

class SimulatedDoctor : public StandinTest {};

TEST_F(SimulatedDoctor, NamesWhatIsWrong) {
  for (const auto& [switches, code] :
       std::map<std::string, std::string>{{"devices=0", "no-device"},
                                          {"compute_mode=exclusive,holder=1", "device-busy"},
                                          {"subscribe_error=39", "cupti-in-use"}}) {
    setSwitches(switches);
    const auto report = jsonFromGpuline({"doctor"}, options_);
    EXPECT_EQ(report["ready"], false);
    ASSERT_EQ(report["diagnoses"].size(), 1U) << report;
    EXPECT_EQ(report["diagnoses"][0]["code"], code);
  }
}

TEST_F(SimulatedDoctor, ShowsComputeModeAndWhoHoldsTheGpu) {
  setSwitches("compute_mode=exclusive,holder=1,capability=86");
  const auto device = jsonFromGpuline({"doctor"}, options_)["devices"][0];
  EXPECT_EQ(device["compute_mode"], "exclusive");
  EXPECT_EQ(device["capability"], "8.6");
  EXPECT_EQ(device["pids"], nlohmann::json::array({1}));
}

}  // namespace
}  // namespace gpuline::test
