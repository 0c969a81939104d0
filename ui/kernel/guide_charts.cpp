#include "ui/kernel/guide_charts.h"

#include <QPainter>
#include <cmath>
#include <ranges>

#include "core/counters/metric_titles.h"
#include "core/model/names.h"
#include "core/model/text.h"
#include "ui/panels/roofline_plot.h"
#include "ui/support/text.h"
#include "ui/theme/theme.h"

namespace gpuline::ui {
namespace {

/// Lines and points that carry their own labels, so that no legend is needed.
class LabelledChart : public QWidget {
 public:
  struct Axis {
    QString title;
    double from = 0, to = 1;
    std::vector<std::pair<double, QString>> ticks;
  };
  struct Mark {
    enum class Look : std::uint8_t { Main, Other, LabelOnly };
    QPointF at;
    QString label;
    Look look = Look::Main;
  };

  Axis x, y;
  bool labelsAbove = false;  ///< Where there is room.
  std::vector<QPolygonF> lines;
  std::vector<Mark> marks;  ///< A label that finds no room after those before it is left out.

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    drawAxes(painter);
    painter.setPen(QPen(theme().muted, 2));
    for (QPolygonF line : lines) {
      for (QPointF& point : line) point = pixelOf(point);
      painter.drawPolyline(line);
    }
    std::vector<QRectF> taken;
    for (const Mark& mark : std::views::reverse(marks)) {
      if (mark.look == Mark::Look::LabelOnly) continue;
      const double radius = mark.look == Mark::Look::Main ? 6.5 : 4.5;
      painter.setPen(QPen(theme().surface, 1.5));
      painter.setBrush(mark.look == Mark::Look::Main ? theme().accent : theme().faint);
      painter.drawEllipse(pixelOf(mark.at), radius, radius);
      taken.emplace_back(pixelOf(mark.at) - QPointF(4, 4), QSizeF(8, 8));
    }
    for (const Mark& mark : marks) drawLabel(painter, mark, taken);
  }

 private:
  QRectF plotArea() const {
    int widest = 0;
    for (const auto& [at, text] : y.ticks) widest = std::max(widest, fontMetrics().horizontalAdvance(text));
    const double line = fontMetrics().height();
    return QRectF(rect()).adjusted(widest + 8, 1.8 * line, -22, -2.5 * line);
  }

  QPointF pixelOf(QPointF value) const {
    const QRectF area = plotArea();
    return {area.left() + area.width() * (value.x() - x.from) / (x.to - x.from),
            area.bottom() - area.height() * (value.y() - y.from) / (y.to - y.from)};
  }

  void drawAxes(QPainter& painter) const {
    const QRectF area = plotArea();
    const double line = fontMetrics().height();
    double freeFrom = -width();
    for (const auto& [at, text] : x.ticks) {
      const double left = pixelOf({at, 0}).x();
      painter.setPen(theme().grid);
      painter.drawLine(QPointF(left, area.top()), QPointF(left, area.bottom()));
      const double half = fontMetrics().horizontalAdvance(text) / 2.0;
      if (left - half < freeFrom) continue;
      freeFrom = left + half + 6;
      painter.setPen(theme().muted);
      painter.drawText(QRectF(left - half - 2, area.bottom() + 3, 2 * half + 4, line), Qt::AlignCenter, text);
    }
    for (const auto& [at, text] : y.ticks) {
      const double top = pixelOf({0, at}).y();
      painter.setPen(theme().grid);
      painter.drawLine(QPointF(area.left(), top), QPointF(area.right(), top));
      painter.setPen(theme().muted);
      painter.drawText(QRectF(0, top - line / 2, area.left() - 6, line), Qt::AlignRight, text);
    }
    painter.setPen(theme().faint);
    painter.drawPolyline(QPolygonF({area.topLeft(), area.bottomLeft(), area.bottomRight()}));
    painter.setPen(theme().text);
    painter.drawText(QRectF(0, height() - line, width(), line), Qt::AlignCenter, x.title);
    painter.drawText(QRectF(0, 0, width(), line), Qt::AlignLeft, y.title);
  }

  void drawLabel(QPainter& painter, const Mark& mark, std::vector<QRectF>& taken) const {
    const bool main = mark.look == Mark::Look::Main;
    painter.setFont(scaledFont(1, main ? QFont::DemiBold : QFont::Normal));
    const QString text = painter.fontMetrics().elidedText(mark.label, Qt::ElideMiddle, width() * 3 / 4);
    const QSizeF size = QSizeF(painter.fontMetrics().size(Qt::TextSingleLine, text)) + QSizeF(6, 0);
    const QPointF at = pixelOf(mark.at);
    const double above = -size.height() - 5;
    const double before = -size.width() - 5;
    std::vector<QPointF> offsets = {{6, 6}, {before, 6}, {6, above}, {before, above}, {-size.width() / 2, 9}};
    if (labelsAbove) std::ranges::rotate(offsets, offsets.begin() + 2);
    if (mark.look == Mark::Look::LabelOnly) offsets = {{before, above}, {before, 4}, {6, 6}};
    for (const QPointF offset : offsets) {
      const QRectF place(at + offset, size);
      if (!plotArea().adjusted(0, 0, 22, 0).contains(place) ||
          std::ranges::any_of(taken, [&](const QRectF& other) { return other.intersects(place); }))
        continue;
      painter.fillRect(place, withAlpha(theme().surface, 215));
      painter.setPen(main ? theme().accent : mark.look == Mark::Look::Other ? theme().muted : theme().text);
      painter.drawText(place, Qt::AlignCenter, text);
      taken.push_back(place);
      return;
    }
  }
};

LabelledChart::Axis powersOfTen(const QString& title, double lowest, double highest,
                                const std::function<QString(double)>& text) {
  return {title, lowest, highest, decades(lowest, highest, 10, text).ticks};
}

}  // namespace

