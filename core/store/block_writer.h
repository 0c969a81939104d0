#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "core/store/block_codec.h"
#include "core/store/block_packer.h"
#include "core/store/lane_layout.h"

namespace gpuline {

class Part;

/// Takes events in any order and turns them into blocks: first unsealed ones, then lanes.
/// It adds to `transaction`, which the owner must apply to `part` between one call that writes and the next.
class BlockWriter {
 public:
  BlockWriter(Part& part, Transaction& transaction)
      : part_(part), transaction_(transaction), packer_(transaction) {}

  /// Takes over the blocks that `part` holds already.
  void resume(std::size_t trackCount);

  void add(TrackId track, const Event& event) {
    if (track >= tracks_.size()) tracks_.resize(track + 1);
    ++buffered_;
    if (eager_ && event.lane < kGrowingLanes && extendLane(track, event)) return;
    tracks_[track].buffer.push_back(event);
    if (eager_ && tracks_[track].buffer.size() >= kBlockCapacity) writeEarly(track);
  }
  /// From now on each full block is written at once, while its events are in the cache. That pays where the
  /// next `flush` would write them unsealed anyway. Events that name their lane, and come in order, are even
  /// sealed at once. One `flush` must then come before `sealAll`.
  void beEager() { eager_ = true; }
  /// The events that are not in the transaction yet.
  std::size_t buffered() const { return buffered_ + packer_.eventsWaiting(); }

  /// Writes every buffered event, sealing each track that has enough events before `settled`.
  void flush(Time settled);
  /// Replaces the events given to the last call.
  void setUnderWay(std::span<const TrackEvent> events);
  const std::vector<std::int64_t>& underWayIds() const { return underWay_; }
  /// Seals everything. `afterBlock` may apply the transaction early, where the file need not open meanwhile.
  void sealAll(const std::function<void()>& afterBlock);
  /// Summarises sealed blocks in groups. They must all be in the part.
  void formGroups(const std::function<void()>& afterGroup);

  /// Deletes the blocks that end before `cutoff`. Returns the number of events.
  std::int64_t dropBlocksBefore(Time cutoff);
  /// Also rewrites the blocks that lie across `cutoff`, which must all be in the part.
  std::int64_t dropEventsBefore(Time cutoff);

 private:
  static constexpr std::uint16_t kGrowingLanes = 32;
  static constexpr std::size_t kPrefetchDistance = 32;  ///< In events.

  /// The events that have come in order for one lane since the last flush, and that are in no block yet.
  struct GrowingLane {
    std::vector<Event> events;
    Time freeFrom = 0;
    bool filledBlock = false;
  };
  struct TrackState {
    std::vector<Event> buffer;
    std::vector<GrowingLane> growing;
    std::vector<Block> sealedEarly;  ///< Not yet among the lanes, since the part may lack them.
    std::vector<Block> early;        ///< Written since the last flush, and so perhaps not in the part.
    std::vector<Block> unsealed;
    std::vector<LaneBlocks> lanes;
    std::vector<Block> groups;
    std::map<int, std::vector<Block>> ungrouped;  ///< By lane, in order of id.
  };

  static bool worthSealing(const TrackState& state, Time settled);
  void seal(TrackId track, Time before, const std::function<void()>& afterBlock);
  void addSealed(Block block);
  /// Erases the blocks for which `leaves` holds, and the groups that held any of them.
  std::vector<Block> take(TrackState& state, const std::function<bool(const Block&)>& leaves);
  void writeEarly(TrackId track);
  /// False if the event is not the next of its lane.
  bool extendLane(TrackId track, const Event& event) {
    TrackState& state = tracks_[track];
    if (event.lane >= state.growing.size()) openLanes(state, event.lane + 1);
    GrowingLane& lane = state.growing[event.lane];
    if (event.start < lane.freeFrom) return false;
    lane.freeFrom = event.start + std::max<Time>(event.duration, 1);
    // The packer's core had this memory last, so each store would wait for its line.
    if (lane.events.capacity() - lane.events.size() > kPrefetchDistance)
      __builtin_prefetch(lane.events.data() + lane.events.size() + kPrefetchDistance, 1);
    lane.events.push_back(event);
    if (lane.events.size() == kBlockCapacity) sealEarly(track, event.lane);
    return true;
  }
  static void openLanes(TrackState& state, std::size_t count);
  void sealEarly(TrackId track, int lane);
  void closeLanes(TrackId track);
  /// Leaves `events` empty.
  void writeUnsealed(TrackId track, std::vector<Event>& events, std::vector<Block>& written);

  Part& part_;
  Transaction& transaction_;
  BlockPacker packer_;
  std::vector<TrackState> tracks_;
  std::vector<std::int64_t> underWay_;
  std::size_t buffered_ = 0;
  bool eager_ = false;
  std::int64_t nextId_ = 1;
  std::int64_t firstUnwritten_ = kAllWritten;  ///< The part may lack sealed blocks from this id on.
};

}  // namespace gpuline
