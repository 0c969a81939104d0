#include "core/counters/kernel_guide.h"

#include <gmock/gmock.h>

#include <set>

#include "core/counters/metric_titles.h"
#include "core/load/load.h"
#include "core/model/device_properties.h"
#include "tests/support/paths.h"

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>
#endif

namespace gpuline::test {
namespace {

using testing::HasSubstr;
using Topic = GuideTopic::Kind;

Device gpuWith(int major, int minor, int threads, int kibibytes) {
  return {.attributes = attributesOf(DeviceProperties{.computeMajor = major,
                                                      .computeMinor = minor,
                                                      .multiprocessors = 80,
                                                      .threadsPerMultiprocessor = threads,
                                                      .sharedPerMultiprocessor = kibibytes * 1024})};
}

KernelLaunch launchWith(int blocks, int threads, int registers, int shared = 0) {
  return {.grid = Dim3{blocks, 1, 1},
          .block = Dim3{threads, 1, 1},
          .registers = registers,
          .dynamicShared = shared};
}

std::string codesOf(const std::vector<KernelVerdict>& verdicts) {
  std::string codes;
  for (const KernelVerdict& verdict : verdicts) codes += (codes.empty() ? "" : " ") + verdict.code;
  return codes;
}

double figureOf(const KernelGuide& guide, Topic topic, const std::string& key) {
  const std::vector<GuideFigure>& figures = guide.topic(topic).figures;
  const auto found = std::ranges::find(figures, key, &GuideFigure::key);
  return found == figures.end() ? -1 : found->value;
}

#if __has_include(<cuda_occupancy.h>)
TEST(OccupancyModel, AgreesWithNvidiasCalculator) {
  for (const auto [major, minor, threads, kibibytes] :
       std::initializer_list<std::array<int, 4>>{{3, 5, 2048, 48},
                                                 {5, 2, 2048, 96},
                                                 {6, 0, 2048, 64},
                                                 {6, 1, 2048, 96},
                                                 {7, 0, 2048, 96},
                                                 {7, 5, 1024, 64},
                                                 {8, 0, 2048, 164},
                                                 {8, 6, 1536, 100},
                                                 {8, 9, 1536, 100},
                                                 {9, 0, 2048, 228},
                                                 {10, 0, 2048, 228},
                                                 {12, 0, 1536, 100}}) {
    cudaOccDeviceProp gpu;
    gpu.computeMajor = major;
    gpu.computeMinor = minor;
    gpu.warpSize = 32;
    gpu.numSms = 80;
    gpu.maxThreadsPerBlock = 1024;
    gpu.maxThreadsPerMultiprocessor = threads;
    gpu.regsPerBlock = gpu.regsPerMultiprocessor = 65'536;
    gpu.sharedMemPerBlock = 49'152;
    gpu.sharedMemPerMultiprocessor = std::size_t{1024} * kibibytes;
    gpu.reservedSharedMemPerBlock = major >= 8 ? 1024 : 0;
    gpu.sharedMemPerBlockOptin = gpu.sharedMemPerMultiprocessor - gpu.reservedSharedMemPerBlock;
    const Device device = gpuWith(major, minor, threads, kibibytes);
    for (int round = 0; round < 600; ++round) {
      const int block = 1 + round * 37 % 1024;
      const int shared =
          round % 3 == 0 ? 0 : round * 7919 % (major >= 7 ? kibibytes * 1024 : 49'152) >> round % 5;
      cudaOccFuncAttributes function;
      function.numRegs = 1 + round * 11 % (round % 2 == 0 ? 255 : 64);
      function.maxThreadsPerBlock = 1024;
      function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
      function.maxDynamicSharedSizeBytes = shared;
      function.numBlockBarriers = 1;
      const cudaOccDeviceState state;
      cudaOccResult theirs{};
      ASSERT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&theirs, &gpu, &function, &state, block, shared),
                CUDA_OCC_SUCCESS);
      ASSERT_EQ(occupancyOf(device, launchWith(1, block, function.numRegs, shared))
                    .value_or(Occupancy())
                    .blocksPerMultiprocessor,
                theirs.activeBlocksPerMultiprocessor)
          << major << '.' << minor << ": " << block << ", " << function.numRegs << ", " << shared;
    }
  }
}
#endif

TEST(KernelGuides, ALaunchAloneGivesOccupancyAndNamesWhatIsMissing) {
  const KernelGuide guide = guideFor({.launch = launchWith(9000, 256, 72), .gpu = gpuWith(9, 0, 2048, 228)});
  EXPECT_EQ(figureOf(guide, Topic::Occupancy, "theoretical_percent"), 37.5);
  EXPECT_THAT(guide.topic(Topic::Occupancy).answer,
              HasSubstr("With 64 registers per thread, it would be 50%."));
  ASSERT_EQ(guide.occupancy.size(), 3U);
  for (const OccupancyCurve& curve : guide.occupancy)
    EXPECT_EQ(std::ranges::find(curve.points, curve.launch.at, &OccupancyCurve::Point::at)->occupancy, 0.375);
  EXPECT_THAT(guide.missing(), testing::AllOf(HasSubstr("coalescing"), testing::Not(HasSubstr("occupancy"))));
}

TEST(KernelGuides, EachWasteHasItsVerdictAndItsMendedTwinHasNone) {
  const Device gpu = gpuWith(9, 0, 2048, 228);
  const auto codes = [&](const Attributes& values, const KernelLaunch& launch = {}) {
    return codesOf(judgeKernel(storedCounters(values), &gpu, launch));
  };
  const auto passes = [&](double made) {
    return codes({{"memory_l1_wavefronts_shared", made}, {"memory_l1_wavefronts_shared_ideal", 100.0}});
  };
  EXPECT_EQ(passes(3200), "bank-conflicts");
  EXPECT_EQ(passes(101), "");
  const auto sectors = [&](double moved) {
    return codes({{"memory_l2_theoretical_sectors_global", moved},
                  {"memory_l2_theoretical_sectors_global_ideal", 100.0}});
  };
  EXPECT_EQ(sectors(800), "uncoalesced-accesses");
  EXPECT_EQ(sectors(110), "");
  EXPECT_EQ(codes({{"gst_efficiency", 12.5}, {"gst_transactions_per_request", 32.0}}), "uncoalesced-stores");
  EXPECT_EQ(codes({{"gst_efficiency", 12.5}, {"gst_transactions_per_request", 1.0}}), "");
  const auto shaped = [&](double memory, const KernelLaunch& launch) {
    return codes({{metric::kMemoryShare, memory}, {metric::kComputeShare, 5.0}}, launch);
  };
  EXPECT_EQ(shaped(20, launchWith(8, 256, 32)), "latency-bound small-grid");
  EXPECT_EQ(shaped(20, launchWith(9000, 256, 128)), "latency-bound low-occupancy");
  EXPECT_EQ(shaped(20, launchWith(9000, 256, 32)), "latency-bound");
  EXPECT_EQ(shaped(90, launchWith(9000, 256, 128)), "memory-bound");
}

TEST(KernelGuides, LatencyIsNotBlamedWhileAUnitIsBusyOrMayBe) {
  const auto codes = [](const Attributes& values) {
    return codesOf(judgeKernel(storedCounters(values), nullptr, {}));
  };
  EXPECT_EQ(codes({{"issue_slot_utilization", "20%"}, {"dram_utilization", "Low (1)"}}), "latency-bound");
  EXPECT_EQ(codes({{"issue_slot_utilization", "20%"}, {"shared_utilization", "Idle (0)"}}), "");
  EXPECT_EQ(codes({{"flop_dp_efficiency", "0%"}, {"dram_utilization", "Low (1)"}}), "");
  EXPECT_EQ(codes({{"issue_slot_utilization", "20%"},
                   {"dram_utilization", "Low (1)"},
                   {"ldst_fu_utilization", "High (9)"}}),
            "compute-bound");
}

TEST(KernelGuides, NvprofsLevelsAreNotShownAsExactShares) {
  const Counters stored =
      storedCounters({{"dram_utilization", "High (8)"}, {"issue_slot_utilization", "21.3%"}});
  EXPECT_THAT(judgeKernel(stored).at(0).evidence,
              HasSubstr("Memory is at about 80% of its peak, and compute is at 21% of its peak."));
  const auto figure = [](const Counters& counters, Topic topic, std::size_t index) {
    return guideFor({.stored = counters}).topic(topic).figures.at(index);
  };
  EXPECT_EQ(figure(stored, Topic::Limits, 0).text, "21.3%");
  EXPECT_EQ(figure(stored, Topic::Limits, 1).text, "about 80% (level 8)");
  EXPECT_EQ(figure(stored, Topic::Limits, 1).value, 80);
  const Counters today =
      storedCounters({{"smsp__inst_executed_pipe_lsu.avg.pct_of_peak_sustained_active", 42.5}});
  EXPECT_EQ(figure(today, Topic::Units, 0).text, "42.5%");
}

TEST(KernelGuides, ABusyL2CacheIsNoEvidenceOfUncoalescedAccesses) {
  const auto verdicts = [](const char* efficiency) {
    return judgeKernel(storedCounters({{"l2_utilization", "High (9)"}, {"gld_efficiency", efficiency}}));
  };
  ASSERT_EQ(codesOf(verdicts("100%")), "memory-bound");
  EXPECT_THAT(verdicts("100%")[0].advice,
              testing::AllOf(HasSubstr("L2"), testing::Not(HasSubstr("coalesce"))));
  EXPECT_EQ(codesOf(verdicts("12.5%")), "memory-bound uncoalesced-loads");
}

TEST(KernelGuides, AKernelWithoutFp32IsNotToldToDoLessOfIt) {
  const auto busiest = [](double operations) {
    return guideFor({.stored = storedCounters(
                         {{"single_precision_fu_utilization", "High (9)"}, {"flop_count_sp", operations}})})
        .topic(Topic::Units)
        .answer;
  };
  EXPECT_THAT(busiest(1e9), HasSubstr("FP32 arithmetic, at about 90%"));
  EXPECT_THAT(busiest(0), HasSubstr("integer or FP16 multiplies, at about 90%"));
}

TEST(KernelGuides, AKernelWithoutSharedMemoryGetsNoBarForIt) {
  const auto bar = [](double passes) {
    return figureOf(
        guideFor({.stored = storedCounters(
                      {{"l1tex__data_pipe_lsu_wavefronts_mem_shared.sum.pct_of_peak_sustained_elapsed", 4.0},
                       {"memory_l1_wavefronts_shared", passes},
                       {"memory_l1_wavefronts_shared_ideal", passes}})}),
        Topic::Limits, "shared_percent");
  };
  EXPECT_EQ(bar(100), 4);
  EXPECT_EQ(bar(0), -1);
}

TEST(KernelGuides, TheAnalysisPresetFillsEveryTopic) {
  KernelCounters kernel;
  for (const std::string& name : resolveMetrics(std::vector<std::string>{"analysis"}).metrics)
    kernel.stored.push_back({name, 50, unitOfCounter(name)});
  const KernelGuide guide = guideFor(kernel);
  EXPECT_EQ(guide.missing(), "");
  for (const MemoryLink& link :
       {guide.traffic.shared, guide.traffic.l1, guide.traffic.l2, guide.traffic.device})
    EXPECT_TRUE(link.read && link.written);
  EXPECT_EQ(guide.roofline.ceilings.size(), 2U);
  for (const Counter& counter : kernel.stored)
    EXPECT_EQ(metricTitle(counter.name).find('_'), std::string::npos) << counter.name;
}

TEST(KernelGuides, MetricsHavePlainTitlesAndUnits) {
  const auto shown = [](const char* name, double value) {
    return metricTitle(name) + ": " + formatMetric({name, value, unitOfCounter(name)});
  };
  EXPECT_EQ(shown(metric::kComputeShare, 66.27), "Compute use: 66.3%");
  EXPECT_EQ(shown("dram__bytes_read.sum", 3 << 20), "Read from device memory: 3.00 MiB");
  EXPECT_EQ(shown(metric::kSmClock, 1.62e9), "Multiprocessor: cycles elapsed (per second): 1.62 GHz");
  EXPECT_EQ(shown("gld_throughput", 5.48e10), "Global load throughput: 54.8 GB/s");
}

class RealReports : public testing::Test {
 protected:
  void SetUp() override {
    if (!exists(corpusDir() / "ncu"))
      GTEST_SKIP() << "the public traces are not at " << corpusDir() << "; set GPULINE_CORPUS";
  }

