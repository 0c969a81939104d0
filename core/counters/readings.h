#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/counters/counter_values.h"

/// The quantities that a kernel's analysis needs, each from whichever generation of counters is at hand.
namespace gpuline {

struct CounterReading {
  double value = 0;
  std::string source;      ///< The raw name of the counter, or how it follows from several.
  bool fromLevel = false;  ///< A percentage that nvprof gave only as a level from 0 to 10.

  /// For a sentence: "44%", or "about 40%" for a level.
  std::string percentText() const;
};
using MaybeReading = std::optional<CounterReading>;

/// How busy one part of the GPU was, in percent of its peak.
struct UnitUse {
  std::string_view key;
  std::string_view label;
  std::string_view advice;  ///< For when this part is the limit.
  CounterReading percent;
};

/// One thing that warps wait for, in percent of their time.
struct Stall {
  std::string_view key;
  std::string_view label;   ///< "Data from global or local memory"
  std::string_view advice;  ///< Empty where the wait does no harm.
  CounterReading percent;
};

/// Of global loads, or of stores.
struct GlobalAccess {
  MaybeReading bytesUsed;   ///< In percent of those moved.
  MaybeReading perRequest;  ///< Transactions for each request of a warp.
  MaybeReading incoherent;  ///< In percent of the transactions, on the first GPUs.
  bool none = false;        ///< It was measured, and the kernel makes no such access.
};

struct Readings {
  /// `duration` stands in where the counters lack one. `device` may be null.
  Readings(const Counters& stored, const Device* device, std::optional<Time> duration = {});

  std::optional<double> seconds;
  MaybeReading compute, memory;  ///< The busiest unit of each kind, in percent of its peak.
  /// Whether that figure comes from only one of the units, so that the true one may be higher.
  bool computeIsPartial = false, memoryIsPartial = false;
  std::vector<UnitUse> computeUnits, memoryLevels;  ///< The busiest first.
  std::vector<Stall> stalls;                        ///< The longest first.
  GlobalAccess loads, stores;
  MaybeReading sectorsNeeded;  ///< Of global loads and stores together, in percent of those moved.
  MaybeReading conflictShare;  ///< Passes through shared memory that conflicts caused, in percent of all.
  MaybeReading sharedLoadPasses, sharedStorePasses;  ///< For each request.
  MaybeReading serialisedWarps;
  bool noSharedMemory = false;  ///< It was measured, and the kernel uses none.
  MaybeReading divergentBranches, activeThreads, achievedOccupancy;  ///< In percent.
  MaybeReading deviceBytes;                                          ///< Read and written.
};

/// The first of these that is there, times its factor. A level from 0 to 10 becomes a percentage.
MaybeReading firstReading(const Counters& stored,
                          std::initializer_list<std::pair<std::string_view, double>> names);

/// Floating-point operations of one precision, which is 'f', 'd' or 'h' as in ffma, dfma and hfma.
std::optional<double> flopsOf(const Counters& stored, char precision, std::optional<double> seconds);

/// In bytes a second, where the trace gives it.
std::optional<double> peakBandwidth(const Device& device);

}  // namespace gpuline
