#include "core/legacy/profile_log.h"

#include <fmt/core.h>

#include <fstream>
#include <map>
#include <set>

#include "core/analysis/occupancy.h"
#include "core/analysis/work_stream.h"
#include "core/counters/kernel_counters.h"
#include "core/io/csv_text.h"
#include "core/io/files.h"
#include "core/model/error.h"
#include "core/model/kernel_launch.h"
#include "core/model/memory_operations.h"
#include "core/model/run_facts.h"
#include "core/model/text.h"

namespace gpuline {
namespace {

/// One key of a text row, which is one or more columns of CSV. No value: it does not apply to this row.
struct LogField {
  std::string key;
  std::size_t width = 1;
  std::optional<std::vector<std::string>> values = {};
};

std::string microseconds(Time time) {
  return fmt::format("{}{}.{:03}", time < 0 ? "-" : "", std::abs(time) / 1000, std::abs(time) % 1000);
}

class LogWriter {
 public:
  LogWriter(const Session& session, const ProfileLogSettings& settings, std::vector<TrackId> streams,
            std::ostream& out)
      : session_(session), settings_(settings), streams_(std::move(streams)), out_(out) {
    if (!streams_.empty()) device_ = &session.devices()[*session.tracks()[streams_.front()].device];
  }

  void write(std::size_t context) {
    out_ << "# CUDA_PROFILE_LOG_VERSION 2.0\n";
    if (device_ != nullptr)
      out_ << fmt::format("# CUDA_DEVICE {} {}\n", device_->number, printable(device_->name));
    out_ << fmt::format("# CUDA_CONTEXT {}\n{}", context + 1, settings_.csv ? "# CUDA_PROFILE_CSV 1\n" : "");
    out_ << fmt::format("# TIMESTAMPFACTOR {:x}\n", stamp(session_.origin()));
    writeNotes();
    std::string titles;
    for (const LogField& field : fieldsOf(nullptr)) {
      for (std::size_t i = 0; i < field.width; ++i)
        titles += field.key + (field.width > 1 ? std::string(1, "XYZ"[i]) : "") + ',';
    }
    titles.back() = '\n';
    out_ << titles;
    visitWork(session_, streams_, TimeSpan::all(), [&](const Work& work) {
      if (work.event.kind != EventKind::Graph) out_ << rowText(fieldsOf(&work));
      return true;
    });
    // As notes, since scripts add up the rows' times.
    session_.visitEvents(streams_, {.kind = EventKind::Kernel}, [&](TrackId, const Event& event) {
      if (event.has(kUntimed))
        out_ << "# UNTIMED_LAUNCH " << methodOf({event}, session_.detail(event.detail)) << '\n';
      return true;
    });
  }

 private:
  std::uint64_t stamp(Time time) const { return saturatingAdd(time, session_.run().unixOffset.value_or(0)); }

  void note(const std::string& text) { out_ << "# NOTE " << printable(text) << '\n'; }

  void writeNotes() {
    if (session_.run().simulated) note("Recorded on a simulated GPU: no figure here was measured.");
    std::set<std::string> collected;
    if (!settings_.counters.empty()) {
      visitCountedKernels(session_, streams_, [&](TrackId, const Event&, const Counters& stored) {
        for (const std::string& name : settings_.counters) {
          if (counterValue(stored, name)) collected.insert(name);
        }
      });
    }
    const std::vector<std::string> collectable = settings_.metrics();
    for (const std::string& name : settings_.counters) {
      const MetricRequest request = resolveMetrics({&name, 1});
      for (const std::string& text : request.notes) note(text);
      if (std::find(collectable.begin(), collectable.end(), name) != collectable.end()) {
        if (!collected.contains(name)) note(name + " was not collected, so its column is empty.");
      } else if (request.notes.empty()) {
        const std::vector<std::string> nearest = nearestMetricNames(name);
        note(name + " has no equivalent today" +
             (nearest.empty() ? "." : ". Is it " + nearest.front() + "?"));
      }
    }
    if (!collected.empty()) note("Kernels were replayed to collect counters, so their timing is distorted.");
    if (runFactsOf(session_.run()).wholeGraphs) note("The work inside CUDA graphs is left out.");
    for (const Diagnosis& diagnosis : session_.diagnoses())
      note(fmt::format("[{}] {} {}", diagnosis.code, diagnosis.message, diagnosis.advice));
    for (const auto& [flaw, count] : session_.flaws())
      note(fmt::format("{}: {}. {}", flaw.name, count, flaw.explanation));
  }

