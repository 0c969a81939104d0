#include "core/analysis/host/host_profile.h"

#include "core/analysis/device_time.h"
#include "core/analysis/host/stack_walker.h"
#include "core/analysis/steps.h"
#include "core/model/recorded_names.h"
#include "core/model/sampled_process.h"

namespace gpuline {
namespace {

class IdleByStack : public DeviceObserver {
 public:
  void onIdle(const Gap& /*gap*/, const IdlePiece& piece) override {
    if (piece.cause > IdleCause::WaitingForCore) return;
    all += piece.span.length();
    if (piece.site != nullptr) bySite[piece.site->index] += piece.span.length();
  }

  Time all = 0;
  std::unordered_map<std::uint32_t, Time> bySite;
};

void addThread(const Session& session, TrackId track, TimeSpan span, CallTree& tree, HostProfile& profile,
               const Progress& progress) {
  HostThread thread{track};
  StackWalker walker(session, track, span, tree);
  for (std::uint32_t seen = 0; const auto slice = walker.next(span); ++seen) {
    if (seen % 4096 == 0 && progress) progress(-1);
    const Time length = slice->span.length();
    const CodeFrame& frame = *slice->site->frame;
    const HostTimes times{
        .onStack = length, .waiting = frame.waits ? length : 0, .active = frame.waits ? 0 : length};
    if (slice->site->index >= profile.own.size()) profile.own.resize(tree.sites().size());
    HostProfile::OfSite& own = profile.own[slice->site->index];
    own += times;
    if (length > own.longest.length()) {
      own.longest = slice->span;
      own.track = track;
    }
    thread.times += times;
    if (frame.role == FrameRole::GilWait) thread.gilWait += length;
  }
  if (thread.times.onStack == 0) return;
  profile.threads.push_back(thread);
  if (session.tracks()[track].kind != TrackKind::Stacks) profile.traced = true;
  if (session.tracks()[track].name == recorded::kUnalignedStacksTrack) profile.unaligned = true;
}

void addIdleTime(const Session& session, const Scope& scope, const std::vector<Steps>& steps, CallTree& tree,
                 HostProfile& profile, const Progress& progress) {
  std::map<ProcessId, std::map<DeviceId, IdleByStack>> idle;
  measureDevices(session, {.scope = scope,
                           .cover = markedStepsOf(session, steps),
                           .stacks = &tree,
                           .stacksOfShortPieces = true,
                           .observers =
                               [&](DeviceId device, ProcessId process) {
                                 return std::vector<DeviceObserver*>{&idle[process][device]};
                               },
                           .progress = progress});
  profile.own.resize(tree.sites().size());
  for (const auto& [process, devices] : idle) {
    // A process's devices wait side by side, so the one that waits longest counts, and not their sum.
    IdleByStack worst;
    for (const auto& [device, times] : devices) {
      worst.all = std::max(worst.all, times.all);
      for (const auto& [site, time] : times.bySite) worst.bySite[site] = std::max(worst.bySite[site], time);
    }
    profile.hostIdle += worst.all;
    for (const auto& [site, time] : worst.bySite) profile.own[site].gpuIdle += time;
  }
}

/// A rank's workers have no rank, but what they do is its work.
Scope withWorkers(const Session& session, const Scope& scope) {
  Scope wider = scope;
  for (ProcessId id = 0; id < session.processes().size(); ++id) {
    const Process& process = session.processes()[id];
    const auto owns = [&](ProcessId owner) { return isSampledFor(process, session.processes()[owner]); };
    if (isOnlySampled(process) && !scope.hasProcess(id) && std::ranges::any_of(scope.processes, owns))
      wider.processes.push_back(id);
  }
  std::ranges::sort(wider.processes);
  return wider;
}

}  // namespace

HostTimes& HostTimes::operator+=(const HostTimes& other) {
  onStack = saturatingAdd(onStack, other.onStack);
  waiting = saturatingAdd(waiting, other.waiting);
  gpuIdle = saturatingAdd(gpuIdle, other.gpuIdle);
  active = saturatingAdd(active, other.active);
  return *this;
}

bool hasHostStacks(const Session& session) { return !stackTracks(session).empty(); }

HostProfile profileHost(const Session& session, const Scope& scope, const std::vector<Steps>& steps,
                        const Progress& progress) {
  const auto tree = std::make_shared<CallTree>();
  HostProfile profile{tree};
  const std::vector<TrackId> tracks = withWorkers(session, scope).tracks(session, stackTracks(session));
  for (const TrackId track : tracks) addThread(session, track, scope.span, *tree, profile, progress);
  if (profile.threads.empty()) return profile;
  addIdleTime(session, scope, steps, *tree, profile, progress);
  for (HostProfile::OfSite& own : profile.own) {
    // Both are estimates from samples, and the part must not exceed the whole.
    own.gpuIdle = std::min(own.gpuIdle, own.onStack);
    if (own.waiting > 0) own.active = own.gpuIdle;
    profile.all += own;
  }
  return profile;
}

}  // namespace gpuline
