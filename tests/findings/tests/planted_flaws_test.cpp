#include "tests/findings/tests/paper_machine.h"

namespace gpuline::test {
namespace {

using testing::ElementsAre;

Analysis analysisOf(const flaws::Flaw& flaw, bool mended) {
  PaperMachine machine;
  flaws::runFlaw(flaw, machine, mended);
  return analyse(*machine.finish());
}

class PlantedFlaw : public testing::TestWithParam<std::size_t> {};

TEST_P(PlantedFlaw, IsFoundWithWhatItsTwinSavesAndTheTwinIsHealthy) {
  const flaws::Flaw& flaw = flaws::allFlaws()[GetParam()];
  const Analysis flawed = analysisOf(flaw, false);
  const Analysis mended = analysisOf(flaw, true);
  EXPECT_THAT(codesOf(mended), testing::IsEmpty());
  ASSERT_THAT(codesOf(flawed), ElementsAre(flaw.code));
  const Finding& finding = flawed.findings.front();
  const Time saved = flawed.devices.at(0).span.length() - mended.devices.at(0).span.length();
  EXPECT_NEAR(finding.cost, saved, saved / 10.0);
  ASSERT_FALSE(finding.evidence.empty());
  for (const Evidence& evidence : finding.evidence)
    EXPECT_TRUE(evidence.span.touches(flawed.devices[0].span));
  EXPECT_EQ(flawed.headlines.at(1).finding, 0);
}

INSTANTIATE_TEST_SUITE_P(, PlantedFlaw, testing::Range(std::size_t{0}, flaws::allFlaws().size()),
                         [](const auto& test) {
                           std::string name = flaws::allFlaws()[test.param].code;
                           std::replace(name.begin(), name.end(), '-', '_');
                           return name;
                         });

using namespace std::chrono_literals;

TEST(Findings, SetUpAndWarmUpAreNoFlaws) {
  PaperMachine machine;
  machine.launch({"fill", 10us}, 0);
  for (int buffer = 0; buffer < 200; ++buffer) machine.allocate();
  machine.compute(300ms);
  for (int step = 0; step < 30; ++step) {
    machine.push("step");
    machine.launch({"solve", 2ms}, 0);
    if (step == 0) machine.compute(80ms);
    machine.launch({"update", 1ms}, 0);
    machine.pop();
  }
  const Analysis analysis = analyse(*machine.finish());
  EXPECT_GT(analysis.devices.at(0).idle(), 350 * kMs);
  EXPECT_THAT(codesOf(analysis), testing::IsEmpty());
}

TEST(Findings, ASynchronisationCostsNoMoreThanTheHostWaited) {
  PaperMachine machine(1, 0);
  for (int step = 0; step < 30; ++step) {
    machine.launch({"solve", 1ms}, 0);
    machine.synchronise();
    machine.compute(5ms);
  }
  const Analysis analysis = analyse(*machine.finish());
  EXPECT_LT(causesOf(analysis.devices.at(0)).at("sync"), kMs);
  ASSERT_THAT(codesOf(analysis), ElementsAre("host-gap", "sync-stall"));
  EXPECT_NEAR(analysis.findings[1].cost, 29 * kMs, 3 * kMs);
}

TEST(Findings, APageableCopyIsNotBlamedForTheSmallCopyBeforeIt) {
  Sketch sketch;
  for (Time step = 0; step < 30; ++step) {
    const auto at = [&](Time start, Time end) {
      return TimeSpan{step * 20 * kMs + start * kUs, step * 20 * kMs + end * kUs};
    };
    sketch.copy(at(10'005, 13'005), 1 << 24, "Pageable", 7,
                sketch.call("cudaMemcpyAsync", at(10'000, 13'010)));
    sketch.kernel("diffuse", at(13'020, 19'980), 7, sketch.call("cudaLaunchKernel", at(13'012, 13'016)));
    sketch.copy(at(19'982, 19'985), 4, "Pageable", 7, sketch.call("cudaMemcpy", at(13'020, 19'995)));
  }
  const Analysis analysis = analyse(*sketch.finish());
  ASSERT_THAT(codesOf(analysis), ElementsAre("host-gap", "sync-stall", "pageable-copy"));
  const auto namesTheSmallCopy = testing::Contains(testing::EndsWith("cudaMemcpy"));
  EXPECT_THAT(analysis.findings[1].details, namesTheSmallCopy);
  EXPECT_THAT(analysis.findings[2].details, testing::Not(namesTheSmallCopy));
}

TEST(Findings, ShorterGpuWorkGainsNothingWhileTheHostDecides) {
  PaperMachine machine;
  for (int step = 0; step < 30; ++step) {
    machine.launch({"reduce", 1ms, 1}, 0);
    machine.launch({"ncclDevKernel_AllReduce", 1ms}, 0);
    machine.compute(5ms);
  }
  EXPECT_THAT(codesOf(analyse(*machine.finish())), ElementsAre("host-gap"));
}

TEST(Findings, TiledMatrixKernelsMayHaveLowOccupancy) {
  PaperMachine machine;
  for (int step = 0; step < 10; ++step) machine.launch({"sm90_xmma_gemm_bf16", 300us, 8000, 64, 48 << 10}, 0);
  EXPECT_THAT(codesOf(analyse(*machine.finish())), testing::IsEmpty());
}

}  // namespace
}  // namespace gpuline::test
