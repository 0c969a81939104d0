#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "core/model/attributes.h"
#include "core/model/time_span.h"

namespace gpuline {

using StringId = std::uint32_t;   ///< 0 is the empty string.
using DetailId = std::uint32_t;   ///< An interned set of attributes; 0 is the empty set.
using TrackId = std::uint32_t;    ///< Tracks, processes and devices are numbered from 0.
using ProcessId = std::uint32_t;  ///< The session's own number, not the operating system's.
using DeviceId = std::uint32_t;   ///< The session's own number, not CUDA's.

/// The numbers are stored in session files: append only.
enum class EventKind : std::uint8_t {
  Kernel = 0,
  Copy = 1,
  Memset = 2,
  Graph = 3,      ///< A CUDA graph traced as a whole: busy time, but not a kernel.
  Migration = 4,  ///< Unified memory moved by the driver; in no total of copies.
  PageFault = 5,
  RuntimeCall = 6,
  DriverCall = 7,
  OsCall = 8,
  Sync = 9,    ///< What a synchronising call waited for; repeats the time of that call.
  Range = 10,  ///< An NVTX range or a user annotation.
  Mark = 11,
  Operator = 12,  ///< A framework's own operator.
  PythonFrame = 13,
  GpuRange = 14,  ///< A range repeated over the GPU work that it launched.
  Overhead = 15,  ///< The profiler's own cost.
  Allocation = 16,
  Sample = 17,        ///< One value of a sampled quantity.
  Span = 18,          ///< Anything else that has a duration.
  SampledFrame = 19,  ///< A frame of a thread's sampled stacks, for as long as it stayed on the stack.
};
inline constexpr int kEventKindCount = 20;

/// Whether events of this kind keep a device busy.
constexpr bool isGpuWork(EventKind kind) { return kind <= EventKind::Graph; }
constexpr bool isApiCall(EventKind kind) {
  return kind == EventKind::RuntimeCall || kind == EventKind::DriverCall;
}

constexpr bool movesBytes(EventKind kind) {
  return kind == EventKind::Copy || kind == EventKind::Memset || kind == EventKind::Migration;
}

/// Bits of Event::flags. Stored in session files: append only.
enum EventFlag : std::uint8_t {
  kUntimed = 1,    ///< GPU work whose timing never came. It starts at its launch and has no duration.
  kOpen = 2,       ///< Began and never ended. It lasts until the last moment its process was seen.
  kNested = 4,     ///< An API call made inside another one; drawn, but left out of totals.
  kFailed = 8,     ///< An API call that returned an error.
  kRealValue = 16  ///< Event::value holds the bits of a double.
};

/// Whether an event with these flags has a duration that counts in totals.
constexpr bool isTimed(std::uint8_t flags) { return (flags & (kUntimed | kOpen | kNested)) == 0; }

inline constexpr std::int64_t kNoValue = std::numeric_limits<std::int64_t>::min();
inline constexpr std::uint16_t kAnyLane = 0xFFFF;

struct Event {
  Time start = 0;
  Time duration = 0;
  /// Joins an API call to the GPU work that it made. Unique within a process; 0 for none.
  std::uint64_t correlation = 0;
  /// Its meaning follows the kind. Producers set it; read it through `bytes`, `faults` and the like.
  std::int64_t value = kNoValue;
  /// A number that differs on every event and would defeat interning: an address, or an operator's id.
  std::int64_t serial = kNoValue;
  StringId name = 0;
  DetailId detail = 0;
  EventKind kind = EventKind::Span;
  std::uint8_t flags = 0;
  /// On reading, the event's lane in its track. A producer that knows the nesting depth sets it, so that an
  /// outer range, which arrives last, still lies on top; otherwise the store picks the first free lane.
  std::uint16_t lane = kAnyLane;

  Time end() const { return start + duration; }
  TimeSpan span() const { return {start, end()}; }
  bool has(EventFlag flag) const { return (flags & flag) != 0; }

  /// Of a copy, memset, migration, allocation or event of unified memory.
  std::optional<std::int64_t> bytes() const {
    return countIf(movesBytes(kind) || kind == EventKind::Allocation || kind == EventKind::PageFault);
  }
  /// Of a group of page faults on the GPU: how many it has.
  std::optional<std::int64_t> faults() const { return countIf(kind == EventKind::PageFault); }
  /// Of a wait for a CUDA event: the correlation of the call that recorded that event.
  std::optional<std::int64_t> recordCall() const { return countIf(kind == EventKind::Sync); }
  std::optional<double> sample() const {
    if (has(kRealValue)) return std::bit_cast<double>(value);
    return value != kNoValue ? std::optional(static_cast<double>(value)) : std::nullopt;
  }
  /// Of an allocation or an event of unified memory.
  std::optional<std::uint64_t> address() const {
    const bool hasOne =
        kind == EventKind::Allocation || kind == EventKind::Migration || kind == EventKind::PageFault;
    return hasOne && serial != kNoValue ? std::optional(static_cast<std::uint64_t>(serial)) : std::nullopt;
  }
  /// For showing and exporting: any of the above, a range's payload or an operator's sequence number.
  std::optional<AttributeValue> number() const;

  void setRealValue(double real) {
    value = std::bit_cast<std::int64_t>(real);
    flags |= kRealValue;
  }
  bool operator==(const Event&) const = default;

 private:
  std::optional<std::int64_t> countIf(bool applies) const {
    return applies && value >= 0 && !has(kRealValue) ? std::optional(value) : std::nullopt;
  }
};

struct TrackEvent {
  TrackId track = 0;
  Event event;
  bool operator==(const TrackEvent&) const = default;
};

/// For people: "Kernel", "Runtime call".
std::string_view kindLabel(EventKind kind);

// For scripts, in SQL and in exports. These words never change.
/// "kernel", "runtime_call"
std::string_view kindKey(EventKind kind);
std::optional<EventKind> kindWithKey(std::string_view key);
/// Of "untimed", "open", "nested" and "failed", those that apply, separated by spaces.
std::string flagWords(std::uint8_t flags);
std::uint8_t flagsInWords(std::string_view words);

/// Text leaves the event as it is.
void setValue(Event& event, const AttributeValue& value);

}  // namespace gpuline
