#include "core/counters/device_memory.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/analysis/event_cursor.h"
#include "core/analysis/id_table.h"
#include "core/counters/memory_ledger.h"
#include "core/model/device_properties.h"
#include "core/model/memory_operations.h"
#include "core/model/recorded_names.h"

namespace gpuline {
namespace {

using Owner = std::pair<ProcessId, std::int64_t>;

/// Keeps the low, the high and the last point of each stretch.
class UsageCurve {
 public:
  void add(MemorySample sample, Time stretch, std::vector<MemorySample>& points) {
    if (started_ && sample.time - start_ > stretch) flush(points);
    if (!std::exchange(started_, true)) {
      start_ = sample.time;
      low_ = high_ = sample;
    }
    if (sample.bytes < low_.bytes) low_ = sample;
    if (sample.bytes > high_.bytes) high_ = sample;
    last_ = sample;
  }

  void flush(std::vector<MemorySample>& points) {
    if (!std::exchange(started_, false)) return;
    if (high_.time < low_.time) std::swap(low_, high_);
    for (const MemorySample& point : {low_, high_, last_}) {
      if (points.empty() || points.back().bytes != point.bytes) points.push_back(point);
    }
  }

 private:
  bool started_ = false;
  Time start_ = 0;
  MemorySample low_, high_, last_;
};

enum class MemoryStep : std::uint8_t { Allocate, Free, Fail };

/// Visits the allocation events of GPUs. A recording has them on a device's track; PyTorch on a thread's.
void visitDeviceAllocations(const Session& session, const Scope& scope, std::span<const TrackId> tracks,
                            Time until, const Progress& progress,
                            const std::function<void(Owner, const TrackEvent&, MemoryStep)>& visit) {
  IdTable<bool> frees;
  IdTable<std::int64_t> gpuOfDetail;
  walkEvents(session, tracks, {{-kTimeLimit, until}, EventKind::Allocation}, progress,
             [&](TrackId id, const Event& event) {
               const Track& track = session.tracks()[id];
               const std::int64_t gpu =
                   track.device ? session.devices()[*track.device].number
                                : gpuOfDetail.get(event.detail, [&] {
                                    return memoryAllocationOf(session.detail(event.detail)).gpu.value_or(-1);
                                  });
               const MemoryStep step =
                   event.has(kFailed) ? MemoryStep::Fail
                   : frees.get(event.name, [&] { return session.name(event.name) == recorded::kFree; })
                       ? MemoryStep::Free
                       : MemoryStep::Allocate;
               if (gpu >= 0 && scope.hasGpuNumber(session, gpu) &&
                   (step == MemoryStep::Fail || event.address() || event.bytes()))
                 visit({track.process, gpu}, {id, event}, step);
               return true;
             });
}

void nameMakers(const Session& session, ProcessId process, MemorySnapshot& snapshot) {
  for (LiveAllocation& live : snapshot.largest) {
    const Event& made = live.allocation.event;
    if (memoryAllocationOf(session.detail(made.detail)).carriedOver) {
      live.inside = "(made while recording was paused)";
      continue;
    }
    if (const AllocationOrigin origin = allocationOriginOf(session.detail(made.detail));
        origin != AllocationOrigin()) {
      live.inside = origin.line.empty() ? "(before the history began)" : origin.line;
      continue;
    }
    auto thread = session.tracks()[live.allocation.track].thread;
    for (const TrackEvent& call : session.correlated(process, made.correlation)) {
      if (isApiCall(call.event.kind)) thread = session.tracks()[call.track].thread;
    }
    const std::span<const TrackId> tracks = thread
                                                ? session.tracksOnThread(process, thread, TrackKind::Ranges)
                                                : session.tracksOf(process, TrackKind::Ranges);
    // The operator that allocates is always the same few; the one that called it says more.
    session.visitEvents(tracks, {.span = made.span()}, [&](TrackId, const Event& range) {
      const std::string name = range.duration > 0 ? session.name(range.name) : "";
      if (!name.empty() && !name.starts_with("aten::empty") && !name.starts_with("aten::resize"))
        live.inside = name;
      return true;
    });
  }
}

std::optional<std::int64_t> capacityOf(const Session& session, Owner owner) {
  for (const TrackId id : session.tracksOf(owner.first)) {
    const Track& track = session.tracks()[id];
    if (track.device && session.devices()[*track.device].number == owner.second)
      return devicePropertiesOf(session.devices()[*track.device].attributes).globalMemory;
  }
  return std::nullopt;
}

std::vector<TrackId> tracksNamed(const Session& session, Owner owner, std::string_view name,
                                 TrackKind kind = TrackKind::Samples) {
  std::vector<TrackId> tracks;
  std::ranges::copy_if(session.tracksOf(owner.first, kind), std::back_inserter(tracks), [&](TrackId id) {
    const Track& track = session.tracks()[id];
    return track.name == name && track.device && session.devices()[*track.device].number == owner.second;
  });
  return tracks;
}

std::int64_t bytesIn(const Event& sample) {
  return static_cast<std::int64_t>(std::max(0.0, std::min(9e18, sample.sample().value_or(0))));
}

constexpr Time kStretches = 2000;

void readReserved(const Session& session, Owner owner, TimeSpan span, DeviceMemory& memory) {
  UsageCurve curve;
  session.visitEvents(tracksNamed(session, owner, recorded::kMemoryReserved), {{-kTimeLimit, span.end}},
                      [&](TrackId, const Event& sample) {
                        const bool earlier = sample.start < span.start;
                        memory.reserved =
                            std::max(earlier ? 0 : memory.reserved.value_or(0), bytesIn(sample));
                        if (earlier) curve = {};
                        curve.add({std::max(sample.start, span.start), bytesIn(sample)},
                                  span.length() / kStretches, memory.reservedOverTime);
                        return true;
                      });
  curve.flush(memory.reservedOverTime);
}

/// A snapshot gives its allocator's state at the whole run's peak and at its end, which a scope may lack.
void readAllocatorStates(const Session& session, Owner owner, TimeSpan span, DeviceMemory& memory) {
  session.visitEvents(tracksNamed(session, owner, kAllocatorTrack, TrackKind::GpuOther), {span},
                      [&](TrackId, const Event& mark) {
                        MemorySnapshot& moment =
                            session.name(mark.name) == kAllocatorAtPeak ? memory.peak : memory.neverFreed;
                        moment.allocator = allocatorStateOf(session.detail(mark.detail));
                        return true;
                      });
}

/// One reading of an owner's allocations. An allocator that gives its total does so with each of them.
class Reading {
 public:
  Reading(const Session& session, Owner owner, std::int64_t earlier)
      : ledger(earlier), totals_(session, tracksNamed(session, owner, recorded::kMemoryAllocated), {}) {}

