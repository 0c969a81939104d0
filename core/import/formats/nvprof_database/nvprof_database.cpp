// The databases of nvprof and the Visual Profiler.

#include <fmt/core.h>

#include "core/import/common/conventions.h"
#include "core/import/database/cupti_tables.h"
#include "core/import/format.h"
#include "core/import/formats/nvprof_database/nvprof_device_columns.h"
#include "core/import/formats/nvprof_database/nvprof_metric_ids.h"
#include "core/import/formats/nvprof_database/nvprof_samples.h"
#include "core/model/codec/keys.h"
#include "core/model/default_streams.h"
#include "core/model/memory_operations.h"
#include "core/model/names.h"
#include "core/model/recorded_names.h"
#include "core/model/run_facts.h"

namespace gpuline {
namespace {

// CUPTI's kinds of object that a name, marker or overhead belongs to.
enum ObjectKind : std::int64_t { kProcessObject = 1, kThreadObject = 2, kStreamObject = 5 };

/// A little-endian number inside a blob, or 0 past its end.
std::uint64_t numberIn(std::string_view blob, std::size_t offset, std::size_t length = 4) {
  std::uint64_t value = 0;
  if (blob.size() < offset + length) return 0;
  while (length-- > 0) value = value << 8 | static_cast<unsigned char>(blob[offset + length]);
  return value;
}

class NvprofReader {
 public:
  NvprofReader(TraceDatabase& database, TraceBuilder& builder)
      : database_(database), builder_(builder), sink_(builder.sink()), process_(builder.addProcess()) {}

  void read() {
    std::string description = "nvprof database";
    database_.forEachRow("Version", {"version"}, [&](const Statement& row) {
      description = fmt::format("nvprof database, schema {}", row.integer(0));
    });
    builder_.setFormat("nvprof-db", description);
    declareContents(builder_.run(), {.counters = true});
    builder_.run().unixOffset = 0;
    builder_.explainEmptiness(
        builder_.label() +
            " is a valid nvprof database, but holds no GPU work, API calls or ranges. It does not say why.",
        "The usual causes: profiling was off from the start and never turned on, the program ended before "
        "nvprof flushed, or it did no CUDA work. Record it with `gpuline record`, which says which it was.");
    database_.loadStrings("StringTable", "_id_");
    readDevices();
    readNames();
    CuptiTables(database_, builder_,
                {[&](std::int64_t) { return process_; },
                 [](ProcessId, std::int64_t device) { return device; }, 0, readCounters(), false, true})
        .read();
    readCalls("RUNTIME", EventKind::RuntimeCall, runtimeCallName);
    readCalls("DRIVER", EventKind::DriverCall, driverCallName);
    readMarkers();
    readUnifiedMemory();
    readAllocations();
    readOverhead();
    for (const char* kind : {"OPENACC_DATA", "OPENACC_LAUNCH", "OPENACC_OTHER"}) readOpenAcc(kind);
    readNvprofSamples(database_, builder_, process_);
    database_.finish([](std::string_view table) {
      static const std::set<std::string_view> kDescriptions = {"DEVICE_ATTRIBUTE", "EXTERNAL_CORRELATION",
                                                               "FUNCTION",         "MODULE",
                                                               "NVLINK",           "PCIE",
                                                               "SOURCE_LOCATOR",   "STREAM"};
      return table.ends_with("CCFFMessage") ||
             (table.starts_with(kPrefix) && kDescriptions.contains(table.substr(kPrefix.size())));
    });
  }

 private:
  static constexpr std::string_view kPrefix = "CUPTI_ACTIVITY_KIND_";

  struct MarkerData {
    std::int64_t id = 0;
    std::int64_t payload = kNoValue;
    std::int64_t color = -1;
    std::uint32_t category = 0;
    bool realPayload = false;
  };

