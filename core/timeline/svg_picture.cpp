#include "core/timeline/svg_picture.h"

#include <cmath>

#include "core/model/names.h"
#include "core/model/text.h"
#include "core/timeline/draw_list.h"
#include "core/timeline/graphs.h"
#include "core/timeline/ruler.h"
#include "core/timeline/svg_canvas.h"

namespace gpuline {
namespace {

using timeline::Color;
using timeline::kCaptionHeight;
using timeline::kRulerHeight;
using timeline::kTitleWidth;
using timeline::Row;

class SvgPainter {
 public:
  SvgPainter(const timeline::Scene& scene, const SvgOptions& options)
      : scene_(scene),
        inks_(options.dark ? timeline::kDarkInks : timeline::kLightInks),
        width_(kTitleWidth + scene.viewport.width()),
        plotHeight_(std::min(scene.layout.height() + 6,
                             std::max(options.mostHeight - kCaptionHeight - kRulerHeight, 1))) {}

  std::string paint(const std::string& caption) {
    const std::string notes = timeline::pictureNotes(scene_, plotHeight_);
    const int captionHeight = caption.empty() && notes.empty() ? 0 : kCaptionHeight;
    top_ = captionHeight + kRulerHeight;
    canvas_.rect(0, 0, width_, top_ + plotHeight_, inks_.surface);
    canvas_.rect(0, 0, width_, captionHeight, inks_.window);
    const double notesWidth = std::min(SvgCanvas::widthOf(notes) + 20, width_ - 20.0);
    canvas_.text(10, captionHeight / 2.0, width_ - notesWidth - 20, caption, inks_.text, true);
    canvas_.text(width_ - notesWidth, captionHeight / 2.0, notesWidth, notes, inks_.warning, true);
    paintRuler();
    for (const Row& row : scene_.layout.rowsBetween(0, plotHeight_)) paintRow(row);
    paintDeaths();
    return canvas_.finish(width_, top_ + plotHeight_,
                          caption.empty() ? "Timeline" : "Timeline of " + caption);
  }

 private:
  double xOf(Time time) const { return kTitleWidth + scene_.viewport.xOf(time); }

  void paintRuler() {
    const timeline::Ruler ruler = timeline::makeRuler(scene_.viewport, scene_.session->origin(), 96);
    const double middle = top_ - kRulerHeight / 2.0;
    canvas_.text(
        10, middle, kTitleWidth - 20,
        formatDuration(scene_.viewport.span().length()) + (ruler.base.empty() ? "" : " from " + ruler.base),
        inks_.muted);
    for (const timeline::Tick& tick : ruler.ticks) {
      const double x = std::floor(xOf(tick.time));
      if (tick.label.empty() || x < kTitleWidth) continue;
      canvas_.rect(x, top_ - 18, 1, plotHeight_ + 18, inks_.grid);
      if (x + 5 + SvgCanvas::widthOf(tick.label) < width_)
        canvas_.text(x + 5, middle, 200, tick.label, inks_.muted);
    }
    canvas_.rect(kTitleWidth - 1, top_, 1, plotHeight_, inks_.border);
  }

  void paintRow(const Row& row) {
    const double top = top_ + row.top;
    const bool major = row.isHeading() && row.depth == 0;
    if (major) canvas_.rect(0, top, width_, row.height, inks_.window);
    canvas_.rect(0, top, width_, 1, major ? inks_.border : inks_.grid);
    const double left = 10 + 12 * row.depth;
    canvas_.text(left, top + std::min(row.height, 26) / 2.0,
                 (row.kind == Row::Kind::Heading ? width_ : kTitleWidth) - left - 6,
                 row.title + (row.subtitle.empty() ? "" : " · " + row.subtitle), inks_.text, row.isHeading());
    const Color graph = timeline::mix(inks_.surface, inks_.accent, 0.5);
    if (row.kind == Row::Kind::Device)
      canvas_.area(kTitleWidth, top + 4, row.height - 4, timeline::busyGraph(scene_, row.id), graph);
    if (row.kind == Row::Kind::Samples)
      canvas_.area(kTitleWidth, top + 4, row.height - 6, sampleShares(row.id), graph);
    if (row.lanes == 0) return;
    for (const timeline::LaneDrawing& drawing :
         drawLanes(scene_, row, 0, plotHeight_, styles_, {inks_.surface}))
      paintLane(drawing, top_ + row.laneTop(drawing.lane) + 1, row.filledHeight());
  }

  std::vector<float> sampleShares(TrackId track) const {
    const timeline::SampleGraph graph = timeline::sampleGraph(scene_, track);
    std::vector<float> shares;
    shares.reserve(graph.columns.size());
    for (const auto& column : graph.columns)
      shares.push_back(column ? static_cast<float>(graph.shareOf(column->highest)) : 0);
    return shares;
  }

  void paintLane(const timeline::LaneDrawing& drawing, double top, double height) {
    canvas_.scanLine(kTitleWidth, top, height, drawing.pixels);
    const double middle = top + height / 2;
    for (const timeline::Box& box : drawing.boxes) {
      if (height < 12) break;
      std::string label =
          labelOf(*scene_.session, box) + ((box.cluster.flags & kOpen) != 0 ? " (not ended)" : "");
      const double fitting = (box.right - box.left - 8) / SvgCanvas::widthOf(label);
      const std::string whole = label;
      if (fitting < 1)
        label = scene_.profiles->names->labels.shorten(
            whole, static_cast<std::size_t>(std::max(fitting, 0.0) * static_cast<double>(whole.size())));
      if (label != whole && SvgCanvas::widthOf(label) < 30) continue;
      canvas_.text(kTitleWidth + box.left + 4, middle, box.right - box.left - 8, label,
                   timeline::isLight(box.fill) ? timeline::kLightInks.text : timeline::kLightInks.surface,
                   false, whole);
    }
    for (const timeline::Marker& marker : drawing.markers) {
      if (marker.x < 0) continue;
      canvas_.diamond(kTitleWidth + marker.x, middle, std::clamp(height / 2 - 3, 2.5, 5.5),
                      marker.kind == timeline::Marker::Kind::Mark ? marker.color : inks_.danger);
    }
  }

  void paintDeaths() {
    for (const Process& process : scene_.session->processes()) {
      if (!process.signal || !process.endTime) continue;
      const double x = xOf(*process.endTime);
      if (x < kTitleWidth || x > width_) continue;
      const std::string label = "Ended by " + signalName(*process.signal);
      const double room = SvgCanvas::widthOf(label) + 12;
      canvas_.rect(x, top_ - 22, 2, plotHeight_ + 22, inks_.danger);
      canvas_.rect(x - room, top_ - 22, room, 18, inks_.danger);
      canvas_.text(x - room + 5, top_ - 13, room, label, inks_.surface, true);
    }
  }

  const timeline::Scene& scene_;
  timeline::Inks inks_;
  int width_;
  int plotHeight_;
  int top_ = 0;
  timeline::EventStyles styles_;
  SvgCanvas canvas_;
};

}  // namespace

std::string timelineSvg(const SessionPtr& session, TimeSpan span, const SvgOptions& options) {
  return sceneSvg(timeline::pictureScene(session, span, options.width, options.times), options);
}

std::string sceneSvg(timeline::Scene scene, const SvgOptions& options) {
  scene.strips.reset();
  return SvgPainter(scene, options).paint(options.caption);
}

}  // namespace gpuline
