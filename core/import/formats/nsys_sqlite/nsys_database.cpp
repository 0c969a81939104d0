// The SQLite export of Nsight Systems. Of its strings, which include the program's whole environment, only
// those that name something on the timeline reach the session.

#include <fmt/core.h>

#include "core/import/common/conventions.h"
#include "core/import/common/own_exports.h"
#include "core/import/database/cupti_tables.h"
#include "core/import/format.h"
#include "core/import/formats/nsys_sqlite/nsys_tables.h"
#include "core/import/formats/nsys_sqlite/nsys_target.h"
#include "core/io/carried_facts.h"
#include "core/model/memory_operations.h"
#include "core/model/names.h"
#include "core/model/recorded_names.h"
#include "core/model/sampled_frame.h"

namespace gpuline {
namespace {

class NsysReader {
 public:
  NsysReader(TraceDatabase& database, TraceBuilder& builder)
      : database_(database), builder_(builder), sink_(builder.sink()), target_(database, builder) {}

  void read() {
    database_.loadStrings("StringIds", "id");
    target_.readMachine();
    const auto processOf = [&](std::int64_t globalPid) { return target_.process(globalPid); };
    const auto deviceOf = [&](ProcessId process, std::int64_t cudaDevice) {
      return target_.deviceOfCuda(process, cudaDevice);
    };
    CuptiTables(database_, builder_, {processOf, deviceOf, 1, {}, database_.has(kCarriedTable)}).read();
    readApiCalls();
    readNsysNvtx(database_, builder_, target_);
    readNsysMpi(database_, builder_, target_);
    readNsysSamples(database_, builder_, target_);
    readLibraryCalls();
    readPageFaults();
    readAllocations();
    readGpuMetrics();
    readWarnings();
    target_.readNames();
    explainWhatIsAbsent();
    readAdditions();
    database_.finish([](std::string_view table) {
      for (const char* prefix : {"ENUM_", "TARGET_INFO_", "META_DATA", "ANALYSIS_", "NVTX_PAYLOAD_SCHEMA"}) {
        if (table.starts_with(prefix)) return true;
      }
      // Tables of activity have names in capitals. The others are dictionaries and nsys's own statistics.
      return std::any_of(table.begin(), table.end(), [](char c) { return c >= 'a' && c <= 'z'; });
    });
  }

 private:
  StringId name(std::int64_t key) {
    return names_.get({key}, [&] { return sink_.internName(database_.string(key)); });
  }

  void readApiCalls() {
    enum : std::int64_t { kDriverClass = 1, kBacktraceClass = 67 };
    Memo<3, Event> calls;
    for (const std::string_view table : {"CUPTI_ACTIVITY_KIND_RUNTIME", "CUPTI_ACTIVITY_KIND_DRIVER"}) {
      if (!hasTimes(database_, builder_, table)) continue;
      database_.forEachRow(table,
                           {"start", "end", "eventClass", "nameId", "returnValue", "globalTid",
                            "correlationId", "gpulineState"},
                           [&](const Statement& row) {
                             const std::int64_t eventClass = row.integer(2);
                             if (eventClass == kBacktraceClass)
                               return;  // It repeats a call, to carry a backtrace.
                             Event event = calls.get({eventClass, row.integer(3), row.integer(4)}, [&] {
                               const bool driver = eventClass == kDriverClass || table.ends_with("DRIVER");
                               return apiCall(sink_, driver ? EventKind::DriverCall : EventKind::RuntimeCall,
                                              withoutApiVersion(database_.string(row.integer(3))),
                                              row.integer(4));
                             });
                             event.correlation = row.integer(6);
                             if (!row.isNull(7)) event.flags |= flagsInWords(row.bytes(7));
                             builder_.add(target_.threadTrack(TrackKind::Api, row.integer(5)), event,
                                          row.integer(0), row.integer(1));
                           });
    }
  }

