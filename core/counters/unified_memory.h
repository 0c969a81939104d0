#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/scope.h"

namespace gpuline {

/// One kind of unified-memory event on one device, or on the host.
struct UnifiedMemoryTotal {
  std::string name;  ///< "Migration HtoD", "GPU page faults", "CPU page fault", "Thrashing"
  std::optional<DeviceId> device;
  std::int64_t count = 0;
  std::optional<Time> time;
  std::optional<std::int64_t> bytes;
  /// A GPU's faults are recorded in groups. Where each says how many it has, `count` is of the faults.
  std::optional<std::int64_t> groups;
};

/// A kernel that ran while its GPU was serving page faults.
struct StalledKernel {
  std::string name;
  std::int64_t launches = 0;  ///< Those that were stalled.
  std::int64_t allLaunches = 0;
  Time duration = 0;  ///< Of all its launches in the scope.
  /// While a fault was being served. Where several kernels ran, they share it. Other warps may have run on.
  Time stalled = 0;
  std::int64_t faults = 0;
  std::int64_t migratedBytes = 0;
  TrackEvent worst;  ///< The launch that was stalled longest.
  Time worstStalled = 0;
};

struct UnifiedMemory {
  std::vector<UnifiedMemoryTotal> totals;
  std::vector<StalledKernel> kernels;  ///< The longest stalled first.

  std::int64_t countOf(std::string_view name) const;
};

/// Quick where there was none. Otherwise it reads the kernels too: not for the window's thread.
UnifiedMemory analyseUnifiedMemory(const Session& session, const Scope& scope = {},
                                   const Progress& progress = {});

/// The tracks that hold migrations and page faults.
std::vector<TrackId> unifiedMemoryTracks(const Session& session, std::span<const TrackId> among);

}  // namespace gpuline
