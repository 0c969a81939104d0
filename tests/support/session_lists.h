#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/store/session.h"

namespace gpuline::test {

inline std::vector<TrackEvent> eventsOf(const Session& session, std::optional<EventKind> kind = {}) {
  std::vector<TrackEvent> events;
  session.visitEvents(session.allTracks(), {.kind = kind}, [&](TrackId track, const Event& event) {
    events.push_back({track, event});
    return true;
  });
  return events;
}

inline std::vector<std::string> diagnosisCodes(const Session& session) {
  std::vector<std::string> codes;
  codes.reserve(session.diagnoses().size());
  for (const Diagnosis& diagnosis : session.diagnoses()) codes.push_back(diagnosis.code);
  return codes;
}

}  // namespace gpuline::test
