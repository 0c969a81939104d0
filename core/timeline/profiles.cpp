#include "core/timeline/profiles.h"

#include "core/analysis/summary.h"
#include "core/platform/cores.h"

namespace gpuline::timeline {

namespace {

TimeSpan openingSpan(const Session& session, TimeSpan work) {
  // Of a run that died, the end matters most.
  const bool died = std::ranges::any_of(session.processes(),
                                        [](const Process& process) { return process.signal.has_value(); }) &&
                    stateOf(session) == SessionState::Partial;
  if (session.growing() || died || !work.lasts() || work.length() > session.span().length() / 2) return {};
  std::optional<TrackEvent> first;
  session.visitEvents(session.tracksOf(TrackKind::Stream), {.span = work},
                      [&](TrackId track, const Event& event) {
                        first = {track, event};
                        return false;
                      });
  if (first && first->event.correlation != 0) {
    for (const TrackEvent& related :
         session.correlated(session.tracks()[first->track].process, first->event.correlation))
      work.start = std::min(work.start, related.event.start);
  }
  return work;
}

}  // namespace

TimeSpan Profiles::gpuWork() const {
  TimeSpan work;
  for (const auto& [device, profile] : devices) work.include(profile.busy.bulk(0.002));
  return work;
}

const IdleMap* Profiles::idleMapOf(DeviceId device) const {
  if (!times) return nullptr;
  const auto time = std::ranges::lower_bound(*times, device, {}, &DeviceTime::device);
  return time != times->end() && time->device == device && !time->idleMap.cells().empty() ? &time->idleMap
                                                                                          : nullptr;
}

Profiles makeProfiles(const Session& session, const Progress& progress) {
  Profiles profiles;
  std::vector<DeviceLoad> loads(session.devices().size());
  forEachOnCores(loads.size(), progress, [&](std::size_t index, const Progress& own) {
    const auto device = static_cast<DeviceId>(index);
    const auto meanwhile = [&] {
      if (own) own(-1);
    };
    auto stored = storedLoad(session, device);
    loads[index] = stored ? std::move(*stored) : measureLoad(session, device, TimeSpan::all(), meanwhile);
  });
  for (DeviceId device = 0; device < loads.size(); ++device)
    profiles.devices.emplace(device, std::move(loads[device]));
  for (TrackId track = 0; track < session.tracks().size(); ++track) {
    if (session.tracks()[track].kind != TrackKind::Samples) continue;
    SampleSeries& series = profiles.samples[track];
    walkEvents(session, {&track, 1}, {}, progress, [&](TrackId, const Event& event) {
      if (const auto sample = event.sample()) series.add(event.start, *sample);
      return true;
    });
  }
  profiles.opening = openingSpan(session, profiles.gpuWork());
  return profiles;
}

}  // namespace gpuline::timeline
