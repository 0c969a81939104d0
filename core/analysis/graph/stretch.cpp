#include "core/analysis/graph/stretch.h"

#include <algorithm>
#include <map>

#include "core/analysis/graph/coverage.h"
#include "core/analysis/recording_windows.h"

namespace gpuline {
namespace {

constexpr std::int64_t kEventsInAStretch = 300'000;
/// One step, or the same stretch on all ranks, may be this large.
constexpr std::int64_t kMostEventsHeld = 3'000'000;

class Planner {
 public:
  Planner(const Session& session, ProcessId process, std::size_t ranks)
      : session_(session),
        process_(process),
        windows_(session, process),
        budget_(std::max<std::int64_t>(kEventsInAStretch / static_cast<std::int64_t>(ranks), 1000)) {}

  void addSteps(std::span<const Step> steps) {
    const TimeSpan span = spanOfSteps(steps);
    const std::int64_t events = graphEventsIn(session_, process_, span);
    if (steps.size() == 1 && events > kMostEventsHeld) return addTime(span);
    if (steps.size() == 1 || events <= budget_) return plans_.push_back({process_, span, steps});
    addSteps(steps.first(steps.size() / 2));
    addSteps(steps.subspan(steps.size() / 2));
  }

  void addTime(TimeSpan span) {
    std::vector<TimeSpan> recorded;
    while (const auto pause = span.lasts() ? windows_.lastPauseIn(span) : std::nullopt) {
      recorded.push_back({pause->end, span.end});
      span.end = pause->start;
    }
    for (recorded.push_back(span); !recorded.empty(); recorded.pop_back()) split(recorded.back());
  }

  /// Other time between steps is a server's wait for requests, which no fix shortens.
  void addAroundPause(TimeSpan span) {
    if (windows_.lastPauseIn(span)) addTime(span);
  }

  std::vector<StretchPlan> finish() { return std::move(plans_); }

 private:
  void split(TimeSpan span) {
    constexpr Time kShortest = 1000;
    if (!span.lasts()) return;
    if (span.length() < kShortest || graphEventsIn(session_, process_, span) <= budget_)
      return plans_.push_back({process_, span});
    const Time middle = span.start + span.length() / 2;
    split({span.start, middle});
    split({middle, span.end});
  }

