#pragma once

#include <optional>
#include <vector>

#include "core/timeline/scene.h"

namespace gpuline::timeline {

/// For each pixel, the share of its time that is busy.
std::vector<float> busyShares(const BusyProfile& profile, const Viewport& viewport);
/// The same for a device, from its events where its profile is too coarse. Empty until profiles are made.
std::vector<float> busyGraph(const Scene& scene, DeviceId device);

/// In pixels, of `full`. No share above 0 vanishes, and none below 1 looks full.
inline int columnHeight(float share, int full) {
  return share <= 0 ? 0 : share > 0.9999F ? full : 1 + static_cast<int>(share * (full - 1));
}

/// The least and the greatest sample during one pixel.
struct ValueRange {
  double lowest = 0;
  double highest = 0;
};

struct SampleGraph {
  ValueRange scale;  ///< Of the whole run, so that heights compare while panning.
  /// For each pixel; none before the first sample and after the session's end.
  std::vector<std::optional<ValueRange>> columns;

  /// How far up the scale a value lies, from 0 to 1.
  double shareOf(double value) const {
    const double extent = scale.highest / 2 - scale.lowest / 2;  // Halved, so it cannot overflow.
    return extent > 0 ? (value / 2 - scale.lowest / 2) / extent : 0;
  }
};

SampleGraph sampleGraph(const Scene& scene, TrackId track);

}  // namespace gpuline::timeline
