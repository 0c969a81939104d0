#pragma once

#include "core/analysis/host/stack_walker.h"
#include "core/analysis/idle.h"

namespace gpuline {

struct StackOptions {
  CallTree& tree;
  bool ofShortPieces = false;
};

/// Gives the idle time that one thread is blamed for that thread's stacks. Ask in order of time.
class IdleStacks {
 public:
  IdleStacks(const Session& session, const Track& ofThread, TimeSpan within, StackOptions options);

  /// The stack from which `call` was made, as seen up to `now`. Null if no sample was taken in it.
  const CallSite* siteOfCall(TimeSpan call, Time now);

  // These two work on the pieces from `first` on.
  void attachToCall(TimeSpan call, std::vector<IdlePiece>& pieces, std::size_t first);
  /// Cuts the pieces where the stack changes. Host work that no range names gets a sampled function's name.
  void attachToPause(std::vector<IdlePiece>& pieces, std::size_t first);

 private:
  void cutBySlices(std::vector<IdlePiece>& pieces, std::size_t first, bool naming);

  std::optional<StackWalker> walker_;
  bool sampled_ = false;
  bool ofShortPieces_;
  const CallSite* latest_ = nullptr;
  StackSlice longestInCall_;  ///< Inside CUDA, of the call that was last asked about.
  std::vector<StackSlice> slices_;
  std::vector<IdlePiece> uncut_;
};

}  // namespace gpuline
