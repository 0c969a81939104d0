#include <unordered_set>

#include "core/store/merge.h"
#include "core/store/session_internals.h"

namespace gpuline {
namespace {

/// Joins small neighbours that start in one bucket, so that a caller sees about one cluster per pixel.
template <typename Emit>
class ClusterMerger {
 public:
  ClusterMerger(Time resolution, Emit emit)
      : resolution_(resolution),
        shift_(std::bit_width(static_cast<std::uint64_t>(resolution)) - 1),
        emit_(emit) {}

  void add(const Cluster& next) {
    if (current_.count != 0 && (next.start >> shift_) == (current_.start >> shift_) &&
        next.longest < resolution_ && current_.longest < resolution_ &&
        std::max(next.end, current_.end) - std::min(next.start, current_.start) - resolution_ <=
            resolution_) {
      current_.absorb(next);
      return;
    }
    flush();
    current_ = next;
  }

  void flush() {
    if (current_.count != 0) emit_(current_);
  }

 private:
  Time resolution_;
  int shift_;
  Emit emit_;
  Cluster current_;
};

class Matcher {
 public:
  explicit Matcher(const EventFilter& filter)
      : filter_(filter), names_(filter.names.begin(), filter.names.end()) {}

  bool looksAtNames() const { return filter_.kind || !names_.empty(); }
  bool wants(EventKind kind, StringId name) const {
    return (!filter_.kind || kind == *filter_.kind) && (names_.empty() || names_.contains(name));
  }
  bool wantsAllIn(TimeSpan span) const {
    return !looksAtNames() && span.start >= filter_.span.start && span.end <= filter_.span.end;
  }
  bool wants(const Event& event) const {
    return event.span().touches(filter_.span) && wants(event.kind, event.name);
  }

