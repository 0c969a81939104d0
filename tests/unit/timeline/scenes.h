#pragma once

#include <random>

#include "core/timeline/scene.h"
#include "tests/support/session_lists.h"
#include "tests/unit/timeline/sample_run.h"

namespace gpuline::test {

/// The whole session on 1,000 pixels.
inline timeline::Scene sceneOf(const SessionPtr& session, const timeline::Arrangement& arrangement = {}) {
  timeline::Scene scene{session, std::make_shared<timeline::Profiles>(timeline::makeProfiles(*session))};
  scene.layout = timeline::RowLayout(*session, *scene.profiles, arrangement);
  scene.viewport.setWidth(1000);
  scene.viewport.setBounds(session->span());
  scene.viewport.fit();
  return scene;
}

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  Time between(Time lowest, Time highest) {
    return std::uniform_int_distribution<Time>(lowest, highest)(engine_);
  }
  /// Every order of magnitude up to 2 to the power of `bits` is as likely.
  Time ofAnySize(int bits) { return between(1, Time{1} << between(0, bits)); }

 private:
  std::mt19937_64 engine_;
};

/// Kernels of five names and every size on three streams, some of them overlapping on one stream.
inline SessionPtr randomKernels(Dice& dice, int perStream) {
  SampleRun run;
  for (int number = 0; number < 3; ++number) {
    const TrackId stream = run.stream(number);
    Time at = 0;
    for (int i = 0; i < perStream; ++i) {
      const Time duration = dice.ofAnySize(16);
      run.add(stream, EventKind::Kernel, "k" + std::to_string(dice.between(0, 4)), at, duration);
      at += dice.between(0, 30) == 0 ? duration / 2 : duration + dice.ofAnySize(17) - 1;
    }
  }
  return run.finish();
}

inline void lookAnywhere(Dice& dice, timeline::Viewport& viewport) {
  viewport.fit();
  viewport.zoom(static_cast<double>(dice.ofAnySize(14)),
                static_cast<double>(dice.between(0, viewport.width())));
}

}  // namespace gpuline::test
