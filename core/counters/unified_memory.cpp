#include "core/counters/unified_memory.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/analysis/event_cursor.h"
#include "core/analysis/id_table.h"
#include "core/model/event_details.h"
#include "core/model/memory_operations.h"
#include "core/model/recorded_names.h"

namespace gpuline {
namespace {

bool isUnifiedMemory(EventKind kind) { return kind == EventKind::Migration || kind == EventKind::PageFault; }

using StallsByName = std::map<std::string, StalledKernel>;

/// Ties one device's faults and migrations, given in order of start, to the kernels that were running.
class StallTracker {
 public:
  StallTracker(const Session& session, std::span<const TrackId> streams, StallsByName& stalls)
      : session_(session), kernels_(session, streams, {.kind = EventKind::Kernel}), stalls_(stalls) {}

  /// `fault` is a group of faults, or a migration that stands for some.
  void addStall(const Event& fault) {
    // Faults of several warps are served at once, and their time counts once.
    const TimeSpan fresh = {std::max(fault.start, servedUntil_), fault.end()};
    servedUntil_ = std::max(servedUntil_, fault.end());
    const std::vector<Running*> running = during(fault);
    for (Running* kernel : running) {
      const Event& event = kernel->launch.event;
      const Time overlap = std::min(fresh.end, event.end()) - std::max(fresh.start, event.start);
      kernel->stalled += std::max<Time>(overlap, 0) / std::ssize(running);
    }
    if (!running.empty() && fault.kind == EventKind::PageFault)
      running.back()->faults =
          saturatingAdd(running.back()->faults, std::max<std::int64_t>(fault.faults().value_or(1), 1));
  }

  void addMigration(const Event& migration) {
    const std::vector<Running*> running = during(migration);
    for (Running* kernel : running)
      kernel->bytes = saturatingAdd(kernel->bytes, migration.bytes().value_or(0) / std::ssize(running));
  }

  void retireUpTo(Time time) {
    std::erase_if(begun_, [&](const Running& kernel) {
      if (kernel.launch.event.end() >= time) return false;
      if (kernel.stalled > 0 || kernel.faults > 0) account(kernel);
      return true;
    });
  }

 private:
  struct Running {
    TrackEvent launch;
    Time stalled = 0;
    std::int64_t faults = 0;
    std::int64_t bytes = 0;
  };

  std::vector<Running*> during(const Event& event) {
    constexpr std::size_t kMostRunning = 256;
    retireUpTo(event.start);
    for (const Event* next = nullptr; (next = kernels_.peek()) != nullptr && next->start <= event.end();
         kernels_.pop()) {
      if (next->end() >= event.start && !next->has(kUntimed) && begun_.size() < kMostRunning)
        begun_.push_back({{kernels_.track(), *next}});
    }
    std::vector<Running*> running;
    for (Running& kernel : begun_) {
      if (kernel.launch.event.start <= event.end()) running.push_back(&kernel);
    }
    return running;
  }

  void account(const Running& running) {
    StalledKernel& kernel = stalls_[session_.name(running.launch.event.name)];
    kernel.stalled = saturatingAdd(kernel.stalled, running.stalled);
    kernel.faults = saturatingAdd(kernel.faults, running.faults);
    kernel.migratedBytes = saturatingAdd(kernel.migratedBytes, running.bytes);
    if (kernel.launches++ > 0 && running.stalled <= kernel.worstStalled) return;
    kernel.worst = running.launch;
    kernel.worstStalled = running.stalled;
  }

