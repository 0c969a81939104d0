#include "core/load/profiling_cycles.h"

#include <map>

#include "core/load/event_copier.h"
#include "core/model/capture_windows.h"

namespace gpuline {
namespace {

using Number = std::optional<std::int64_t>;

/// What the files of one process have in common.
struct Identity {
  std::string source;
  std::string host;
  std::int64_t pid = 0;
  Number rank;
  std::set<std::pair<std::int64_t, std::string>> gpus;
  auto operator<=>(const Identity&) const = default;
};

/// None unless just one process calls or uses a GPU, on a clock that other files share.
std::optional<Identity> identityOf(const Catalog& catalog) {
  const RunInfo& run = catalog.run;
  if (!run.unixOffset || !hasTrueClock(run) || runFactsOf(run).derivation != Derivation::Original)
    return std::nullopt;
  Identity identity{run.source, run.host};
  std::set<ProcessId> workers;
  for (const Track& track : catalog.tracks) {
    if (track.kind == TrackKind::Stream || track.kind == TrackKind::Api) workers.insert(track.process);
    if (track.kind != TrackKind::Stream || !track.device) continue;
    const Device& device = catalog.devices[*track.device];
    identity.gpus.emplace(device.number, device.uuid);
  }
  if (workers.size() != 1 || !catalog.processes[*workers.begin()].pid) return std::nullopt;
  identity.pid = *catalog.processes[*workers.begin()].pid;
  identity.rank = catalog.processes[*workers.begin()].rank;
  return identity;
}

/// Correlations from here on are made up for flows between operators.
constexpr std::uint64_t kFlowCorrelations = std::uint64_t{1} << 62;

/// One file of a joined session.
struct Cycle {
  std::vector<TrackId> tracks;
  TimeSpan span;
  TimeSpan hostSpan;  ///< GPU work may reach into the next cycle.
  std::uint64_t firstCorrelation = kFlowCorrelations;
  std::uint64_t lastCorrelation = 0;
};

/// In order of time.
std::vector<Cycle> cyclesOf(const Session& files) {
  std::vector<Cycle> cycles(files.parts().size());
  for (const TrackId id : files.allTracks()) {
    const Track& track = files.tracks()[id];
    Cycle& cycle = cycles[files.partOf(track.process)];
    cycle.tracks.push_back(id);
    cycle.span.include(files.extent(id).span);
    if (track.kind == TrackKind::Api) cycle.hostSpan.include(files.extent(id).span);
  }
  for (std::size_t index = 0; Cycle & cycle : cycles) {
    if (cycle.hostSpan.empty()) cycle.hostSpan = cycle.span;
    for (const Block& block : files.parts()[index++].part->blockIndex(cycle.tracks.size())) {
      if (block.lastCorrelation == 0 || block.lastCorrelation >= kFlowCorrelations) continue;
      cycle.firstCorrelation = std::min(cycle.firstCorrelation, block.firstCorrelation);
      cycle.lastCorrelation = std::max(cycle.lastCorrelation, block.lastCorrelation);
    }
  }
  std::ranges::sort(cycles, {}, [](const Cycle& cycle) { return cycle.hostSpan.start; });
  return cycles;
}

/// Writes the files of one process as one session.
class CycleJoiner {
 public:
  CycleJoiner(const Session& files, const std::function<void()>& meanwhile)
      : files_(files), meanwhile_(meanwhile), copier_(files, *writer_, meanwhile) {
    writer_->setRun(files.run());
    copyRemarks(files, *writer_);
  }

