#include <fmt/core.h>

#include <set>
#include <utility>

#include "core/export/exports.h"
#include "core/export/nesting.h"
#include "core/io/json_text.h"
#include "core/io/kineto_names.h"
#include "core/model/codec/keys.h"
#include "core/model/kernel_launch.h"
#include "core/model/memo.h"
#include "core/model/recorded_names.h"

namespace gpuline {
namespace {

/// Exact, where a double would not be.
std::string microseconds(Time time) { return fmt::format("{}.{:03}", time / 1000, time % 1000); }

/// Empty for what PyTorch has no category for.
std::string_view kinetoCategory(const Track& track, const Event& event) {
  using enum EventKind;
  if (!isTimed(event.flags)) return {};
  if (track.kind == TrackKind::Stream && track.device) {
    return event.kind == Kernel   ? "kernel"
           : event.kind == Copy   ? "gpu_memcpy"
           : event.kind == Memset ? "gpu_memset"
                                  : "";
  }
  if (track.device) return event.kind == GpuRange && track.stream ? "gpu_user_annotation" : "";
  switch (event.kind) {
    case RuntimeCall:
      return "cuda_runtime";
    case DriverCall:
      return "cuda_driver";
    case Range:
      return track.kind == TrackKind::Other && track.name == recorded::kCollectorTrack ? ""
                                                                                       : "user_annotation";
    case Operator:
      return "cpu_op";
    case PythonFrame:
      return "python_function";
    default:
      return {};
  }
}

class ChromeWriter {
 public:
  ChromeWriter(const ExportSource& source, std::ostream& out)
      : source_(source),
        session_(source.session()),
        out_(out),
        namesOwners_(session_.processes().size() > 1 ||
                     std::all_of(source.tracks().begin(), source.tracks().end(),
                                 [&](TrackId id) { return session_.tracks()[id].device.has_value(); })) {}

  void write() {
    writeHeader();
    out_ << "  \"traceEvents\": [";
    writeNames();
    source_.visit([&](TrackId track, const Event& event) { writeEvent(track, event); });
    out_ << "\n  ]\n}\n";
  }

 private:
  /// A pid and a tid.
  using Place = std::pair<std::int64_t, std::int64_t>;

  struct Row {
    NestedRow nested;
    SpareRows spare;
    std::vector<std::int64_t> spareTids;
  };

  struct Described {
    std::string name;
    std::string members;
  };

  std::ostream& nextEvent() { return out_ << (std::exchange(first_, false) ? "\n" : ",\n"); }

  void writeHeader() {
    const CarriedFacts facts = source_.facts();
    out_ << "{\n  \"schemaVersion\": 1,\n  \"displayTimeUnit\": \"ns\",\n";
    // PyTorch's tools take a file for one rank, and need to be told which.
    out_ << "  \"distributedInfo\": {\"rank\": " << (facts.ranks.empty() ? 0 : facts.ranks.begin()->second)
         << "},\n";
    if (const auto origin = source_.unixOrigin()) out_ << "  \"baseTimeNanoseconds\": " << *origin << ",\n";
    std::string devices;
    for (DeviceId id = 0; id < session_.devices().size(); ++id) {
      if (source_.deviceNumber(id) < 0) continue;
      Attributes properties = {{"id", source_.deviceNumber(id)}, {"name", session_.devices()[id].name}};
      for (const auto& [key, attribute] : kKinetoDeviceProperties) {
        if (const auto value = integerAttribute(session_.devices()[id].attributes, attribute))
          properties.push_back({key, *value});
      }
      devices += (devices.empty() ? "{" : ", {") + jsonMembers(properties) + "}";
    }
    out_ << "  \"deviceProperties\": [" << devices << "],\n  " << jsonString(kCarriedKey) << ": "
         << facts.toJson() << ",\n";
  }

  /// Where Chrome's viewers show a track. Rows of a device that are not streams get numbers that no stream
  /// has.
  Place place(TrackId id) const {
    constexpr std::int64_t kFirstOtherRow = 1'000'000;
    const Track& track = session_.tracks()[id];
    if (!track.device) return {source_.pid(track.process), source_.tid(id)};
    return {source_.deviceNumber(*track.device),
            track.kind == TrackKind::Stream || track.stream ? track.stream.value_or(0) : kFirstOtherRow + id};
  }

