#include "ui/panels/roofline_plot.h"

#include <QPolygonF>
#include <QRegularExpression>
#include <cmath>

#include "core/model/text.h"
#include "ui/support/text.h"
#include "ui/theme/theme.h"

namespace gpuline::ui {
QPointF rooflinePlace(double intensity, double flopsPerSecond) {
  return {std::log10(intensity), std::log10(flopsPerSecond)};
}

QString flopsText(double perSecond) {
  return qs(formatDecimal(perSecond, "FLOP/s")).remove(QRegularExpression("\\.0+\\b"));
}

Chart::Axis decades(double lowest, double highest, int mostTicks,
                    const std::function<QString(double)>& text) {
  Chart::Axis axis{lowest, highest};
  const int stride = 1 + static_cast<int>(highest - lowest) / mostTicks;
  for (auto power = static_cast<int>(std::ceil(lowest)); power <= highest; power += stride)
    axis.ticks.emplace_back(power, text(std::pow(10.0, power)));
  return axis;
}

void plotRoofline(Chart& chart, std::span<const RooflineCeiling> ceilings,
                  const std::vector<Chart::Series>& marks) {
  QPolygonF extent;
  for (const Chart::Series& mark : marks) {
    for (const QPointF place : mark.points) extent << place;
  }
  for (const RooflineCeiling& ceiling : ceilings)
    extent << rooflinePlace(ceiling.ridge(), ceiling.flopsPerSecond);
  const QRectF box = extent.boundingRect().adjusted(-0.7, -0.6, 0.7, 0.4);
  std::vector<Chart::Series> series;
  for (const RooflineCeiling& ceiling : ceilings) {
    Chart::Series& roof = series.emplace_back(
        Chart::Series{Chart::Series::Style::Line, series.empty() ? theme().muted : theme().faint});
    for (const double intensity : {std::pow(10.0, box.left()), ceiling.ridge(), std::pow(10.0, box.right())})
      roof.points.push_back(rooflinePlace(intensity, ceiling.at(intensity)));
  }
  series.insert(series.end(), marks.begin(), marks.end());
  chart.plot(decades(box.left(), box.right(), 6, [](double value) { return QString::number(value); }),
             decades(box.top(), box.bottom(), 6, flopsText), series);
}

}  // namespace gpuline::ui
