#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/store/name_totals.h"
#include "core/store/rows.h"
#include "core/store/zoom_summary.h"

namespace gpuline {

using EventsPtr = std::shared_ptr<const std::vector<Event>>;

/// The lane of a block whose events have no lanes yet.
inline constexpr int kUnsealed = -1;

/// The bytes that are stored for a block.
struct PackedBlock {
  std::string totals;
  std::string zoom;
  std::string events;
};

/// A row of the index: up to kBlockCapacity events of one track, in order of start. Or a group, which has
/// totals and a zoom summary of several blocks of one lane, and no events of its own.
struct Block {
  std::int64_t id = 0;
  TrackId track = 0;
  int lane = kUnsealed;
  Cluster whole;
  std::uint64_t firstCorrelation = 0;  ///< Both 0 when no event has one.
  std::uint64_t lastCorrelation = 0;
  /// Of a group: it holds its lane's blocks with ids from the first to the last. Else both 0.
  std::int64_t firstMember = 0;
  std::int64_t lastMember = 0;
  // For a block that is in no file.
  EventsPtr events;                           ///< What a writer has buffered.
  std::shared_ptr<const PackedBlock> packed;  ///< What a reader has laid out from the unsealed tail.

  static Block describe(std::int64_t id, TrackId track, int lane, std::span<const Event> events);
  /// Whether totals and a zoom summary are stored with the events.
  bool summarised() const { return isGroup() || (lane != kUnsealed && whole.count > kFewEvents); }
  /// Whether these are as many events as this row of the index says, and within its times.
  bool spans(std::span<const Event> stored) const;
  /// Whether this row of the index is the one that `describe` makes of these events.
  bool describes(std::span<const Event> stored) const;
  bool isGroup() const { return firstMember != 0; }
  bool holds(const Block& block) const {
    return block.lane == lane && block.id >= firstMember && block.id <= lastMember;
  }
};

/// An unsealed block is always packed quickly.
PackedBlock packBlock(const Block& block, std::span<const Event> events, Packing packing = Packing::Small);
void putBlock(Transaction& transaction, const Block& block, const PackedBlock& packed);
void putGroup(Transaction& transaction, const Block& group, std::span<const NameTotal> totals,
              const ZoomSummary& zoom);
void eraseBlock(Transaction& transaction, std::int64_t id);
std::vector<Block> readBlockIndex(const RowReader& reader, std::size_t trackCount);

/// The blocks of one lane. Their events never overlap, but after a late event their spans may.
class LaneBlocks {
 public:
  void add(Block block);
  /// Removes and returns the blocks for which `leaves` holds.
  std::vector<Block> take(const std::function<bool(const Block&)>& leaves);
  const std::vector<Block>& all() const { return blocks_; }
  Time end() const { return reach_.empty() ? -kTimeLimit - 1 : reach_.back(); }
  /// The longest stretch around `time` that no block touches, but for those that touch `time` itself.
  TimeSpan clearOfOthers(Time time) const;

  /// In order of start, until `visit` returns false.
  template <typename Visit>
  void visitTouching(TimeSpan span, Visit visit) const {
    auto i =
        static_cast<std::size_t>(std::lower_bound(reach_.begin(), reach_.end(), span.start) - reach_.begin());
    for (; i < blocks_.size() && blocks_[i].whole.start <= span.end; ++i) {
      if (blocks_[i].whole.end >= span.start && !visit(blocks_[i])) return;
    }
  }

 private:
  std::vector<Block> blocks_;  // By start.
  std::vector<Time> reach_;    // The latest end so far, for each block.
};

/// The events of a sealed block that touch `span`.
std::span<const Event> eventsTouching(const std::vector<Event>& events, TimeSpan span);

}  // namespace gpuline
