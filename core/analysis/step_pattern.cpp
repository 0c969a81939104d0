// Steps from the order in which work repeats. Some kernel, the anchor, runs a fixed number of times in each.

#include <deque>
#include <map>

#include "core/analysis/name_ranking.h"
#include "core/analysis/step_marks.h"
#include "core/model/names.h"
#include "core/model/quantile.h"
#include "core/model/text.h"

namespace gpuline {
namespace {

constexpr std::size_t kFewestRepeats = 5;
/// One kernel launched over and over is a loop only if it is not simply a burst of launches.
constexpr Time kShortestOneKernelStep = 100'000;

/// Picks the work whose order is the same in every round: the busiest stream's, and each graph's launch once.
class Tokeniser {
 public:
  explicit Tokeniser(std::span<const SampledWork> sample) {
    std::map<TrackId, std::int64_t> launches;
    for (const SampledWork& work : sample) {
      if (work.graphLaunch == 0 && ++launches[work.track] > launches[stream_]) stream_ = work.track;
    }
  }

  std::optional<StringId> tokenOf(const SampledWork& work) {
    if (work.graphLaunch == 0) return work.track == stream_ ? std::optional(work.name) : std::nullopt;
    if (work.issued <= lastGraph_) return std::nullopt;
    lastGraph_ = work.issued;
    return work.graphLaunch;
  }