  const Session& session_;
  ProcessId process_;
  RecordingWindows windows_;
  std::int64_t budget_;
  std::vector<StretchPlan> plans_;
};

StretchPlan planOfPeer(ProcessId peer, const StretchPlan& lead, const Steps* found) {
  const std::span<const Step> steps =
      lead.steps.empty() || found == nullptr ? std::span<const Step>() : found->within(lead.span);
  if (steps.empty()) return {peer, lead.span};
  return {peer, spanOfSteps(steps), steps};
}

std::vector<Time> computingTimes(const Session& session, const Stretch::Part& part) {
  const Coverage kernels(session, part.graph, computes);
  const Time together = Coverage(session, part.graph, computes, 2).mostWithin(part.plan.span);
  const Time all = kernels.mostWithin(part.plan.span);
  if (together > all / 10) return std::vector<Time>(std::max<std::size_t>(part.plan.steps.size(), 1));
  if (part.plan.steps.empty()) return {all};
  std::vector<Time> times;
  for (const Step& step : part.plan.steps) times.push_back(kernels.mostWithin(step.span));
  return times;
}

std::optional<std::uint32_t> stepThreadOf(const Session& session, const Stretch::Part& part) {
  const std::vector<GraphThread>& threads = part.graph.threads;
  if (part.plan.steps.empty() || part.plan.steps.front().name == 0 || threads.size() < 2) return std::nullopt;
  const Step& step = part.plan.steps.front();
  std::optional<std::uint32_t> found;
  session.visitEvents(session.tracksOf(part.plan.process, TrackKind::Ranges),
                      {.span = step.issued, .names = {step.name}}, [&](TrackId track, const Event&) {
                        const auto own = std::ranges::find_if(threads, [&](const GraphThread& any) {
                          return any.stream &&
                                 session.tracks()[any.track].thread == session.tracks()[track].thread;
                        });
                        if (own != threads.end()) found = own - threads.begin();
                        return !found;
                      });
  return found;
}

void joinCollectives(Stretch& stretch, const PeerLookup& lookup) {
  std::map<std::uint32_t, std::vector<Stretch::Arrival>> byCollective;
  for (std::uint32_t index = 0; index < stretch.parts.size(); ++index) {
    Stretch::Part& part = stretch.parts[index];
    for (NodeId id = 0; id < part.graph.works.size(); ++id) {
      const Work& work = part.graph.works[id];
      const auto wait = work.collective ? lookup(work.track, work.event.start) : std::nullopt;
      if (!wait) continue;
      const Time waiting = std::clamp<Time>(wait->waiting, 0, work.event.duration);
      part.waiting[id] = {waiting};
      if (!wait->startedApart) byCollective[wait->collective].push_back({index, id, waiting});
    }
  }
  for (auto& [collective, arrivals] : byCollective) {
    std::ranges::stable_sort(arrivals, {}, &Stretch::Arrival::waiting);
    if (arrivals.size() < 2 || arrivals.front().waiting > 0) continue;
    for (const Stretch::Arrival& arrival : arrivals)
      stretch.parts[arrival.part].waiting[arrival.node].meeting = stretch.meetings.size();
    stretch.meetings.push_back(std::move(arrivals));
  }
}

}  // namespace

std::vector<StretchPlan> planStretches(const Session& session, ProcessId process, TimeSpan span,
                                       const Steps* steps, std::size_t ranks) {
  Planner planner(session, process, ranks);
  std::span<const Step> inside = steps != nullptr ? steps->within(span) : std::span<const Step>();
  if (!inside.empty() && inside.front().span.start < span.start) inside = inside.subspan(1);
  if (!inside.empty() && inside.back().span.end > span.end) inside = inside.first(inside.size() - 1);
  if (inside.empty()) {
    planner.addTime(span);
    return planner.finish();
  }
  planner.addTime({span.start, inside.front().span.start});
  const std::span<const Step> steady = steadyOf(inside).empty() ? inside : steadyOf(inside);
  for (auto first = steady.begin(); first != steady.end();) {
    const auto last = std::adjacent_find(
        first, steady.end(), [](const Step& a, const Step& b) { return a.span.end != b.span.start; });
    const auto end = last == steady.end() ? last : last + 1;
    planner.addSteps({first, end});
    if (end != steady.end()) planner.addAroundPause({last->span.end, end->span.start});
    first = end;
  }
  planner.addTime({inside.back().span.end, span.end});
  return planner.finish();
}

const Stretch::Part* Stretch::partOf(ProcessId process) const {
  const auto found = std::ranges::find(parts, process, [](const Part& part) { return part.plan.process; });
  return found == parts.end() ? nullptr : &*found;
}

Stretch readStretch(const Session& session, const StretchPlan& plan, const Peers& peers,
                    const Progress& progress) {
  std::vector<StretchPlan> plans = {plan};
  if (std::ranges::count(peers.processes, plan.process) > 0) {
    std::vector<const Steps*> stepsOf(session.processes().size());
    for (const Steps& steps : peers.steps) stepsOf[steps.process] = &steps;
    std::int64_t events = 0;
    for (const ProcessId peer : peers.processes) {
      if (peer != plan.process) plans.push_back(planOfPeer(peer, plan, stepsOf[peer]));
      events += graphEventsIn(session, peer, peer == plan.process ? plan.span : plans.back().span);
    }
    if (events > kMostEventsHeld) plans.resize(1);
  }
  Stretch stretch;
  for (const StretchPlan& one : plans) {
    stretch.parts.push_back({one, readGraph(session, one.process, one.span,
                                            partOf(progress, stretch.parts.size(), plans.size()))});
  }
  for (Stretch::Part& part : stretch.parts) {
    part.computing = computingTimes(session, part);
    part.stepThread = stepThreadOf(session, part);
  }
  if (peers.lookup) joinCollectives(stretch, peers.lookup);
  return stretch;
}

}  // namespace gpuline
