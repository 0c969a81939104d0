#include "core/analysis/range_statistics.h"

#include <unordered_map>

#include "core/analysis/event_cursor.h"

namespace gpuline {

std::vector<NamedDurations> durationsByName(const Session& session, EventKind kind, const Scope& scope,
                                            const Progress& progress, const NameSelection* only) {
  std::vector<NamedDurations> groups;
  std::unordered_map<std::string, std::size_t> groupOfText;
  std::unordered_map<StringId, std::size_t> groupOfId;
  const auto groupOf = [&](const Event& event) -> NamedDurations& {
    auto known = groupOfId.find(event.name);
    if (known == groupOfId.end()) {
      const auto [text, added] = groupOfText.emplace(session.name(event.name), groups.size());
      const bool sized = movesBytes(event.kind);
      if (added) groups.push_back({text->first, {}, sized ? std::optional<std::int64_t>(0) : std::nullopt});
      known = groupOfId.emplace(event.name, text->second).first;
    }
    return groups[known->second];
  };
  // Track by track, since the order does not matter and merging them costs time.
  for (const TrackId track : scope.tracks(session)) {
    walkEvents(session, {&track, 1}, {scope.span, kind}, progress, [&](TrackId, const Event& event) {
      if (!isMeasured(event) || !scope.overlaps(event.span()) ||
          (only != nullptr && !only->contains(event.name)))
        return true;
      NamedDurations& group = groupOf(event);
      group.durations.add(event.duration);
      const auto bytes = event.bytes();
      if (!bytes || *bytes > kTimeLimit) group.bytes.reset();
      if (group.bytes) group.bytes = std::min(*group.bytes + *bytes, kTimeLimit);
      return true;
    });
  }
  return groups;
}

std::optional<NameSelection> selectNames(const Session& session, EventKind kind, const Scope& scope,
                                         NameLimit limit, const Progress& progress) {
  if (session.lastName() <= limit.wholeUpTo) return std::nullopt;
  TimeByName times;
  for (const TrackId track : scope.tracks(session)) {
    walkEvents(session, {&track, 1}, {scope.span, kind}, progress, [&](TrackId, const Event& event) {
      if (isMeasured(event) && scope.overlaps(event.span())) times.add(event.name, {event.duration, 1});
      return true;
    });
  }
  if (times.size() <= limit.wholeUpTo) return std::nullopt;
  return costliestNames(session, std::move(times), limit.listed, progress);
}

std::optional<EventFilter> filterForName(const Session& session, EventKind kind, const std::string& name) {
  EventFilter filter{TimeSpan::all(), kind};
  filter.names = namesOn(
      session, session.allTracks(), [&](const NameTotal& total) { return total.kind == kind; },
      [&](std::string_view text) { return text == name; });
  return filter.names.empty() ? std::nullopt : std::optional(filter);
}

Durations durationsOf(const Session& session, const EventFilter& filter, const Progress& progress) {
  Durations durations;
  for (const TrackId track : session.allTracks()) {
    walkEvents(session, {&track, 1}, filter, progress, [&](TrackId, const Event& event) {
      if (isMeasured(event)) durations.add(event.duration);
      return true;
    });
  }
  return durations;
}

}  // namespace gpuline
