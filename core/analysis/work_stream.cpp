#include "core/analysis/work_stream.h"

#include <map>
#include <set>
#include <utility>

#include "core/analysis/event_cursor.h"
#include "core/analysis/id_table.h"
#include "core/analysis/recent_launches.h"
#include "core/model/collective.h"
#include "core/model/kernel_category.h"

namespace gpuline {
namespace {

std::vector<TrackId> apiTracksBehind(const Session& session, std::span<const TrackId> streams) {
  std::set<ProcessId> processes;
  for (const TrackId stream : streams) processes.insert(session.tracks()[stream].process);
  std::vector<TrackId> tracks;
  for (const ProcessId process : processes)
    std::ranges::copy(session.tracksOf(process, TrackKind::Api), std::back_inserter(tracks));
  return tracks;
}

class LaunchFinder {
 public:
  LaunchFinder(const Session& session, const std::vector<TrackId>& tracks, TimeSpan span)
      : session_(session), calls_(session, tracks, {.span = span}, RunReader::Pace::Ahead) {}

  /// Valid until the next call.
  const Launch* launchOf(ProcessId process, const Event& work) {
    if (work.correlation == 0) return nullptr;
    for (const Event* call = nullptr;
         (call = calls_.peek()) != nullptr && call->start <= saturatingAdd(work.start, kLongestClockLag);
         calls_.pop()) {
      take(calls_.track(), *call);
    }
    return launches_.find(process, work.correlation);
  }

 private:
  void take(TrackId track, const Event& call) {
    if (!isApiCall(call.kind)) return;
    const CallKind kind = kinds_.get(call.name, [&] { return callKindOf(session_.name(call.name)); });
    if (kind == CallKind::StreamWait) toldToWait_.insert(track);
    if (kind == CallKind::StreamWait || kind == CallKind::Query || call.correlation == 0) return;
    const bool toldToWait = toldToWait_.contains(track);
    launches_.add(session_.tracks()[track].process, call.correlation,
                  {call.start, call.end(), track, call.name, kind, toldToWait});
    if (toldToWait && kind <= CallKind::Copy) toldToWait_.erase(track);
  }

  const Session& session_;
  EventCursor calls_;
  RecentLaunches launches_;
  IdTable<CallKind> kinds_;
  std::set<TrackId> toldToWait_;
};

}  // namespace

Time firstLaunchFor(const Session& session, std::span<const TrackId> streams, TimeSpan span) {
  Time earliest = span.start;
  if (span.start <= session.span().start) return earliest;
  std::map<ProcessId, std::vector<std::uint64_t>> firstWork;
  for (const TrackId stream : streams) {
    int tries = 4;
    session.visitEvents({&stream, 1}, {.span = span}, [&](TrackId, const Event& work) {
      firstWork[session.tracks()[stream].process].push_back(work.correlation);
      return --tries > 0;
    });
  }
  for (auto& [process, correlations] : firstWork) {
    visitRuns(session.correlatedRuns(process, std::move(correlations)), [&](TrackId, const Event& first) {
      earliest = std::min(earliest, first.start);
      return false;
    });
  }
  return earliest;
}

bool hasRealTimes(const Session& session) { return session.capabilities().trueClock; }

void visitWork(const Session& session, std::span<const TrackId> streams, TimeSpan span,
               const std::function<bool(const Work&)>& visit, const Progress& progress,
               const std::function<void(TrackId, const Event&)>& lost) {
  const Time firstLaunch = firstLaunchFor(session, streams, span);
  LaunchFinder finder(session, apiTracksBehind(session, streams),
                      {firstLaunch, std::min(kTimeLimit, saturatingAdd(span.end, kLongestClockLag))});
  IdTable<bool> byName, byDetail;
  const TimeSpan whole = span.intersection(session.span());
  std::uint32_t seen = 0;
  EventCursor cursor(session, streams, {.span = {lost ? firstLaunch : span.start, span.end}},
                     RunReader::Pace::Ahead);
  Work work;
  for (const Event* event = nullptr; (event = cursor.peek()) != nullptr; cursor.pop()) {
    if (progress && seen++ % 65'536 == 0) {
      progress(static_cast<double>(std::max<Time>(event->start - whole.start, 0)) /
               static_cast<double>(whole.length() + 1));
    }
    if (lost && isGpuWork(event->kind) && event->has(kUntimed)) lost(cursor.track(), *event);
    if (!isGpuWork(event->kind) || event->has(kUntimed) || event->end() < span.start) continue;
    const bool collective =
        event->kind == EventKind::Kernel &&
        (byName.get(event->name, [&] { return isCommunicationKernel(session.name(event->name)); }) ||
         byDetail.get(event->detail, [&] { return describesCollective(session.detail(event->detail)); }));
    const ProcessId process = session.tracks()[cursor.track()].process;
    work.event = *event;
    work.track = cursor.track();
    work.collective = collective;
    const Launch* launch = finder.launchOf(process, *event);
    work.launch.reset();
    if (launch != nullptr) work.launch = *launch;
    if (!visit(work)) return;
  }
}

Progress partOf(const Progress& whole, std::size_t index, std::size_t count) {
  if (!whole) return {};
  return [=](double share) {
    whole(share < 0 ? share : (static_cast<double>(index) + share) / static_cast<double>(count));
  };
}

}  // namespace gpuline
