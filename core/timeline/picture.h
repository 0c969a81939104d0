#pragma once

#include <string>

#include "core/timeline/scene.h"

namespace gpuline::timeline {

// The frame around the rows, in the window and in pictures.
inline constexpr int kRulerHeight = 26;
inline constexpr int kTitleWidth = 228;
inline constexpr int kCaptionHeight = 34;  ///< Pictures alone have one.

/// A stretch of a run, laid out for a picture of this width, titles included. `times` adds the rows of idle
/// causes. Throws Error, with the reason where one is known, if there is nothing to draw.
Scene pictureScene(const SessionPtr& session, TimeSpan span, int width,
                   std::shared_ptr<const std::vector<DeviceTime>> times = nullptr);

/// What a picture must say of itself: that the run is simulated or incomplete, or that rows below `height`
/// are cut.
std::string pictureNotes(const Scene& scene, int height);

}  // namespace gpuline::timeline
