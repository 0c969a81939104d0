#include "ui/panels/scatter_panel.h"

#include <cmath>

#include "core/model/text.h"
#include "ui/support/text.h"
#include "ui/theme/theme.h"

namespace gpuline::ui {
namespace {

std::int64_t wholeNumber(double value) { return std::llround(std::min(value, 9e18)); }

}  // namespace

ScatterPanel::ScatterPanel(Workspace& workspace, Kind kind)
    : ChartPanel(workspace, kind == Kind::DurationOverTime ? "Duration over time" : "Throughput by size"),
      overTime_(kind == Kind::DurationOverTime) {}

ChartPanel::Reader ScatterPanel::makeReader() {
  const auto read = overTime_ ? durationsOverTime : throughputBySize;
  return [this, read](const Session& session, const EventFilter& filter, const Progress& progress) {
    return [this, points = read(session, filter, progress)] { points_ = points; };
  };
}

QPointF ScatterPanel::placeOf(const ScatterPoint& point) const {
  return {overTime_ ? point.x : std::log2(point.x), point.y};
}

QString ScatterPanel::xText(double placed) const {
  return overTime_ ? durationText(wholeNumber(placed)) : qs(formatBytes(wholeNumber(std::exp2(placed))));
}

QString ScatterPanel::yText(double placed) const {
  return overTime_ ? durationText(wholeNumber(placed)) : qs(formatRate(placed));
}

const ScatterPoint* ScatterPanel::pointAt(QPoint pixel) const {
  std::vector<QPointF> places;
  places.reserve(points_.size());
  for (const ScatterPoint& point : points_) places.push_back(placeOf(point));
  const int nearest = chart().nearest(places, pixel);
  return nearest < 0 ? nullptr : &points_[nearest];
}

void ScatterPanel::clickAt(QPoint pixel) {
  if (const ScatterPoint* point = pointAt(pixel)) workspace().goTo(point->event);
}

QString ScatterPanel::hintAt(QPoint pixel) const {
  const ScatterPoint* point = pointAt(pixel);
  if (point == nullptr) return {};
  return yText(point->y) + (overTime_ ? " at " : " for ") + xText(placeOf(*point).x()) +
         ". Click to go there.";
}

void ScatterPanel::draw(const QColor& color) {
  if (points_.empty()) return;
  setCaption(overTime_ ? "Duration, against when it started" : "Throughput, against size on a log scale");
  Chart::Series dots{Chart::Series::Style::Dots, color};
  Chart::Series ring{Chart::Series::Style::Ring, theme().text};
  QPointF least = placeOf(points_.front());
  QPointF most = least;
  for (const ScatterPoint& point : points_) {
    const QPointF place = dots.points.emplace_back(placeOf(point));
    least.setX(std::min(least.x(), place.x()));
    most = {std::max(most.x(), place.x()), std::max(most.y(), place.y())};
    if (point.event == workspace().selection()) ring.points.push_back(place);
  }
  chart().plot(Chart::Axis::over(least.x(), most.x(), [this](double x) { return xText(x); }),
               Chart::Axis::over(0, most.y(), [this](double y) { return yText(y); }), {dots, ring});
}

}  // namespace gpuline::ui