QWidget* makeOccupancyChart(const OccupancyCurve& curve) {
  auto* chart = new LabelledChart;
  chart->labelsAbove = true;
  const bool bytes = curve.varied == OccupancyLimiter::SharedMemory;
  const std::int64_t last = curve.points.back().at;
  chart->x = {qs(curve.title) + (bytes ? " (KiB)" : ""), 0,
              static_cast<double>(std::max<std::int64_t>(last, 1))};
  const std::int64_t step =
      bytes ? (last > (128 << 10) ? 48 << 10 : 16 << 10) : std::max<std::int64_t>(last / 4, 1);
  for (std::int64_t at = 0; at <= last; at += step)
    chart->x.ticks.emplace_back(at, QString::number(bytes ? at >> 10 : at));
  chart->y = {"Occupancy", 0, 1.04, {{0, "0%"}, {0.25, "25%"}, {0.5, "50%"}, {0.75, "75%"}, {1, "100%"}}};
  // Resources are given out in units, so each value holds from just above the one before it.
  QPolygonF& line = chart->lines.emplace_back();
  for (const OccupancyCurve::Point& point : curve.points) {
    if (!line.isEmpty()) line << QPointF(line.back().x(), point.occupancy);
    line << QPointF(static_cast<double>(point.at), point.occupancy);
  }
  const QString label = "Now: " + qs(bytes ? formatBytes(curve.launch.at) : formatCount(curve.launch.at));
  chart->marks = {{{static_cast<double>(curve.launch.at), curve.launch.occupancy}, label}};
  chart->setAccessibleName("Occupancy against " + qs(inLowerCase(curve.title)));
  chart->setAccessibleDescription(label + ", " + percentText(curve.launch.occupancy));
  chart->setFixedHeight(chart->fontMetrics().height() * 14);
  return chart;
}

QWidget* makeRooflineChart(const KernelGuide& guide, std::span<const KernelCounters> others) {
  using Look = LabelledChart::Mark::Look;
  auto* chart = new LabelledChart;
  QStringList spoken;
  std::vector<LabelledChart::Mark> faint;
  QPolygonF extent;
  for (const RooflinePoint& point : guide.roofline.points) {
    spoken << "This kernel: " + qs(formatDecimal(point.flopsPerSecond, "FLOP/s") + " in " + point.precision);
    extent << rooflinePlace(point.intensity, point.flopsPerSecond);
    chart->marks.push_back({extent.back(), spoken.back()});
  }
  for (const RooflinePoint& point : rooflineOf(others).points) {
    const KernelCounters& other = others[point.kernel];
    const QPointF place = rooflinePlace(point.intensity, point.flopsPerSecond);
    if (extent.contains(place) ||
        other.gpu.value_or(Device()).name != guide.kernel.gpu.value_or(Device()).name)
      continue;
    faint.push_back({place, oneLine(shortKernelName(other.name) + ", " + point.precision), Look::Other});
    extent << place;
  }
  const std::vector<RooflineCeiling>& roofs = guide.roofline.ceilings;
  for (const RooflineCeiling& roof : roofs) extent << rooflinePlace(roof.ridge(), roof.flopsPerSecond);
  QRectF box = extent.boundingRect().adjusted(-1.2, -0.7, 1.2, 0.5);
  for (const RooflineCeiling& roof : roofs)
    box.setTop(std::min(box.top(), std::log10(roof.bytesPerSecond) + box.left()));
  for (const RooflineCeiling& roof : roofs) {
    QPolygonF& line = chart->lines.emplace_back();
    for (const double intensity : {std::pow(10.0, box.left()), roof.ridge(), std::pow(10.0, box.right())})
      line << rooflinePlace(intensity, roof.at(intensity));
    spoken << qs(roof.precision + " peak: " + formatDecimal(roof.flopsPerSecond, "FLOP/s"));
    chart->marks.push_back({line.back(), spoken.back(), Look::LabelOnly});
  }
  if (!roofs.empty()) {
    const QPolygonF& lowest = chart->lines.back();
    spoken << "Memory bandwidth: " + qs(formatRate(roofs.front().bytesPerSecond));
    chart->marks.push_back({lowest[0] * 0.3 + lowest[1] * 0.7, spoken.back(), Look::LabelOnly});
  }
  chart->marks.insert(chart->marks.end(), faint.begin(), faint.end());
  chart->x = powersOfTen("Operations for each byte of device memory", box.left(), box.right(),
                         [](double value) { return QString::number(value); });
  chart->y = powersOfTen("Floating-point operations per second", box.top(), box.bottom(), flopsText);
  chart->setAccessibleName("Roofline");
  chart->setAccessibleDescription(spoken.join(", "));
  chart->setFixedHeight(chart->fontMetrics().height() * 27);
  return chart;
}

}  // namespace gpuline::ui
