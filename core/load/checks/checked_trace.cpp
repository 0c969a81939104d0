#include "core/load/checks/checked_trace.h"

#include <set>

#include "core/load/checks/check_report.h"
#include "core/load/event_copier.h"

namespace gpuline::checks {
namespace {

/// What walking one process has shown.
struct Survey {
  bool joined = false;
  ClockShifts shifts;
  std::map<DeviceId, ClockEvidence> clocks;     ///< With the shifts.
  std::map<DeviceId, ClockEvidence> unshifted;  ///< Only if there are any.
  TimeSpan lostDuring;                          ///< Empty if no launch is lost.
  std::int64_t recordedLaunches = 0;

  bool needsMending() const {
    return joined &&
           (!shifts.empty() || !lostDuring.empty() ||
            std::ranges::any_of(clocks, [](const auto& of) { return of.second.mayHaveImpossible(); }));
  }
};

DeviceId deviceOf(const Session& session, const BoundedWork& work) {
  return *session.tracks()[work.record.track].device;
}

bool walkWith(const CallWalk& calls, ProcessId process, const ClockShifts& shifts, LostLaunches& lost,
              WorkBounds& bounds) {
  const bool joined = calls.walk(process, shifts, [&](const Call& call) {
    lost.take(call);
    bounds.take(call);
  });
  lost.finish();
  bounds.finish();
  return joined;
}

Survey surveyWith(const Session& session, const CallWalk& calls, ProcessId process, ClockShifts shifts) {
  Survey survey{.shifts = std::move(shifts)};
  LostLaunches lost(session, process, survey.shifts);
  WorkBounds bounds(session, process,
                    [&](const BoundedWork& work) { survey.clocks[deviceOf(session, work)].add(work); });
  survey.joined = walkWith(calls, process, survey.shifts, lost, bounds);
  if (lost.foundAny()) survey.lostDuring = lost.inexcusable();
  survey.recordedLaunches = lost.recordedLaunches();
  return survey;
}

/// A clock that jumps ahead leaves a gap of that length, at some time before the first work that is late.
std::optional<ClockShift> jumpOf(const Session& session, ProcessId process, DeviceId device,
                                 const LateWork& late) {
  constexpr std::int64_t kFewestLate = 3;
  if (late.records < kFewestLate) return std::nullopt;
  std::vector<TrackId> streams;
  for (const TrackId stream : session.tracksOf(process, TrackKind::Stream)) {
    if (session.tracks()[stream].device == device) streams.push_back(stream);
  }
  std::optional<ClockShift> jump;
  std::optional<Time> busyUntil;
  session.visitEvents(streams, {.span = {-kTimeLimit, late.firstStart}}, [&](TrackId, const Event& work) {
    if (!isGpuWork(work.kind) || work.has(kUntimed)) return true;
    if (busyUntil && work.start - *busyUntil >= late.most - kWaitTolerance)
      jump = {-std::min(late.most, work.start - *busyUntil), work.start};
    busyUntil = std::max(busyUntil.value_or(work.end()), work.end());
    return true;
  });
  return jump;
}

Survey surveyOf(const Session& session, const CallWalk& calls, ProcessId process) {
  Survey plain = surveyWith(session, calls, process, {});
  if (!plain.joined) return plain;
  ClockShifts shifts;
  for (const auto& [device, evidence] : plain.clocks) {
    if (const Time shift = evidence.shift(); shift != 0) shifts[device] = {.amount = shift};
  }
  Survey best = shifts.empty() ? plain : surveyWith(session, calls, process, shifts);
  for (const auto& [device, evidence] : plain.clocks) {
    if (best.clocks[device].contradictions() == 0) continue;
    const std::optional<ClockShift> jump = jumpOf(session, process, device, evidence.lateWork());
    if (!jump) continue;
    shifts = best.shifts;
    shifts[device] = *jump;
    // It is believed only if every launch and every wait then fits.
    Survey tried = surveyWith(session, calls, process, shifts);
    if (tried.clocks[device].contradictions() == 0) best = std::move(tried);
  }
  if (!best.shifts.empty()) best.unshifted = std::move(plain.clocks);
  return best;
}

/// Where work has no launch and launches have no work, the source has not linked them, and nothing is lost.
void excuseUnlinked(const Session& session, std::vector<Survey>& surveys) {
  bool unlinked = false;
  for (ProcessId process = 0; process < surveys.size(); ++process) {
    if (surveys[process].recordedLaunches > 0) continue;
    session.visitTotals(session.tracksOf(process, TrackKind::Stream), [&](const NameTotal& total) {
      unlinked = unlinked || total.kind == EventKind::Kernel;
    });
  }
  for (Survey& survey : surveys) {
    if (unlinked && survey.recordedLaunches == 0) survey.lostDuring = {};
  }
}

bool isOnGpuClock(const Event& event) {
  using enum EventKind;
  return (isGpuWork(event.kind) && !event.has(kUntimed)) || event.kind == GpuRange ||
         event.kind == Migration || event.kind == PageFault || event.kind == Span;
}

/// Writes the mended copy of a trace.
class MendedCopy {
 public:
  MendedCopy(const Session& session, const CallWalk& calls, const std::function<void()>& meanwhile)
      : session_(session), calls_(calls), copier_(session, *writer_, meanwhile) {
    writer_->setRun(session.parts().front().run);
    for (const Process& process : session.processes()) writer_->addProcess(process);
    for (const Device& device : session.devices()) writer_->addDevice(device);
    for (const Track& track : session.tracks()) writer_->addTrack(track);
    copyRemarks(session, *writer_);
  }

