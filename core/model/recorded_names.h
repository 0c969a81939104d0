#pragma once

#include <optional>
#include <string>
#include <string_view>

/// The names that tracks and events have, whatever their source.
namespace gpuline::recorded {

inline constexpr std::string_view kWaitsTrack = "Waits";
inline constexpr const char* kOpenAccTrack = "OpenACC";

/// A track of sampled stacks that has this name is on a clock of its own, so only its totals can be trusted.
inline constexpr std::string_view kUnalignedStacksTrack = "Sampled stacks (own clock)";

/// Python's garbage collections. They are ranges on a TrackKind::Other track, since the program did not mark
/// them.
inline constexpr std::string_view kCollectorTrack = "Garbage collector";

/// Of a process: which of its threads holds Python's global interpreter lock.
inline constexpr std::string_view kGilTrack = "GIL";

/// Start/end ranges need not nest, so they have a track apart from their domain's push/pop ranges.
inline std::string startEndTrack(std::string_view domain) {
  return domain.empty() ? "Marks and spans" : std::string(domain) + " marks and spans";
}
/// No value for any other track.
inline std::optional<std::string_view> domainOfStartEndTrack(std::string_view track) {
  constexpr std::string_view kSuffix = " marks and spans";
  if (track.ends_with(kSuffix)) return track.substr(0, track.size() - kSuffix.size());
  return track == "Marks and spans" ? std::optional(std::string_view()) : std::nullopt;
}

// An EventKind::Allocation is an instant. Its track belongs to a device, or for pinned memory to the process.
// A failed one has kFailed and no address.
inline constexpr std::string_view kAllocationsTrack = "Allocations";
inline constexpr std::string_view kAllocate = "Allocate";
inline constexpr std::string_view kFree = "Free";
inline constexpr std::string_view kFailedAllocation = "Failed allocation";

/// A device's migrations. A process's track of this name holds what belongs to no device, as a CPU's faults.
inline constexpr std::string_view kUnifiedMemoryTrack = "Unified memory";
inline std::string migrationName(std::string_view direction) {
  return direction.empty() ? "Migration" : "Migration " + std::string(direction);
}
inline constexpr std::string_view kCpuFault = "CPU page fault";

/// Of a device. Each name that follows is an EventKind::PageFault on it.
inline constexpr std::string_view kPageFaultsTrack = "Page faults";
inline constexpr std::string_view kGpuFaults = "GPU page faults";
inline constexpr std::string_view kThrashing = "Thrashing";
inline constexpr std::string_view kThrottling = "Throttling";
inline constexpr std::string_view kRemoteMap = "Remote map";

// Sampled tracks of a device.
/// A track of samples has no field for its unit, so the producers end the name of one that holds sizes so.
constexpr bool isSeriesOfBytes(std::string_view trackName) { return trackName.ends_with("(bytes)"); }
inline constexpr std::string_view kMemoryInUse = "Device memory in use (bytes)";
/// A framework's allocator: what it has handed out, and what it holds, since before the trace began.
inline constexpr std::string_view kMemoryAllocated = "Memory allocated (bytes)";
inline constexpr std::string_view kMemoryReserved = "Memory reserved (bytes)";
inline constexpr std::string_view kSmActive = "SM active (%)";
inline constexpr std::string_view kWarpsActive = "Warps active (%)";
inline constexpr std::string_view kTensorActive = "Tensor cores active (%)";
inline constexpr std::string_view kMemoryRead = "Memory read bandwidth (%)";
inline constexpr std::string_view kMemoryWrite = "Memory write bandwidth (%)";
inline constexpr std::string_view kSmClock = "SM clock (MHz)";
inline constexpr std::string_view kMemoryClock = "Memory clock (MHz)";
inline constexpr std::string_view kPower = "Power (W)";
inline constexpr std::string_view kTemperature = "Temperature (C)";
/// 1 while the clocks are held down, with the reasons in words as the sample's detail.
inline constexpr std::string_view kClocksThrottled = "Clocks throttled";

}  // namespace gpuline::recorded
