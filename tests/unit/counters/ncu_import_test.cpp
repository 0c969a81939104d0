#include <gmock/gmock.h>
#include <zstd.h>

#include <nlohmann/json.hpp>
#include <random>

#include "core/analysis/summary.h"
#include "core/counters/kernel_guide.h"
#include "core/load/load.h"
#include "core/model/device_properties.h"
#include "tests/support/json_answer.h"
#include "tests/unit/counters/ncu_files.h"

namespace gpuline::test {
namespace {

class NcuImport : public testing::Test {
 protected:
  SessionPtr load(const std::string& content) {
    const std::filesystem::path file = dir_ / ("file" + std::to_string(++files_));
    writeFile(file, content);
    return loadSession({file});
  }
  std::vector<KernelCounters> kernelsIn(const std::string& content) {
    return tabulateCounters(*load(content)).kernels;
  }
  nlohmann::json jsonOf(const std::vector<std::string>& arguments) const {
    return jsonFromGpuline(arguments, {.directory = dir_.path()});
  }
  static bool isPartial(const Session& session) { return stateOf(session) == SessionState::Partial; }

  const std::vector<NcuLaunch> two_ = {
      {.symbol = "_Z4copyPf",
       .metrics = {{metric::kDuration, 5000}, {metric::kMemoryShare, 90}, {metric::kComputeShare, 10}},
       .advice = "See @section:Memory:the tables@ and @url:the guide:https://example.org/a@."},
      {.symbol = "_Z4copyPf",
       .blocks = 4,
       .metrics = {{metric::kComputeShare, 3}, {metric::kMemoryShare, 2}, {metric::kDuration, 2000}}}};
  TempDir dir_;
  int files_ = 0;
};

constexpr std::string_view kLaunchTitles =
    R"("ID","Process ID","Kernel Name","Block Size","Grid Size","CC",)";

std::string metricRows(const std::vector<std::string>& rows) {
  std::string csv = std::string(kLaunchTitles) + R"("Metric Name","Metric Unit","Metric Value")" + '\n';
  for (const std::string& row : rows)
    csv += R"x("0","7","k(float *)","(256, 1, 1)","(90, 1, 1)","8.6",)x" + row + '\n';
  return csv;
}

TEST_F(NcuImport, AReportKeepsShapesApartAndInventsNoTimeline) {
  const std::string report = ncuReport(two_);
  std::string packed(ZSTD_compressBound(report.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), report.data(), report.size(), 1));
  for (const std::string& content : {report, packed}) {
    const std::vector<KernelCounters> kernels = kernelsIn(content);
    ASSERT_EQ(kernels.size(), 2U);
    EXPECT_EQ(kernels[0].name, "copy(float*)");
    EXPECT_EQ(kernels[0].verdicts.at(0).code, "memory-bound");
    EXPECT_THAT(kernels[0].remarks.advice, testing::ElementsAre("See the tables and the guide."));
    EXPECT_EQ(kernels[1].verdicts.at(0).code, "latency-bound");
    EXPECT_EQ(kernels[1].duration, 2000);
  }
  const nlohmann::json totals = jsonOf({"summary", "file1"})["totals"];
  EXPECT_EQ(totals["kernel_ns"], 7000);
  EXPECT_TRUE(totals["gpu_span_ns"].is_null());
  EXPECT_TRUE(jsonOf({"analyze", "file1"})["findings"].empty());
}

TEST_F(NcuImport, ACutReportKeepsWhatPrecedesAndSaysSo) {
  const std::string whole = ncuReport(two_);
  const std::size_t first = ncuReport({two_[0]}).size();
  for (std::size_t length = first + 1; length < whole.size(); length += 23) {
    const SessionPtr session = load(whole.substr(0, length));
    EXPECT_EQ(session->eventCount(), 1) << length;
    EXPECT_TRUE(isPartial(*session)) << length;
  }
  EXPECT_THROW(load(whole.substr(0, first - 1)), Error);
}

TEST_F(NcuImport, ADamagedLaunchIsCountedAndTheNextIsRead) {
  std::string report = ncuReport(two_);
  report[report.find("_Z4copyPf") - 2] = '\x2F';  // No field has wire type 7.
  const SessionPtr session = load(report);
  EXPECT_EQ(tabulateCounters(*session).kernels.at(0).duration, 2000);
  EXPECT_TRUE(isPartial(*session));

  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    report = ncuReport(two_);
    report[4 + random() % (report.size() - 4)] = static_cast<char>(random());
    try {
      for (const KernelCounters& kernel : kernelsIn(report)) EXPECT_FALSE(guideFor(kernel).headline.empty());
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("no kernel in it can be read"));
    }
  }
}