  /// The OS runtime, cuBLAS, OpenACC and the like each have a table of named intervals on threads.
  void readLibraryCalls() {
    for (const std::string& table : database_.tables()) {
      const auto has = [&](std::string_view column) { return database_.hasColumn(table, column); };
      const bool overhead = table.ends_with("_OVERHEAD");
      const bool osCalls = table == "OSRT_API";
      const bool openAcc = table.starts_with("CUPTI_ACTIVITY_KIND_OPENACC_");
      const bool library =
          openAcc || (table != "NVTX_EVENTS" && (table.ends_with("_EVENTS") || table.ends_with("_API")) &&
                      !table.starts_with("CUDA_") && !table.starts_with("MPI_"));
      if ((!overhead && !library) || !has("start") || !has("end") || !has("globalTid") ||
          (!has("nameId") && !has("textId")))
        continue;
      const std::string title = openAcc ? recorded::kOpenAccTrack : table.substr(0, table.find('_'));
      database_.forEachRow(table, {"start", "end", "globalTid", "nameId|textId"}, [&](const Statement& row) {
        const std::int64_t thread = row.integer(2);
        const TrackId track =
            overhead || osCalls ? target_.threadTrack(overhead ? TrackKind::Overhead : TrackKind::Os, thread)
                                : target_.namedTrack(TrackKind::Other, thread, title);
        const Event event{.name = row.isNull(3) ? sink_.internName(title) : name(row.integer(3)),
                          .kind = overhead  ? EventKind::Overhead
                                  : osCalls ? EventKind::OsCall
                                            : EventKind::Span};
        builder_.add(track, event, row.integer(0), row.optionalInteger(1).value_or(row.integer(0)));
      });
    }
  }

  void readPageFaults() {
    database_.forEachRow("CUDA_UM_CPU_PAGE_FAULT_EVENTS", {"start", "globalPid"}, [&](const Statement& row) {
      builder_.add(builder_.threadTrack(TrackKind::Other, target_.process(row.integer(1)), std::nullopt,
                                        recorded::kUnifiedMemoryTrack),
                   {.start = row.integer(0),
                    .name = sink_.internName(recorded::kCpuFault),
                    .kind = EventKind::PageFault});
    });
    database_.forEachRow("CUDA_UM_GPU_PAGE_FAULT_EVENTS",
                         {"start", "end", "globalPid", "deviceId", "numberOfPageFaults"},
                         [&](const Statement& row) {
                           const ProcessId process = target_.process(row.integer(2));
                           builder_.add(builder_.deviceTrack(TrackKind::GpuOther, process,
                                                             target_.deviceOfCuda(process, row.integer(3)),
                                                             std::nullopt, recorded::kPageFaultsTrack),
                                        {.value = row.integer(4),
                                         .name = sink_.internName(recorded::kGpuFaults),
                                         .kind = EventKind::PageFault},
                                        row.integer(0), row.integer(1));
                         });
  }

  /// From --cuda-memory-usage.
  void readAllocations() {
    enum : std::int64_t { kPinned = 1, kUnknownKind = 7 };
    database_.forEachRow(
        "CUDA_GPU_MEMORY_USAGE_EVENTS",
        {"start", "globalPid", "deviceId", "address", "bytes", "memKind", "memoryOperationType",
         "correlationId"},
        [&](const Statement& row) {
          const ProcessId process = target_.process(row.integer(1));
          const auto kind =
              std::clamp<std::int64_t>(row.optionalInteger(5).value_or(kUnknownKind), 0, kUnknownKind);
          const TrackId track =
              kind <= kPinned
                  ? builder_.threadTrack(TrackKind::Other, process, std::nullopt, recorded::kAllocationsTrack)
                  : builder_.deviceTrack(TrackKind::GpuOther, process,
                                         target_.deviceOfCuda(process, row.integer(2)), std::nullopt,
                                         recorded::kAllocationsTrack);
          const MemoryAllocation allocation{memoryKindWithCode(kind + 1)};
          builder_.add(track,
                       {.start = row.integer(0),
                        .correlation = static_cast<std::uint64_t>(row.integer(7)),
                        .value = std::max<std::int64_t>(row.integer(4), 0),
                        .serial = row.integer(3),
                        .name = sink_.internName(row.integer(6) == 0 ? recorded::kAllocate : recorded::kFree),
                        .detail = sink_.internDetail(attributesOf(allocation)),
                        .kind = EventKind::Allocation});
        });
  }

  void readWarnings() {
    enum : std::int64_t { kWarning = 2, kError = 3 };
    database_.forEachRow("DIAGNOSTIC_EVENT", {"severity", "text"}, [&](const Statement& row) {
      if (row.integer(0) == kWarning || row.integer(0) == kError)
        builder_.passOnWarning("Nsight Systems", row.bytes(1));
    });
  }

