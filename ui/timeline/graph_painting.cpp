#include "ui/timeline/graph_painting.h"

#include <cmath>

#include "core/timeline/colors.h"
#include "core/timeline/graphs.h"
#include "ui/theme/theme.h"

namespace gpuline::ui {
namespace {

/// One image is drawn many times faster than a rectangle for each column.
class ColumnImage {
 public:
  explicit ColumnImage(const QRectF& area)
      : area_(area), image_(area.size().toSize(), QImage::Format_ARGB32_Premultiplied) {
    image_.fill(Qt::transparent);
  }

  int height() const { return height_; }

  /// Heights count from the bottom; `to` is not filled.
  void fill(int x, int from, int to, QRgb color) {
    if (x >= width_) return;
    for (int y = std::max(from, 0); y < std::min(to, height_); ++y)
      pixels_[(height_ - 1 - y) * width_ + x] = color;
  }

  void paint(QPainter& painter) const { painter.drawImage(area_, image_); }

 private:
  QRectF area_;
  QImage image_;
  // QImage's own accessors are calls into the library, too slow for each pixel.
  int width_ = image_.width();
  int height_ = image_.height();
  QRgb* pixels_ = reinterpret_cast<QRgb*>(image_.bits());
};

QRgb graphColor(double strength) {
  return timeline::mix(theme().surface.rgb(), theme().accent.rgb(), strength);
}

}  // namespace

void paintShares(QPainter& painter, const std::vector<float>& shares, const QRectF& area) {
  ColumnImage image(area);
  const QRgb color = graphColor(0.5);
  for (int x = 0; x < std::ssize(shares); ++x)
    image.fill(x, 0, timeline::columnHeight(shares[x], image.height()), color);
  image.paint(painter);
}

void paintBusyGraph(QPainter& painter, const timeline::Scene& scene, DeviceId device, const QRectF& area) {
  paintShares(painter, timeline::busyGraph(scene, device), area);
}

void paintSampleGraph(QPainter& painter, const timeline::Scene& scene, TrackId track, const QRectF& area) {
  const timeline::SampleGraph graph = timeline::sampleGraph(scene, track);
  if (graph.columns.empty()) return;
  ColumnImage image(area);
  const auto heightOf = [&](double value) {
    return static_cast<int>(graph.shareOf(value) * (image.height() - 1));
  };
  const int zero = heightOf(0);
  const QRgb fill = graphColor(0.2);
  const QRgb line = graphColor(0.85);
  for (int x = 0; x < std::ssize(graph.columns); ++x) {
    if (!graph.columns[x]) continue;
    const int low = heightOf(graph.columns[x]->lowest);
    const int high = heightOf(graph.columns[x]->highest);
    image.fill(x, std::min(low, zero), std::max(high, zero), fill);
    image.fill(x, low, high + 1, line);
  }
  image.paint(painter);
}

}  // namespace gpuline::ui
