#include "core/store/zoom_summary.h"

#include <utility>

namespace gpuline {
namespace {

constexpr std::size_t kMostClustersOfGroup = 1024;

Cluster asCluster(const Event& event) { return Cluster::of(event); }
Cluster asCluster(const Cluster& cluster) { return cluster; }

/// Neighbours stay apart below the shift that clears every bit of their durations and differing starts.
int joiningShift(const Cluster& previous, const Cluster& next) {
  return static_cast<int>(std::bit_width(
      static_cast<std::uint64_t>(previous.longest | next.longest | (previous.start ^ next.start))));
}

template <typename Item>
ZoomLevel levelAt(std::span<const Item> items, int shift) {
  ZoomLevel level{shift};
  Cluster growing = asCluster(items.front());
  for (std::size_t i = 1; i < items.size(); ++i) {
    if (joiningShift(asCluster(items[i - 1]), asCluster(items[i])) <= shift) {
      growing.absorb(asCluster(items[i]));
    } else {
      level.clusters.push_back(std::exchange(growing, asCluster(items[i])));
    }
  }
  level.clusters.push_back(Cluster(growing));  // A copy, so that `growing` stays in registers.
  return level;
}

/// The finest level has at most `allowed` clusters, and each further one a quarter of the one before.
template <typename Item>
ZoomSummary summarise(std::span<const Item> items, int finestShift, std::size_t allowed) {
  std::vector<std::size_t> joinAt(65);
  for (std::size_t i = 1; i < items.size(); ++i)
    ++joinAt[joiningShift(asCluster(items[i - 1]), asCluster(items[i]))];
  ZoomSummary summary;
  std::size_t clusters = items.size();
  for (int shift = 0; shift <= kWidestShift && allowed > 1; ++shift) {
    clusters -= joinAt[shift];
    if (clusters > allowed || shift < finestShift) continue;
    summary.push_back(summary.empty() ? levelAt(items, shift)
                                      : levelAt<Cluster>(summary.back().clusters, shift));
    allowed = clusters / 4;
  }
  return summary;
}

}  // namespace

ZoomLevel zoomLevelAt(std::span<const Event> events, int shift) { return levelAt(events, shift); }

ZoomSummary summariseForZoom(std::span<const Event> events) {
  constexpr std::size_t kLeastGain = 8;
  if (events.size() <= kFewEvents) return {};
  return summarise(events, 0, std::min(kFewEvents, events.size() / kLeastGain));
}

ZoomSummary summariseGroup(std::span<const Cluster> clusters, int finestShift) {
  return summarise(clusters, finestShift, kMostClustersOfGroup);
}

const ZoomLevel* levelFor(const ZoomSummary& summary, Time resolution) {
  const ZoomLevel* chosen = nullptr;
  for (const ZoomLevel& level : summary) {
    if ((Time{1} << level.shift) <= resolution) chosen = &level;
  }
  return chosen;
}

}  // namespace gpuline