  void add(ProcessId process, const Survey& survey) {
    setAside_.clear();
    impossibleEnds_.clear();
    unknownStream_.reset();
    if (survey.needsMending()) mend(process, survey);
    for (const TrackId track : session_.tracksOf(process)) {
      const auto device = session_.tracks()[track].device;
      const ClockShift shift =
          device && survey.shifts.contains(*device) ? survey.shifts.at(*device) : ClockShift();
      copier_.copy(track, track, [&](Event& event) { return edit(track, shift, event); });
    }
  }

  SessionWriter& writer() { return *writer_; }

 private:
  void mend(ProcessId process, const Survey& survey) {
    CheckReport report(session_, process);
    for (const auto& [device, shift] : survey.shifts)
      report.addAligned(device, shift, survey.unshifted.at(device));
    LostLaunches lost(session_, process, survey.shifts, [&](const LostLaunch& launch) {
      if (launch.start < survey.lostDuring.start || launch.start > survey.lostDuring.end) return;
      report.addLost(launch);
      writer_->addEvent(launch.stream ? *launch.stream : anyStream(process),
                        {.start = launch.start,
                         .correlation = launch.correlation,
                         .name = writer_->internName(std::string(kindLabel(launch.kind)) + " (no record)"),
                         .kind = launch.kind,
                         .flags = kUntimed});
    });
    WorkBounds bounds(session_, process, [&](const BoundedWork& work) {
      constexpr std::size_t kMostSetAside = 1 << 20;
      const GpuRecord& record = work.record;
      if (survey.clocks.at(deviceOf(session_, work)).isImpossible(work) && setAside_.size() < kMostSetAside) {
        report.addSetAside(work);
        setAside_[{record.track, record.correlation, record.span.start}] = work.launch.start;
        impossibleEnds_.insert(work.early() > 0 ? record.span.start : record.span.end);
      } else if (contradictionOf(work) > 0) {
        report.addLeft(work);
      }
    });
    walkWith(calls_, process, survey.shifts, lost, bounds);
    report.write(*writer_, survey.recordedLaunches);
  }

  TrackId anyStream(ProcessId process) {
    if (unknownStream_) return *unknownStream_;
    const std::span<const TrackId> streams = session_.tracksOf(process, TrackKind::Stream);
    if (!streams.empty()) {
      unknownStream_ =
          std::ranges::max(streams, {}, [&](TrackId stream) { return session_.extent(stream).events; });
      return *unknownStream_;
    }
    // Negative, so that it passes for no GPU that CUDA numbered.
    const DeviceId device = session_.devices().size() == 1 ? 0 : writer_->addDevice({.number = -1});
    unknownStream_ = writer_->addTrack({.kind = TrackKind::Stream, .process = process, .device = device});
    return *unknownStream_;
  }

  bool edit(TrackId track, const ClockShift& shift, Event& event) {
    if (!isOnGpuClock(event)) return true;
    // A range may lie across a jump.
    event.duration = std::max<Time>(0, event.duration + (shift.at(event.end()) - shift.at(event.start)));
    event.start = saturatingAdd(event.start, shift.at(event.start));
    if (setAside_.empty() || !isStorable(event.start, event.duration)) return true;
    if (event.kind == EventKind::GpuRange &&
        (impossibleEnds_.contains(event.start) || impossibleEnds_.contains(event.end()))) {
      writer_->count(
          {"gpu_ranges_impossible",
           "Ranges over GPU work took their times from a record that was set aside, and were left out."},
          1);
      return false;
    }
    if (const auto aside = setAside_.find({track, event.correlation, event.start});
        aside != setAside_.end()) {
      event.start = aside->second;
      event.duration = 0;
      event.flags |= kUntimed;
    }
    return true;
  }

  const Session& session_;
  const CallWalk& calls_;
  std::unique_ptr<SessionWriter> writer_ = SessionWriter::createTemporary();
  EventCopier copier_;
  // The rest is about the process being added.
  std::map<std::tuple<TrackId, std::uint64_t, Time>, Time> setAside_;  ///< Gives the launch's start.
  std::set<Time> impossibleEnds_;
  std::optional<TrackId> unknownStream_;
};

/// An export was checked when its source was, and may be only a stretch of it. With replay, only chosen
/// kernels have records, and their times are of another pass.
bool canBeChecked(const Session& session) {
  const RunFacts facts = runFactsOf(session.run());
  return session.capabilities().launchCalls && session.capabilities().trueClock && !facts.replayed &&
         facts.derivation != Derivation::Export && session.aggregates().empty();
}

}  // namespace
}  // namespace gpuline::checks

namespace gpuline {

std::shared_ptr<Part> checkedTrace(std::shared_ptr<Part> imported, const std::function<void()>& meanwhile) {
  const Session session({imported});
  if (!checks::canBeChecked(session)) return imported;
  const checks::CallWalk calls(session, meanwhile);
  std::vector<checks::Survey> surveys;
  surveys.reserve(session.processes().size());
  for (ProcessId process = 0; process < session.processes().size(); ++process)
    surveys.push_back(checks::surveyOf(session, calls, process));
  checks::excuseUnlinked(session, surveys);
  const auto unchecked = std::ranges::count(surveys, false, &checks::Survey::joined);
  if (unchecked == 0 && std::ranges::none_of(surveys, &checks::Survey::needsMending)) return imported;

  checks::MendedCopy copy(session, calls, meanwhile);
  for (ProcessId process = 0; process < surveys.size(); ++process) copy.add(process, surveys[process]);
  if (unchecked > 0) {
    copy.writer().count({"processes_unchecked",
                         "Correlations repeat or are far out of order, so launches were not checked against "
                         "GPU work, and may be linked to the wrong work."},
                        unchecked);
  }
  copy.writer().finish(meanwhile);
  return copy.writer().part();
}

}  // namespace gpuline