  void rows(std::string_view kind, const std::vector<std::string_view>& columns,
            const std::function<void(const Statement&)>& visit) {
    database_.forEachRow(std::string(kPrefix).append(kind), columns, visit);
  }

  std::string text(std::int64_t key) { return key == 0 ? "" : database_.string(key); }

  /// Thread ids are unsigned 32-bit numbers, some of them stored as signed.
  TrackId threadTrack(TrackKind kind, std::int64_t thread, std::string_view name = {}) {
    return builder_.threadTrack(kind, process_, static_cast<std::uint32_t>(thread), name);
  }

  void readDevices() {
    std::vector<std::string_view> columns = {"id", "name", "uuid"};
    for (const auto& property : kNvprofDeviceColumns) columns.emplace_back(property.first);
    rows("DEVICE", columns, [&](const Statement& row) {
      Device& device = builder_.device(row.integer(0));
      device.name = text(row.integer(1));
      device.uuid = uuidText(row.bytes(2));
      for (int column = 3; const auto& property : kNvprofDeviceColumns) {
        if (const auto value = row.optionalInteger(column++))
          setAttribute(device.attributes, property.second, *value);
      }
    });
  }

  void readNames() {
    rows("CONTEXT", {"nullStreamId"}, [&](const Statement& row) {
      if (!row.isNull(0)) addDefaultStream(builder_.process(process_), row.integer(0));
    });
    rows("NAME", {"objectKind", "objectId", "name"}, [&](const Statement& row) {
      const std::string name = text(row.integer(2));
      const std::string_view object = row.bytes(1);
      if (row.integer(0) == kProcessObject) {
        builder_.process(process_).pid = numberIn(object, 0);
        builder_.process(process_).command = name;
      }
      if (row.integer(0) == kThreadObject)
        builder_.nameThread(process_, static_cast<std::int64_t>(numberIn(object, 4)), name);
      if (row.integer(0) == kStreamObject)
        builder_.nameStream(process_, static_cast<std::int64_t>(numberIn(object, 8)), name);
    });
  }

  /// The file has neither the counters' names nor their types. A count never reaches the bits of a double's
  /// exponent.
  std::unordered_map<std::int64_t, Attributes> readCounters() {
    constexpr std::int64_t kMostValues = 2'000'000;
    std::unordered_map<std::int64_t, Attributes> counters;
    std::int64_t values = 0;
    const auto add = [&](const Statement& row, const char* kind, std::string_view name,
                         AttributeValue value) {
      if (++values > kMostValues) return builder_.countUnread("counter values past two million");
      counters[row.integer(0)].push_back(
          {name.empty() ? fmt::format("{} {}", kind, row.integer(1)) : std::string(name), std::move(value)});
    };
    rows("METRIC", {"correlationId", "id", "value"}, [&](const Statement& row) {
      const std::uint64_t bits = numberIn(row.bytes(2), 0, 8);
      add(row, "metric", nvprofMetricName(row.integer(1)),
          bits >> 52 != 0 ? AttributeValue(std::bit_cast<double>(bits)) : static_cast<std::int64_t>(bits));
    });
    rows("EVENT", {"correlationId", "id", "value"},
         [&](const Statement& row) { add(row, "event", {}, row.integer(2)); });
    if (values > 0) builder_.noteReplay();
    return counters;
  }

  void readCalls(std::string_view table, EventKind kind, std::string (*nameOf)(std::uint32_t)) {
    if (!hasTimes(database_, builder_, std::string(kPrefix).append(table))) return;
    Memo<2, Event> calls;
    Memo<1, TrackId> tracks;
    rows(table, {"start", "end", "cbid", "returnValue", "threadId", "correlationId", "processId"},
         [&](const Statement& row) {
           const std::int64_t result = row.integer(3);
           Event event = calls.get({row.integer(2), result}, [&] {
             return apiCall(sink_, kind, nameOf(static_cast<std::uint32_t>(row.integer(2))), result);
           });
           event.correlation = row.integer(5);
           const TrackId track = tracks.get({row.integer(4)}, [&] {
             if (!row.isNull(6)) builder_.process(process_).pid = row.integer(6);
             return threadTrack(TrackKind::Api, row.integer(4));
           });
           builder_.add(track, event, row.integer(0), row.integer(0) == 0 ? -1 : row.integer(1));
         });
  }

