#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/durations.h"
#include "core/analysis/name_statistics.h"
#include "core/model/progress.h"
#include "core/store/session.h"

namespace gpuline {

struct NamedDurations {
  std::string name;
  Durations durations;
  std::optional<std::int64_t> bytes;  ///< Of copies, memsets and migrations, where all have a size.
};

/// Whether an event has a duration that belongs in statistics.
inline bool isMeasured(const Event& event) { return isTimed(event.flags); }

/// By full name, the measured events of this kind in the scope, each with its whole duration.
/// It reads them all: not for the window's thread.
std::vector<NamedDurations> durationsByName(const Session& session, EventKind kind, const Scope& scope,
                                            const Progress& progress = {},
                                            const NameSelection* only = nullptr);
/// Which of them to list; none if all.
std::optional<NameSelection> selectNames(const Session& session, EventKind kind, const Scope& scope,
                                         NameLimit limit, const Progress& progress = {});

/// A filter for the events of one kind and full name; none if the session has no such event.
std::optional<EventFilter> filterForName(const Session& session, EventKind kind, const std::string& name);

/// Of the measured events that pass.
Durations durationsOf(const Session& session, const EventFilter& filter, const Progress& progress = {});

}  // namespace gpuline
