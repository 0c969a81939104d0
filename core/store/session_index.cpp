// Reading a part's index, and laying its unsealed tail into lanes.

#include <atomic>
#include <map>

#include "core/store/lane_layout.h"
#include "core/store/session_internals.h"

namespace gpuline {
namespace {

/// Both are of one lane, and `groups` is in order of id.
LaneBlocks outlineOf(const LaneBlocks& blocks, const std::vector<Block>& groups) {
  std::vector<Block> pieces = groups;
  for (const Block& block : blocks.all()) {
    const auto group = std::partition_point(groups.begin(), groups.end(),
                                            [&](const Block& other) { return other.lastMember < block.id; });
    if (group == groups.end() || !group->holds(block)) pieces.push_back(block);
  }
  std::stable_sort(pieces.begin(), pieces.end(),
                   [](const Block& a, const Block& b) { return a.whole.start < b.whole.start; });
  LaneBlocks outline;
  for (Block& piece : pieces) outline.add(std::move(piece));
  return outline;
}

/// Packed, since a window holds several moments of a live capture, each with a tail of up to millions of
/// events.
Block blockOfTail(TrackId track, int lane, std::span<const Event> events) {
  static std::atomic<std::int64_t> lastId = 0;  // Counts down, so that no cache takes one for a stored block.
  Block block = Block::describe(--lastId, track, lane, events);
  block.packed = std::make_shared<PackedBlock>(packBlock(block, events, Packing::Quick));
  return block;
}

}  // namespace

Session::Index::Index(std::shared_ptr<Part> opened)
    : part(std::move(opened)), catalog(part->catalog()), live(part->live()), tracks(catalog.tracks.size()) {
  std::vector<std::vector<LaneBlocks>> lanes(tracks.size());
  const auto add = [&](Block block) {
    TrackExtent& extent = tracks[block.track].extent;
    extent.span.include(block.whole.span());
    extent.events += block.whole.count;
    extent.lanes = std::max(extent.lanes, block.lane + 1);
    lanes[block.track].resize(extent.lanes);
    lanes[block.track][block.lane].add(std::move(block));
  };

  std::map<TrackId, std::vector<Block>> tails;
  std::map<std::pair<TrackId, int>, std::vector<Block>> groups;
  for (Block& block : part->blockIndex(tracks.size())) {
    if (block.lane == kUnsealed) {
      tails[block.track].push_back(std::move(block));
    } else if (block.isGroup()) {
      groups[{block.track, block.lane}].push_back(std::move(block));
    } else {
      add(std::move(block));
    }
  }
  for (auto& tail : tails) {
    std::vector<Block> laidOut;
    layIntoLanes(*part, std::move(tail.second), lanes[tail.first], kTimeLimit + 1,
                 [&](int lane, const std::vector<Event>& events) {
                   laidOut.push_back(blockOfTail(tail.first, lane, events));
                 });
    for (Block& block : laidOut) add(std::move(block));
  }
  for (TrackId track = 0; track < tracks.size(); ++track) {
    for (int lane = 0; LaneBlocks & blocks : lanes[track]) {
      LaneBlocks outline = outlineOf(blocks, groups[{track, lane++}]);
      tracks[track].lanes.push_back({std::move(blocks), std::move(outline)});
    }
  }
}

}  // namespace gpuline