  static std::vector<KernelGuide> guidesOf(const std::filesystem::path& file) {
    std::vector<KernelGuide> guides;
    for (const KernelCounters& kernel :
         kernelsToAnalyse(*loadSession({corpusDir() / file}), [](const std::string&) {
           return true;
         }).kernels)
      guides.push_back(guideFor(kernel));
    return guides;
  }

  static bool nvidiaSays(const KernelGuide& guide, const std::string& words) {
    return std::ranges::any_of(guide.kernel.remarks.advice, [&](const std::string& message) {
      return message.find(words) != std::string::npos;
    });
  }
};

TEST_F(RealReports, TheFullSetAgreesWithNvidiasOwnRules) {
  const std::vector<KernelGuide> guides = guidesOf("ncu/full-set.ncu-rep");
  ASSERT_EQ(guides.size(), 2U);
  // Its loads take 16 sectors each, but they are 128 bits wide, and no sector is moved in excess.
  EXPECT_EQ(codesOf(guides[0].kernel.verdicts), "compute-bound");
  EXPECT_TRUE(nvidiaSays(guides[0], "ALU is the highest-utilized pipeline"));
  EXPECT_THAT(guides[0].kernel.verdicts.at(0).evidence, HasSubstr("integer and logic"));
  EXPECT_TRUE(nvidiaSays(guides[0], "31.0%"));
  EXPECT_NEAR(figureOf(guides[0], Topic::Stalls, "math_pipe_throttle_percent"), 31.0, 0.05);
  EXPECT_THAT(guides[0].topic(Topic::Occupancy).answer, HasSubstr("50% by registers and shared memory"));

  // Its branch efficiency is 0%, for lack of branches.
  EXPECT_EQ(codesOf(guides[1].kernel.verdicts), "memory-bound");
  EXPECT_TRUE(nvidiaSays(guides[1], "analyzing DRAM") && nvidiaSays(guides[1], "52.7%"));
  EXPECT_THAT(guides[1].kernel.verdicts.at(0).evidence, HasSubstr("device memory"));
  EXPECT_NEAR(figureOf(guides[1], Topic::Stalls, "drain_percent"), 52.7, 0.05);
  EXPECT_EQ(figureOf(guides[1], Topic::Memory, "device_written_bytes"), 303'704'704);
  EXPECT_EQ(figureOf(guides[1], Topic::Memory, "l1_written_bytes"), 258'048.0 * 256 * 4);
}

TEST_F(RealReports, RatesAloneGiveARooflineAndNoVerdictBeyondThem) {
  const std::vector<KernelGuide> guides = guidesOf("ncu/roofline.ncu-rep");
  ASSERT_EQ(guides.size(), 2U);
  // 2.61 adds, 16.15 multiplies and 17.86 multiply-adds in a cycle, where 48 are possible.
  EXPECT_EQ(codesOf(guides[0].kernel.verdicts), "compute-bound");
  EXPECT_NEAR(figureOf(guides[0], Topic::Units, "fp64_percent"), 76.3, 0.1);
  EXPECT_NEAR(figureOf(guides[0], Topic::Roofline, "fp64_flops_per_second"), 54.5 * 1.62e9, 1e8);
  EXPECT_NEAR(guides[0].roofline.ceilings.at(0).flopsPerSecond, 96 * 1.62e9, 1e8);
  EXPECT_EQ(codesOf(guides[1].kernel.verdicts), "small-grid");

  const KernelGuide printed = guidesOf("ncu/metrics-with-output.csv").at(0);
  EXPECT_EQ(codesOf(printed.kernel.verdicts), "");
  EXPECT_NEAR(figureOf(printed, Topic::Roofline, "fp64_flops_per_byte"),
              2'596'746'282'959 / 516'327'794'816.0, 1e-9);
}

TEST_F(RealReports, EveryVerdictAndOccupancyAgreesWithTheFilesOwnFigures) {
  std::set<std::string> seen;
  for (const char* folder : {"ncu", "nvprof-db", "nvprof-text", "legacy-log"}) {
    for (const auto& file : std::filesystem::directory_iterator(corpusDir() / folder)) {
      // Two are dumps in SQL, and the largest have no counters.
      if (file.path().stem().extension() == ".sql" ||
          (file.path().extension() == ".gz" && file.file_size() > 100'000))
        continue;
      for (const KernelGuide& guide : guidesOf(file.path())) {
        const KernelCounters& kernel = guide.kernel;
        SCOPED_TRACE(file.path().string() + ": " + kernel.name);
        const auto own = [&](std::string_view name) {
          const auto found = std::ranges::find(kernel.stored, name, &Counter::name);
          return found == kernel.stored.end() ? -1 : found->value;
        };
        if (const double stated = own("sm__maximum_warps_per_active_cycle_pct"); stated > 0) {
          const Occupancy ours = occupancyOf(*kernel.gpu, kernel.launch).value();
          EXPECT_NEAR(100 * ours.theoretical, stated, 0.01);
          EXPECT_NEAR(ours.waves, own("launch__waves_per_multiprocessor"), 0.01);
        }
        for (const KernelVerdict& verdict : kernel.verdicts) {
          seen.insert(verdict.code);
          const double memory = std::max(own(metric::kMemoryShare), 10 * own("dram_utilization"));
          const double compute = std::max(own(metric::kComputeShare), own("issue_slot_utilization"));
          if (verdict.code == "memory-bound") {
            EXPECT_GE(memory, std::max(60.0, compute));
          } else if (verdict.code == "compute-bound") {
            EXPECT_TRUE(compute < 0 || compute >= std::max(60.0, memory));
          } else if (verdict.code == "uncoalesced-loads") {
            EXPECT_THAT(own("gld_efficiency"), testing::AllOf(testing::Gt(0), testing::Le(50)));
          } else {
            ASSERT_EQ(verdict.code, "small-grid");
            EXPECT_LT(kernel.launch.blocks(), devicePropertiesOf(kernel.gpu->attributes).multiprocessors);
          }
        }
      }
    }
  }
  EXPECT_THAT(seen, testing::ElementsAre("compute-bound", "memory-bound", "small-grid", "uncoalesced-loads"));
}

}  // namespace
}  // namespace gpuline::test