 private:
  TrackId stream_ = 0;
  Time lastGraph_ = -kTimeLimit;
};

struct Pattern {
  StringId anchor = 0;
  std::size_t stride = 1;  ///< How often the anchor runs in a step.
  std::size_t length = 0;  ///< Tokens in a step.
  std::size_t lead = 0;    ///< Tokens of a step before its first anchor.
  double regularity = 0;
  std::size_t repeats = 0;
  bool oddStart = false;  ///< The first step is not like the others.
  std::size_t phase = 0;  ///< Anchors before the first step.
};

using Tokens = std::span<const StringId>;

/// Nine in ten agree, counted from the front or from the back, which forgives one insertion.
bool areAlike(Tokens a, Tokens b) {
  const std::size_t shorter = std::min(a.size(), b.size());
  std::size_t same = 0;
  for (std::size_t at = 0; at < shorter; ++at)
    same += a[at] == b[at] || a[a.size() - shorter + at] == b[b.size() - shorter + at] ? 1 : 0;
  return same * 10 >= std::max(a.size(), b.size()) * 9;
}

Pattern tryAnchor(Tokens tokens, StringId anchor, const std::vector<std::size_t>& places,
                  std::size_t stride) {
  std::vector<Tokens> rounds;
  for (std::size_t at = 0; at + stride < places.size(); at += stride)
    rounds.push_back(tokens.subspan(places[at], places[at + stride] - places[at]));
  if (rounds.size() + 1 < kFewestRepeats) return {};
  std::vector<std::size_t> lengths(rounds.size());
  std::transform(rounds.begin(), rounds.end(), lengths.begin(), [](Tokens round) { return round.size(); });
  const std::size_t length = medianOf(lengths);
  const Tokens model =
      *std::find_if(rounds.rbegin(), rounds.rend(), [&](Tokens round) { return round.size() == length; });
  // The first round may be a warm-up.
  double alike = 0, covered = 0;
  for (const Tokens round : std::span(rounds).subspan(1)) {
    covered += static_cast<double>(round.size());
    alike += areAlike(round, model) ? 1 : 0;
  }
  if ((alike + 2) * static_cast<double>(length) < 0.6 * static_cast<double>(tokens.size())) return {};
  std::size_t lead = 0;
  while (lead + 1 < length && lead < places[0] && tokens[places[0] - 1 - lead] == model[length - 1 - lead])
    ++lead;
  // If the last round is whole only with another phase, it is the first that lacks something.
  const Tokens last = tokens.subspan(places[rounds.size() * stride]);
  const auto tail = static_cast<std::size_t>(
      std::mismatch(model.begin(), model.end(), last.begin(), last.end()).first - model.begin());
  const bool oddStart = lead + tail < length && (lead + tail) * 2 > length;
  const double regularity =
      std::min(alike / static_cast<double>(rounds.size() - 1), alike * static_cast<double>(length) / covered);
  return {anchor, stride, length, oddStart ? length - tail : lead, regularity, rounds.size() + 1, oddStart};
}

std::optional<Pattern> patternIn(Tokens tokens) {
  std::map<StringId, std::vector<std::size_t>> places;
  for (std::size_t at = 0; at < tokens.size(); ++at) places[tokens[at]].push_back(at);
  std::multimap<std::size_t, StringId> rarest;
  for (const auto& [name, list] : places) {
    if (list.size() >= kFewestRepeats && rarest.count(list.size()) < 2) rarest.emplace(list.size(), name);
  }
  while (rarest.size() > 32) rarest.erase(std::prev(rarest.end()));
  for (std::size_t stride = 1; stride <= 8; ++stride) {
    Pattern best;
    for (const auto& [count, name] : rarest) {
      const Pattern pattern = tryAnchor(tokens, name, places[name], stride);
      // Of equally regular ones the shortest wins. A model's layers lose to its steps, being less regular.
      if (pattern.regularity > best.regularity - 0.001 && pattern.repeats > 0) best = pattern;
    }
    if (best.regularity >= 0.75) return best;
  }
  return std::nullopt;
}

/// Places in the tokens, each the first after a break.
using Breaks = std::vector<std::size_t>;

Breaks breaksAtWaits(const Session& session, ProcessId process, std::span<const Time> issued) {
  const std::span<const TrackId> threads = session.tracksOf(process, TrackKind::Api);
  EventFilter waits{.span = {issued.front(), issued.back()}};
  waits.names = namesOn(
      session, threads, [](const NameTotal&) { return true; },
      [](std::string_view name) { return callKindOf(name) == CallKind::Sync; });
  Breaks breaks;
  if (waits.names.empty()) return breaks;
  session.visitEvents(threads, waits, [&](TrackId, const Event& wait) {
    const auto next = static_cast<std::size_t>(std::ranges::upper_bound(issued, wait.start) - issued.begin());
    if (next < issued.size() && (breaks.empty() || next > breaks.back())) breaks.push_back(next);
    return true;
  });
  return breaks;
}

/// Pauses between launches that are far longer than the longest of a usual round.
Breaks breaksAtPauses(std::span<const Time> issued, std::size_t length) {
  std::vector<Time> longest((issued.size() + length - 1) / length);
  for (std::size_t at = 1; at < issued.size(); ++at)
    longest[at / length] = std::max(longest[at / length], issued[at] - issued[at - 1]);
  const Time usual = std::max(medianOf(longest), kShortestOneKernelStep / 5);
  Breaks breaks;
  for (std::size_t at = 1; at < issued.size(); ++at) {
    if ((issued[at] - issued[at - 1]) / 10 > usual) breaks.push_back(at);
  }
  return breaks;
}

/// The period from one break to the like one, if it is the same nearly every time.
std::optional<Pattern> patternBetween(Tokens tokens, const Breaks& breaks, StringId anchor) {
  constexpr std::size_t kMostBreaksInAStep = 4;
  for (std::size_t every = 1; every <= kMostBreaksInAStep && 2 * every < breaks.size(); ++every) {
    std::vector<Tokens> periods;
    for (std::size_t at = 0; at + every < breaks.size(); at += every)
      periods.push_back(tokens.subspan(breaks[at], breaks[at + every] - breaks[at]));
    const Tokens model = periods[periods.size() / 2];
    const auto isUsual = [&](Tokens period) { return std::ranges::equal(period, model); };
    const auto usual = static_cast<std::size_t>(std::ranges::count_if(periods, isUsual));
    // The periods before the first break and after the last are not among these.
    if (usual * 4 < periods.size() * 3 || (usual + 2) * model.size() * 4 < tokens.size() * 3) continue;
    const auto stride = static_cast<std::size_t>(std::ranges::count(model, anchor));
    if (stride == 0) return std::nullopt;
    const auto before = std::count(tokens.begin(), std::ranges::find_if(periods, isUsual)->begin(), anchor);
    return Pattern{.anchor = anchor,
                   .stride = stride,
                   .length = model.size(),
                   .lead = static_cast<std::size_t>(std::ranges::find(model, anchor) - model.begin()),
                   .phase = static_cast<std::size_t>(before) % stride};
  }
  return std::nullopt;
}

/// Where the host waits or pauses after every so many rounds, the rounds are layers and that period is the
/// step. Rounds that each wait, or exchange data with the host, are steps themselves.
Pattern outerPattern(const Session& session, ProcessId process, std::span<const SampledWork> sample,
                     Tokens tokens, std::span<const Time> issued, const Pattern& inner) {
  const auto copies = static_cast<std::size_t>(
      std::ranges::count_if(sample, [&](const SampledWork& work) { return copiesWithHost(session, work); }));
  const Breaks waits = breaksAtWaits(session, process, issued);
  if (std::max(copies, waits.size()) * 4 >= inner.repeats * 3) return inner;
  std::optional<Pattern> outer = patternBetween(tokens, waits, inner.anchor);
  if (!outer) outer = patternBetween(tokens, breaksAtPauses(issued, inner.length), inner.anchor);
  return outer && outer->stride >= 2 * inner.stride ? *outer : inner;
}

/// Fills in the steps of `found`. Gives how many rounds before them were launched before the trace began.
std::size_t findRounds(const Session& session, Steps& found, const Pattern& pattern, Tokeniser tokeniser,
                       const Progress& progress) {
  std::vector<Step>& steps = found.steps;
  steps.clear();
  std::deque<Time> recent;
  std::size_t anchors = 0, inStep = 0, queued = 0;
  bool backlog = false;
  const auto take = [&](const Work& work) {
    const auto token = tokeniser.tokenOf(sampleOf(work));
    if (!token) return true;
    const bool begins = token == pattern.anchor && anchors++ % pattern.stride == pattern.phase;
    if (!found.onGpuClock && !work.launch && recent.empty()) {
      backlog = true;
      queued += begins ? 1 : 0;
      return true;
    }
    // A stream keeps the order of the launches, so one that the trace lacks came soon after the last.
    const Time issued = found.onGpuClock ? work.event.start
                        : work.launch    ? work.launch->start
                                         : recent.back();
    recent.push_back(issued);
    if (recent.size() > pattern.lead + 1) recent.pop_front();
    ++inStep;
    if (begins && backlog && recent.size() <= pattern.lead) {
      ++queued;
    } else if (begins && (steps.empty() || recent.front() > steps.back().issued.start)) {
      if (!steps.empty()) steps.back().issued.end = recent.front() - 1;
      steps.push_back({.issued = {recent.front(), recent.front()},
                       .warmUp = steps.empty() && pattern.oddStart && !backlog});
      inStep = recent.size();
    }
    if (!steps.empty() && inStep <= pattern.length) steps.back().issued.include({issued, issued});
    return steps.size() <= kMostSteps;
  };
  visitWork(session, session.tracksOf(found.process, TrackKind::Stream), TimeSpan::all(), take, progress);
  if (steps.size() > kMostSteps) steps.clear();
  if (!steps.empty() && inStep * 10 < pattern.length * 9) steps.pop_back();
  return queued;
}

/// Whether the trace has most launches, once the work that was queued before it began is done.
bool hasMostLaunches(std::span<const SampledWork> sample) {
  const auto first = std::ranges::find(sample, true, &SampledWork::launched);
  return 2 * std::ranges::count(first, sample.end(), true, &SampledWork::launched) > sample.end() - first;
}

}  // namespace

Steps stepsFromPattern(const Session& session, ProcessId process, std::span<const SampledWork> sample,
                       const Progress& progress) {
  const Tokeniser fresh(sample);
  Tokeniser tokeniser = fresh;
  std::vector<StringId> tokens;
  std::vector<Time> intervals, issued;
  Time previous = 0;
  for (const SampledWork& work : sample) {
    const auto token = tokeniser.tokenOf(work);
    if (!token) continue;
    if (!tokens.empty()) intervals.push_back(work.start - previous);
    previous = work.start;
    tokens.push_back(*token);
    issued.push_back(work.launched ? work.issued : -kTimeLimit);
  }
  // Work whose launch the trace lacks counts as launched with its neighbour.
  const auto known = std::ranges::find_if(issued, [](Time time) { return time > -kTimeLimit; });
  Time latest = known != issued.end() ? *known : 0;
  for (Time& time : issued) time = latest = std::max(latest, time);
  std::optional<Pattern> pattern = patternIn(tokens);
  if (!pattern || (pattern->length == 1 && medianOf(intervals) < kShortestOneKernelStep)) return {};
  Steps steps{.process = process, .inferred = true, .onGpuClock = !hasMostLaunches(sample)};
  if (!steps.onGpuClock) pattern = outerPattern(session, process, sample, tokens, issued, *pattern);
  std::size_t queued = findRounds(session, steps, *pattern, fresh, progress);
  if (queued > 0 && steps.steps.size() < 3) {
    steps.onGpuClock = true;
    queued = findRounds(session, steps, *pattern, fresh, {});
  }
  steps.evidence = "Inferred: a sequence of " +
                   formatCount(static_cast<std::int64_t>(pattern->length), "launch", "launches") + ", with " +
                   shortKernelName(session.name(pattern->anchor)) + ", repeats " +
                   formatCount(static_cast<std::int64_t>(steps.steps.size() + queued)) + " times.";
  if (queued > 0) {
    steps.evidence += " Set aside: " + formatCount(static_cast<std::int64_t>(queued), "step", "steps") +
                      " at the start, launched before the trace began.";
  }
  return steps;
}

}  // namespace gpuline
