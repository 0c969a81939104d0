#include <set>

#include "core/export/exports.h"
#include "core/export/nesting.h"
#include "core/export/nsys_gpu_rows.h"
#include "core/model/device_properties.h"
#include "core/model/event_details.h"
#include "core/model/memo.h"
#include "core/model/recorded_names.h"
#include "core/model/sampled_frame.h"

namespace gpuline {
namespace {

constexpr std::int64_t kZero = 0;

SqlValue numberOrNull(const Event& event) {
  const auto number = event.number();
  if (!number) return {};
  if (const auto* real = std::get_if<double>(&*number)) return *real;
  return std::get<std::int64_t>(*number);
}

class SqliteWriter {
 public:
  SqliteWriter(const ExportSource& source, const std::filesystem::path& file)
      : source_(source), session_(source.session()), tables_(file), gpuRows_(source, tables_) {}

  void write() {
    writeTarget();
    source_.visit([&](TrackId track, const Event& event) { writeEvent(track, event); });
    tables_.insert(kCarriedTable, "json", {source_.facts().toJson()});
    tables_.commit();
  }

 private:
  std::int64_t globalPid(ProcessId process) const { return nsysGlobalPid(source_.pid(process)); }
  std::int64_t globalTid(TrackId track) const {
    return globalPid(session_.tracks()[track].process) | source_.tid(track);
  }
  std::int64_t name(const Event& event) {
    return names_.get({event.name}, [&] { return tables_.string(session_.name(event.name)); });
  }

  void writeTarget() {
    if (const auto origin = source_.unixOrigin())
      tables_.insert("TARGET_INFO_SESSION_START_TIME", "utcEpochNs", {*origin});
    for (ProcessId id = 0; id < session_.processes().size(); ++id) {
      tables_.insert("PROCESSES", "globalPid, pid, name",
                     {globalPid(id), source_.pid(id), session_.processes()[id].command});
    }
    for (DeviceId id = 0; id < session_.devices().size(); ++id) {
      const Device& device = session_.devices()[id];
      const std::int64_t number = source_.deviceNumber(id);
      const DeviceProperties gpu = devicePropertiesOf(device.attributes);
      if (number < 0) continue;
      const std::string_view uuid =
          std::string_view(device.uuid).substr(device.uuid.starts_with("GPU-") ? 4 : 0);
      tables_.insert(
          "TARGET_INFO_GPU",
          "vmId, id, cuDevice, name, totalMemory, smCount, maxShmemPerBlock, maxShmemPerSm, "
          "maxRegistersPerSm, threadsPerWarp, "
          "maxThreadsPerBlock, computeMajor, computeMinor, maxShmemPerBlockOptin, maxWarpsPerSm, "
          "maxBlocksPerSm, uuid",
          {kNsysMachineId, number, number, device.name, sqlValue(gpu.globalMemory),
           sqlValue(gpu.multiprocessors), sqlValue(gpu.sharedPerBlock), sqlValue(gpu.sharedPerMultiprocessor),
           sqlValue(gpu.registersPerMultiprocessor), sqlValue(gpu.warpSize), sqlValue(gpu.threadsPerBlock),
           sqlValue(gpu.computeMajor), sqlValue(gpu.computeMinor), sqlValue(gpu.sharedPerBlockOptIn),
           sqlValue(gpu.warpsPerMultiprocessor), sqlValue(gpu.blocksPerMultiprocessor), sqlText(uuid)});
    }
    std::set<std::int64_t> threads;
    std::set<std::pair<std::int64_t, std::int64_t>> devices;
    for (const TrackId id : source_.tracks()) {
      const Track& track = session_.tracks()[id];
      if (!track.threadName.empty() && threads.insert(globalTid(id)).second) {
        tables_.insert("ThreadNames", "nameId, globalTid", {tables_.string(track.threadName), globalTid(id)});
      }
      if (!track.device) continue;
      const std::int64_t device = source_.deviceNumber(*track.device);
      devices.emplace(device, source_.pid(track.process));
      if (track.kind == TrackKind::Stream && track.stream && !track.name.empty()) {
        tables_.insert("TARGET_INFO_NVTX_CUDA_STREAM", "name, processId, deviceId, contextId, streamId",
                       {track.name, source_.pid(track.process), device, nsysContext(device), *track.stream});
      }
    }
    for (const auto& [device, pid] : devices)
      tables_.insert("TARGET_INFO_CUDA_DEVICE", "gpuId, cudaId, pid", {device, device, pid});
  }

