#include "core/import/database/cupti_tables.h"

#include <fmt/core.h>

#include "core/import/common/conventions.h"
#include "core/model/codec/keys.h"
#include "core/model/event_details.h"
#include "core/model/graph_node.h"
#include "core/model/kernel_launch.h"
#include "core/model/memory_operations.h"
#include "core/model/names.h"
#include "core/model/recorded_names.h"

namespace gpuline {
namespace {

std::optional<std::int64_t> unlessZero(std::int64_t number) {
  return number != 0 ? std::optional(number) : std::nullopt;
}

/// None where the source does not know it.
std::optional<MemoryKind> knownMemoryKind(int code) {
  const MemoryKind kind = memoryKindWithCode(code);
  return kind != MemoryKind::Unknown ? std::optional(kind) : std::nullopt;
}

// The columns that every table of GPU work starts with.
enum WorkColumn : int { kStart, kEnd, kDevice, kContext, kStream, kCorrelation, kGlobalPid, kOwn };

std::string activityTable(std::string_view kind) { return "CUPTI_ACTIVITY_KIND_" + std::string(kind); }

template <std::size_t Size>
std::array<std::int64_t, Size> integersFrom(const Statement& row, int first) {
  std::array<std::int64_t, Size> values{};
  for (std::int64_t& value : values) value = row.integer(first++);
  return values;
}

std::int64_t sizeIn(const Statement& row, int column) {
  const std::int64_t bytes = row.optionalInteger(column).value_or(-1);
  return bytes < 0 ? kNoValue : bytes;
}

int smallCode(std::int64_t code) { return static_cast<int>(std::clamp<std::int64_t>(code, -2, 255)); }

}  // namespace

void CuptiTables::readWork(std::string_view kind, std::vector<std::string_view> columns,
                           const std::function<Event(const Statement&)>& describe) {
  if (!hasTimes(database_, builder_, activityTable(kind))) return;
  columns.insert(columns.begin(),
                 {"start", "end", "deviceId", "contextId", "streamId", "correlationId", "globalPid"});
  database_.forEachRow(activityTable(kind), columns, [&](const Statement& row) {
    Event event = describe(row);
    event.correlation = row.integer(kCorrelation);
    const bool migration = event.kind == EventKind::Migration;
    const std::int64_t globalPid = row.integer(kGlobalPid);
    const TrackId track =
        tracks_.get({globalPid, row.integer(kDevice), row.integer(kStream), migration}, [&] {
          const ProcessId process = dialect_.processOf(globalPid);
          const std::int64_t device = dialect_.deviceOf(process, row.integer(kDevice));
          if (migration)
            return builder_.deviceTrack(TrackKind::GpuOther, process, device, std::nullopt,
                                        recorded::kUnifiedMemoryTrack);
          deviceOfContext_[{globalPid, row.integer(kContext)}] = row.integer(kDevice);
          return builder_.streamTrack(process, device, row.optionalInteger(kStream));
        });
    const Time start = row.integer(kStart);
    const Time end = row.integer(kEnd);
    // Nsight Systems counts from the session's start, so a start of 0 is lost only where the end is an epoch
    // away.
    constexpr Time kYear = 365 * 86'400'000'000'000;
    if ((end == 0 && !dialect_.zeroIsATime) || end < start || (start == 0 && end > kYear)) {
      builder_.addUntimed(track, event);
    } else {
      builder_.add(track, event, start, end);
    }
  });
}

std::int64_t CuptiTables::contextOf(const Statement& row) const {
  return dialect_.keepsOrigins ? row.integer(kContext) : 0;
}

DetailId CuptiTables::internWithContext(Attributes attributes, const Statement& row) {
  if (contextOf(row) != 0) attributes.push_back({attr::kContext, contextOf(row)});
  return builder_.sink().internDetail(attributes);
}

void CuptiTables::readKernels(std::string_view kind) {
  Memo<1, StringId> names;
  Memo<13, DetailId> shapes;
  const auto describeShape = [](const std::array<std::int64_t, 13>& s) {
    if (s[0] == 0) return Attributes();
    return attributesOf(KernelLaunch{.grid = Dim3{s[0], s[1], s[2]},
                                     .block = Dim3{s[3], s[4], s[5]},
                                     .registers = s[6],
                                     .staticShared = s[7],
                                     .dynamicShared = s[8],
                                     .localMemory = unlessZero(s[9]),
                                     .graph = unlessZero(s[10])});
  };
  readWork(
      kind,
      {"demangledName|name|shortName", "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ",
       "registersPerThread", "staticSharedMemory", "dynamicSharedMemory", "localMemoryPerThread", "graphId"},
      [&](const Statement& row) {
        Event event{.kind = EventKind::Kernel};
        const std::int64_t name = row.integer(kOwn);
        event.name = names.get({name}, [&] { return builder_.kernelName(database_.string(name)); });
        std::array<std::int64_t, 13> shape{};
        for (int i = 0; i < 11; ++i) shape[i] = row.integer(kOwn + 1 + i);
        shape[11] = contextOf(row);
        shape[12] = dialect_.keepsOrigins ? name : 0;
        const auto intern = [&](const Attributes& counters) {
          Attributes all = describeShape(shape);
          all.insert(all.end(), counters.begin(), counters.end());
          if (dialect_.keepsOrigins && database_.string(name).starts_with('_'))
            store(all, KernelLaunch{.symbol = database_.string(name)});
          return internWithContext(std::move(all), row);
        };
        const auto counters = dialect_.counters.empty() ? dialect_.counters.end()
                                                        : dialect_.counters.find(row.integer(kCorrelation));
        event.detail = counters == dialect_.counters.end() ? shapes.get(shape, [&] { return intern({}); })
                                                           : intern(counters->second);
        return event;
      });
}

void CuptiTables::readCopies(std::string_view kind) {
  Memo<7, Event> kinds;
  readWork(kind, {"bytes", "copyKind", "srcKind", "dstKind", "srcDeviceId", "dstDeviceId", "migrationCause"},
           [&](const Statement& row) {
             const auto own = integersFrom<6>(row, kOwn + 1);
             const std::array key = {own[0], own[1], own[2], own[3], own[4], own[5], contextOf(row)};
             Event event = kinds.get(key, [&] {
               // Nsight Systems lists unified-memory migrations among the copies, as kinds 11 to 13.
               const int copyKind = smallCode(key[0]);
               const bool migration = copyKind >= 11 && copyKind <= 13;
               const CopyDirection direction = !migration       ? CopyDirection::withCode(copyKind)
                                               : copyKind == 13 ? kDeviceToDevice
                                                                : CopyDirection::withCode(copyKind - 10);
               const auto memory = [&](int column) {
                 return row.isNull(column)
                            ? std::nullopt
                            : knownMemoryKind(smallCode(row.integer(column)) + dialect_.memoryKindOffset);
               };
               MemoryCopy copy{.source = memory(kOwn + 2), .target = memory(kOwn + 3)};
               if (direction != CopyDirection()) copy.direction = direction;
               if (direction == kPeerToPeer && !row.isNull(kOwn + 4)) {
                 copy.sourceDevice = key[3];
                 copy.targetDevice = key[4];
               }
               if (migration && key[5] != 0) copy.cause = migrationCauseWithCode(key[5]);
               return Event{
                   .name = builder_.sink().internName(migration ? recorded::migrationName(direction.text())
                                                                : copyName(direction.text())),
                   .detail = internWithContext(attributesOf(copy), row),
                   .kind = migration ? EventKind::Migration : EventKind::Copy};
             });
             event.value = sizeIn(row, kOwn);
             return event;
           });
}

std::vector<CuptiTables::EventRecord> CuptiTables::readEventRecords() {
  std::vector<EventRecord> records;
  database_.forEachRow(activityTable("CUDA_EVENT"), {"globalPid", "eventId", "correlationId", "streamId"},
                       [&](const Statement& row) {
                         records.push_back({row.integer(0), row.integer(1), row.integer(2), row.integer(3)});
                       });
  std::sort(records.begin(), records.end());
  return records;
}

void CuptiTables::readWaits() {
  enum : std::int64_t { kEventSync = 1, kStreamWaitsForEvent = 2 };
  database_.forEachRow(activityTable("CONTEXT"), {"contextId", "deviceId"},
                       [&](const Statement& row) { deviceOfContext_[{0, row.integer(0)}] = row.integer(1); });
  const std::vector<EventRecord> records = readEventRecords();
  Memo<3, DetailId> details;
  const auto readWait = [&](const Statement& row) {
    if (row.integer(kEnd) == 0 && !dialect_.zeroIsATime) return builder_.countUnread("waits without times");
    const std::int64_t globalPid = row.integer(kGlobalPid);
    const ProcessId process = dialect_.processOf(globalPid);
    // CUPTI's record names no device, and Nsight Systems may write 0 in that column, so the context decides.
    const auto known = deviceOfContext_.find({globalPid, row.integer(kContext)});
    const std::int64_t cudaDevice = known != deviceOfContext_.end() ? known->second : row.integer(kDevice);
    const std::int64_t type = row.integer(kOwn);
    Event event{.correlation = static_cast<std::uint64_t>(row.integer(kCorrelation)),
                .name = builder_.sink().internName(waitName(smallCode(type))),
                .kind = EventKind::Sync};
    // An id that does not apply has all its 32 bits set.
    const auto idIn = [&](int column) {
      return row.isNull(column) ? -1 : static_cast<std::int32_t>(row.integer(column));
    };
    const std::int64_t stream = idIn(kStream);
    const std::int64_t awaited = type == kEventSync || type == kStreamWaitsForEvent ? idIn(kOwn + 1) : -1;
    // It waits for the last time that the event was recorded before it.
    const auto next = std::lower_bound(records.begin(), records.end(),
                                       EventRecord{globalPid, awaited, row.integer(kCorrelation), -1});
    const bool found = awaited >= 0 && next != records.begin() && next[-1].globalPid == globalPid &&
                       next[-1].event == awaited;
    if (found) event.value = next[-1].correlation;
    const std::int64_t awaitedStream = found ? next[-1].stream : -1;
    event.detail = details.get({stream, awaitedStream, awaited}, [&] {
      Synchronization wait;
      if (stream > 0) wait.waitingStream = stream;
      if (awaitedStream >= 0) wait.awaitedStream = awaitedStream;
      if (awaited >= 0) wait.awaitedEvent = awaited;
      return builder_.sink().internDetail(attributesOf(wait));
    });
    builder_.add(builder_.deviceTrack(TrackKind::GpuOther, process, dialect_.deviceOf(process, cudaDevice),
                                      std::nullopt, recorded::kWaitsTrack),
                 event, row.integer(kStart), row.integer(kEnd));
  };
  database_.forEachRow(activityTable("SYNCHRONIZATION"),
                       {"start", "end", "deviceId", "contextId", "streamId", "correlationId", "globalPid",
                        "syncType|type", "eventId|cudaEventId"},
                       readWait);
}

void CuptiTables::readMemsets() {
  Memo<3, DetailId> details;
  readWork("MEMSET", {"bytes", "value", "memoryKind|memKind"}, [&](const Statement& row) {
    const std::int64_t value = row.optionalInteger(kOwn + 1).value_or(kNoValue);
    const int memory =
        row.isNull(kOwn + 2) ? 0 : smallCode(row.integer(kOwn + 2)) + dialect_.memoryKindOffset;
    const auto describe = [&] {
      return internWithContext(
          attributesOf(MemoryFill{row.optionalInteger(kOwn + 1), knownMemoryKind(memory)}), row);
    };
    return Event{.value = sizeIn(row, kOwn),
                 .name = builder_.sink().internName(kMemsetName),
                 .detail = details.get({value, memory, contextOf(row)}, describe),
                 .kind = EventKind::Memset};
  });
}

void CuptiTables::readWholeGraphs() {
  readWork("GRAPH_TRACE", {"graphId", "graphExecId"}, [&](const Statement& row) {
    builder_.addNote(kWholeGraphsNote);
    const Attributes ids = attributesOf(GraphNode{row.optionalInteger(kOwn), row.optionalInteger(kOwn + 1)});
    return Event{.name = builder_.sink().internName(
                     row.isNull(kOwn) ? "CUDA graph" : fmt::format("Graph {}", row.integer(kOwn))),
                 .detail = builder_.sink().internDetail(ids),
                 .kind = EventKind::Graph};
  });
}

void CuptiTables::read() {
  for (const char* kind : {"CONCURRENT_KERNEL", "KERNEL", "CDP_KERNEL"}) readKernels(kind);
  for (const char* kind : {"MEMCPY", "MEMCPY2"}) readCopies(kind);
  readMemsets();
  readWholeGraphs();
  readWaits();
}

bool hasTimes(TraceDatabase& database, TraceBuilder& builder, std::string_view table) {
  if (!database.has(table)) return false;
  if (database.hasColumn(table, "start") && database.hasColumn(table, "end")) return true;
  std::int64_t rows = 0;
  database.forEachRow(table, {""}, [&](const Statement&) { ++rows; });
  builder.countRepair(
      {"rows_without_times", "A table has no start or no end column, so its rows were skipped.", true},
      fmt::format("in {}", table), rows);
  return false;
}

std::string uuidText(std::string_view stored) {
  std::string text;
  if (stored.size() == 16) {
    for (std::size_t i = 0; i < stored.size(); ++i) {
      text += fmt::format("{}{:02x}", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "",
                          static_cast<unsigned char>(stored[i]));
    }
  } else {
    text = stored.substr(stored.starts_with("GPU-") ? 4 : 0);
  }
  return text.size() != 36 || text.find_first_not_of("0-") == std::string::npos ? "" : "GPU-" + text;
}

}  // namespace gpuline
