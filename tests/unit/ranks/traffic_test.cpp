#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>

#include "core/io/database.h"
#include "core/load/load.h"
#include "core/ranks/rank_analysis.h"
#include "core/store/session_writer.h"
#include "tests/support/json_answer.h"

namespace gpuline::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class TracedCollectives : public testing::Test {
 protected:
  /// Times are in microseconds.
  void add(const char* category, const std::string& name, int start, int length, json args = json::object()) {
    const bool onGpu = category == std::string_view("kernel");
    if (onGpu) args.update({{"device", 0}, {"stream", 7}});
    events_.push_back({{"ph", "X"},
                       {"cat", category},
                       {"name", name},
                       {"pid", onGpu ? 0 : 50},
                       {"tid", onGpu ? 7 : 50},
                       {"ts", start},
                       {"dur", length},
                       {"args", args}});
  }
  /// The kernel comes before its launch, as in PyTorch's files.
  void launch(const std::string& kernel, int called, int start, int length, json args = json::object()) {
    args["correlation"] = ++correlation_;
    add("kernel", kernel, start, length, args);
    add("cuda_runtime", "cudaLaunchKernel", called, 1, {{"correlation", correlation_}});
  }
  void finishRank(int rank, int worldSize) {
    std::filesystem::create_directories(dir_ / "job");
    writeFile(dir_ / "job" / fmt::format("{}.json", rank),
              json{{"distributedInfo", {{"rank", rank}, {"world_size", worldSize}}},
                   {"host_name", "node"},
                   {"baseTimeNanoseconds", 0},
                   {"traceEvents", std::exchange(events_, {})}}
                  .dump());
  }
  static json argumentsOf(const char* operation, int in, int out, int size) {
    return {{"Collective name", operation}, {"In msg nelems", in},
            {"Out msg nelems", out},        {"dtype", "Float"},
            {"Group size", size},           {"Process Group Name", "0"}};
  }
  json answer(const char* command = "ranks") const { return jsonFromGpuline({command, dir_ / "job"}); }

  TempDir dir_;
  json events_;
  int correlation_ = 0;
};

