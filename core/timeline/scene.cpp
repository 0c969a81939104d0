#include "core/timeline/scene.h"

#include <cmath>

namespace gpuline::timeline {
namespace {

std::optional<Piece> nearestPiece(const Scene& scene, const Row& row, int lane, Time time, Time tolerance) {
  std::optional<Piece> nearest;
  const auto strip = scene.stripOf(row, lane);
  if (!strip) return nearest;
  for (const Piece& piece : strip->pieces) {
    const Time distance = std::max<Time>({piece.cluster.start - time, time - piece.cluster.end, 0});
    if (piece.rowLane != lane || distance > tolerance) continue;
    tolerance = distance - 1;
    nearest = piece;
  }
  return nearest;
}

}  // namespace

std::shared_ptr<const Strip> Scene::stripOf(const Row& row, int lane) const {
  const StripKey key = StripKey::of(row, lane);
  if (strips) return strips->find(key);
  return std::make_shared<const Strip>(readStrip(*this, {key, viewport.span(), resolutionOf(viewport)}));
}

std::optional<Piece> Scene::idleAt(double x, double y) const {
  const Row* row = layout.rowAt(static_cast<int>(std::floor(y)));
  if (row == nullptr || row->kind != Row::Kind::Idle) return {};
  return nearestPiece(*this, *row, 0, viewport.timeAt(x), static_cast<Time>(viewport.nanosPerPixel() * 4));
}

std::optional<TrackEvent> Scene::eventAt(double x, double y, double reach) const {
  const Row* row = layout.rowAt(static_cast<int>(std::floor(y)));
  if (row == nullptr || row->isHeading() || row->kind == Row::Kind::Idle) return {};
  const Time time = viewport.timeAt(x);
  const auto tolerance = static_cast<Time>(viewport.nanosPerPixel() * reach);
  Piece source{{}, row->id, row->laneAt(y)};
  if (row->kind == Row::Kind::Folded || row->kind == Row::Kind::Innermost) {
    const auto nearest = nearestPiece(*this, *row, source.lane, time, tolerance);
    if (!nearest) return {};
    source = *nearest;
  }
  const auto event = session->eventAt(source.track, source.lane, time, tolerance);
  return event ? std::optional(TrackEvent{source.track, *event}) : std::nullopt;
}

std::optional<Placement> Scene::placeOf(const TrackEvent& event) const {
  const Row* row = layout.rowOf(event.track);
  if (row == nullptr) return {};
  Placement place{viewport.xOf(event.event.start), viewport.xOf(event.event.end()), row->laneTop(0),
                  row->height - 2.0 * Row::kPadding};
  if (row->kind == Row::Kind::Samples) return place;
  int lane = row->kind == Row::Kind::Lanes ? std::min<int>(event.event.lane, row->lanes - 1) : 0;
  if (row->kind == Row::Kind::Folded && row->lanes > 1 && event.event.span().touches(viewport.span())) {
    const auto strip = stripOf(*row, 0);
    for (const Piece& piece : strip ? std::span(strip->pieces) : std::span<const Piece>()) {
      if (piece.track == event.track && piece.lane == event.event.lane &&
          piece.cluster.start <= event.event.start && event.event.end() <= piece.cluster.end)
        lane = piece.rowLane;
    }
  }
  place.top = row->laneTop(lane);
  place.height = row->laneHeight;
  return place;
}

TimeSpan boundsOf(const Session& session) {
  TimeSpan bounds = session.span();
  if (bounds.empty()) return bounds;
  for (const Process& process : session.processes()) {
    if (process.signal && process.endTime) bounds.end = std::max(bounds.end, *process.endTime);
  }
  return bounds;
}

}  // namespace gpuline::timeline
