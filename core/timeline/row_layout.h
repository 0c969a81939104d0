#pragma once

#include <map>
#include <set>
#include <span>

#include "core/timeline/profiles.h"
#include "core/timeline/track_tree.h"

namespace gpuline::timeline {

/// The user's arrangement of the tree, by the keys of its nodes.
struct Arrangement {
  std::map<std::string, bool> collapsed;  ///< Without an entry, only what would fill the screen is collapsed.
  std::vector<std::string> pinned;        ///< Tracks moved to the top, in this order.
  std::vector<std::string> order;         ///< Of rows that were moved and their siblings. Others follow them.
  std::set<std::string> hidden;
  std::string filter;  ///< Keeps the rows that have this text in their title or in a heading above them.
  bool operator==(const Arrangement&) const = default;
};

struct Row {
  enum class Kind : std::uint8_t {
    Heading,  ///< A process, a thread or a group of rows.
    Device,   ///< A heading that shows how busy the device is.
    Lanes,    ///< One track. Collapsed, it keeps every lane, drawn thin.
    Folded,   ///< All streams of a collapsed device, in as few lanes as they need.
    Samples,
    Idle,       ///< Why a device had nothing to do.
    Innermost,  ///< A collapsed track of sampled stacks, as one lane of its innermost frames.
  };

  Kind kind = Kind::Heading;
  std::string key;
  std::string title;
  std::string subtitle;
  std::uint32_t id = 0;  ///< The device of Device, Folded and Idle rows, else the track.
  int depth = 0;
  bool collapsible = false;
  bool collapsed = false;
  bool pinned = false;
  int top = 0;
  int height = 0;
  int lanes = 0;
  double laneHeight = 0;

  static constexpr int kPadding = 2;
  bool isHeading() const { return kind == Kind::Heading || kind == Kind::Device; }
  int bottom() const { return top + height; }
  double laneTop(int lane) const { return top + kPadding + lane * laneHeight; }
  /// How much of a lane its events fill. A line parts the lanes, unless they are thin.
  double filledHeight() const { return laneHeight > 3 ? laneHeight - 1 : laneHeight; }
  /// The nearest lane.
  int laneAt(double y) const;
};

/// The tree as rows, from top to bottom, in pixels.
class RowLayout {
 public:
  static constexpr int kLaneHeight = 19;

  RowLayout() = default;
  RowLayout(const Session& session, const Profiles& profiles, const Arrangement& arrangement);

  const std::vector<Row>& rows() const { return rows_; }
  int height() const { return rows_.empty() ? 0 : rows_.back().bottom(); }
  /// Of the pinned rows, which come first.
  int pinnedHeight() const { return pinnedHeight_; }
  std::span<const Row> rowsBetween(int top, int bottom) const;
  const Row* rowAt(int y) const;
  /// The row that draws this track; none while it is hidden or under a collapsed heading.
  const Row* rowOf(TrackId track) const;

 private:
  class Builder;

  std::vector<Row> rows_;
  std::map<TrackId, std::size_t> rowOfTrack_;
  int pinnedHeight_ = 0;
};

/// Puts a row in the place of its sibling that is, or that holds, the row `target`. Else it does nothing.
void moveRow(const Session& session, const std::string& key, const std::string& target,
             Arrangement& arrangement);

/// Changes `arrangement` as little as it takes for `track` to be drawn.
void reveal(const Session& session, TrackId track, Arrangement& arrangement);

}  // namespace gpuline::timeline
