#include "ui/timeline/timeline_image.h"

#include <QBuffer>

#include "core/analysis/derived_tracks.h"
#include "core/model/error.h"
#include "ui/support/dialogs.h"
#include "ui/support/text.h"
#include "ui/theme/theme.h"
#include "ui/timeline/scene_painter.h"

namespace gpuline::ui {
namespace {

using timeline::kCaptionHeight;

constexpr int kTallestPlot = 12'000;

}  // namespace

QImage timelineImage(const SessionPtr& session, TimeSpan span, const QString& caption, int width) {
  const auto times =
      std::make_shared<const std::vector<DeviceTime>>(measureDevices(*session, {.idleMaps = true}));
  return sceneImage(timeline::pictureScene(withDerivedTracks(session), span, width, times), caption);
}

QImage sceneImage(const timeline::Scene& scene, const QString& caption) {
  const Frame frame{scene, Frame::kRulerHeight + std::min(scene.layout.height() + 6, kTallestPlot)};
  const int width = frame.width();
  const QString notes = qs(timeline::pictureNotes(scene, frame.plot().height()));

  QImage image(width, kCaptionHeight + frame.height, QImage::Format_RGB32);
  image.fill(theme().window);
  QPainter painter(&image);
  QRect room(10, 0, width - 20, kCaptionHeight);
  painter.setFont(scaledFont(1, QFont::DemiBold));
  painter.setPen(theme().warning);
  painter.drawText(room, Qt::AlignVCenter | Qt::AlignRight, notes);
  room.setWidth(room.width() - painter.fontMetrics().horizontalAdvance(notes) - 16);
  painter.setPen(theme().text);
  painter.drawText(room, Qt::AlignVCenter,
                   painter.fontMetrics().elidedText(caption, Qt::ElideMiddle, room.width()));
  painter.fillRect(0, kCaptionHeight - 1, width, 1, theme().border);
  painter.translate(0, kCaptionHeight);
  ScenePainter().paint(painter, frame);
  return image;
}

void savePng(const QImage& image, const QString& path) {
  QBuffer png;
  if (!png.open(QIODevice::WriteOnly) || !image.save(&png, "PNG"))
    throw Error("Cannot write " + path.toStdString() + ": the picture is too large.");
  saveFile(path, png.data());
}

}  // namespace gpuline::ui
