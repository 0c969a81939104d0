#include "core/analysis/host/stack_walker.h"

#include <set>
#include <utility>

#include "core/model/recorded_names.h"

namespace gpuline {

std::optional<TrackId> stackTrackOf(const Session& session, const Track& ofThread) {
  for (const TrackKind kind : {TrackKind::Stacks, TrackKind::Python}) {
    for (const TrackId track : session.tracksOnThread(ofThread.process, ofThread.thread, kind)) {
      if (session.tracks()[track].name != recorded::kUnalignedStacksTrack) return track;
    }
  }
  return std::nullopt;
}

std::vector<TrackId> stackTracks(const Session& session) {
  std::vector<TrackId> tracks;
  std::set<std::pair<ProcessId, std::optional<std::int64_t>>> threads;
  for (const TrackKind kind : {TrackKind::Stacks, TrackKind::Python}) {
    for (const TrackId id : session.tracksOf(kind)) {
      const Track& track = session.tracks()[id];
      if (session.extent(id).events > 0 && threads.emplace(track.process, track.thread).second)
        tracks.push_back(id);
    }
  }
  return tracks;
}

StackWalker::StackWalker(const Session& session, TrackId track, TimeSpan within, CallTree& tree)
    : session_(session), tree_(tree), cursor_(session, {&track, 1}, {.span = within}) {}

void StackWalker::enter(const Event& frame) {
  // Rounded times can make a call overlap the one before it, which is then not its caller.
  while (!open_.empty() && open_.back().end - frame.start <= frame.duration / 2) open_.pop_back();
  const Open caller = open_.empty() ? Open{kTimeLimit} : open_.back();
  open_.push_back({std::min(frame.end(), caller.end), tree_.siteOf(session_, caller.site, frame)});
}

std::optional<StackSlice> StackWalker::next(TimeSpan span) {
  while (now_ < span.end) {
    while (!open_.empty() && open_.back().end <= now_) open_.pop_back();
    const Event* frame = cursor_.peek();
    if (frame != nullptr && frame->start <= now_) {
      if (frame->end() > now_) enter(*frame);
      cursor_.pop();
      continue;
    }
    const Time end = std::min({span.end, frame != nullptr ? frame->start : kTimeLimit,
                               open_.empty() ? kTimeLimit : open_.back().end});
    const Time start = std::exchange(now_, end);
    if (open_.empty()) continue;
    if (end > span.start) return StackSlice{{std::max(start, span.start), end}, open_.back().site};
  }
  return std::nullopt;
}

void appendSlicesOfPause(StackWalker& walker, TimeSpan pause, std::vector<StackSlice>& slices) {
  constexpr Time kLongestReach = 2'000'000;
  // A pause of minutes has a slice for each sample, and those beyond this many add little.
  constexpr std::size_t kMostSlices = 1'000'000;
  const std::size_t first = slices.size();
  const auto isReach = [&](const StackSlice& edge, const StackSlice& beside) {
    return edge.site->inCuda && !beside.site->inCuda && edge.span.length() <= kLongestReach;
  };
  while (const auto slice = slices.size() - first < kMostSlices ? walker.next(pause) : std::nullopt) {
    const bool joins = slices.size() > first && slices.back().span.end == slice->span.start;
    if (joins && slices.back().span.start == pause.start && isReach(slices.back(), *slice)) {
      slices.back() = {{pause.start, slice->span.end}, slice->site};
    } else if (joins && slice->span.end == pause.end && isReach(*slice, slices.back())) {
      slices.back().span.end = pause.end;
    } else {
      slices.push_back(*slice);
    }
  }
}

}  // namespace gpuline
