#pragma once

#include <QString>
#include <vector>

#include "core/store/session.h"

namespace gpuline::ui {

struct Fact {
  QString key;
  QString value;
};

/// The short name, on one line.
QString eventTitle(const Session& session, const Event& event);
/// "Kernel · GPU 0, stream 7"
QString eventPlace(const Session& session, const TrackEvent& event);
/// Its times and its value, then what the source says about it.
std::vector<Fact> eventFacts(const Session& session, const TrackEvent& item);

}  // namespace gpuline::ui