  void writeName(const char* what, Place row, const std::string& text) {
    if (text.empty()) return;
    nextEvent() << fmt::format(
        R"({{"ph": "M", "name": "{}", "ts": 0, "pid": {}, "tid": {}, "args": {{"name": {}}}}})", what,
        row.first, row.second, jsonString(text));
  }

  /// The event's own row if it nests there, else a spare one. Start/end ranges always get a spare one, so
  /// that they cannot push a call or an operator off its thread.
  std::int64_t tidFor(const Track& track, Place own, const Event& event) {
    constexpr std::int64_t kFirstSpareTid = 1 << 24, kMostNamed = 10'000;
    if (event.duration == 0) return own.second;
    Row& row = rows_[own];
    if (!recorded::domainOfStartEndTrack(track.name) && row.nested.admit(event.span())) return own.second;
    const std::size_t index = row.spare.place(event.span());
    if (index < row.spareTids.size()) return row.spareTids[index];
    const std::int64_t tid = row.spareTids.emplace_back(kFirstSpareTid + spareRows_++);
    const std::string owner = track.device ? exportedTrackName(track) : fmt::format("Thread {}", own.second);
    if (spareRows_ <= kMostNamed) writeName("thread_name", {own.first, tid}, owner + ", overlapping");
    return tid;
  }

  void writeNames() {
    std::set<std::int64_t> pids;
    std::set<Place> rows;
    for (const TrackId id : source_.tracks()) {
      const Track& track = session_.tracks()[id];
      const auto row = place(id);
      if (pids.insert(row.first).second) {
        writeName(
            "process_name", row,
            track.device ? fmt::format("GPU {}", row.first) : session_.processes()[track.process].command);
      }
      if (track.kind != TrackKind::GpuRanges && rows.insert(row).second)
        writeName("thread_name", row, track.device ? exportedTrackName(track) : track.threadName);
    }
  }

  Described describe(const Event& event) const {
    std::string name = session_.name(event.name);
    Attributes attributes = session_.detail(event.detail);
    std::string members;
    if (event.kind == EventKind::Kernel) {
      const KernelLaunch launch = kernelLaunchOf(attributes);
      for (const auto& [key, sizes] : {std::pair("grid", launch.grid), {"block", launch.block}}) {
        if (sizes && sizes->x > 0)
          members += fmt::format(", \"{}\": [{}, {}, {}]", key, sizes->x, sizes->y, sizes->z);
      }
      if (launch.staticShared)
        setAttribute(attributes, attr::kShared,
                     saturatingAdd(*launch.staticShared, launch.dynamicShared.value_or(0)));
    }
    if (const auto stream = integerAttribute(attributes, attr::kWaitingStream);
        stream && event.kind == EventKind::Sync)
      members += fmt::format(", \"{}\": {}", kWaitingStreamArg, *stream);
    if (event.kind == EventKind::Copy && findAttribute(attributes, attr::kSourceMemory) != nullptr) {
      name += fmt::format(" ({} -> {})", *textAttribute(attributes, attr::kSourceMemory),
                          textAttribute(attributes, attr::kTargetMemory).value_or("Unknown"));
    }
    // PyTorch's tools take any event with a stream for GPU work.
    std::erase_if(attributes, [&](const Attribute& attribute) {
      static const std::set<std::string_view> kWrittenApart = {
          "device",           "stream", "correlation", "bytes", attr::kDirection, attr::kSourceMemory,
          attr::kTargetMemory};
      return kWrittenApart.contains(attribute.key) || attribute.key.starts_with(kCarriedKey) ||
             (event.kind == EventKind::Kernel &&
              (attribute.key == attr::kGrid || attribute.key == attr::kBlock));
    });
    if (!attributes.empty()) members += ", " + jsonMembers(attributes);
    return {jsonString(name), members};
  }