  std::vector<MarkerData> readMarkerData() {
    enum : std::int64_t { kDoublePayload = 0, kHasColor = 16 };
    std::vector<MarkerData> all;
    rows("MARKER_DATA", {"id", "flags", "payloadKind", "payload", "color", "category"},
         [&](const Statement& row) {
           MarkerData data{.id = row.integer(0), .category = static_cast<std::uint32_t>(row.integer(5))};
           if ((row.integer(1) & kHasColor) != 0 || row.integer(4) != 0)
             data.color = static_cast<std::uint32_t>(row.integer(4));
           if (const std::uint64_t payload = numberIn(row.bytes(3), 0, 8); payload != 0) {
             data.payload = static_cast<std::int64_t>(payload);
             data.realPayload = row.integer(2) == kDoublePayload;
           }
           all.push_back(data);
         });
    std::sort(all.begin(), all.end(), [](const MarkerData& a, const MarkerData& b) { return a.id < b.id; });
    return all;
  }

  TrackEvent describeMarker(const Statement& row, const std::vector<MarkerData>& markerData) {
    Event event{.start = row.integer(1), .kind = EventKind::Range};
    const auto data = std::partition_point(markerData.begin(), markerData.end(),
                                           [&](const MarkerData& d) { return d.id < row.integer(2); });
    Attributes attributes;
    if (data != markerData.end() && data->id == row.integer(2)) {
      if (data->color >= 0) attributes.push_back({attr::kColor, data->color});
      if (data->category != 0) attributes.push_back({attr::kCategory, std::int64_t{data->category}});
      event.value = data->payload;
      if (data->realPayload) event.flags |= kRealValue;
    }
    const std::string label = text(row.integer(5));
    const RangeName name(label);
    if (event.value == kNoValue && name.sequence != kNoValue)
      attributes.push_back({attr::kValueIs, std::string(name.sequenceWord)});
    if (!name.shapes.empty()) attributes.push_back(name.details().front());
    name.applyTo(sink_, event);
    event.detail = sink_.internDetail(attributes);
    const std::string domain = text(row.integer(6));
    return {row.integer(3) == kThreadObject
                ? threadTrack(TrackKind::Ranges, static_cast<std::int64_t>(numberIn(row.bytes(4), 4)), domain)
                : builder_.threadTrack(TrackKind::Ranges, process_, std::nullopt, domain),
            event};
  }

  /// A range is two rows with one id, in either order.
  void readMarkers() {
    enum : std::int64_t { kBegins = 2, kEnds = 4 };
    const std::vector<MarkerData> markerData = readMarkerData();
    std::map<std::int64_t, TrackEvent> begun;
    std::map<std::int64_t, Time> ended;
    rows("MARKER", {"flags", "timestamp", "id", "objectKind", "objectId", "name", "domain"},
         [&](const Statement& row) {
           const std::int64_t id = row.integer(2);
           if ((row.integer(0) & kEnds) != 0) {
             ended[id] = row.integer(1);
           } else if (TrackEvent marker = describeMarker(row, markerData); (row.integer(0) & kBegins) == 0) {
             marker.event.kind = EventKind::Mark;
             return builder_.add(marker.track, marker.event);
           } else if (!begun.emplace(id, marker).second) {
             builder_.addOpen(marker.track, marker.event);
           }
           if (!begun.contains(id) || !ended.contains(id)) return;
           const TrackEvent range = begun.extract(id).mapped();
           builder_.add(range.track, range.event, range.event.start, ended.extract(id).mapped());
         });
    for (const auto& [id, range] : begun) builder_.addOpen(range.track, range.event);
    builder_.countStrayEnds(static_cast<std::int64_t>(ended.size()));
  }