  /// False for a free of something unknown.
  bool apply(const TrackEvent& event, MemoryStep step) {
    const bool known = ledger.apply(event, step == MemoryStep::Allocate);
    // Totals of one tick of the clock come in no order, so the ledger keeps a total that is among them.
    for (; totals_.peek() != nullptr && totals_.peek()->start <= event.event.start; totals_.pop()) {
      if (std::exchange(tick_, totals_.peek()->start) != totals_.peek()->start) ofTick_.clear();
      ofTick_.insert(bytesIn(*totals_.peek()));
    }
    if (tick_ != event.event.start || ofTick_.empty()) return known;
    const auto next = ofTick_.lower_bound(ledger.bytes());
    ledger.correct(next != ofTick_.end() ? *next : *ofTick_.rbegin());
    return known;
  }
  bool hasTotals() const { return !ofTick_.empty(); }

  MemoryLedger ledger;

 private:
  EventCursor totals_;
  Time tick_ = 0;
  std::set<std::int64_t> ofTick_;
};

/// What each owner had allocated before the trace began: by its allocator's first total, else by the frees of
/// blocks that the trace did not see made.
std::map<Owner, std::int64_t> allocatedEarlier(const Session& session, const Scope& scope,
                                               std::span<const TrackId> tracks, const Progress& progress) {
  std::map<Owner, std::int64_t> earlier;
  std::map<Owner, Reading> readings;
  const auto take = [&](Owner owner, const TrackEvent& event, MemoryStep step) {
    if (step == MemoryStep::Fail) return;
    Reading& reading = readings.try_emplace(owner, session, owner, 0).first->second;
    if (reading.hasTotals()) return;
    if (!reading.apply(event, step))
      earlier[owner] = saturatingAdd(earlier[owner], event.event.bytes().value_or(0));
    if (reading.hasTotals()) earlier[owner] = saturatingAdd(earlier[owner], reading.ledger.unseenBytes());
  };
  visitDeviceAllocations(session, scope, tracks, kTimeLimit, progress, take);
  return earlier;
}

}  // namespace

std::vector<DeviceMemory> analyseDeviceMemory(const Session& session, const Scope& scope,
                                              const Progress& progress) {
  struct Account {
    DeviceMemory result;
    std::optional<Reading> reading;
    UsageCurve curve;
    std::int64_t steps = 0;
    std::int64_t stepsToPeak = 0;
    std::int64_t highest = 0;
  };
  const TimeSpan span = scope.cut(session.span());
  std::vector<TrackId> tracks = scope.tracks(session);
  std::erase_if(tracks, [&](TrackId id) { return session.tracks()[id].name != recorded::kAllocationsTrack; });
  std::map<Owner, std::int64_t> atStart = allocatedEarlier(session, scope, tracks, progress);
  std::map<Owner, Account> accounts;
  IdTable<bool> predatesHistory;
  const auto count = [&](Owner owner, const TrackEvent& event, MemoryStep step) {
    Account& account = accounts[owner];
    DeviceMemory& result = account.result;
    const Time time = event.event.start;
    const bool earlier =
        time < span.start ||
        predatesHistory.get(
            event.event.detail,
            [&] { return allocationOriginOf(session.detail(event.event.detail)).beforeHistory; });
    if (!account.reading) {
      account.reading.emplace(session, owner, account.highest = atStart[owner]);
      if (account.highest > 0 && !earlier) result.inUse.push_back({span.start, account.highest});
    }
    const MemoryLedger& ledger = account.reading->ledger;
    if (step == MemoryStep::Fail) {
      if (earlier || ++result.failures > 1) return;
      const Attributes detail = session.detail(event.event.detail);
      result.failure = ledger.snapshot(session, time);
      result.failure->allocator = allocatorStateOf(detail);
      result.failedAt = allocationOriginOf(detail).line;
      result.failedBytes = event.event.bytes();
      return;
    }
    ++account.steps;
    result.hasAddresses = result.hasAddresses && event.event.address();
    result.allocations += step == MemoryStep::Allocate && !earlier ? 1 : 0;
    result.unmatchedFrees += account.reading->apply(event, step) ? 0 : 1;
    if (earlier) account.curve = {};
    account.curve.add({std::max(time, span.start), ledger.bytes()}, span.length() / kStretches, result.inUse);
    if (!earlier && ledger.bytes() <= account.highest) return;
    account.stepsToPeak = account.steps;
    account.highest = ledger.bytes();
  };
  visitDeviceAllocations(session, scope, tracks, scope.span.end, progress, count);
  // An allocator may hold memory and have no blocks.
  for (const TrackId id : scope.tracks(session)) {
    const Track& track = session.tracks()[id];
    if (track.name != kAllocatorTrack || !track.device) continue;
    const Owner owner{track.process, session.devices()[*track.device].number};
    if (!accounts[owner].reading) accounts[owner].reading.emplace(session, owner, 0);
  }
  for (auto& [owner, account] : accounts) {
    account.curve.flush(account.result.inUse);
    account.result.neverFreed = account.reading->ledger.snapshot(session, span.end);
    account.result.hasTotals = account.reading->hasTotals();
    account.result.peak =
        account.reading.emplace(session, owner, atStart[owner]).ledger.snapshot(session, span.start);
  }
  // The peak is known only at the end, so its allocations take another reading.
  const auto findPeak = [&](Owner owner, const TrackEvent& event, MemoryStep step) {
    Account& account = accounts[owner];
    if (step == MemoryStep::Fail || account.stepsToPeak == 0) return;
    account.reading->apply(event, step);
    if (--account.stepsToPeak == 0)
      account.result.peak =
          account.reading->ledger.snapshot(session, std::max(event.event.start, span.start));
  };
  visitDeviceAllocations(session, scope, tracks, scope.span.end, progress, findPeak);
  std::vector<DeviceMemory> all;
  for (auto& [owner, account] : accounts) {
    DeviceMemory& result = all.emplace_back(std::move(account.result));
    std::tie(result.process, result.gpu) = owner;
    result.capacity = capacityOf(session, owner);
    readReserved(session, owner, span, result);
    readAllocatorStates(session, owner, span, result);
    nameMakers(session, result.process, result.peak);
    nameMakers(session, result.process, result.neverFreed);
    if (result.failure) nameMakers(session, result.process, *result.failure);
  }
  return all;
}

}  // namespace gpuline
