#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "core/counters/device_memory.h"
#include "core/counters/roofline.h"
#include "core/counters/unified_memory.h"
#include "core/findings/analysis.h"
#include "core/load/load.h"
#include "core/model/codec/keys.h"
#include "core/model/recorded_names.h"
#include "core/store/session_writer.h"
#include "tests/support/json_answer.h"

namespace gpuline::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Time kMs = 1'000'000;

/// A recording of one GPU, made by hand.
class OneGpu : public testing::Test {
 protected:
  OneGpu() {
    writer_->addProcess({.pid = 1});
    writer_->addDevice({.attributes = {{attr::kGlobalMemory, std::int64_t{1000}}}});
  }

  TrackId track(TrackKind kind, std::string_view name = {}) {
    return writer_->addTrack({.kind = kind, .device = 0, .name = std::string(name)});
  }
  void add(TrackId on, std::string_view name, Event event, const Attributes& detail = {}) {
    event.name = writer_->internName(name);
    event.detail = writer_->internDetail(detail);
    writer_->addEvent(on, event);
  }
  SessionPtr finish() {
    writer_->finish();
    return writer_->session();
  }
  nlohmann::json jsonOf(const char* command) const { return jsonFromGpuline({command, dir_ / "run"}); }

  TempDir dir_;
  std::unique_ptr<SessionWriter> writer_ = SessionWriter::create(dir_ / "run");
};

std::vector<std::string> verdictCodes(const Attributes& attributes) {
  std::vector<std::string> codes;
  for (const KernelVerdict& verdict : judgeKernel(storedCounters(attributes))) codes.push_back(verdict.code);
  return codes;
}

TEST(MetricNames, OldNamesAndPresetsBecomeTodays) {
  const MetricRequest request = resolveMetrics(std::vector<std::string>{
      "flop_count_sp", "flop_count_sp_fma", "tlb_miss", "sm__cycles_active.sum", "gld_eficiency"});
  EXPECT_EQ(request.metrics.size(), 4U);
  EXPECT_THAT(request.notes, ElementsAre(HasSubstr("tensor cores"), HasSubstr("tlb_miss has no equivalent")));
  EXPECT_THAT(request.unknown, ElementsAre("gld_eficiency"));
  EXPECT_EQ(nearestMetricNames("gld_eficiency").at(0), "gld_efficiency");
  EXPECT_THAT(nearestMetricNames("zzzzzzzz"), IsEmpty());
  for (const MetricPreset& preset : metricPresets())
    EXPECT_THAT(resolveMetrics(std::vector{std::string(preset.name)}).unknown, IsEmpty());
  for (const OldMetric& old : oldMetrics()) EXPECT_FALSE(old.formula.empty() && old.note.empty()) << old.name;
}

TEST(MetricNames, FormulasAddWeighAndDivide) {
  const Counters stored = storedCounters({{"smsp__inst_issued.sum", 150.0},
                                          {"smsp__inst_executed.sum", std::int64_t{100}},
                                          {"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", 32.0},
                                          {"smsp__sass_data_bytes_mem_global_op_ld.sum", 128.0}});
  EXPECT_EQ(counterValue(stored, "inst_replay_overhead"), 0.5);
  EXPECT_EQ(counterValue(stored, "gld_coherent"), 4);
  EXPECT_EQ(counterValue(stored, "gld_incoherent"), 28);
  EXPECT_EQ(counterValue(stored, "gld_transactions_per_request"), std::nullopt);
}

TEST(Verdicts, FollowTheCountersAndClaimNoMore) {
  const auto shares = [](double memory, double compute) {
    return verdictCodes({{metric::kMemoryShare, memory}, {metric::kComputeShare, compute}});
  };
  EXPECT_THAT(shares(85, 65), ElementsAre("memory-bound"));
  EXPECT_THAT(shares(65, 85), ElementsAre("compute-bound"));
  EXPECT_THAT(shares(20, 30), ElementsAre("latency-bound"));
  EXPECT_THAT(verdictCodes({{metric::kMemoryShare, 20.0}}), IsEmpty());
  EXPECT_THAT(
      verdictCodes(
          {{"dram_utilization", "High (8)"}, {"gld_efficiency", "12.5%"}, {"gst_efficiency", "0.00%"}}),
      ElementsAre("memory-bound", "uncoalesced-loads"));
  EXPECT_THAT(verdictCodes({{"gld_efficiency", "100%"}, {"branch_efficiency", "99%"}}), IsEmpty());
}