  void readUnifiedMemory() {
    enum : std::int64_t {
      kToDevice = 1,
      kToHost = 2,
      kCpuFault = 3,
      kGpuFault = 4,
      kThrashing = 5,
      kThrottling = 6,
      kRemoteMap = 7,
      kBetweenDevices = 8
    };
    rows("UNIFIED_MEMORY_COUNTER", {"counterKind", "value", "start", "end", "srcId", "dstId", "address"},
         [&](const Statement& row) {
           const std::int64_t kind = row.integer(0);
           const Time start = row.integer(2);
           const std::int64_t address = row.optionalInteger(6).value_or(kNoValue);
           const auto onDevice = [&](int column, std::string_view track) {
             return builder_.deviceTrack(TrackKind::GpuOther, process_, row.integer(column), std::nullopt,
                                         track);
           };
           if (kind == kToDevice || kind == kToHost || kind == kBetweenDevices) {
             const std::string direction = CopyDirection::withCode(kind).text();
             Attributes attributes = copyAttributes(direction, "", "");
             if (kind == kBetweenDevices) attributes.push_back({attr::kSourceDevice, row.integer(4)});
             const Event event{.value = row.integer(1),
                               .serial = address,
                               .name = sink_.internName(recorded::migrationName(direction)),
                               .detail = sink_.internDetail(attributes),
                               .kind = EventKind::Migration};
             builder_.add(onDevice(kind == kToHost ? 4 : 5, recorded::kUnifiedMemoryTrack), event, start,
                          row.integer(3));
           } else if (kind == kGpuFault) {
             builder_.add(onDevice(4, recorded::kPageFaultsTrack),
                          {.value = row.integer(1),
                           .serial = address,
                           .name = sink_.internName(recorded::kGpuFaults),
                           .kind = EventKind::PageFault},
                          start, row.integer(3));
           } else if (kind == kCpuFault) {
             const std::string instruction = fmt::format("{:#x}", static_cast<std::uint64_t>(row.integer(1)));
             builder_.add(builder_.threadTrack(TrackKind::Other, process_, std::nullopt,
                                               recorded::kUnifiedMemoryTrack),
                          {.serial = address,
                           .name = sink_.internName(recorded::kCpuFault),
                           .detail = sink_.internDetail({{attr::kFaultingInstruction, instruction}}),
                           .kind = EventKind::PageFault},
                          start, start);
           } else if (kind >= kThrashing && kind <= kRemoteMap) {
             const std::string_view name = kind == kThrashing    ? recorded::kThrashing
                                           : kind == kThrottling ? recorded::kThrottling
                                                                 : recorded::kRemoteMap;
             // Of thrashing, the source is a set of devices; the processor is no device at all.
             const std::int64_t device = kind == kThrashing
                                             ? std::countr_zero(static_cast<std::uint64_t>(row.integer(4)))
                                             : row.integer(4);
             builder_.add(
                 builder_.deviceTrack(TrackKind::GpuOther, process_, device >= 0 && device < 64 ? device : 0,
                                      std::nullopt, recorded::kPageFaultsTrack),
                 {.value = kind == kThrottling ? kNoValue : row.integer(1),
                  .serial = address,
                  .name = sink_.internName(name),
                  .kind = EventKind::PageFault},
                 start, kind == kThrottling ? row.integer(3) : start);
           } else {
             builder_.countUnread("UNIFIED_MEMORY_COUNTER");
           }
         });
  }