  void add(const Cycle& cycle) {
    // Correlations must be unique in a process, and may start again in each file.
    const std::uint64_t offset = cycle.firstCorrelation <= lastCorrelation_ ? lastCorrelation_ : 0;
    const std::uint64_t flowOffset = cycles_++ << 32;
    lastCorrelation_ = std::max(lastCorrelation_, cycle.lastCorrelation + offset);
    std::set<ProcessId> processes;
    for (const TrackId id : cycle.tracks) {
      const Track track = renumbered(files_.tracks()[id]);
      processes.insert(track.process);
      copier_.copy(id, trackLike(track), [&](Event& event) {
        if (event.correlation != 0)
          event.correlation += event.correlation < kFlowCorrelations ? offset : flowOffset;
        if (event.recordCall() > 0)
          setValue(event, saturatingAdd(*event.recordCall(), static_cast<std::int64_t>(offset)));
        return true;
      });
    }
    for (const ProcessId process : processes) {
      writer_->addEvent(trackLike({.process = process, .name = std::string(capture_window::kTrack)}),
                        {.start = cycle.span.start,
                         .duration = cycle.span.length(),
                         .name = writer_->internName(capture_window::kName)});
    }
  }

  std::shared_ptr<Part> finish() {
    writer_->finish(meanwhile_);
    return writer_->part();
  }

 private:
  template <typename Key, typename Add>
  static std::uint32_t idFor(std::map<Key, std::uint32_t>& known, const Key& key, Add add) {
    const auto found = known.find(key);
    return found != known.end() ? found->second : known[key] = add();
  }

  Track renumbered(Track track) {
    const Process& process = files_.processes()[track.process];
    track.process = idFor(processes_, {process.pid, process.pid ? "" : process.command},
                          [&] { return writer_->addProcess(process); });
    if (!track.device) return track;
    const Device& device = files_.devices()[*track.device];
    track.device = idFor(devices_, device.number, [&] { return writer_->addDevice(device); });
    return track;
  }

  TrackId trackLike(const Track& track) {
    return idFor(tracks_, {track.kind, track.process, track.device, track.stream, track.thread, track.name},
                 [&] { return writer_->addTrack(track); });
  }

  const Session& files_;
  const std::function<void()>& meanwhile_;
  std::unique_ptr<SessionWriter> writer_ = SessionWriter::createTemporary();
  EventCopier copier_;
  std::map<std::pair<Number, std::string>, ProcessId> processes_;
  std::map<std::int64_t, DeviceId> devices_;
  std::map<std::tuple<TrackKind, ProcessId, std::optional<DeviceId>, Number, Number, std::string>, TrackId>
      tracks_;
  std::uint64_t cycles_ = 0;
  std::uint64_t lastCorrelation_ = 0;
};

/// Null if they overlap in time, and so are not of one process after all.
std::shared_ptr<Part> joined(const std::vector<std::shared_ptr<Part>>& parts,
                             const std::function<void()>& meanwhile) {
  const Session files(parts);
  const std::vector<Cycle> cycles = cyclesOf(files);
  const auto overlap = [](const Cycle& a, const Cycle& b) {
    return b.hostSpan.start < a.hostSpan.end || b.hostSpan == a.hostSpan;
  };
  if (std::ranges::adjacent_find(cycles, overlap) != cycles.end()) return nullptr;
  CycleJoiner joiner(files, meanwhile);
  for (const Cycle& cycle : cycles) joiner.add(cycle);
  return joiner.finish();
}

}  // namespace

void joinCycles(std::vector<std::shared_ptr<Part>>& parts, const std::set<const Part*>& sessions,
                const std::function<void()>& meanwhile) {
  if (parts.size() < 2) return;
  std::map<Identity, std::vector<std::size_t>> groups;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (sessions.contains(parts[index].get())) continue;
    if (const auto identity = identityOf(parts[index]->catalog())) groups[*identity].push_back(index);
  }
  for (const auto& [identity, members] : groups) {
    std::vector<std::shared_ptr<Part>> files;
    files.reserve(members.size());
    for (const std::size_t index : members) files.push_back(parts[index]);
    std::shared_ptr<Part> whole = files.size() > 1 ? joined(files, meanwhile) : nullptr;
    if (!whole) continue;
    for (const std::size_t index : members) parts[index].reset();
    parts[members.front()] = std::move(whole);
  }
  std::erase(parts, nullptr);
}

}  // namespace gpuline