TEST(Verdicts, AnOldLogGetsThemToo) {
  const TempDir dir;
  writeFile(
      dir / "log",
      "method,gputime,cputime,occupancy,gst_coherent,gst_incoherent,branch,divergent_branch\n"
      "transpose,10.0,12.0,0.5,0,900,100,40\ntranspose,30.0,32.0,0.5,0,1100,100,20\nmemcpyHtoD,1.0,2.0\n");
  const CounterTable table = tabulateCounters(*loadSession({dir / "log"}));
  EXPECT_THAT(table.columns, ElementsAre("gst_coherent", "gst_incoherent", "branch", "divergent_branch"));
  ASSERT_EQ(table.kernels.size(), 1U);
  EXPECT_EQ(table.kernels[0].duration, 20'000);
  EXPECT_EQ(counterValue(table.kernels[0].shown, "gst_incoherent"), 1000);
  EXPECT_EQ(table.kernels[0].verdicts.at(0).code, "uncoalesced-stores");
  EXPECT_EQ(table.kernels[0].verdicts.at(1).evidence, "30% of branches diverge.");
}

TEST_F(OneGpu, TheRooflinePlacesAKernelUnderItsCeiling) {
  writer_->setRun({.attributes = {{attr::kMetrics, "roofline"}, {attr::kReplayed, 1}}});
  Attributes values;
  for (const std::string& name : resolveMetrics(std::vector<std::string>{"roofline"}).metrics)
    values.push_back({name, 0.0});
  for (const auto& [name, value] :
       std::map<std::string, double>{{"smsp__sass_thread_inst_executed_op_ffma_pred_on.sum", 1e8},
                                     {metric::kDramBytes, 8e8},
                                     {metric::kDuration, 1e6},
                                     {metric::kDramBytesPerCycle, 1000},
                                     {metric::kDramClock, 1e9},
                                     {metric::kSmClock, 1e9},
                                     {metric::kSingleFmaPerCycle, 5000}}) {
    setAttribute(values, name, value);
  }
  add(track(TrackKind::Stream), "saxpy", {.duration = 50 * kMs, .kind = EventKind::Kernel}, values);
  const SessionPtr session = finish();
  const CounterTable table = tabulateCounters(*session);
  EXPECT_THAT(table.columns, Contains("flop_count_sp"));
  EXPECT_THAT(table.notes, Contains(HasSubstr("replayed")));
  const Roofline roofline = rooflineOf(table.kernels);
  ASSERT_EQ(roofline.points.size(), 1U);
  EXPECT_DOUBLE_EQ(roofline.points[0].intensity, 0.25);
  EXPECT_DOUBLE_EQ(roofline.points[0].flopsPerSecond, 2e11);
  ASSERT_EQ(roofline.ceilings.size(), 1U);
  EXPECT_DOUBLE_EQ(roofline.ceilings[0].ridge(), 10);
  EXPECT_THAT(runGpuline({"counters", dir_ / "run"}).out, HasSubstr("80% of what memory allows"));
  EXPECT_EQ(jsonOf("counters")["kernels"][0]["counters"]["flop_count_sp"], 2e8);
}

TEST_F(OneGpu, PeopleSeeOnlyTheRawNamesThatTheyAskedFor) {
  writer_->setRun({.attributes = {{attr::kMetrics, "roofline,gld_efficiency"}, {attr::kReplayed, 1}}});
  add(track(TrackKind::Stream), "saxpy", {.duration = kMs, .kind = EventKind::Kernel},
      {{metric::kDramBytes, 8e8}, {"flop_count_sp", 2e8}, {"gld_efficiency", 50.0}});
  finish();
  const std::string text = runGpuline({"counters", dir_ / "run"}).out;
  EXPECT_THAT(text, HasSubstr("gld_efficiency"));
  EXPECT_THAT(text, HasSubstr("Device memory traffic"));
  EXPECT_THAT(text, testing::Not(testing::AnyOf(HasSubstr(metric::kDramBytes), HasSubstr("flop_count"))));
  EXPECT_EQ(jsonOf("counters")["kernels"][0]["counters"][metric::kDramBytes], 8e8);
}

TEST_F(OneGpu, FaultsAreTiedToTheKernelsThatTheyStalled) {
  const TrackId stream = track(TrackKind::Stream);
  const TrackId faults = track(TrackKind::GpuOther, "Page faults");
  add(stream, "cold", {.start = 0, .duration = 10 * kMs, .kind = EventKind::Kernel});
  add(stream, "warm", {.start = 20 * kMs, .duration = kMs, .kind = EventKind::Kernel});
  for (const Time start : {1 * kMs, 3 * kMs, 8 * kMs})  // Two overlap, and the last outlasts the kernel.
    add(faults, recorded::kGpuFaults,
        {.start = start, .duration = 3 * kMs, .value = 5, .kind = EventKind::PageFault});
  add(faults, recorded::kThrashing, {.start = 2 * kMs, .kind = EventKind::PageFault});
  for (const Time start : {2 * kMs, 15 * kMs})
    add(faults, "Migration HtoD",
        {.start = start, .duration = 1000, .value = 4096, .kind = EventKind::Migration});
  const SessionPtr session = finish();
  const UnifiedMemory memory = analyseUnifiedMemory(*session);
  ASSERT_EQ(memory.kernels.size(), 1U);
  EXPECT_EQ(memory.kernels[0].name, "cold");
  EXPECT_EQ(memory.kernels[0].stalled, 7 * kMs);
  EXPECT_EQ(memory.kernels[0].faults, 15);
  EXPECT_EQ(memory.countOf(recorded::kGpuFaults), 15);
  EXPECT_EQ(memory.kernels[0].migratedBytes, 4096);
  EXPECT_EQ(memory.countOf("Migration HtoD"), 2);
  const std::vector<Finding> findings = analyse(*session).findings;
  const auto finding = std::find_if(findings.begin(), findings.end(),
                                    [](const Finding& f) { return f.code == "page-faults"; });
  ASSERT_NE(finding, findings.end());
  EXPECT_EQ(finding->cost, 7 * kMs);
  EXPECT_THAT(finding->advice, HasSubstr("cudaMemAdvise"));
}

TEST_F(OneGpu, WithoutFaultRecordsTheirMigrationsTell) {
  add(track(TrackKind::Stream), "cold", {.start = 0, .duration = 10 * kMs, .kind = EventKind::Kernel});
  add(track(TrackKind::Stream), "cold", {.start = 20 * kMs, .duration = 5 * kMs, .kind = EventKind::Kernel});
  const TrackId moves = track(TrackKind::GpuOther, "Unified memory");
  for (Time start = 0; const char* cause : {"Page fault", "Prefetch", "Speculative prefetch"}) {
    add(moves, "Migration HtoD",
        {.start = start += 2 * kMs, .duration = kMs, .value = 4096, .kind = EventKind::Migration},
        {{attr::kDirection, "HtoD"}, {attr::kMigrationCause, cause}});
  }
  const StalledKernel kernel = analyseUnifiedMemory(*finish()).kernels.at(0);
  EXPECT_EQ(kernel.stalled, 2 * kMs);
  EXPECT_EQ(kernel.faults, 0);
  EXPECT_EQ(kernel.launches, 1);
  EXPECT_EQ(kernel.allLaunches, 2);
  EXPECT_EQ(kernel.duration, 15 * kMs);
}

TEST(PrintedUnifiedMemory, KeepsItsSizesAndFaults) {
  const TempDir dir;
  writeFile(dir / "log",
            "==7== Profiling result:\n==7== Unified Memory profiling result:\n"
            "\"Device\",\"Count\",\"Avg Size\",\"Min Size\",\"Max Size\",\"Total Size\",\"Total Time\",\"\"\n"
            "\"G (0)\",2,1.000000MB,1.000000MB,1.000000MB,2.000000MB,1.000000ms,\"Host To Device\"\n"
            "\"G (0)\",,,,,3B,2.000000ms,\"Gpu page fault groups\"\nTotal CPU Page faults: 5\n");
  const UnifiedMemory memory = analyseUnifiedMemory(*loadSession({dir / "log"}));
  EXPECT_EQ(memory.countOf("Gpu page fault groups"), 3);
  EXPECT_EQ(memory.countOf(recorded::kCpuFault), 5);
  EXPECT_EQ(memory.totals.back().bytes, 2 << 20);
}

TEST_F(OneGpu, ThePeakAFailureAndLeaksListTheirAllocations) {
  const TrackId allocations = track(TrackKind::GpuOther, recorded::kAllocationsTrack);
  Time now = 0;
  const auto step = [&](std::string_view name, std::int64_t address, std::int64_t bytes,
                        std::uint8_t flags = 0) {
    add(allocations, name,
        {.start = now += 10,
         .value = bytes,
         .serial = address,
         .kind = EventKind::Allocation,
         .flags = flags});
  };
  add(writer_->addTrack({.kind = TrackKind::Ranges, .thread = 1}), "forward",
      {.start = 15, .duration = 10, .kind = EventKind::Range});
  step(recorded::kAllocate, 1, 100);
  step(recorded::kAllocate, 2, 700);
  step(recorded::kFree, 2, 700);
  step(recorded::kFree, 9, 5);
  step(recorded::kAllocate, 2, 300);
  step(recorded::kFailedAllocation, kNoValue, 900, kFailed);
  step(recorded::kFree, 2, 300);
  const SessionPtr session = finish();
  const DeviceMemory later = analyseDeviceMemory(*session, {{35, 55}}).at(0);
  EXPECT_EQ(later.allocations, 1);
  EXPECT_EQ(later.inUse.front().bytes, 105);
  EXPECT_EQ(later.peak.bytes, 400);
  EXPECT_EQ(later.neverFreed.bytes, 400);
  EXPECT_FALSE(later.failure);
  const DeviceMemory quiet = analyseDeviceMemory(*session, {{22, 28}}).at(0);
  EXPECT_EQ(quiet.peak.bytes, 805);
  EXPECT_EQ(quiet.peak.time, 22);

  const DeviceMemory memory = analyseDeviceMemory(*session).at(0);
  EXPECT_EQ(memory.peak.bytes, 805);
  EXPECT_EQ(memory.peak.unseenBytes, 5);
  EXPECT_EQ(memory.peak.largest.at(0).inside, "forward");
  EXPECT_EQ(memory.failure.value().bytes, 400);
  EXPECT_EQ(memory.failedBytes, 900);
  EXPECT_EQ(memory.neverFreed.largest.at(0).allocation.event.serial, 1);
  EXPECT_EQ(memory.neverFreed.allocations, 1);
  EXPECT_EQ(memory.unmatchedFrees, 1);
  EXPECT_EQ(jsonOf("memory")["devices"][0]["capacity"], 1000);
  EXPECT_THAT(runGpuline({"memory", dir_ / "run"}).out, HasSubstr("When 900 B could not be allocated"));
}

TEST_F(OneGpu, ALongCurveIsThinnedButKeepsItsPeak) {
  const TrackId allocations = track(TrackKind::GpuOther, recorded::kAllocationsTrack);
  std::mt19937 random(3);
  std::map<std::int64_t, std::int64_t> live;
  std::int64_t bytes = 0;
  std::int64_t peak = 0;
  for (Time time = 0; time < 30'000; ++time) {
    const auto [block, isNew] = live.emplace(random() % 50, 1 + random() % 1000);
    add(allocations, isNew ? recorded::kAllocate : recorded::kFree,
        {.start = time, .value = block->second, .serial = block->first, .kind = EventKind::Allocation});
    peak = std::max(peak, bytes += isNew ? block->second : -block->second);
    if (!isNew) live.erase(block);
  }
  const DeviceMemory memory = analyseDeviceMemory(*finish()).at(0);
  EXPECT_EQ(memory.peak.bytes, peak);
  EXPECT_EQ(memory.neverFreed.bytes, bytes);
  EXPECT_LT(memory.inUse.size(), 6100U);
  EXPECT_THAT(memory.inUse, Contains(testing::Field(&MemorySample::bytes, peak)));
  EXPECT_EQ(memory.inUse.back().bytes, bytes);
}

TEST(PyTorchMemory, OnlyTheGpusAllocationsCount) {
  const TempDir dir;
  const auto event = [](int time, int type, int bytes) {
    return nlohmann::json{
        {"ph", "i"},
        {"cat", "cpu_instant_event"},
        {"name", "[memory]"},
        {"pid", 1},
        {"tid", 1},
        {"ts", time},
        {"args",
         {{"Device Type", type}, {"Device Id", type == 0 ? -1 : 2}, {"Addr", 64 + type}, {"Bytes", bytes}}}};
  };
  const nlohmann::json events = {event(1, 1, 512), event(2, 0, 4096), event(3, 1, -512)};
  writeFile(dir / "trace", nlohmann::json{{"schemaVersion", 1}, {"traceEvents", events}}.dump());
  const std::vector<DeviceMemory> memory = analyseDeviceMemory(*loadSession({dir / "trace"}));
  ASSERT_EQ(memory.size(), 1U);
  EXPECT_EQ(memory[0].gpu, 2);
  EXPECT_EQ(memory[0].peak.bytes, 512);
  EXPECT_EQ(memory[0].neverFreed.bytes, 0);
}

/// Each step is a time and the arguments of an event.
DeviceMemory memoryOfPyTorch(const std::vector<std::pair<int, nlohmann::json>>& steps) {
  nlohmann::json events;
  for (auto [time, args] : steps) {
    args.update({{"Device Type", 1}, {"Device Id", 0}});
    events.push_back(
        {{"ph", "i"}, {"name", "[memory]"}, {"pid", 1}, {"tid", 1}, {"ts", time}, {"args", args}});
  }
  const TempDir dir;
  writeFile(dir / "trace", events.dump());
  return analyseDeviceMemory(*loadSession({dir / "trace"})).at(0);
}

TEST(PyTorchMemory, TheAllocatorsTotalsIncludeWhatCameBefore) {
  const auto step = [](int time, int address, int bytes, int total, int reserved) {
    return std::pair(
        time,
        nlohmann::json{
            {"Addr", address}, {"Bytes", bytes}, {"Total Allocated", total}, {"Total Reserved", reserved}});
  };
  // The first two fall in one tick of the clock.
  const DeviceMemory memory = memoryOfPyTorch({step(1, 1, 50, 1050, 2000), step(1, 2, 30, 1080, 4000),
                                               step(2, 9, -200, 880, 4000), step(3, 1, -50, 830, 3000)});
  EXPECT_EQ(memory.inUse.front().bytes, 1000);
  EXPECT_EQ(memory.peak.bytes, 1080);
  EXPECT_EQ(memory.peak.unseenBytes, 1000);
  EXPECT_EQ(memory.peak.allocations, 2);
  EXPECT_EQ(memory.neverFreed.bytes, 830);
  EXPECT_EQ(memory.neverFreed.unseenBytes, 800);
  EXPECT_EQ(memory.reserved, 4000);
}

TEST(PyTorchMemory, WithoutAddressesFreesAreMatchedBySize) {
  const auto step = [](int time, int bytes) { return std::pair(time, nlohmann::json{{"Bytes", bytes}}); };
  const DeviceMemory memory =
      memoryOfPyTorch({step(1, 64), step(2, 64), step(3, -500), step(4, -64), step(5, 8)});
  EXPECT_EQ(memory.allocations, 3);
  EXPECT_EQ(memory.peak.bytes, 628);
  EXPECT_EQ(memory.neverFreed.bytes, 72);
  EXPECT_FALSE(memory.hasAddresses);
  EXPECT_FALSE(memory.reserved);
}

TEST(ImportedCounters, ShowWhicheverFileComesFirst) {
  const TempDir folder;
  writeFile(folder / "log", "method,gputime,branch\ncounted,1.5,77\n");
  writeFile(folder / "json",
            R"([{"ph":"X","cat":"kernel","name":"other","ts":1,"dur":2,"args":{"stream":7,"Seq":5}}])");
  for (const auto& [first, second] : {std::pair("log", "json"), {"json", "log"}}) {
    const CounterTable table = tabulateCounters(*loadSession({folder / first, folder / second}));
    ASSERT_EQ(table.kernels.size(), 1U) << first;
    EXPECT_EQ(table.kernels[0].name, "counted");
    EXPECT_THAT(table.columns, ElementsAre("branch"));
  }
}

}  // namespace
}  // namespace gpuline::test