  void writeEvent(TrackId id, const Event& event) {
    using enum EventKind;
    const Track& track = session_.tracks()[id];
    const bool whole = !event.has(kUntimed) && !event.has(kOpen);
    if (track.device) {
      if (whole && gpuRows_.write(track, event)) return;
    } else if (isApiCall(event.kind) && whole) {
      const std::int64_t result = results_.get(
          {event.detail}, [&] { return errorCodeOf(session_.detail(event.detail)).value_or(0); });
      return tables_.insert(
          "CUPTI_ACTIVITY_KIND_RUNTIME",
          "start, end, eventClass, globalTid, correlationId, nameId, returnValue, gpulineState",
          {event.start, event.end(), std::int64_t{event.kind == DriverCall}, globalTid(id),
           static_cast<std::int64_t>(event.correlation), name(event), result,
           event.has(kNested) ? SqlValue(std::string_view("nested")) : SqlValue()});
    } else if ((event.kind == OsCall || event.kind == Overhead) && whole) {
      return tables_.insert(event.kind == OsCall ? "OSRT_API" : "PROFILER_OVERHEAD",
                            "start, end, globalTid, nameId, returnValue",
                            {event.start, event.end(), globalTid(id), name(event), kZero});
    } else if (track.kind == TrackKind::Ranges &&
               (event.kind == Range || event.kind == Mark || event.kind == Operator || event.kind == Span)) {
      return writeNvtx(id, event);
    }
    tables_.insert("GPULINE_EVENTS",
                   "start, end, kind, state, nameId, globalPid, threadId, deviceId, streamId, correlationId, "
                   "value, track, frameId",
                   {event.start, event.end(), kindKey(event.kind), flagWords(event.flags), name(event),
                    globalPid(track.process), track.thread ? SqlValue(source_.tid(id)) : SqlValue(),
                    track.device ? SqlValue(source_.deviceNumber(*track.device)) : SqlValue(),
                    sqlValue(track.stream), static_cast<std::int64_t>(event.correlation), numberOrNull(event),
                    track.name, event.kind == SampledFrame ? SqlValue(frameOf(event)) : SqlValue()});
  }

  std::int64_t frameOf(const Event& event) {
    return frames_.get({event.detail}, [&] {
      const SampledFrame frame = sampledFrameOf("", session_.detail(event.detail));
      tables_.insert("GPULINE_FRAMES", "id, role, file, line, module",
                     {++lastFrameId_, static_cast<std::int64_t>(frame.role), frame.source.file,
                      sqlValue(frame.source.line), frame.module});
      return lastFrameId_;
    });
  }

  std::int64_t domainOf(TrackId id, std::string_view name, Time firstUse) {
    constexpr std::int64_t kDomainCreated = 75;
    if (name.empty()) return 0;
    const auto [entry, isNew] =
        domains_.try_emplace({session_.tracks()[id].process, std::string(name)}, domains_.size() + 1);
    if (isNew) {
      tables_.insert("NVTX_EVENTS", "start, eventType, text, globalTid, domainId",
                     {firstUse, kDomainCreated, name, globalTid(id), entry->second});
    }
    return entry->second;
  }

  void writeNvtx(TrackId id, const Event& event) {
    enum : std::int64_t { kMark = 34, kPushPop = 59, kStartEnd = 60 };
    const Track& track = session_.tracks()[id];
    const auto startEndDomain = recorded::domainOfStartEndTrack(track.name);
    const std::int64_t domain = domainOf(id, startEndDomain.value_or(track.name), event.start);
    const bool mark = event.kind == EventKind::Mark;
    // Scripts take push/pop ranges for a stack, so one that crosses another cannot be among them.
    const bool startEnd = !mark && (startEndDomain || !stacks_[id].admit(event.span()));
    const bool ended = !mark && !event.has(kOpen);
    const SqlValue payload = numberOrNull(event);
    const bool real = std::holds_alternative<double>(payload);
    const auto [color, category] = styles_.get({event.detail}, [&] {
      const RangeStyle style = rangeStyleOf(session_.detail(event.detail));
      return std::pair(sqlValue(style.color), sqlValue(style.category));
    });
    tables_.insert("NVTX_EVENTS",
                   "start, end, eventType, rangeId, color, category, text, globalTid, endGlobalTid, "
                   "domainId, int64Value, doubleValue, gpulineKind",
                   {event.start, ended ? event.end() : SqlValue(),
                    std::int64_t{mark       ? kMark
                                 : startEnd ? kStartEnd
                                            : kPushPop},
                    startEnd ? ++lastRangeId_ : SqlValue(), color, category, session_.name(event.name),
                    globalTid(id), startEnd && ended ? globalTid(id) : SqlValue(), domain,
                    real ? SqlValue() : payload, real ? payload : SqlValue(),
                    mark || event.kind == EventKind::Range ? SqlValue() : kindKey(event.kind)});
  }

  const ExportSource& source_;
  const Session& session_;
  NsysTables tables_;
  NsysGpuRows gpuRows_;
  Memo<1, std::int64_t> names_;
  Memo<1, std::int64_t> results_;
  Memo<1, std::int64_t> frames_;
  Memo<1, std::pair<SqlValue, SqlValue>> styles_;
  std::map<TrackId, NestedRow> stacks_;
  std::int64_t lastRangeId_ = 0;
  std::int64_t lastFrameId_ = 0;
  std::map<std::pair<ProcessId, std::string>, std::int64_t> domains_;
};

}  // namespace

void exportSqlite(const ExportSource& source, const std::filesystem::path& file) {
  SqliteWriter(source, file).write();
}

}  // namespace gpuline
