#include <cupti_version.h>

#include "collector/wire/metric_set.h"
#include "collector/wire/samples.h"
#include "core/model/codec/keys.h"
#include "core/model/recorded_names.h"
#include "tests/recording/harness/recording.h"

namespace gpuline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kSectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kRequests = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum";

class Counters : public StandinTest {
 protected:
  /// For each kernel in order; -1 where it has none.
  static std::vector<double> sectorsOf(const Recording& run) {
    std::vector<double> values;
    for (const NamedEvent& kernel : run.events(EventKind::Kernel)) {
      const AttributeValue* value = findAttribute(kernel.detail, kSectors);
      values.push_back(value != nullptr ? std::get<double>(*value) : -1);
    }
    return values;
  }

  static bool saysDistorted(const Recording& run) {
    return textAttribute(run.session->run().attributes, attr::kNote).value_or("").find("distorts") !=
           std::string::npos;
  }

  /// Runs until each of these tracks has a sample.
  Recording sample(const Words& flags, const std::vector<std::string_view>& tracks) {
    std::filesystem::remove(dir_ / "end");
    std::filesystem::remove(sessionFile());
    Child child(recordCommand(puppet("cuda launch:1 sync await:end"), flags), options_);
    awaitSession([&](const Session& session) {
      return std::all_of(tracks.begin(), tracks.end(), [&](std::string_view name) {
        return std::any_of(session.tracks().begin(), session.tracks().end(),
                           [&](const Track& track) { return track.name == name; });
      });
    });
    writeFile(dir_ / "end", "");
    return collect(child.wait());
  }

  const Words program_ = puppet("cuda run:plain run:_Z7stridedv run:plain run:ncclDevKernel run:plain sync");
};

TEST_F(Counters, BelongToTheirOwnKernelsAndTheSessionWarnsOfReplay) {
  const Recording run = record(program_, {"--metrics", std::string("memory,") + kSectors});
  EXPECT_CODES(run);
  EXPECT_EQ(run.state(), "complete");
  EXPECT_THAT(sectorsOf(run), ElementsAre(4, 32, 4, -1, 4));
  const NamedEvent strided = run.only(EventKind::Kernel, "strided()");
  EXPECT_EQ(textAttribute(strided.detail, attr::kBlock), "32 x 1 x 1");
  EXPECT_EQ(textAttribute(strided.detail, "symbol"), "_Z7stridedv");
  EXPECT_TRUE(saysDistorted(run));
  EXPECT_THAT(textAttribute(run.session->run().attributes, attr::kMetrics).value_or(""),
              testing::StartsWith("memory,"));
}

TEST_F(Counters, AreCollectedForChosenKernelsAndLaunches) {
  const auto choose = [&](Words flags) {
    flags.insert(flags.end(), {"--metrics", kSectors});
    return record(program_, flags);
  };
  EXPECT_THAT(sectorsOf(choose({"--kernels", "^strided\\("})), ElementsAre(-1, 32, -1, -1, -1));
  EXPECT_THAT(sectorsOf(choose({"--launch-skip", "1", "--launch-count", "1"})),
              ElementsAre(-1, -1, 4, -1, -1));
  EXPECT_THAT(sectorsOf(choose({"--launch-count", "1", "--devices", "0,1"})), ElementsAre(4, 32, -1, -1, -1));
  const Recording none = choose({"--devices", "1"});
  EXPECT_CODES(none, "counters-missing");
  EXPECT_FALSE(saysDistorted(none));
}

TEST_F(Counters, ThreadsTakeTurnsAndGraphsAreLeftAlone) {
  const Recording threads = record({workloadProgram("launches"), "600", "4"},
                                   {"--metrics", kSectors, "--launch-skip", "100", "--launch-count", "300"});
  expectExactCounts(threads);
  EXPECT_THAT(sectorsOf(threads), testing::Contains(4).Times(300));
  const Recording graphs = record({workloadProgram("graphs"), "3"}, {"--metrics", kSectors});
  expectExactCounts(graphs);
  EXPECT_THAT(sectorsOf(graphs), testing::Contains(-1).Times(12));
}

TEST_F(Counters, SurviveAKillAndAFailedLaunch) {
  const Recording run = record(puppet("cuda oversized run:plain raise:9"), {"--metrics", kSectors});
  EXPECT_THAT(sectorsOf(run), ElementsAre(4));
}

TEST_F(Counters, ARefusalLeavesTheTimelineAndSaysWhatToDo) {
  for (const auto& [switches, words] :
       {std::pair("counters_error=35", "NVreg_RestrictProfilingToAdminUsers=0"),
        {"counters_error=26", "other profiler"},
        {"counters_fault=configure", "gpuline doctor"},
        {"counters_fault=decode", "gpuline doctor"}}) {
    setSwitches(switches);
    const Recording run = record(program_, {"--metrics", kSectors});
    EXPECT_EQ(run.status, 0);
    EXPECT_CODES(run, "counters-denied");
    EXPECT_THAT(run.diagnosis("counters-denied").advice, HasSubstr(words));
    EXPECT_EQ(run.launches(), 5);
    // The kernel whose replay could not be read has no time either.
    EXPECT_EQ(run.total("untimed_launches"), std::string_view(switches).ends_with("decode") ? 1 : 0);
    EXPECT_THAT(sectorsOf(run), testing::Each(-1));
  }
}

TEST_F(Counters, ValuesThatMayBeAnotherKernelsAreNotKept) {
  setSwitches("counters_fault=extra_range");
  const Recording run = record(program_, {"--metrics", kSectors});
  EXPECT_THAT(sectorsOf(run), testing::Each(-1));
  EXPECT_EQ(run.counter("kernels_without_counters"), 4);
}