  void readGpuMetrics() {
    std::map<std::pair<std::int64_t, std::int64_t>, std::string> metrics;
    database_.forEachRow(
        "TARGET_INFO_GPU_METRICS", {"typeId", "metricId", "metricName"},
        [&](const Statement& row) { metrics[{row.integer(0), row.integer(1)}] = row.text(2); });
    Memo<2, TrackEvent> series;
    database_.forEachRow(
        "GPU_METRICS", {"typeId", "metricId", "timestamp", "value"}, [&](const Statement& row) {
          auto [track, sample] = series.get({row.integer(0), row.integer(1)}, [&] {
            const auto known = metrics.find({row.integer(0), row.integer(1)});
            const std::string title =
                known != metrics.end() ? known->second : fmt::format("Metric {}", row.integer(1));
            // The low byte of the type is the GPU.
            const std::int64_t device = target_.deviceOfGpu(row.integer(0) & 0xFF);
            return TrackEvent{
                builder_.deviceTrack(TrackKind::Samples, target_.anyProcess(), device, std::nullopt, title),
                {.name = sink_.internName(title), .kind = EventKind::Sample}};
          });
          sample.start = row.integer(2);
          sample.value = row.integer(3);
          if (std::holds_alternative<double>(row.value(3))) sample.setRealValue(row.real(3));
          builder_.add(track, sample);
        });
  }

  /// The tables that gpuline's own exports add.
  void readAdditions() {
    std::map<std::int64_t, DetailId> frames;
    database_.forEachRow(
        "GPULINE_FRAMES", {"id", "role", "file", "line", "module"}, [&](const Statement& row) {
          const auto role =
              std::clamp(row.integer(1), std::int64_t{0}, static_cast<std::int64_t>(FrameRole::GilWait));
          frames[row.integer(0)] =
              sink_.internDetail(attributesOf(SampledFrame{.role = static_cast<FrameRole>(role),
                                                           .source = {row.text(2), row.optionalInteger(3)},
                                                           .module = row.text(4)}));
        });
    database_.forEachRow("GPULINE_EVENTS",
                         {"start", "end", "kind", "state", "nameId", "globalPid", "threadId", "deviceId",
                          "streamId", "correlationId", "value", "track", "frameId"},
                         [&](const Statement& row) {
                           Event event{.start = row.integer(0),
                                       .duration = durationBetween(row.integer(0), row.integer(1)),
                                       .correlation = static_cast<std::uint64_t>(row.integer(9)),
                                       .value = row.optionalInteger(10).value_or(kNoValue),
                                       .name = name(row.integer(4)),
                                       .kind = kindWithKey(row.bytes(2)).value_or(EventKind::Span),
                                       .flags = flagsInWords(row.bytes(3))};
                           if (const auto frame = frames.find(row.integer(12)); frame != frames.end())
                             event.detail = frame->second;
                           if (std::holds_alternative<double>(row.value(10)))
                             event.setRealValue(row.real(10));
                           addExportedEvent(builder_,
                                            {target_.process(row.integer(5)), row.optionalInteger(7),
                                             row.optionalInteger(8), row.optionalInteger(6), row.text(11)},
                                            event);
                         });
    database_.forEachRow(kCarriedTable, {"json"},
                         [&](const Statement& row) { takeCarriedFacts(builder_, row.bytes(0)); });
  }

  void explainWhatIsAbsent() {
    const bool gpuWork =
        database_.has("CUPTI_ACTIVITY_KIND_KERNEL") || database_.has("CUPTI_ACTIVITY_KIND_GRAPH_TRACE");
    if (!database_.cutShort() && !builder_.span().empty()) {
      if (!gpuWork) builder_.addNote("The export has no kernels: none ran, or CUDA was not traced.");
      if (!database_.has("NVTX_EVENTS")) builder_.addNote("The export has no NVTX ranges.");
    }
    builder_.explainEmptiness(
        builder_.label() + " is a valid Nsight Systems export, but has no CUDA, NVTX or OS runtime events.",
        "Either they were not traced (nsys profile -t cuda,nvtx), or the program made none, or nsys could "
        "not attach to it. Record it with `gpuline record`, which says which it was.");
  }

  TraceDatabase& database_;
  TraceBuilder& builder_;
  EventSink& sink_;
  NsysTarget target_;
  Memo<1, StringId> names_;
};

}  // namespace

Format nsysSqliteFormat() {
  return {
      .name = "nsys-sqlite",
      .version = 2,
      .recognise =
          [](const TraceFile& file) { return file.hasTable("StringIds") ? Match::Signature : Match::None; },
      .read = [](TraceFile& file) { NsysReader(*file.database(), file.builder()).read(); }};
}

}  // namespace gpuline