  std::string arguments(const Track& track, const Event& event, bool inKinetoTerms) const {
    std::string members;
    const auto add = [&](std::string_view key, const auto& value) {
      members += fmt::format(", \"{}\": {}", key, value);
    };
    if (!inKinetoTerms) add("gpuline kind", jsonString(kindKey(event.kind)));
    if ((event.flags & ~kRealValue) != 0) add("gpuline state", jsonString(flagWords(event.flags)));
    if (!track.name.empty() && (!inKinetoTerms || !track.device))
      add("gpuline track", jsonString(track.name));
    if (track.device) add("device", source_.deviceNumber(*track.device));
    if (track.device && namesOwners_) add("gpuline pid", source_.pid(track.process));
    if (track.kind == TrackKind::Stream && track.stream)
      add(inKinetoTerms ? "stream" : "gpuline stream", *track.stream);
    if (event.correlation != 0 && (isGpuWork(event.kind) || isApiCall(event.kind))) {
      add("correlation", event.correlation);
    } else if (event.correlation != 0 && !inKinetoTerms) {
      add("gpuline correlation", event.correlation);
    }
    if (event.serial != kNoValue) add("External id", event.serial);
    if (const auto number = event.number()) {
      add(movesBytes(event.kind)              ? "bytes"
          : event.kind == EventKind::Operator ? "Sequence number"
                                              : "value",
          jsonValue(*number));
    }
    return members;
  }

  void writeEvent(TrackId id, const Event& event) {
    const Track& track = session_.tracks()[id];
    const Place own = place(id);
    const std::int64_t tid = tidFor(track, own, event);
    const std::string where =
        fmt::format(R"("pid": {}, "tid": {}, "ts": {})", own.first, tid, microseconds(event.start));
    const Described& described = described_.get(
        {event.name, event.detail, static_cast<std::int64_t>(event.kind)}, [&] { return describe(event); });
    if (event.kind == EventKind::Sample) {
      // Viewers keep counters apart by name and id, and several processes may have sampled one GPU.
      const std::string owner =
          track.device && namesOwners_ ? fmt::format(R"("id": {}, )", source_.pid(track.process)) : "";
      nextEvent() << fmt::format(R"({{"ph": "C", "cat": "{}", "name": {}, {}{}, "args": {{"value": {}}}}})",
                                 kCarriedKey, described.name, owner, where,
                                 jsonValue(event.number().value_or(0)));
      return;
    }
    const std::string_view category = kinetoCategory(track, event);
    std::string members = arguments(track, event, !category.empty()) + described.members;
    if (tid != own.second) members += fmt::format(", \"gpuline tid\": {}", own.second);
    const bool instant = category.empty() && event.duration == 0;
    nextEvent() << fmt::format(R"({{"ph": "{}", "cat": "{}", "name": {}, {}, {}, "args": {{{}}}}})",
                               instant ? 'i' : 'X', category.empty() ? kCarriedKey : category, described.name,
                               where, instant ? R"("s": "t")" : "\"dur\": " + microseconds(event.duration),
                               std::string_view(members).substr(members.empty() ? 0 : 2));
    if (event.correlation != 0 && !category.empty() && (isGpuWork(event.kind) || isApiCall(event.kind)))
      writeFlow(track, event, where);
  }

  /// Viewers draw an arrow from a launch to its work by these.
  void writeFlow(const Track& track, const Event& event, const std::string& where) {
    const bool isCall = isApiCall(event.kind);
    if (isCall && !launches_.get({event.name}, [&] {
          const std::string name = session_.name(event.name);
          return name.find("Launch") != std::string::npos || name.find("Memcpy") != std::string::npos ||
                 name.find("Memset") != std::string::npos;
        })) {
      return;
    }
    nextEvent() << fmt::format(R"({{"ph": "{}", "cat": "ac2g", "name": "ac2g", "id": {}, {}{}}})",
                               isCall ? 's' : 'f', source_.flowId(track.process, event), where,
                               isCall ? "" : R"(, "bp": "e")");
  }

  const ExportSource& source_;
  const Session& session_;
  std::ostream& out_;
  bool namesOwners_;  // Whether events on a GPU must say whose they are, since the host's events do not tell.
  bool first_ = true;
  std::map<Place, Row> rows_;
  std::int64_t spareRows_ = 0;
  Memo<3, Described> described_;
  Memo<1, bool> launches_;
};

}  // namespace

void exportChrome(const ExportSource& source, std::ostream& out) { ChromeWriter(source, out).write(); }

}  // namespace gpuline