TEST_F(Counters, APartOfAPresetThatTheChipLacksIsNamed) {
  setSwitches(std::string("lacks_metric=") + kRequests);
  const Recording run =
      record(program_, {"--metrics", std::string("gld_transactions_per_request,") + kSectors});
  EXPECT_THAT(run.diagnosis("counters-missing").evidence, ElementsAre(kRequests));
  EXPECT_THAT(sectorsOf(run), ElementsAre(4, 32, 4, -1, 4));
}

TEST_F(Counters, MistakesAreRefusedBeforeTheProgramStarts) {
  for (const auto& [flags, words] :
       std::map<Words, std::string>{{{"--metrics", "gld_eficiency"}, "gld_efficiency"},
                                    {{"--metrics", "memory,sm__cycles_actve.avg"}, "sm__cycles_active.avg"},
                                    {{"--metrics", "memory", "--kernels", "a["}, "regular expression"},
                                    {{"--metrics", "memory", "--sample-counters"}, "excludes"},
                                    {{"--kernels", "a"}, "--metrics"}}) {
    const RunResult result = run(recordCommand(puppet("say:started"), flags), options_);
    EXPECT_EQ(result.status, 2);
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, HasSubstr(words));
    EXPECT_FALSE(std::filesystem::exists(sessionFile()));
  }
}

TEST_F(Counters, NvidiasOwnLibraryJudgesTodaysNames) {
  const std::filesystem::path cupti = toolkitLibrary("libcupti.so.13");
  if (cupti.empty() || toolkitLibrary("libnvperf_host.so").empty())
    GTEST_SKIP() << "needs the toolkit's CUPTI";
  if (kSanitized) GTEST_SKIP() << "NVIDIA's library is not built for sanitizers";
  options_.environment["LD_LIBRARY_PATH"] = std::nullopt;
  const auto check = [&](const std::string& metric) {
    return run(recordCommand({"true"}, {"--cupti", cupti, "--metrics", metric}), options_);
  };
  EXPECT_EQ(check("lts__t_tag_requests.max").status, 0);
  EXPECT_THAT(check("lts__t_tag_reqests.max").err, HasSubstr("lts__t_tag_requests.max"));
  EXPECT_THAT(check("sm__cycles_active").err, HasSubstr("mean sm__cycles_active."));
}

TEST_F(Counters, SamplesBecomeTracksOfTheGpuInUse) {
  setSwitches("throttle_reasons=37,counters_fault=cycles_only");
  options_.environment["CUDA_VISIBLE_DEVICES"] = "1,0";
  const Recording run =
      sample({"--sample-counters", "--sample-clocks"}, {recorded::kMemoryWrite, recorded::kClocksThrottled});
  EXPECT_CODES(run);
  const NamedEvent kernel = run.only(EventKind::Kernel, "tick");
  const NamedEvent contextMade = run.only(EventKind::DriverCall, "cuDevicePrimaryCtxRetain");
  std::map<std::string, NamedEvent> last;
  for (const NamedEvent& event : run.events(EventKind::Sample)) {
    EXPECT_EQ(event.track.device, kernel.track.device);
    EXPECT_GT(event.event.start, contextMade.event.start);
    EXPECT_LT(event.event.start, *run.program().endTime + 60'000'000'000);
    last[event.track.name] = event;
  }
  EXPECT_EQ(last.size(), 10U);
  EXPECT_DOUBLE_EQ(last[std::string(recorded::kPower)].event.sample().value(), 201);
  EXPECT_EQ(textAttribute(last[std::string(recorded::kClocksThrottled)].detail, attr::kThrottleReasons),
            "power cap, temperature");
}

TEST_F(Counters, SamplingThatIsDeniedOrOverflowsSaysSo) {
  setSwitches("counters_error=35");
  const Recording denied = sample({"--sample-counters", "--sample-clocks"}, {recorded::kPower});
  EXPECT_CODES(denied, "counters-denied");
  setSwitches("counters_fault=overflow");
  EXPECT_EQ(sample({"--sample-counters"}, {recorded::kSmActive}).counter("sample_overflows"), 1);
}

TEST_F(Counters, SamplingKeepsToOnePassAndDropsItsFirstSample) {
  setSwitches("metrics_per_pass=3");
  const Recording run = sample({"--sample-counters"}, {recorded::kSmActive, recorded::kTensorActive});
  EXPECT_THAT(run.diagnosis("counters-missing").evidence,
              ElementsAre(recorded::kMemoryRead, recorded::kMemoryWrite));
  EXPECT_EQ(run.counter("calls_without_timing"), 0);
}

TEST(RealMetrics, ThoseThatAreSampledAreCutDownToOnePass) {
  const std::filesystem::path cupti = toolkitLibrary("libcupti.so.13");
  if (cupti.empty() || CUPTI_API_VERSION / 100 != 1300 || kSanitized)
    GTEST_SKIP() << "needs the toolkit's CUPTI 13.0";
  const wire::CounterLibrary library(cupti);
  for (const auto& [chip, passes, kept] : {std::tuple("TU104", 2, 2U), {"GH100", 1, 5U}, {"GB202", 2, 4U}}) {
    wire::MetricSet set(library, {chip, CUPTI_PROFILER_TYPE_PM_SAMPLING},
                        {wire::kSampledMetrics.begin(), wire::kSampledMetrics.end()});
    EXPECT_EQ(set.passes(), passes) << chip;
    set.keepToOnePass();
    EXPECT_EQ(set.passes(), 1) << chip;
    EXPECT_EQ(set.names().size(), kept) << chip;
    EXPECT_TRUE(set.has(0)) << chip;
  }
}

}  // namespace
}  // namespace gpuline::test