  /// From --track-memory-allocations: a row for each block, with no end if it was never freed.
  void readAllocations() {
    enum : std::int64_t { kPinnedMemory = 2 };
    rows("MEMORY", {"start", "end", "bytes", "address", "deviceId", "memoryKind"}, [&](const Statement& row) {
      const auto kind = static_cast<int>(std::clamp<std::int64_t>(row.integer(5), 0, 255));
      const TrackId track =
          kind <= kPinnedMemory
              ? builder_.threadTrack(TrackKind::Other, process_, std::nullopt, recorded::kAllocationsTrack)
              : builder_.deviceTrack(TrackKind::GpuOther, process_, row.integer(4), std::nullopt,
                                     recorded::kAllocationsTrack);
      for (const int end : {0, 1}) {
        if (row.integer(end) == 0) continue;
        builder_.add(track,
                     {.value = std::max<std::int64_t>(row.integer(2), 0),
                      .serial = row.integer(3),
                      .name = sink_.internName(end == 0 ? recorded::kAllocate : recorded::kFree),
                      .detail = sink_.internDetail(attributesOf(MemoryAllocation{memoryKindWithCode(kind)})),
                      .kind = EventKind::Allocation},
                     row.integer(end), row.integer(end));
      }
    });
  }

  void readOverhead() {
    rows("OVERHEAD", {"overheadKind", "start", "end"}, [&](const Statement& row) {
      static const std::map<std::int64_t, std::string_view> kNames = {{1, "Driver compiler"},
                                                                      {1 << 16, "CUPTI buffer flush"},
                                                                      {2 << 16, "CUPTI instrumentation"},
                                                                      {3 << 16, "CUPTI resource"}};
      const auto name = kNames.find(row.integer(0));
      if (row.integer(1) == 0) return builder_.countUnread("OVERHEAD without times");
      builder_.add(builder_.threadTrack(TrackKind::Overhead, process_, std::nullopt),
                   {.name = sink_.internName(name != kNames.end() ? name->second : "Profiler overhead"),
                    .kind = EventKind::Overhead},
                   row.integer(1), row.integer(2));
    });
  }

  void readOpenAcc(std::string_view table) {
    static constexpr std::string_view kEvents[] = {"event",
                                                   "device_init",
                                                   "device_shutdown",
                                                   "runtime_shutdown",
                                                   "enqueue_launch",
                                                   "enqueue_upload",
                                                   "enqueue_download",
                                                   "wait",
                                                   "implicit_wait",
                                                   "compute_construct",
                                                   "update",
                                                   "enter_data",
                                                   "exit_data",
                                                   "create",
                                                   "delete",
                                                   "alloc",
                                                   "free"};
    rows(table, {"eventKind", "start", "end", "cuThreadId", "srcFile", "lineNo", "kernelName"},
         [&](const Statement& row) {
           const auto kind = static_cast<std::uint64_t>(row.integer(0));
           std::string name = fmt::format("acc_{}", kEvents[kind < std::size(kEvents) ? kind : 0]);
           if (const std::string file = text(row.integer(4)); !file.empty()) {
             name += fmt::format("@{}:{}", file.substr(file.rfind('/') + 1), row.integer(5));
           }
           if (const std::string kernel = text(row.integer(6)); !kernel.empty())
             name += " (" + demangle(kernel) + ")";
           builder_.add(threadTrack(TrackKind::Other, row.integer(3), recorded::kOpenAccTrack),
                        {.name = sink_.internName(name)}, row.integer(1), row.integer(2));
         });
  }

  TraceDatabase& database_;
  TraceBuilder& builder_;
  EventSink& sink_;
  ProcessId process_;
};

}  // namespace

Format nvprofDatabaseFormat() {
  return {.name = "nvprof-db",
          .version = 3,
          .recognise =
              [](const TraceFile& file) {
                return file.hasTable("StringTable") || file.hasTable(kNvprofSampleTable) ? Match::Signature
                                                                                         : Match::None;
              },
          .read = [](TraceFile& file) { NvprofReader(*file.database(), file.builder()).read(); }};
}

}  // namespace gpuline
