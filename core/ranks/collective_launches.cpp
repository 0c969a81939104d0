#include "core/ranks/collective_launches.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/analysis/name_ranking.h"
#include "core/model/memo.h"

namespace gpuline {
namespace {

using CallRole = CollectiveCall::Role;

/// The calls of one of NCCL's groups, as the one collective that their kernel is.
class EnqueuedCalls {
 public:
  void add(const CollectiveCall& call) {
    if (count_++ == 0) first_ = call;
    oneOperation_ = oneOperation_ && call.collective.operation == first_.collective.operation;
    oneGroup_ = oneGroup_ && call.collective.group == first_.collective.group;
    alike_ = alike_ && call.collective == first_.collective;
    sized_ = sized_ && call.collective.bytes;
    std::int64_t& sum = call.receives ? received_ : sent_;
    sum = saturatingAdd(sum, call.collective.bytes.value_or(0));
  }

  /// What each of the group's kernels did. One thread may drive several GPUs, with the same calls for each.
  std::optional<CollectiveCall> sharedBy(std::int64_t kernels, bool oneOnEachGpu) const {
    if (count_ == 0) return std::nullopt;
    CollectiveCall call = first_;
    const bool known =
        sized_ && oneOperation_ && (kernels == 1 || (oneOnEachGpu && alike_ && count_ % kernels == 0));
    call.collective.bytes = known ? std::optional(std::max(sent_, received_) / kernels) : std::nullopt;
    if (!oneOperation_) call.collective.operation = CollectiveOperation::Unknown;
    if (!oneGroup_) call.collective.group.clear();
    return call;
  }

 private:
  CollectiveCall first_;
  std::int64_t count_ = 0;
  std::int64_t sent_ = 0;
  std::int64_t received_ = 0;
  bool oneOperation_ = true;
  bool oneGroup_ = true;
  bool alike_ = true;
  bool sized_ = true;
};

class LaunchDescriber {
 public:
  LaunchDescriber(const Session& session, ProcessId process, DeviceOfLaunch kernels) : session_(session) {
    std::vector<std::uint64_t> correlations;
    correlations.reserve(kernels.size());
    for (const auto& [correlation, device] : kernels) correlations.push_back(correlation);
    visitRuns(session.correlatedRuns(process, std::move(correlations)),
              [&](TrackId track, const Event& call) {
                if (!isApiCall(call.kind)) return true;
                if (const auto kernel = kernels.extract(call.correlation)) {
                  threads_[session.tracks()[track].thread].launches.push_back(
                      {call.start, call.correlation, kernel.mapped()});
                  lastLaunch_ = call.start;
                }
                return true;
              });
  }

  std::unordered_map<std::uint64_t, CollectiveCall> read(std::span<const TrackId> tracks,
                                                         std::vector<StringId> names) && {
    Memo<2, CollectiveCall> calls;
    const EventFilter filter{.span = {-kTimeLimit, lastLaunch_}, .names = std::move(names)};
    session_.visitEvents(tracks, filter, [&](TrackId track, const Event& range) {
      const CollectiveCall& call = calls.get({range.name, range.detail}, [&] {
        return collectiveCallOf(session_.name(range.name), session_.detail(range.detail));
      });
      if (call.role == CallRole::Communicator && !call.collective.group.empty() && call.collective.groupSize)
        groupSizes_[call.collective.group] = *call.collective.groupSize;
      if (const auto thread = threads_.find(session_.tracks()[track].thread); thread != threads_.end())
        take(thread->second, call, range.span());
      return true;
    });
    for (auto& [correlation, call] : described_) {
      if (const auto size = groupSizes_.find(call.collective.group); size != groupSizes_.end())
        call.collective.groupSize = size->second;
    }
    return std::move(described_);
  }

 private:
  struct KernelLaunchCall {
    Time start = 0;
    std::uint64_t correlation = 0;
    DeviceId device = 0;
  };
  struct Thread {
    std::vector<KernelLaunchCall> launches;
    EnqueuedCalls enqueued;
    int openGroups = 0;
    Time inCallUntil = -kTimeLimit;

    std::span<const KernelLaunchCall> launchesIn(TimeSpan span) const {
      return {std::ranges::lower_bound(launches, span.start, {}, &KernelLaunchCall::start),
              std::ranges::lower_bound(launches, span.end, {}, &KernelLaunchCall::start)};
    }
  };

  void take(Thread& thread, const CollectiveCall& call, TimeSpan span) {
    if (call.role == CallRole::None || call.role == CallRole::Communicator) return;
    if (call.role == CallRole::Arguments || call.role == CallRole::Annotation) {
      CollectiveCall each = call;
      for (const KernelLaunchCall& launch : thread.launchesIn(span)) {
        note(launch.correlation, each);
        if (each.collective.bytes) each.collective.bytes = 0;
      }
      return;
    }
    // Some versions of NCCL open a group of their own inside a call.
    if (span.start < thread.inCallUntil) return;
    if (call.role == CallRole::GroupStart) {
      ++thread.openGroups;
      return;
    }
    if (call.role == CallRole::Enqueue) {
      thread.enqueued.add(call);
      thread.inCallUntil = span.end;
    } else if (thread.openGroups > 0) {
      --thread.openGroups;
    }
    // Only the outermost group launches, so a launch also makes up for an end that was lost.
    const std::span<const KernelLaunchCall> launches = thread.launchesIn(span);
    if (thread.openGroups > 0 && launches.empty()) return;
    thread.openGroups = 0;
    const EnqueuedCalls enqueued = std::exchange(thread.enqueued, {});
    if (launches.empty()) return;
    std::set<DeviceId> devices;
    for (const KernelLaunchCall& launch : launches) devices.insert(launch.device);
    if (const auto each = enqueued.sharedBy(std::ssize(launches), devices.size() == launches.size())) {
      for (const KernelLaunchCall& launch : launches) note(launch.correlation, *each);
    }
  }

  /// PyTorch's arguments say most, then NCCL's. An annotation fills in what those lack.
  void note(std::uint64_t correlation, CollectiveCall call) {
    CollectiveCall& known = described_[correlation];
    if (known.role == CallRole::Arguments && call.role != CallRole::Arguments) return;
    if (call.role != CallRole::Annotation || known.role != CallRole::Enqueue) std::swap(known, call);
    if (known.role != CallRole::Enqueue || call.role != CallRole::Annotation) return;
    // NCCL sees an all-to-all as sends and receives.
    if (call.collective.operation == CollectiveOperation::AllToAll)
      known.collective.operation = CollectiveOperation::AllToAll;
    if (!known.collective.bytes && call.collective.bytes) {
      known.collective.bytes = call.collective.bytes;
      known.perRank = call.perRank;
    }
  }

  const Session& session_;
  std::map<std::optional<std::int64_t>, Thread> threads_;
  Time lastLaunch_ = -kTimeLimit;
  std::map<std::string, std::int64_t> groupSizes_;
  std::unordered_map<std::uint64_t, CollectiveCall> described_;
};

}  // namespace

std::unordered_map<std::uint64_t, CollectiveCall> describeLaunches(const Session& session, ProcessId process,
                                                                   const DeviceOfLaunch& kernels) {
  if (kernels.empty()) return {};
  const std::span<const TrackId> tracks = session.tracksOf(process, TrackKind::Ranges);
  std::vector<StringId> names = namesOn(
      session, tracks, [](const NameTotal&) { return true; },
      [](std::string_view name) { return collectiveRoleOf(name) != CallRole::None; });
  if (names.empty()) return {};
  return LaunchDescriber(session, process, kernels).read(tracks, std::move(names));
}

}  // namespace gpuline
