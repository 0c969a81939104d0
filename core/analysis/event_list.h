#pragma once

#include <optional>
#include <vector>

#include "core/model/kernel_launch.h"
#include "core/model/progress.h"
#include "core/store/session.h"

namespace gpuline {

/// What a list of events shows of each, and can be sorted by.
enum class ListColumn : std::uint8_t {
  Name,
  Place,
  Start,
  Duration,
  Grid,
  Block,
  Registers,
  SharedMemory,
  Size,
  Throughput,
};

/// In nanoseconds, blocks, threads, bytes or bytes a second. None for the name, and where it is not known.
std::optional<double> numberIn(ListColumn column, const TrackEvent& item, const KernelLaunch& launch);

struct EventOrder {
  ListColumn column = ListColumn::Start;
  bool descending = false;
};

struct EventList {
  std::vector<TrackEvent> events;
  bool cut = false;  ///< There are more matches, which come later in the order.
};

/// The first `limit` of all matches in that order; those without the value come last. Memory follows the
/// limit. Any order but that of start reads every match: not for the window's thread.
EventList listEvents(const Session& session, std::span<const TrackId> tracks, const EventFilter& filter,
                     EventOrder order, std::size_t limit, const Progress& progress = {});

}  // namespace gpuline
