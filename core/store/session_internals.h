#pragma once

#include "core/model/interval_index.h"
#include "core/store/part.h"
#include "core/store/session.h"
#include "core/store/track_index.h"

namespace gpuline {

/// A lane's blocks, and the same stretch in fewer pieces: its groups and the blocks that are in none.
struct LaneIndex {
  LaneBlocks blocks;
  LaneBlocks outline;
};

/// All that is read when a part is opened, with the part's own ids and times.
struct Session::Index {
  struct OfTrack {
    TrackExtent extent;
    std::vector<LaneIndex> lanes;
  };

  explicit Index(std::shared_ptr<Part> opened);

  std::shared_ptr<Part> part;
  Catalog catalog;
  bool live;
  std::vector<OfTrack> tracks;
};

/// A part, and how its own ids and times become the session's.
struct Session::Source {
  IndexPtr index;
  Part* part = nullptr;
  Time shift = 0;
  StringId firstString = 0;
  DetailId firstDetail = 0;
  bool derived = false;

  StringId name(StringId own) const { return own == 0 || derived ? own : own + firstString; }
  DetailId detail(DetailId own) const { return own == 0 ? 0 : own + firstDetail; }

  void moveToSession(Event& event) const {
    event.start += shift;
    event.name = name(event.name);
    event.detail = detail(event.detail);
  }

  Event toSession(Event event) const {
    moveToSession(event);
    return event;
  }

  Cluster toSession(Cluster cluster) const {
    cluster.start += shift;
    cluster.end += shift;
    cluster.name = name(cluster.name);
    cluster.detail = detail(cluster.detail);
    return cluster;
  }

  TimeSpan toPart(TimeSpan span) const {
    return {saturatingAdd(span.start, -shift), saturatingAdd(span.end, -shift)};
  }
};

struct Session::Lookup {
  /// The first says whether the track belongs to a device.
  using ThreadKey = std::tuple<bool, ProcessId, std::optional<std::int64_t>, TrackKind>;

  /// The blocks of a process that have correlations, and the range of those in each.
  struct Correlations {
    std::vector<std::pair<TrackId, const Block*>> blocks;
    IntervalIndex ranges;
  };

  TrackIndex<TrackKind> byKind;
  TrackIndex<ProcessId> byProcess;
  TrackIndex<std::pair<ProcessId, TrackKind>> byProcessAndKind;
  TrackIndex<ThreadKey> byThread;
  TrackIndex<DeviceId> streams;

  std::mutex mutex;
  std::atomic<bool> hasCorrelations = false;
  std::vector<Correlations> correlations;  ///< By process. Made on first use.
};

struct Session::TrackData {
  const Source* source = nullptr;
  std::span<const LaneIndex> lanes;

  const LaneIndex* lane(int index) const {
    return index >= 0 && static_cast<std::size_t>(index) < lanes.size() ? &lanes[index] : nullptr;
  }
};

}  // namespace gpuline