  const Session& session_;
  EventCursor kernels_;
  StallsByName& stalls_;
  std::vector<Running> begun_;
  Time servedUntil_ = -kTimeLimit;
};

std::vector<UnifiedMemoryTotal> unifiedMemoryTotals(const Session& session, const Scope& scope,
                                                    std::span<const TrackId> tracks) {
  std::map<std::pair<std::optional<DeviceId>, std::string>, UnifiedMemoryTotal> byName;
  const auto add = [&](const UnifiedMemoryTotal& more) {
    UnifiedMemoryTotal& total =
        byName.try_emplace({more.device, more.name}, UnifiedMemoryTotal{more.name, more.device})
            .first->second;
    total.count = saturatingAdd(total.count, more.count);
    if (more.time > 0) total.time = saturatingAdd(total.time.value_or(0), *more.time);
    if (more.bytes > 0) total.bytes = saturatingAdd(total.bytes.value_or(0), *more.bytes);
  };
  for (const TrackId track : tracks) {
    for (const NameTotal& total : totalsIn(session, scope, {&track, 1})) {
      if (isUnifiedMemory(total.kind))
        add({session.name(total.name), session.tracks()[track].device, total.count, total.total,
             total.bytes});
    }
  }
  for (const Aggregate& total : scope.aggregates(session)) {
    if (isUnifiedMemory(total.kind))
      add({total.name, std::nullopt, total.calls, total.total, totalBytesOf(total.attributes)});
  }
  std::vector<UnifiedMemoryTotal> totals;
  totals.reserve(byName.size());
  for (auto& [key, total] : byName) totals.push_back(std::move(total));
  return totals;
}

void countFaults(const Session& session, const Scope& scope, std::span<const TrackId> tracks,
                 std::vector<UnifiedMemoryTotal>& totals) {
  if (std::ranges::find(totals, recorded::kGpuFaults, &UnifiedMemoryTotal::name) == totals.end()) return;
  std::map<std::optional<DeviceId>, std::int64_t> faults;
  IdTable<bool> isGroup;
  session.visitEvents(tracks, {scope.span, EventKind::PageFault}, [&](TrackId track, const Event& event) {
    if (scope.overlaps(event.span()) &&
        isGroup.get(event.name, [&] { return session.name(event.name) == recorded::kGpuFaults; })) {
      std::int64_t& count = faults[session.tracks()[track].device];
      count = saturatingAdd(count, std::max<std::int64_t>(event.faults().value_or(1), 1));
    }
    return true;
  });
  for (UnifiedMemoryTotal& total : totals) {
    if (total.name == recorded::kGpuFaults && faults.contains(total.device))
      total.groups = std::exchange(total.count, faults[total.device]);
  }
}

void addAllLaunches(const Session& session, const Scope& scope, StallsByName& stalls) {
  if (stalls.empty()) return;
  const std::vector<TrackId> streams = scope.tracks(session, session.tracksOf(TrackKind::Stream));
  for (const NameTotal& total : totalsIn(session, scope, streams)) {
    const auto kernel = stalls.find(session.name(total.name));
    if (total.kind != EventKind::Kernel || total.flags != 0 || kernel == stalls.end()) continue;
    kernel->second.allLaunches += total.count;
    kernel->second.duration = saturatingAdd(kernel->second.duration, total.total);
  }
}

bool hasGpuFaults(const Session& session, std::span<const TrackId> tracks) {
  return std::ranges::any_of(session.totals(tracks), [&](const NameTotal& total) {
    return session.name(total.name) == recorded::kGpuFaults;
  });
}

bool isDemandedByGpu(const MemoryCopy& migration) {
  return (migration.cause == MigrationCause::PageFault ||
          migration.cause == MigrationCause::SpeculativePrefetch) &&
         migration.direction != kDeviceToHost;
}

}  // namespace

std::int64_t UnifiedMemory::countOf(std::string_view name) const {
  std::int64_t count = 0;
  for (const UnifiedMemoryTotal& total : totals)
    count = saturatingAdd(count, total.name == name ? total.count : 0);
  return count;
}

std::vector<TrackId> unifiedMemoryTracks(const Session& session, std::span<const TrackId> among) {
  std::vector<TrackId> tracks(among.begin(), among.end());
  std::erase_if(tracks, [&](TrackId track) {
    const TrackKind kind = session.tracks()[track].kind;
    if (kind != TrackKind::GpuOther && kind != TrackKind::Other) return true;
    const std::vector<NameTotal> totals = session.totals({&track, 1});
    return std::none_of(totals.begin(), totals.end(),
                        [](const NameTotal& total) { return isUnifiedMemory(total.kind); });
  });
  return tracks;
}

UnifiedMemory analyseUnifiedMemory(const Session& session, const Scope& scope, const Progress& progress) {
  const std::vector<TrackId> tracks = unifiedMemoryTracks(session, scope.tracks(session));
  std::map<std::pair<ProcessId, DeviceId>, std::vector<TrackId>> byDevice;
  for (const TrackId id : tracks) {
    if (const Track& track = session.tracks()[id]; track.device)
      byDevice[{track.process, *track.device}].push_back(id);
  }
  StallsByName stalls;
  IdTable<bool> isGpuFault, isDemanded;
  for (const auto& entry : byDevice) {
    std::vector<TrackId> streams;
    std::ranges::copy_if(session.tracksOf(entry.first.first, TrackKind::Stream), std::back_inserter(streams),
                         [&](TrackId id) { return session.tracks()[id].device == entry.first.second; });
    StallTracker tracker(session, streams, stalls);
    // Nsight Systems records faults only on request. Their migrations are then all that shows of them.
    const bool byMigrations = !hasGpuFaults(session, entry.second);
    walkEvents(session, entry.second, {scope.span}, progress, [&](TrackId, const Event& event) {
      if (!scope.overlaps(event.span())) return true;
      if (event.kind == EventKind::Migration) tracker.addMigration(event);
      if (byMigrations
              ? isDemanded.get(event.detail,
                               [&] { return isDemandedByGpu(memoryCopyOf(session.detail(event.detail))); })
              : isGpuFault.get(event.name, [&] { return session.name(event.name) == recorded::kGpuFaults; }))
        tracker.addStall(event);
      return true;
    });
    tracker.retireUpTo(kTimeLimit + 1);
  }
  UnifiedMemory result{unifiedMemoryTotals(session, scope, tracks)};
  countFaults(session, scope, tracks, result.totals);
  addAllLaunches(session, scope, stalls);
  for (auto& [name, kernel] : stalls) result.kernels.emplace_back(std::move(kernel)).name = name;
  std::stable_sort(result.kernels.begin(), result.kernels.end(),
                   [](const StalledKernel& a, const StalledKernel& b) { return a.stalled > b.stalled; });
  return result;
}

}  // namespace gpuline