  std::string methodOf(const Work& work, const Attributes& detail) const {
    if (work.event.kind == EventKind::Memset) return "memset";
    if (work.event.kind == EventKind::Kernel)
      return printable(kernelLaunchOf(detail).symbol.value_or(session_.name(work.event.name)));
    const bool async = work.launch && session_.name(work.launch->name).find("Async") != std::string::npos;
    return "memcpy" + memoryCopyOf(detail).direction.value_or(CopyDirection()).text() +
           (async ? "async" : "");
  }

  /// Without `work`, only the keys.
  std::vector<LogField> fieldsOf(const Work* work) const {
    const Work row = work != nullptr ? *work : Work();
    const Event& event = row.event;
    const Attributes detail = session_.detail(event.detail);
    const KernelLaunch launch = kernelLaunchOf(detail);
    const MemoryCopy copy = memoryCopyOf(detail);
    const bool isKernel = event.kind == EventKind::Kernel;
    const bool isCopy = event.kind == EventKind::Copy;
    std::vector<LogField> fields;
    const auto always = [&](const std::string& key, bool applies, std::string value) {
      fields.push_back({key, 1, applies ? std::optional(std::vector{std::move(value)}) : std::nullopt});
    };
    const auto ifAsked = [&](const char* key, bool applies, std::string value) {
      if (settings_.wants(key)) always(key, applies, std::move(value));
    };
    const auto number = [](std::optional<std::int64_t> value) { return value ? std::to_string(*value) : ""; };
    const auto shape = [&](const char* key, const std::optional<Dim3>& sizes, std::size_t width) {
      LogField& field = fields.emplace_back(LogField{key, width});
      if (!sizes || !sizes->volume()) return;
      field.values =
          std::vector{std::to_string(sizes->x), std::to_string(sizes->y), std::to_string(sizes->z)};
      field.values->resize(width);
    };
    ifAsked("timestamp", true, microseconds(row.issued() - session_.origin()));
    ifAsked("gpustarttimestamp", true, fmt::format("{:x}", stamp(event.start)));
    ifAsked("gpuendtimestamp", true, fmt::format("{:x}", stamp(event.end())));
    always("method", true, methodOf(row, detail));
    always("gputime", true, microseconds(event.duration));
    always("cputime", true, row.launch ? microseconds(row.launch->end - row.launch->start) : "");
    if (settings_.wants("gridsize") || settings_.wants("gridsize3d"))
      shape("gridsize", launch.grid, settings_.wants("gridsize3d") ? 3 : 2);
    if (settings_.wants("threadblocksize")) shape("threadblocksize", launch.block, 3);
    ifAsked("dynsmemperblock", isKernel, number(launch.dynamicShared));
    ifAsked("stasmemperblock", isKernel, number(launch.staticShared));
    ifAsked("regperthread", isKernel, number(launch.registers));
    const auto occupancy = isKernel ? occupancyOf(*device_, launch) : std::nullopt;
    always("occupancy", isKernel, occupancy ? fmt::format("{:.3f}", occupancy->theoretical) : "");
    ifAsked("streamid", true,
            work != nullptr ? std::to_string(session_.tracks()[row.track].stream.value_or(0)) : "");
    const bool fromHost = copy.direction == kHostToDevice;
    const bool withHost = fromHost || copy.direction == kDeviceToHost;
    ifAsked("memtransferdir", withHost, fromHost ? "0" : "1");
    ifAsked("memtransfersize", event.bytes().has_value(), number(event.bytes()));
    ifAsked("memtransferhostmemtype", isCopy && withHost,
            (fromHost ? copy.source : copy.target) == MemoryKind::Pinned ? "1" : "0");
    const Counters stored = settings_.counters.empty() ? Counters() : storedCounters(detail);
    for (const std::string& name : settings_.counters) {
      const auto value = counterValue(stored, name);
      always(name, isKernel,
             value ? fmt::format("{:.{}f}", *value, unitOfCounter(name) == MetricUnit::Count ? 0 : 3) : "");
    }
    return fields;
  }

