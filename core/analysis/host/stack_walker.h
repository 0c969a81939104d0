#pragma once

#include "core/analysis/event_cursor.h"
#include "core/analysis/host/call_tree.h"

namespace gpuline {

/// A stretch in which a thread's stack stayed the same.
struct StackSlice {
  TimeSpan span;
  const CallSite* site = nullptr;
};

/// The track that has a thread's stacks on the session's clock: its samples, else its traced Python calls.
std::optional<TrackId> stackTrackOf(const Session& session, const Track& ofThread);
/// One for each thread that has stacks, on whatever clock.
std::vector<TrackId> stackTracks(const Session& session);

/// Follows one thread's stack forwards in time.
class StackWalker {
 public:
  StackWalker(const Session& session, TrackId track, TimeSpan within, CallTree& tree);

  /// The next slice that lies in `span`, cut to it. Time without a stack is passed over.
  std::optional<StackSlice> next(TimeSpan span);

 private:
  struct Open {
    Time end = 0;
    const CallSite* site = nullptr;
  };

  void enter(const Event& frame);

  const Session& session_;
  CallTree& tree_;
  EventCursor cursor_;
  std::vector<Open> open_;
  Time now_ = -kTimeLimit;
};

/// Appends the slices of a pause between two CUDA calls. A sample stands for a whole period, so one that was
/// taken in either call reaches into the pause. That part goes to its neighbour.
void appendSlicesOfPause(StackWalker& walker, TimeSpan pause, std::vector<StackSlice>& slices);

}  // namespace gpuline