TEST_F(TracedCollectives, BandwidthLeavesOutWaitingWhereItIsKnownAndElseIsALowerBound) {
  for (int rank = 0; rank < 4; ++rank) {
    const int early = rank == 3 ? 0 : 300;
    launch("ncclDevKernel_Generic", 1, 1000 - early, 100 + early,
           argumentsOf("allreduce", 250'000, 250'000, 4));
    launch("custom_ring", 3, 2000, 100, argumentsOf("_allgather_base", 250'000, 1'000'000, 4));
    launch("ncclDevKernel_Broadcast_RING_LL", 5, 3000, 100);
    finishRank(rank, 4);
    if (rank > 0) continue;
    const json alone = answer()["operations"].at(1);
    EXPECT_EQ(alone["bytes"], 1'000'000);
    EXPECT_DOUBLE_EQ(alone["bus_bytes_per_s"], 3.75e9);
    EXPECT_EQ(alone["bandwidth_is_lower_bound"], true);
    EXPECT_THAT(runGpuline({"ranks", dir_ / "job"}).out,
                testing::AllOf(HasSubstr("≥ 3.75 GB/s"), HasSubstr("lower bound")));
  }
  const json operations = answer()["operations"];
  EXPECT_EQ(operations.at(0)["name"], "AllGather");
  EXPECT_DOUBLE_EQ(operations[0]["bus_bytes_per_s"], 30e9);
  EXPECT_EQ(operations.at(1)["bytes"], 4'000'000);
  EXPECT_DOUBLE_EQ(operations[1]["algorithm_bytes_per_s"], 10e9);
  EXPECT_DOUBLE_EQ(operations[1]["bus_bytes_per_s"], 15e9);
  EXPECT_EQ(operations[1]["bandwidth_is_lower_bound"], false);
  EXPECT_EQ(operations.at(2)["bytes"], nullptr);
  EXPECT_EQ(operations[2]["bus_bytes_per_s"], nullptr);

  // All ranks' parts of a collective share an id, which no other has.
  std::map<std::uint32_t, std::set<Time>> endsById;
  const SessionPtr session = loadSession({dir_ / "job"});
  const RankAnalysis analysis = analyseRanks(*session);
  session->visitEvents(session->tracksOf(TrackKind::Stream), {}, [&](TrackId track, const Event& kernel) {
    endsById[analysis.splitOf(track, kernel.start)->id].insert(kernel.end());
    return true;
  });
  EXPECT_THAT(endsById, testing::AllOf(testing::SizeIs(3),
                                       testing::Each(testing::Pair(testing::_, testing::SizeIs(1)))));
}

TEST_F(TracedCollectives, ArgumentsOnTheOperatorCountForItsCollectiveAndNotForItsOtherKernels) {
  add("cpu_op", "record_param_comms", 10, 20, argumentsOf("allreduce", 1000, 1000, 2));
  launch("void at::native::reduce_kernel<512>(int)", 12, 100, 7);
  launch("vendor_ring", 20, 200, 50, {{"grid", {4, 1, 1}}});
  add("cpu_op", "record_param_comms", 40, 20, argumentsOf("wait", 0, 0, 1));
  launch("vendor_ring", 45, 300, 9);
  launch("vendor_ring", 70, 400, 11);
  finishRank(0, 2);
  EXPECT_EQ(answer("analyze")["devices"].at(0)["communication_ns"], 50'000);
  const json operations = answer()["operations"];
  ASSERT_EQ(operations.size(), 1U);
  EXPECT_EQ(operations[0]["collectives"], 1);
  EXPECT_EQ(operations[0]["bytes"], 4000);
}

TEST_F(TracedCollectives, AnOperatorsKernelsAreFoundByItsIdAndItsBytesCountOnce) {
  json arguments = argumentsOf("allreduce", 1000, 1000, 2);
  arguments["External id"] = 77;
  add("cpu_op", "record_param_comms", 10, 20, arguments);
  for (const int stage : {1, 2})
    add("kernel", "vendor_ring", 100 * stage, 50,
        {{"External id", 77}, {"correlation", stage}, {"grid", {stage, 1, 1}}});
  finishRank(0, 2);
  const json operation = answer()["operations"].at(0);
  EXPECT_EQ(operation["bytes"], 4000);
  EXPECT_DOUBLE_EQ(operation["algorithm_bytes_per_s"], 40e6);
}

TEST_F(TracedCollectives, AWaitForAPeersNextProfilingCycleIsSetAsideInDigestsToo) {
  std::filesystem::create_directory(dir_ / "cycles");
  for (int rank = 0; rank < 2; ++rank) {
    for (int cycle = 0; cycle < 2; ++cycle) {
      for (int step = 0; step < 4; ++step) {
        const int start = 1000 + cycle * 900'000 + step * 1000;
        const int early = rank == 0 && cycle == 1 && step == 0 ? 500'000 : 0;
        launch("ncclDevKernel_AllReduce", start - early - 5, start - early, 100 + early);
      }
      finishRank(rank, 2);
      std::filesystem::rename(dir_ / "job" / fmt::format("{}.json", rank),
                              dir_ / "cycles" / fmt::format("{}.{}.json", rank, cycle));
    }
  }
  ASSERT_EQ(runGpuline({"ranks", dir_ / "cycles", "--digest", dir_ / "job/digest"}).status, 0);
  for (const json& ranks : {jsonFromGpuline({"ranks", dir_ / "cycles"}), answer()}) {
    EXPECT_EQ(ranks["straggler"], nullptr);
    EXPECT_EQ(ranks["ranks"].at(0)["started_apart_ns"], 500'000'000);
  }
}

TEST_F(TracedCollectives, OlderTracesGiveThemInAnAnnotationsShapes) {
  for (int rank = 0; rank < 2; ++rank) {
    const json shapes = {{"Input Dims", json::array({{2, 50}})}, {"Input type", {"float"}}};
    add("user_annotation", "nccl:all_to_all", 10, 20, shapes);
    launch("ncclKernel_SendRecv_RING_SIMPLE", 20, 200, 50);
    add("user_annotation", "nccl:_all_gather_base", 40, 20, shapes);
    launch("ncclKernel_AllGather_RING_LL", 45, 300, 50);
    finishRank(rank, 2);
    // A rank's share says nothing of the whole while the group's size is unknown.
    EXPECT_EQ(answer()["operations"].at(0)["bytes"], rank == 0 ? json() : json(2 * 800));
  }
  EXPECT_EQ(answer()["operations"].at(1)["name"], "AllToAll");
  EXPECT_EQ(answer()["operations"].at(1)["bytes"], 2 * 400);
}

TEST_F(TracedCollectives, NcclsRangesGiveThemToTheKernelOfTheirCallOrGroup) {
  const auto writer = SessionWriter::create(dir_ / "job");
  writer->setRun({.source = "capture"});
  const ProcessId process = writer->addProcess({.pid = 1});
  const TrackId stream = writer->addTrack({TrackKind::Stream, process, writer->addDevice({}), 7});
  const TrackId calls = writer->addTrack({.kind = TrackKind::Api, .process = process, .thread = 1});
  const TrackId ranges =
      writer->addTrack({.kind = TrackKind::Ranges, .process = process, .thread = 1, .name = "NCCL"});
  Time now = 0;
  const auto call = [&](const char* name, Attributes payload = {}, bool launches = false) {
    payload.push_back({"NCCL communicator ID", "18000000000000000001"});
    now += 10'000;
    writer->addEvent(ranges, {.start = now,
                              .duration = 900,
                              .name = writer->internName(name),
                              .detail = writer->internDetail(payload),
                              .kind = EventKind::Range});
    if (!launches) return;
    const auto correlation = static_cast<std::uint64_t>(now);
    writer->addEvent(calls, {.start = now + 10,
                             .duration = 5,
                             .correlation = correlation,
                             .name = writer->internName("cuLaunchKernelEx"),
                             .kind = EventKind::DriverCall});
    writer->addEvent(stream, {.start = now + 2000,
                              .duration = 1000,
                              .correlation = correlation,
                              .name = writer->internName("ncclDevKernel_AllReduce_Sum_f32_RING_LL"),
                              .kind = EventKind::Kernel});
  };
  const auto sized = [](std::int64_t bytes) { return Attributes{{"Message size [bytes]", bytes}}; };
  call("ncclCommInitRank", {{"No. of ranks", 8}});
  call("ncclAllReduce", sized(999));  // Captured into a graph.
  call("ncclReduceScatter", sized(1000), true);
  for (const char* start : {"ncclGroupStart", "ncclGroupStart"}) call(start);
  call("ncclAllReduce", sized(100));
  call("ncclGroupEnd");
  call("ncclAllReduce", sized(20));
  call("ncclGroupEnd", {}, true);
  call("ncclGroupStart");
  for (const char* name : {"ncclSend", "ncclRecv", "ncclRecv"}) call(name, sized(7));
  call("ncclGroupEnd", {}, true);
  writer->finish();

  const json operations = answer()["operations"];
  ASSERT_EQ(operations.size(), 3U);
  EXPECT_EQ(operations[0]["bytes"], 120);
  EXPECT_EQ(operations[1]["bytes"], 8000);
  EXPECT_DOUBLE_EQ(operations[1]["bus_bytes_per_s"], 7e9);
  EXPECT_EQ(operations[2]["bytes"], 14);
  EXPECT_EQ(answer()["groups"].at(0)["group"], "18000000000000000001");
}

TEST_F(TracedCollectives, NsightsExportsGiveThemAsBlobsOrAsJson) {
  const std::string header =
      "0100000000000000"
      "0500000100000000"
      "1000000000000000"
      "3000000000000000";
  const std::string blob = header +
                           "FFFFFFFFFFFFFFFF"
                           "0010000000000000";
  // A blob that is cut anywhere gives no size.
  std::string cut;
  for (std::size_t length = 0; length < blob.size(); length += 2)
    cut += fmt::format(", ({0}, {0} + 9, 59, 'ncclBroadcast', 5 << 24, NULL, x'{1}')", 1000 + 10 * length,
                       blob.substr(0, length));
  Database::openForWriting(dir_ / "job")
      .execute(R"(BEGIN;
    CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value); INSERT INTO StringIds VALUES (1, 'ncclDevKernel_Generic'), (2, 'cuLaunchKernelEx');
    CREATE TABLE NVTX_PAYLOAD_SCHEMA_ENTRIES(domainId, schemaId, idx, type, name, offset);
    INSERT INTO NVTX_PAYLOAD_SCHEMA_ENTRIES VALUES (1, 16777221, 0, 18, 'NCCL communicator ID', NULL), (1, 16777221, 1, 22, 'Message size [bytes]', 8);
    CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME(start, end, globalTid, correlationId, nameId);
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (12, 13, 5 << 24, 1, 2), (32, 33, 5 << 24, 2, 2), (1942, 1943, 5 << 24, 3, 2);
    CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, end, deviceId, streamId, correlationId, globalPid, demangledName);
    INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (100, 200, 0, 7, 1, 5 << 24, 1), (300, 400, 0, 7, 2, 5 << 24, 1), (2000, 2100, 0, 7, 3, 5 << 24, 1);
    CREATE TABLE NVTX_EVENTS(start, end, eventType, text, globalTid, jsonText, binaryData);
    INSERT INTO NVTX_EVENTS VALUES
      (10, 20, 59, 'ncclAllReduce', 5 << 24, '{"NCCL communicator ID": 18446744073709551615, "Message size [bytes]": 4}', NULL),
      (30, 40, 59, 'ncclAllReduce', 5 << 24, NULL, x')" +
               blob + "')" + cut + "; COMMIT");
  const json groups = answer()["groups"];
  ASSERT_EQ(groups.size(), 2U);
  EXPECT_EQ(groups[0]["group"], "18446744073709551615");
  EXPECT_EQ(groups[0]["bytes"], 4100);
  EXPECT_EQ(groups[0]["bus_bytes_per_s"], nullptr);
  EXPECT_EQ(groups[1]["operation"], "Broadcast");
  EXPECT_EQ(groups[1]["bytes"], nullptr);
}

}  // namespace
}  // namespace gpuline::test
