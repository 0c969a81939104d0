#pragma once

#include <string>
#include <vector>

#include "core/counters/kernel_counters.h"

namespace gpuline {

/// A device's limit for one precision: the lower of `bytesPerSecond` × intensity and `flopsPerSecond`.
struct RooflineCeiling {
  std::string precision;  ///< "FP32" or "FP64"
  double flopsPerSecond = 0;
  double bytesPerSecond = 0;

  double at(double intensity) const { return std::min(flopsPerSecond, bytesPerSecond * intensity); }
  /// The intensity below which memory is the limit.
  double ridge() const { return flopsPerSecond / bytesPerSecond; }
};

/// One precision's work in one kernel. Both figures are above 0.
struct RooflinePoint {
  std::size_t kernel = 0;  ///< Its place among the kernels that were given.
  std::string precision;   ///< "FP32", "FP64" or "FP16"
  double intensity = 0;    ///< Operations for each byte of device memory read or written.
  double flopsPerSecond = 0;
};

struct Roofline {
  std::vector<RooflinePoint> points;
  /// Of the first point's device. None where neither the counters nor the trace give its limits.
  std::vector<RooflineCeiling> ceilings;

  const RooflineCeiling* ceilingOf(const RooflinePoint& point) const;
};

/// Work on tensor cores is not counted.
Roofline rooflineOf(std::span<const KernelCounters> kernels);

}  // namespace gpuline