  std::string rowText(const std::vector<LogField>& fields) const {
    std::string text;
    for (const LogField& field : fields) {
      if (settings_.csv) {
        for (std::size_t i = 0; i < field.width; ++i)
          text += (!field.values           ? ""
                   : field.key == "method" ? csvText(field.values->at(i))
                                           : field.values->at(i)) +
                  ',';
      } else if (field.values) {
        text += field.key + "=[ ";
        for (std::size_t i = 0; i < field.width; ++i)
          text += field.values->at(i) + (i + 1 < field.width ? ", " : " ] ");
      }
    }
    if (settings_.csv) text.pop_back();
    return text + '\n';
  }

  const Session& session_;
  const ProfileLogSettings& settings_;
  std::vector<TrackId> streams_;
  std::ostream& out_;
  const Device* device_ = nullptr;
};

/// Where the name would not tell two logs apart, it gets what does.
std::filesystem::path logPath(const std::filesystem::path& pattern, const Process& process,
                              std::size_t context, std::set<std::filesystem::path>& taken) {
  std::string name = pattern.string();
  const bool byProcess = name.find("%p") != std::string::npos;
  for (const auto& [code, value] :
       {std::pair("%d", std::to_string(context)), {"%p", std::to_string(process.pid.value_or(0))}}) {
    for (std::size_t at = 0; (at = name.find(code, at)) != std::string::npos;) name.replace(at, 2, value);
  }
  std::filesystem::path path = name;
  const auto extend = [&](const std::string& more) {
    path.replace_filename(path.stem().string() + more + path.extension().string());
  };
  if (!byProcess && process.rank > 0) extend(fmt::format("-rank{}", *process.rank));
  if (taken.contains(path)) extend(fmt::format("-{}", taken.size()));
  taken.insert(path);
  return path;
}

}  // namespace

std::vector<std::filesystem::path> writeProfileLogs(const Session& session,
                                                    const ProfileLogSettings& settings) {
  std::map<ProcessId, std::map<DeviceId, std::vector<TrackId>>> streams;
  for (const TrackId id : session.tracksOf(TrackKind::Stream)) {
    if (const Track& track = session.tracks()[id]; track.device)
      streams[track.process][*track.device].push_back(id);
  }
  if (streams.empty() && !session.processes().empty()) streams[0][0] = {};
  std::set<std::filesystem::path> taken;
  std::vector<std::filesystem::path> paths;
  for (const auto& [process, devices] : streams) {
    for (std::size_t context = 0; const auto& [device, tracks] : devices) {
      const auto& path =
          paths.emplace_back(logPath(settings.pattern, session.processes()[process], context, taken));
      const auto write = [&, &ofDevice = tracks](std::ostream& out) {
        LogWriter(session, settings, ofDevice, out).write(context++);
      };
      std::error_code ignored;
      if (std::filesystem::is_other(path, ignored)) {  // Such as /dev/stderr.
        std::ofstream stream(path, std::ios::app);
        write(stream);
        continue;
      }
      if (const std::string head = readHead(path, 1000);
          !head.empty() && head.find("PROFILE_LOG_VERSION") == std::string::npos)
        throw Error(
            quotedPath(path) +
            " is not a profiler's log, so it was not replaced. Set CUDA_PROFILE_LOG to another name.");
      PendingOutput output(path, true);
      writeStream(output, write);
      output.publish();
    }
  }
  return paths;
}

}  // namespace gpuline
