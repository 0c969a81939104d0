#include "ui/timeline/scene_painter.h"

#include <cmath>

#include "core/model/names.h"
#include "core/timeline/ruler.h"
#include "ui/support/text.h"
#include "ui/theme/theme.h"
#include "ui/timeline/graph_painting.h"
#include "ui/timeline/overlays.h"

namespace gpuline::ui {
namespace {

using timeline::Marker;
using timeline::Row;

constexpr int kIndent = 12;
constexpr int kLabelPadding = 4;
constexpr QRgb kDarkLabel = 0x14181F;

void paintRuler(QPainter& painter, const Frame& frame, const timeline::Ruler& ruler) {
  constexpr int kBottom = Frame::kRulerHeight - 1;
  painter.fillRect(0, 0, frame.width(), kBottom, theme().surface);
  painter.fillRect(0, kBottom, frame.width(), 1, theme().border);
  painter.setPen(theme().muted);
  const QRect corner(10, 0, Frame::kTitleWidth - 20, kBottom);
  painter.drawText(corner, Qt::AlignVCenter, durationText(frame.scene.viewport.span().length()) + " in view");
  for (const timeline::Tick& tick : ruler.ticks) {
    const int x = static_cast<int>(frame.xOf(tick.time));
    if (x < Frame::kTitleWidth) continue;
    const int length = tick.label.empty() ? 3 : 18;
    painter.fillRect(x, kBottom - length, 1, length, theme().border);
    const QString label = qs(tick.label);
    if (!label.isEmpty() && x + 5 + painter.fontMetrics().horizontalAdvance(label) < frame.width())
      painter.drawText(QRect(x + 5, 0, 200, kBottom), Qt::AlignVCenter, label);
  }
  painter.setPen(theme().text);
  painter.drawText(corner, Qt::AlignVCenter | Qt::AlignRight, qs(ruler.base));
}

void paintChevron(QPainter& painter, QPointF centre, bool collapsed) {
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(theme().muted, 1.4, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  painter.translate(centre);
  if (collapsed) painter.rotate(-90);
  painter.drawPolyline(QPolygonF({{-3.5, -1.75}, {0, 1.75}, {3.5, -1.75}}));
  painter.restore();
}

void paintMarker(QPainter& painter, const Marker& marker, double x, const QRectF& lane, bool growing) {
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.translate(std::floor(x) + 0.5, lane.center().y());
  const double size = std::clamp(lane.height() / 2 - 3, 2.5, 5.5);
  if (marker.kind == Marker::Kind::Failed) {
    painter.setPen(QPen(theme().surface, 1));
    painter.setBrush(theme().danger);
    painter.drawEllipse(QPointF(), size - 1, size - 1);
  } else {
    const bool mark = marker.kind == Marker::Kind::Mark;
    // While a capture runs, work that is unfinished is no cause for alarm.
    painter.setPen(mark ? QPen(QColor(marker.color).darker(160), 1)
                        : QPen(growing ? theme().muted : theme().danger, 1.5));
    painter.setBrush(mark ? QColor(marker.color) : theme().surface);
    painter.drawPolygon(QPolygonF({{0, -size}, {size, 0}, {0, size}, {-size, 0}}));
  }
  painter.restore();
}

void paintDeaths(QPainter& painter, const Frame& frame) {
  const Session& session = *frame.scene.session;
  for (ProcessId id = 0; id < session.processes().size(); ++id) {
    const Process& process = session.processes()[id];
    if (!process.signal || !process.endTime) continue;
    const double x = frame.xOf(*process.endTime);
    if (x < Frame::kTitleWidth || x > frame.width()) continue;
    painter.fillRect(QRectF(std::floor(x), 4, 2, frame.height), theme().danger);
    QString text = "Ended by " + qs(signalName(*process.signal));
    if (session.processes().size() > 1) text = qs(timeline::processTitle(session, id)) + ": " + text;
    paintRulerTag(painter, frame, x, text, theme().danger);
  }
}

}  // namespace

ScenePainter::ScenePainter()
    : titleFont_(scaledFont(0.94)),
      threadFont_(scaledFont(0.94, QFont::Medium)),
      headingFont_(scaledFont(0.94, QFont::DemiBold)),
      labelFont_(scaledFont(0.88)),
      labels_(labelFont_) {}

void ScenePainter::paint(QPainter& painter, const Frame& frame) {
  const timeline::Scene& scene = frame.scene;
  const timeline::Ruler ruler = timeline::makeRuler(scene.viewport, scene.session->origin(), 96);
  labels_.useNames(scene.profiles->names);
  paintRows(painter, frame, ruler);
  painter.fillRect(QRectF(0, frame.y(scene.layout.height()), frame.width(), 1), theme().grid);
  if (frame.held() > 0) {
    const Frame pinned{scene, Frame::kRulerHeight + frame.held()};
    paintRows(painter, pinned, ruler);
    painter.fillRect(0, pinned.height, frame.width(), 1, theme().faint);
  }
  painter.setFont(labelFont_);
  paintRuler(painter, frame, ruler);
  paintDeaths(painter, frame);
}

void ScenePainter::paintRows(QPainter& painter, const Frame& frame, const timeline::Ruler& ruler) {
  const timeline::Scene& scene = frame.scene;
  painter.fillRect(0, 0, frame.width(), frame.height, theme().surface);
  painter.fillRect(Frame::kTitleWidth - 1, 0, 1, frame.height, theme().border);
  for (const timeline::Tick& tick : ruler.ticks) {
    const int x = static_cast<int>(frame.xOf(tick.time));
    if (!tick.label.empty() && x >= Frame::kTitleWidth) painter.fillRect(x, 0, 1, frame.height, theme().grid);
  }
  for (const Row& row : frame.scrolledRows()) {
    const QRectF area(0, frame.y(row.top), frame.width(), row.height);
    const bool major = row.isHeading() && row.depth == 0;
    if (row.isHeading()) painter.fillRect(area, major ? theme().window : theme().surface);
    painter.fillRect(QRectF(0, area.top(), area.width(), 1), major ? theme().border : theme().grid);
    paintTitle(painter, frame, row);
    painter.setClipRect(frame.plot());
    const QRectF graph = area.adjusted(Frame::kTitleWidth, 4, 0, 0);
    if (row.kind == Row::Kind::Device) paintBusyGraph(painter, scene, row.id, graph);
    if (row.kind == Row::Kind::Samples) paintSampleGraph(painter, scene, row.id, graph.adjusted(0, 0, 0, -2));
    if (row.lanes > 0) paintLanes(painter, frame, row);
    painter.setClipping(false);
  }
}

void ScenePainter::paintTitle(QPainter& painter, const Frame& frame, const Row& row) {
  const double height = row.isHeading() ? row.height : timeline::RowLayout::kLaneHeight + 2 * Row::kPadding;
  // The title of a tall row stays in sight while any of the row does.
  const double top =
      frame.y(row.lanes > 0 ? std::clamp<double>(frame.scroll + frame.held(), row.top, row.bottom() - height)
                            : row.top);
  const int left = 22 + row.depth * kIndent;
  // A process's heading has nothing to its right, so its command may run on.
  const int right = row.kind == Row::Kind::Heading ? frame.width() : Frame::kTitleWidth;
  QRectF room(left, top, right - left - 6, height);
  if (row.collapsible) paintChevron(painter, {left - 10.0, room.center().y()}, row.collapsed);
  const auto write = [&](const std::string& text, const QColor& color, const QFont& font) {
    if (text.empty() || room.width() < 24) return;
    painter.setFont(font);
    painter.setPen(color);
    const QStaticText& shown = labels_.title(text, font, static_cast<int>(room.width()));
    painter.drawStaticText(QPointF(room.left(), std::round(room.center().y() - shown.size().height() / 2)),
                           shown);
    room.setLeft(room.left() + std::ceil(shown.size().width()) + 7);
  };
  const QFont& font = !row.isHeading() ? titleFont_ : row.depth == 0 ? headingFont_ : threadFont_;
  write(row.title, row.pinned ? theme().accent : theme().text, font);
  write(row.subtitle, theme().muted, labelFont_);
  const auto& samples = frame.scene.profiles->samples;
  const auto series = row.kind == Row::Kind::Samples ? samples.find(row.id) : samples.end();
  if (series == samples.end()) return;
  room = QRectF(left, frame.y(row.bottom()) - 21, right - left - 6, 19);
  const QString scale = sampleText(row.title, series->second.lowest()) + " to " +
                        sampleText(row.title, series->second.highest());
  write(scale.toStdString(), theme().muted, labelFont_);
}

void ScenePainter::paintLanes(QPainter& painter, const Frame& frame, const Row& row) {
  const timeline::Surface surface{theme().surface.rgb(), painter.device()->devicePixelRatio()};
  const double height = row.filledHeight();
  painter.setFont(labelFont_);
  for (const timeline::LaneDrawing& drawing :
       drawLanes(frame.scene, row, frame.scroll, frame.scroll + frame.plot().height(), styles_, surface)) {
    const auto width = static_cast<int>(drawing.pixels.size());
    const QRectF lane(Frame::kTitleWidth, frame.y(row.laneTop(drawing.lane)) + 1, width / surface.pixelRatio,
                      height);
    paintScanLine(painter, lane, drawing.pixels);
    for (const timeline::Box& box : drawing.boxes) paintBox(painter, frame, box, lane);
    for (const Marker& marker : drawing.markers)
      paintMarker(painter, marker, frame.x(marker.x), lane, frame.scene.session->growing());
  }
}

void ScenePainter::paintScanLine(QPainter& painter, const QRectF& lane,
                                 std::span<const timeline::Color> pixels) {
  constexpr std::size_t kChunk = 64;
  const double ratio = painter.device()->devicePixelRatio();
  const int top = qRound(lane.top() * ratio);
  const int height = std::max(qRound(lane.bottom() * ratio) - top, 1);
  const auto isEmpty = [&](std::size_t at) {
    const auto chunk = pixels.subspan(at, std::min(kChunk, pixels.size() - at));
    return std::all_of(chunk.begin(), chunk.end(), [](timeline::Color color) { return color == 0; });
  };
  // Qt blends an image that it need not scale several times faster, so the line is repeated here.
  const QTransform logical = painter.transform();
  painter.scale(1 / ratio, 1 / ratio);
  for (std::size_t from = 0; from < pixels.size(); from += kChunk) {
    std::size_t to = from;
    while (to < pixels.size() && !isEmpty(to)) to = std::min(to + kChunk, pixels.size());
    if (to == from) continue;
    repeated_.clear();
    for (int y = 0; y < height; ++y)
      repeated_.insert(repeated_.end(), pixels.data() + from, pixels.data() + to);
    painter.drawImage(qRound(lane.left() * ratio) + static_cast<int>(from), top,
                      QImage(reinterpret_cast<const uchar*>(repeated_.data()), static_cast<int>(to - from),
                             height, QImage::Format_ARGB32_Premultiplied));
    from = to;
  }
  painter.setTransform(logical);
}

void ScenePainter::paintBox(QPainter& painter, const Frame& frame, const timeline::Box& box,
                            const QRectF& lane) {
  const QRectF rect(frame.x(box.left), lane.top(), box.right - box.left, lane.height());
  const bool open = (box.cluster.flags & kOpen) != 0;
  if (open) painter.fillRect(rect, QBrush(withAlpha(theme().surface, 190), Qt::BDiagPattern));
  if (lane.height() < 12) return;
  const int room = static_cast<int>(rect.width()) - 2 * kLabelPadding;
  if (room <= 0) return;
  const LabelCache::Label& label = labels_.label(*frame.scene.session, box, room);
  const QColor color = box.dimmed                    ? theme().faint
                       : box.waiting                 ? theme().muted
                       : timeline::isLight(box.fill) ? QColor(kDarkLabel)
                                                     : QColor(Qt::white);
  const QSizeF size = label.text.size();
  const QPointF at(std::round(rect.left()) + kLabelPadding,
                   std::round(rect.center().y() - size.height() / 2));
  if (open)
    painter.fillRect(QRectF(at.x() - 2, rect.top(), size.width() + 4, rect.height()), QColor(box.fill));
  painter.setPen(color);
  painter.drawStaticText(at, label.text);
  if (!label.whole || open || room < size.width() + 64) return;
  painter.setPen(withAlpha(color, 165));
  painter.drawText(at + QPointF(size.width() + 8, painter.fontMetrics().ascent()),
                   durationText(box.cluster.longest));
}

}  // namespace gpuline::ui
