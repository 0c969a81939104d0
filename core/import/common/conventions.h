#pragma once

#include <string>
#include <string_view>

#include "core/model/event_sink.h"

namespace gpuline {

/// "HtoD" for any tool's spelling inside a copy's name: HtoD, H2D, Host-to-Device, HostToDevice. Else empty.
std::string directionInName(std::string_view name);

/// The attributes of a copy. Empty or unknown parts are left out.
Attributes copyAttributes(std::string_view direction, std::string_view sourceMemory,
                          std::string_view targetMemory);

/// A grid or block as it is stored, from "[128, 1, 1]" or "(128 1)". Empty for other text.
std::string dimensionsInText(std::string_view text);

/// From two times of a file. Where either cannot be stored it is negative, so that the sink counts the event
/// and leaves it out.
constexpr Time durationBetween(Time start, Time end) {
  return isStorable(start, 0) && isStorable(end, 0) ? end - start : -1;
}

/// An API call without its times. `result` is its error code.
Event apiCall(EventSink& sink, EventKind kind, std::string_view name, std::int64_t result);

/// An NVTX name without what PyTorch appends to it, which differs from call to call:
/// "aten::mm, seq = 7, op_id = 9, sizes = [[4, 8]], input_op_ids = [(8,0)]".
struct RangeName {
  explicit RangeName(std::string_view text);

  /// Sets the name, and the numbers as value and serial. A payload stays.
  void applyTo(EventSink& sink, Event& range) const;
  /// The shapes, if it has any.
  Attributes details() const;

  std::string_view name;
  std::string_view shapes;
  std::string_view sequenceWord;  ///< "seq"; in old versions "stashed seq" for the backward pass.
  std::int64_t sequence = kNoValue;
  std::int64_t id = kNoValue;
};

inline constexpr std::string_view kWholeGraphsNote =
    "CUDA graphs were traced as a whole: they count as busy time, and their kernels are not counted in "
    "totals.";

}  // namespace gpuline
