#include "core/findings/device_rule.h"

namespace gpuline {

bool IdleCase::isForSmallCopy() const {
  if (after != Transfer::Small) return false;
  if (gap.drain) return before == Transfer::Small && piece.cause == IdleCause::HostCopy;
  return piece.cause == IdleCause::SlowLaunch || piece.cause == IdleCause::LaunchLatency ||
         piece.cause == IdleCause::HostCopy;
}

bool IdleCase::isForPageableCopy() const {
  if (piece.cause != IdleCause::HostCopy || isForSmallCopy()) return false;
  // What precedes the call of the next copy is the doing of an earlier one, which may be small or pinned.
  return before == Transfer::Pageable || (after == Transfer::Pageable && piece.span.end > gap.after.issued());
}

}  // namespace gpuline
