#pragma once

#include <QPainter>
#include <vector>

#include "core/timeline/scene.h"

namespace gpuline::ui {

/// A column for each share, a pixel wide.
void paintShares(QPainter& painter, const std::vector<float>& shares, const QRectF& area);

void paintBusyGraph(QPainter& painter, const timeline::Scene& scene, DeviceId device, const QRectF& area);
void paintSampleGraph(QPainter& painter, const timeline::Scene& scene, TrackId track, const QRectF& area);

}  // namespace gpuline::ui
