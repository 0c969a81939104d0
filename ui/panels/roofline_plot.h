#pragma once

#include <span>

#include "core/counters/roofline.h"
#include "ui/panels/chart.h"

namespace gpuline::ui {

/// Both axes are logarithmic.
QPointF rooflinePlace(double intensity, double flopsPerSecond);
/// "64.7 TFLOP/s". A whole number has no decimals, as suits an axis.
QString flopsText(double perSecond);

/// A logarithmic axis between two exponents, with ticks at powers of ten.
Chart::Axis decades(double lowest, double highest, int mostTicks, const std::function<QString(double)>& text);
/// Draws the roofs, and over them `marks`, whose points come from `rooflinePlace`.
void plotRoofline(Chart& chart, std::span<const RooflineCeiling> ceilings,
                  const std::vector<Chart::Series>& marks);

}  // namespace gpuline::ui
