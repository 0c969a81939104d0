#include "core/store/block.h"

#include <map>
#include <utility>

#include "core/store/block_codec.h"
#include "core/store/lane_layout.h"

namespace gpuline {
namespace {

void putIndexRow(Transaction& transaction, const Block& block) {
  const auto wide = [](auto value) { return static_cast<std::int64_t>(value); };
  const Cluster& whole = block.whole;
  transaction.put(
      Table::Blocks,
      {block.id, wide(block.track), wide(block.lane), whole.start, whole.end, whole.busy, whole.longest,
       wide(whole.count), wide(whole.name), wide(whole.detail), wide(whole.kind), wide(whole.flags),
       wide(block.firstCorrelation), wide(block.lastCorrelation), block.firstMember, block.lastMember});
}

/// A group sums up its members, which vouches for most of an index that has no checksums.
void checkGroups(const std::vector<Block>& blocks) {
  std::map<std::pair<TrackId, int>, std::vector<const Block*>> lanes;
  for (const Block& block : blocks) {
    std::vector<const Block*>& earlier = lanes[{block.track, block.lane}];
    if (!block.isGroup()) {
      earlier.push_back(&block);
      continue;
    }
    auto member = std::partition_point(earlier.begin(), earlier.end(),
                                       [&](const Block* other) { return other->id < block.firstMember; });
    std::optional<Cluster> sum;
    for (std::size_t taken = 0; member != earlier.end() && block.holds(**member) && taken <= kGroupSize;
         ++member, ++taken) {
      if (sum) {
        sum->absorb((*member)->whole);
      } else {
        sum = (*member)->whole;
      }
    }
    if (sum != block.whole) throw DamagedData("a group of blocks differs from its members");
  }
}

}  // namespace

Block Block::describe(std::int64_t id, TrackId track, int lane, std::span<const Event> events) {
  Cluster whole = Cluster::of(events.front());
  for (const Event& event : events.subspan(1)) whole.absorb(Cluster::of(event));
  // 0 stands for no correlation, and wraps around to lose against any other.
  std::uint64_t beforeFirst = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t last = 0;
  for (const Event& event : events) {
    beforeFirst = std::min(beforeFirst, event.correlation - 1);
    last = std::max(last, event.correlation);
  }
  return {id, track, lane, whole, beforeFirst + 1, last};
}

bool Block::spans(std::span<const Event> stored) const {
  return stored.size() == whole.count && std::all_of(stored.begin(), stored.end(), [&](const Event& event) {
           return event.start >= whole.start && event.end() <= whole.end;
         });
}

bool Block::describes(std::span<const Event> stored) const {
  if (stored.empty() || (lane != kUnsealed && stored.front().lane != lane)) return false;
  const Block made = describe(id, track, lane, stored);
  return made.whole == whole && made.firstCorrelation == firstCorrelation &&
         made.lastCorrelation == lastCorrelation;
}

PackedBlock packBlock(const Block& block, std::span<const Event> events, Packing packing) {
  return {block.summarised() ? encodeTotals(totalsByName(events)) : "",
          block.summarised() ? encodeZoomSummary(summariseForZoom(events)) : "",
          encodeEvents(events, block.lane == kUnsealed ? Packing::Quick : packing)};
}

void putBlock(Transaction& transaction, const Block& block, const PackedBlock& packed) {
  putIndexRow(transaction, block);
  transaction.put(Table::BlockData, {block.id, Blob{packed.totals}, Blob{packed.zoom}, Blob{packed.events}});
}

void putGroup(Transaction& transaction, const Block& group, std::span<const NameTotal> totals,
              const ZoomSummary& zoom) {
  putBlock(transaction, group, {encodeTotals(totals), encodeZoomSummary(zoom), {}});
}

void eraseBlock(Transaction& transaction, std::int64_t id) {
  transaction.erase(Table::Blocks, id);
  transaction.erase(Table::BlockData, id);
}

std::vector<Block> readBlockIndex(const RowReader& reader, std::size_t trackCount) {
  std::vector<Block> blocks;
  blocks.reserve(
      std::min<std::int64_t>(reader.database.queryInteger("SELECT count(*) FROM blocks"), 1 << 20));
  reader.visit(Table::Blocks, [&](const StoredRow& row) {
    const auto within = [&](int column, std::int64_t lowest, std::int64_t highest) {
      const std::int64_t value = row.integer(column);
      if (value < lowest || value > highest)
        throw DamagedData("the index of events has a value out of range");
      return value;
    };
    constexpr std::int64_t kLongest = std::numeric_limits<std::int64_t>::max();
    Block& block = blocks.emplace_back();
    block.id = row.integer(0);
    block.track = within(1, 0, static_cast<std::int64_t>(trackCount) - 1);
    block.lane = static_cast<int>(within(2, kUnsealed, kMostLanes - 1));
    block.whole.start = within(3, -kTimeLimit, kTimeLimit);
    block.whole.end = within(4, block.whole.start, kTimeLimit);
    block.whole.busy = within(5, 0, kLongest);
    block.whole.longest = within(6, 0, kLongest);
    block.firstMember = within(14, 0, block.lane == kUnsealed ? 0 : kLongest);
    block.lastMember = row.integer(15);
    block.whole.count = within(7, 1, block.isGroup() ? kGroupCapacity : kBlockCapacity);
    block.whole.name = static_cast<StringId>(row.integer(8));
    block.whole.detail = static_cast<DetailId>(row.integer(9));
    block.whole.kind = static_cast<EventKind>(within(10, 0, kEventKindCount - 1));
    block.whole.flags = static_cast<std::uint8_t>(row.integer(11));
    block.firstCorrelation = row.integer(12);
    block.lastCorrelation = row.integer(13);
  });
  if (!reader.checksums) checkGroups(blocks);
  return blocks;
}

void LaneBlocks::add(Block block) {
  const auto place =
      std::upper_bound(blocks_.begin(), blocks_.end(), block.whole.start,
                       [](Time start, const Block& other) { return start < other.whole.start; });
  const auto first = static_cast<std::size_t>(place - blocks_.begin());
  blocks_.insert(place, std::move(block));
  reach_.resize(first);
  for (std::size_t i = first; i < blocks_.size(); ++i)
    reach_.push_back(std::max(end(), blocks_[i].whole.end));
}

std::vector<Block> LaneBlocks::take(const std::function<bool(const Block&)>& leaves) {
  std::vector<Block> taken;
  if (std::none_of(blocks_.begin(), blocks_.end(), leaves)) return taken;
  reach_.clear();
  for (Block& block : std::exchange(blocks_, {})) {
    if (leaves(block)) {
      taken.push_back(std::move(block));
    } else {
      add(std::move(block));
    }
  }
  return taken;
}

TimeSpan LaneBlocks::clearOfOthers(Time time) const {
  auto i = static_cast<std::size_t>(std::lower_bound(reach_.begin(), reach_.end(), time) - reach_.begin());
  TimeSpan clear = {i == 0 ? -kTimeLimit : reach_[i - 1] + 1, kTimeLimit};
  for (; i < blocks_.size() && blocks_[i].whole.start <= time; ++i) {
    if (blocks_[i].whole.end < time) clear.start = std::max(clear.start, blocks_[i].whole.end + 1);
  }
  if (i < blocks_.size()) clear.end = blocks_[i].whole.start - 1;
  return clear;
}

std::span<const Event> eventsTouching(const std::vector<Event>& events, TimeSpan span) {
  const auto last =
      std::partition_point(events.begin(), events.end(), [&](const Event& e) { return e.start <= span.end; });
  return {std::partition_point(events.begin(), last, [&](const Event& e) { return e.end() < span.start; }),
          last};
}

}  // namespace gpuline
