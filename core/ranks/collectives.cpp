#include "core/ranks/collectives.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/analysis/id_table.h"
#include "core/analysis/name_ranking.h"
#include "core/model/collective.h"
#include "core/model/kernel_category.h"
#include "core/model/memo.h"
#include "core/ranks/collective_launches.h"

namespace gpuline {
namespace {

/// Reads the collectives of one process.
class CollectiveReader {
 public:
  CollectiveReader(const Session& session, std::size_t limit) : session_(session), limit_(limit) {}

  void read(TrackId track) {
    const TrackKind kind = session_.tracks()[track].kind;
    const bool onGpu = kind == TrackKind::Stream;
    if (!onGpu && kind != TrackKind::Ranges && kind != TrackKind::Os && kind != TrackKind::Other) return;
    const std::set<StringId> named = namedAsCollectives(track, onGpu);
    std::set<StringId> names = onGpu ? markedAsCollectives(track) : std::set<StringId>();
    names.insert(named.begin(), named.end());
    if (names.empty()) return;
    std::size_t taken = 0;
    session_.visitEvents(
        {&track, 1}, {.names = {names.begin(), names.end()}}, [&](TrackId, const Event& event) {
          if (event.has(kUntimed) || event.has(kOpen) || (!named.contains(event.name) && !isMarked(event)))
            return true;
          found_.push_back({track, event});
          if (onGpu && event.correlation != 0 && !isMarked(event))
            unmarked_[event.correlation] = session_.tracks()[track].device.value_or(0);
          return ++taken < limit_;
        });
  }

  std::vector<CollectiveSeries> finish() && {
    if (found_.empty()) return {};
    const auto launches =
        describeLaunches(session_, session_.tracks()[found_.front().track].process, unmarked_);
    Memo<2, Kind> kinds;
    const Event* before = nullptr;
    for (const auto& [track, event] : found_) {
      Kind kind = kinds.get({event.name, event.detail}, [&, &one = event] { return kindOf(one); });
      if (const auto launch = launches.find(event.correlation);
          event.kind == EventKind::Kernel && launch != launches.end()) {
        kind.call = launch->second;
        if (kind.call.collective.operation != CollectiveOperation::Unknown)
          kind.operation = collectiveName(kind.call.collective.operation);
      } else if (before != nullptr && kind.call.collective.bytes && continues(*before, event)) {
        kind.call.collective.bytes = 0;
      }
      add(track, event, kind);
      before = &event;
    }
    for (CollectiveSeries& series : all_) trim(series);
    return std::move(all_);
  }

 private:
  struct Kind {
    std::string operation;
    CollectiveCall call;
  };

  std::set<StringId> namedAsCollectives(TrackId track, bool onGpu) const {
    const auto counts = [&](const NameTotal& total) {
      return total.flags == 0 && (onGpu ? total.kind == EventKind::Kernel : total.kind != EventKind::Mark);
    };
    const std::vector<StringId> names =
        namesOn(session_, {&track, 1}, counts, onGpu ? isCommunicationKernel : isHostCollective);
    return {names.begin(), names.end()};
  }

  /// The names of kernels whose arguments are a collective's. Programs repeat, so the first kernels tell.
  std::set<StringId> markedAsCollectives(TrackId stream) {
    constexpr std::size_t kKernelsPerCollective = 16;
    constexpr std::size_t kMostRead = 25'000;
    std::size_t left = std::min(limit_, kMostRead) * kKernelsPerCollective;
    std::set<StringId> names;
    session_.visitEvents({&stream, 1}, {.kind = EventKind::Kernel}, [&](TrackId, const Event& kernel) {
      if (isMarked(kernel)) names.insert(kernel.name);
      return --left > 0;
    });
    return names;
  }

  bool isMarked(const Event& event) {
    return marked_.get(event.detail, [&] { return describesCollective(session_.detail(event.detail)); });
  }

  Kind kindOf(const Event& event) const {
    const std::string name = session_.name(event.name);
    Collective collective = collectiveOf(name, session_.detail(event.detail));
    return {event.kind == EventKind::Kernel ? std::string(collectiveName(collective.operation)) : name,
            {.collective = std::move(collective)}};
  }

  /// An operator that launches several kernels gives each of them all its bytes.
  bool continues(const Event& before, const Event& kernel) const {
    return kernel.serial > 0 && kernel.serial == before.serial && kernel.correlation != before.correlation &&
           kindOf(kernel).call.collective == kindOf(before).call.collective;
  }

  void add(TrackId track, const Event& event, const Kind& kind) {
    const Collective& collective = kind.call.collective;
    const auto [place, isNew] =
        places_.try_emplace({track, kind.operation, collective.group, kind.call.perRank}, all_.size());
    if (isNew) {
      all_.push_back({.operation = kind.operation,
                      .group = collective.group,
                      .track = track,
                      .bytesPerRank = kind.call.perRank});
    }
    CollectiveSeries& series = all_[place->second];
    series.spans.push_back(event.span());
    series.sequences.push_back(collective.sequence.value_or(kNoValue));
    series.bytes.push_back(collective.bytes.value_or(kNoValue));
    if (collective.groupSize) series.groupSize = collective.groupSize;
  }

  static void trim(CollectiveSeries& series) {
    // Each rank counts its sends and receives for itself.
    if (series.isPointToPoint() || series.sequences.front() == kNoValue ||
        !std::ranges::is_sorted(series.sequences) ||
        (series.spans.size() > 2 && series.sequences.front() == series.sequences.back()))
      series.sequences.clear();
    if (std::ranges::max(series.bytes) == kNoValue) series.bytes.clear();
    series.spans.shrink_to_fit();
    series.sequences.shrink_to_fit();
    series.bytes.shrink_to_fit();
  }

  const Session& session_;
  std::size_t limit_;
  IdTable<bool> marked_;
  std::vector<TrackEvent> found_;
  DeviceOfLaunch unmarked_;
  std::map<std::tuple<TrackId, std::string, std::string, bool>, std::size_t> places_;
  std::vector<CollectiveSeries> all_;
};

}  // namespace

bool isHostCollective(std::string_view name) {
  // Only those that no rank can leave before all have entered.
  if (!name.starts_with("MPI_") && !name.starts_with("gloo:")) return false;
  if (name.starts_with("MPI_I") || name.ends_with("_init")) return false;
  using enum CollectiveOperation;
  const CollectiveOperation operation = collectiveOperationIn(name);
  return operation == AllReduce || operation == AllGather || operation == AllToAll ||
         operation == ReduceScatter || operation == Barrier;
}

std::vector<CollectiveSeries> readCollectives(const Session& session, std::span<const TrackId> tracks,
                                              std::size_t limit) {
  CollectiveReader reader(session, limit);
  for (const TrackId track : tracks) reader.read(track);
  return std::move(reader).finish();
}

}  // namespace gpuline