 private:
  EventFilter filter_;
  std::unordered_set<StringId> names_;
};

}  // namespace

void Session::visitLane(TrackId track, int lane, TimeSpan span, Time resolution,
                        const std::function<void(const Cluster&)>& visit) const {
  const LaneIndex* index = data_.at(track).lane(lane);
  if (index == nullptr) return;
  const Source& source = *data_[track].source;
  span = source.toPart(span);
  resolution = std::max<Time>(resolution, 1);
  ClusterMerger out(resolution, [&](const Cluster& cluster) { visit(source.toSession(cluster)); });
  // False for a group that is too wide to be shown by its summary.
  const auto show = [&](const Block& block) {
    if (block.whole.count == 1 || block.whole.span().length() < resolution) {
      out.add(block.whole);
    } else if (const auto level = source.part->zoomLevel(block, resolution)) {
      for (const Cluster& cluster : level->clusters) {
        if (cluster.span().touches(span)) out.add(cluster);
      }
    } else if (block.isGroup()) {
      return false;
    } else {
      const EventsPtr events = source.part->events(block);
      for (const Event& event : eventsTouching(*events, span)) out.add(Cluster::of(event));
    }
    return true;
  };
  index->outline.visitTouching(span, [&](const Block& piece) {
    if (show(piece)) return true;
    const TimeSpan shared = {std::max(span.start, piece.whole.start), std::min(span.end, piece.whole.end)};
    index->blocks.visitTouching(shared,
                                [&](const Block& block) { return !piece.holds(block) || show(block); });
    return true;
  });
  out.flush();
}

std::optional<Event> Session::eventAt(TrackId track, int lane, Time time, Time tolerance) const {
  const LaneIndex* index = data_.at(track).lane(lane);
  if (index == nullptr) return std::nullopt;
  const Source& source = *data_[track].source;
  const Time at = source.toPart({time, time}).start;
  const TimeSpan near = {saturatingAdd(at, -tolerance), saturatingAdd(at, tolerance)};
  std::optional<Event> best;
  const auto distance = [&](const Event& event) {
    return std::max({Time{0}, saturatingAdd(event.start, -at), saturatingAdd(at, -event.end())});
  };
  index->blocks.visitTouching(near, [&](const Block& block) {
    // Where two events meet, the one that starts there wins.
    if (best && block.whole.start > saturatingAdd(at, distance(*best))) return false;
    const EventsPtr events = source.part->events(block);
    for (const Event& event : eventsTouching(*events, near)) {
      if (!best || distance(event) < distance(*best) || event.start == at) best = event;
    }
    return true;
  });
  return best ? std::optional(source.toSession(*best)) : std::nullopt;
}

void Session::lookAt(TrackId track, int lane, Time time, LaneSpot& spot) const {
  spot.event.reset();
  spot.gap = TimeSpan::all();
  const LaneIndex* index = data_.at(track).lane(lane);
  if (index == nullptr) return;
  const Source& source = *data_[track].source;
  const Time at = source.toPart({time, time}).start;
  TimeSpan gap = index->blocks.clearOfOthers(at);
  index->blocks.visitTouching({at, at}, [&](const Block& block) {
    if (spot.blockKey != &block) spot.block = source.part->events(block);
    spot.blockKey = &block;
    const std::vector<Event>& events = *spot.block;
    const std::span<const Event> touching = eventsTouching(events, {at, at});
    for (const Event& event : touching) {
      // Where two events meet, the one that starts there wins.
      if (event.end() >= at && (!spot.event || event.start == at)) spot.event = source.toSession(event);
    }
    const auto next = events.begin() + (touching.data() + touching.size() - events.data());
    if (next != events.begin()) gap.start = std::max(gap.start, next[-1].end() + 1);
    if (next != events.end()) gap.end = std::min(gap.end, next->start - 1);
    return true;
  });
  spot.gap = {saturatingAdd(gap.start, source.shift), saturatingAdd(gap.end, source.shift)};
}

std::vector<EventRun> Session::eventRuns(std::span<const TrackId> tracks, const EventFilter& filter) const {
  const auto matcher = std::make_shared<const Matcher>(filter);
  const auto load = [matcher](const Source& source, const Block& block) {
    if (matcher->looksAtNames() && block.summarised()) {
      const std::vector<NameTotal> stored = source.part->totals(block);
      const auto isWanted = [&](const NameTotal& total) {
        return matcher->wants(total.kind, source.name(total.name));
      };
      if (std::none_of(stored.begin(), stored.end(), isWanted)) return std::vector<Event>();
    }
    std::vector<Event> events = source.part->ownEvents(block);
    if (source.shift != 0 || source.firstString != 0 || source.firstDetail != 0) {
      // In place, since copying an event just after changing its fields stalls the processor.
      for (Event& event : events) source.moveToSession(event);
    }
    if (!matcher->wantsAllIn(source.toSession(block.whole).span()))
      std::erase_if(events, [&](const Event& event) { return !matcher->wants(event); });
    return events;
  };
  std::vector<EventRun> runs;
  for (const TrackId track : tracks) {
    const Source& source = *data_.at(track).source;
    for (const LaneIndex& lane : data_[track].lanes) {
      lane.blocks.visitTouching(source.toPart(filter.span), [&](const Block& block) {
        runs.push_back({track, block.whole.start + source.shift,
                        [load, &source, &block] { return load(source, block); }});
        return true;
      });
    }
  }
  return runs;
}

void visitRuns(std::vector<EventRun> runs, const std::function<bool(TrackId, const Event&)>& visit) {
  mergeByStart(
      std::move(runs), [](const EventRun& run) { return run.start; },
      [](const EventRun& run) { return std::make_shared<const std::vector<Event>>(run.load()); },
      [&](const EventRun& run, const Event& event) { return visit(run.track, event); });
}

void Session::visitEvents(std::span<const TrackId> tracks, const EventFilter& filter,
                          const std::function<bool(TrackId, const Event&)>& visit) const {
  visitRuns(eventRuns(tracks, filter), visit);
}

void Session::visitTotals(std::span<const TrackId> tracks,
                          const std::function<void(const NameTotal&)>& visit) const {
  std::vector<NameTotal> stored;
  for (const TrackId track : tracks) {
    const Source& source = *data_.at(track).source;
    for (const LaneIndex& lane : data_[track].lanes) {
      for (const Block& block : lane.outline.all()) {
        stored = source.part->totals(block, std::move(stored));
        for (NameTotal& total : stored) {
          total.name = source.name(total.name);
          visit(total);
        }
      }
    }
  }
}

std::vector<NameTotal> Session::totals(std::span<const TrackId> tracks) const {
  TotalsBuilder builder;
  visitTotals(tracks, [&](const NameTotal& total) { builder.add(total); });
  return builder.result();
}

}  // namespace gpuline