TEST_F(NcuImport, CsvUndoesLabelsScaledUnitsAndThousands) {
  const std::string csv =
      metricRows({R"("Duration","usecond","1,200.50")", R"("Memory Throughput","%","87.54")",
                  R"("Memory Throughput","Gbyte/second","1.50")",
                  R"("Dynamic Shared Memory Per Block","Kbyte/block","49.15")",
                  R"("Registers Per Thread","register/thread","32")",
                  R"("sm__cycles_elapsed.avg.per_second","cycle/nsecond","1.41")",
                  R"("smsp__inst_executed.sum","inst","12,345")", R"("Mem Busy","%","41.00")"});
  const SessionPtr session =
      load("==PROF== Connected to process 7\n" + std::string(20'000, 'x') + "\n" + csv + "done\n");
  EXPECT_FALSE(isPartial(*session));
  const KernelCounters kernel = tabulateCounters(*session).kernels.at(0);
  EXPECT_EQ(kernel.duration, 1'200'500);
  for (const auto& [name, value] : {std::pair(metric::kMemoryShare, 87.54),
                                    {"dram__bytes.sum.per_second", 1.5e9},
                                    {metric::kSmClock, 1.41e9},
                                    {"smsp__inst_executed.sum", 12345},
                                    {"metric Mem Busy (%)", 41}})
    EXPECT_DOUBLE_EQ(counterValue(kernel.stored, name).value_or(0), value) << name;
  EXPECT_EQ(occupancyOf(*kernel.gpu, kernel.launch).value().blocksPerMultiprocessor, 2);

  const SessionPtr cut = load(csv.substr(0, csv.find("12,345") + 4));
  EXPECT_TRUE(isPartial(*cut));
  EXPECT_EQ(counterValue(tabulateCounters(*cut).kernels.at(0).stored, "smsp__inst_executed.sum"),
            std::nullopt);
}

TEST_F(NcuImport, DamageInCsvIsPlacedByItsLine) {
  const SessionPtr session = load(metricRows({R"("Duration","ns","5")"}) + "1,7,k\n2,7,k");
  std::string messages;
  for (const Diagnosis& diagnosis : session->diagnoses()) messages += diagnosis.message;
  EXPECT_THAT(messages, testing::HasSubstr("the first at line 3."));
  EXPECT_THAT(messages, testing::HasSubstr("Reading stopped at line 4."));
}

TEST_F(NcuImport, TheRawPageReadsAlikeFromNcuAndFromASpreadsheet) {
  const std::string printed = std::string(kLaunchTitles) + R"x("dram__bytes.sum","gpu__time_duration.sum"
"","","","","","","Mbyte","ns"
"0","7","k","(256, 1, 1)","(90, 1, 1)","8.6","1,234.50","117,344"
)x";
  const std::string saved =
      "ID;Process ID;Kernel Name;Block Size;Grid Size;CC;dram__bytes.sum;gpu__time_duration.sum;\r\n"
      ";;;;;;Mbyte;ns;\r\n0;7;k;(256, 1, 1);(90, 1, 1);8,6;1.234,50;117.344;\r\n;;;;;;;;\r\n";
  for (const std::string& csv : {printed, saved}) {
    const KernelCounters kernel = kernelsIn(csv).at(0);
    EXPECT_EQ(kernel.duration, 117'344);
    EXPECT_EQ(counterValue(kernel.stored, metric::kDramBytes), 1234.5e6);
    EXPECT_EQ(devicePropertiesOf(kernel.gpu.value().attributes).computeMinor, 6);
  }
}

TEST_F(NcuImport, ALaunchWithoutADurationHasUnknownTimeAndNotZero) {
  EXPECT_EQ(kernelsIn(metricRows({R"("dram__bytes.sum","byte","64")"})).at(0).duration, std::nullopt);
  const nlohmann::json totals = jsonOf({"summary", "file1"})["totals"];
  EXPECT_EQ(totals["kernels"], 1);
  EXPECT_TRUE(totals["kernel_ns"].is_null());
}

std::string timelineWith(const std::vector<std::pair<std::string, int>>& namesAndBlocks) {
  nlohmann::json events;
  for (int start = 0; const auto& [name, blocks] : namesAndBlocks) {
    events.push_back({{"ph", "X"},
                      {"cat", "kernel"},
                      {"name", name},
                      {"ts", start += 100},
                      {"dur", 3},
                      {"args", {{"stream", 7}, {"grid", {blocks, 1, 1}}, {"block", {256, 1, 1}}}}});
  }
  return events.dump();
}

TEST_F(NcuImport, BesideATimelineItAttachesByNameAndShapeAndAddsNoLaunch) {
  writeFile(dir_ / "trace", timelineWith({{"copy(float*)", 50}, {"copy(float*)", 1000}, {"other()", 4}}));
  writeFile(dir_ / "report", ncuReport(two_));
  EXPECT_EQ(jsonOf({"summary", "report", "trace"})["totals"], jsonOf({"summary", "trace"})["totals"]);
  const CounterTable table = tabulateCounters(*loadSession({dir_ / "report", dir_ / "trace"}));
  ASSERT_EQ(table.kernels.size(), 2U);
  EXPECT_EQ(table.kernels[0].example.value().event.start, 200'000);
  EXPECT_EQ(table.kernels[0].timelineDuration, 3000);
  EXPECT_FALSE(table.kernels[1].example);
  EXPECT_THAT(table.notes, testing::Contains(testing::HasSubstr("1 attached kernel")));

  const nlohmann::json both =
      jsonOf({"kernel", "trace", "report", "--name", "copy", "--versus-name", "other"})["kernels"];
  EXPECT_EQ(both[0]["topics"]["limits"]["figures"]["memory_percent"], 90);
  EXPECT_EQ(both[1]["name"], "other()");
  EXPECT_TRUE(both[1]["topics"]["limits"].is_null());
  EXPECT_EQ(runGpuline({"kernel", dir_ / "trace", "--name", "absent"}).status, 1);
}

TEST_F(NcuImport, ANameMatchesInAnySpellingButNeverAnotherInstance) {
  const SessionPtr run =
      load(timelineWith({{"void k<8, true>(float const*)", 90}, {"void k<16, true>(float const*)", 90}}));
  const auto matched = [&](const std::string& name) {
    std::string csv = metricRows({R"("Duration","ns","10")"});
    csv.replace(csv.find("k(float *)"), 10, name);
    const KernelCounters kernel = tabulateCounters(*run->withAttached({load(csv)})).kernels.at(0);
    return kernel.example ? kernel.name : "";
  };
  EXPECT_EQ(matched("void k<(int)16, (bool)1>(const float *)"), "void k<16, true>(float const*)");
  EXPECT_EQ(matched("void k<(int)32, (bool)1>(const float *)"), "");
  EXPECT_EQ(matched("k"), "");
}

}  // namespace
}  // namespace gpuline::test
