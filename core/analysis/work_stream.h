#pragma once

#include <functional>
#include <optional>

#include "core/analysis/call_kinds.h"
#include "core/model/progress.h"
#include "core/store/session.h"

namespace gpuline {

/// Some profilers' GPU clocks run so far behind that work seems to start before its launch.
inline constexpr Time kLongestClockLag = 5'000'000;

/// The API call that queued a piece of GPU work.
struct Launch {
  Time start = 0;
  Time end = 0;
  TrackId track = 0;  ///< The calling thread's API track.
  StringId name = 0;
  CallKind kind = CallKind::Other;
  bool afterStreamWait =
      false;  ///< Since its last launch, the thread had told a stream to wait for an event.
};

/// A kernel, copy, memset or whole graph that has its times.
struct Work {
  Event event;
  TrackId track = 0;
  bool collective = false;
  std::optional<Launch> launch;  ///< None if the trace lacks the call.

  /// When the host asked for it, or failing that when it ran.
  Time issued() const { return launch ? launch->start : event.start; }
};

/// False for a source whose events are laid end to end, or on clocks that cannot be compared.
bool hasRealTimes(const Session& session);

/// The work of these streams that touches `span`, in order of start, until `visit` returns false.
/// `lost` is told of work that has no times, from the first launch of the rest on. Memory stays bounded.
void visitWork(const Session& session, std::span<const TrackId> streams, TimeSpan span,
               const std::function<bool(const Work&)>& visit, const Progress& progress = {},
               const std::function<void(TrackId, const Event&)>& lost = {});

/// When the oldest of the work in `span` was launched. A stream runs its work in the order of the launches.
Time firstLaunchFor(const Session& session, std::span<const TrackId> streams, TimeSpan span);

/// The progress of part `index` of `count` equal parts.
Progress partOf(const Progress& whole, std::size_t index, std::size_t count);

}  // namespace gpuline
