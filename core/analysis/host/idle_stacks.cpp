#include "core/analysis/host/idle_stacks.h"

#include <algorithm>

#include "core/analysis/host_limits.h"

namespace gpuline {
namespace {

void nameBySample(IdlePiece& piece) {
  // The scheduler's statistics know a wait's edges only to a few milliseconds.
  if (piece.cause != IdleCause::WaitingForCore)
    piece.cause = piece.site->frame->waits ? IdleCause::HostBlocked : IdleCause::HostBusy;
  if (piece.name == 0 && piece.site->frame->role == FrameRole::Collection)
    piece.name = piece.site->frame->name;
  if (piece.name != 0 || piece.site->named == nullptr) return;
  piece.name = piece.site->named->frame->name;
  piece.namedBySample = true;
}

}  // namespace

IdleStacks::IdleStacks(const Session& session, const Track& ofThread, TimeSpan within, StackOptions options)
    : ofShortPieces_(options.ofShortPieces) {
  const std::optional<TrackId> track = stackTrackOf(session, ofThread);
  if (!track) return;
  walker_.emplace(session, *track, within, options.tree);
  sampled_ = session.tracks()[*track].kind == TrackKind::Stacks;
}

const CallSite* IdleStacks::siteOfCall(TimeSpan call, Time now) {
  if (!walker_) return nullptr;
  const auto timeInCall = [&](const StackSlice& slice) {
    const TimeSpan shared = slice.span.intersection(call);
    return shared.lasts() ? shared.length() : 0;
  };
  while (const auto slice = walker_->next({call.start, now})) {
    latest_ = slice->site;
    // The samples of the calls before and after reach a little way into this one.
    if (slice->site->inCuda && timeInCall(*slice) > timeInCall(longestInCall_)) longestInCall_ = *slice;
  }
  if (!sampled_) return latest_;
  // One sample reaches over many short calls, and may be of any of them.
  return timeInCall(longestInCall_) > 0 && call.length() >= kLongHostWork ? longestInCall_.site : nullptr;
}

void IdleStacks::attachToCall(TimeSpan call, std::vector<IdlePiece>& pieces, std::size_t first) {
  if (!walker_ || first == pieces.size()) return;
  const TimeSpan span = {pieces[first].span.start, pieces.back().span.end};
  if (ofShortPieces_ && call.length() < kLongHostWork) {
    slices_.clear();
    while (const auto slice = walker_->next(span)) slices_.push_back(*slice);
    return cutBySlices(pieces, first, false);
  }
  if (!ofShortPieces_ && pieces[first].cause == IdleCause::SlowLaunch) return;
  const CallSite* site = siteOfCall(call, span.end);
  for (IdlePiece& piece : std::span(pieces).subspan(first)) piece.site = site;
}

void IdleStacks::attachToPause(std::vector<IdlePiece>& pieces, std::size_t first) {
  if (!walker_ || first == pieces.size()) return;
  const bool hasWork = std::ranges::any_of(std::span(pieces).subspan(first), isHostWork, &IdlePiece::cause);
  if (!hasWork && !ofShortPieces_) return;
  slices_.clear();
  appendSlicesOfPause(*walker_, {pieces[first].span.start, pieces.back().span.end}, slices_);
  cutBySlices(pieces, first, sampled_);
}

void IdleStacks::cutBySlices(std::vector<IdlePiece>& pieces, std::size_t first, bool naming) {
  if (!slices_.empty()) latest_ = slices_.back().site;
  uncut_.assign(pieces.begin() + static_cast<std::ptrdiff_t>(first), pieces.end());
  pieces.resize(first);
  auto slice = slices_.begin();
  for (IdlePiece rest : uncut_) {
    while (rest.span.lasts()) {
      while (slice != slices_.end() && slice->span.end <= rest.span.start) ++slice;
      IdlePiece& part = pieces.emplace_back(rest);
      if (slice != slices_.end() && slice->span.start > rest.span.start) {
        part.span.end = std::min(rest.span.end, slice->span.start);
      } else if (slice != slices_.end()) {
        part.span.end = std::min(rest.span.end, slice->span.end);
        part.site = slice->site;
        if (naming && isHostWork(part.cause)) nameBySample(part);
      }
      rest.span.start = part.span.end;
    }
  }
}

}  // namespace gpuline
