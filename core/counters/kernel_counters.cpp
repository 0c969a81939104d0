#include "core/counters/kernel_counters.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/analysis/event_cursor.h"
#include "core/analysis/id_table.h"
#include "core/counters/launch_matching.h"
#include "core/counters/metric_titles.h"
#include "core/model/text.h"

namespace gpuline {
namespace {

class KernelMeans {
 public:
  void add(const Counters& counters, std::int64_t launches) {
    kernel.launches = saturatingAdd(kernel.launches, launches);
    for (const Counter& counter : counters) {
      const auto [place, isNew] = places_.emplace(counter.name, weights_.size());
      if (isNew) {
        kernel.stored.push_back({counter.name, 0, counter.unit});
        weights_.push_back(0);
      }
      const auto weight = static_cast<double>(std::max<std::int64_t>(launches, 1));
      double& mean = kernel.stored[place->second].value;
      mean += (counter.value - mean) * weight / (weights_[place->second] += weight);
    }
  }

  KernelCounters kernel;
  Time time = 0;
  std::int64_t timed = 0;

 private:
  std::map<std::string, std::size_t> places_;
  std::vector<double> weights_;
};

void describeKernel(KernelCounters& kernel, const Attributes& detail, const RunInfo& run) {
  kernel.launch = kernelLaunchOf(detail);
  kernel.remarks = toolRemarksOf(detail);
  kernel.simulated = run.simulated;
}

std::vector<KernelCounters> ownKernels(const Session& session, const Scope& scope, const Progress& progress,
                                       KernelGrouping grouping) {
  std::map<std::tuple<std::string, std::optional<DeviceId>, std::string>, KernelMeans> byKernel;
  const auto shapeKey = [&](const Capabilities& has, const auto& detail) {
    if (grouping == KernelGrouping::ByName && !has.countersOnly) return std::string();
    const KernelLaunch launch = kernelLaunchOf(detail());
    return shapeText(launch) + launch.symbol.value_or("");
  };
  const auto addLaunch = [&](TrackId track, const Event& event, const Counters& counters) {
    if (!scope.overlaps(event.span())) return;
    const auto detail = [&] { return session.detail(event.detail); };
    KernelMeans& means = byKernel[{session.name(event.name), session.tracks()[track].device,
                                   shapeKey(session.capabilitiesOf(track), detail)}];
    means.add(counters, 1);
    if (!means.kernel.example) {
      means.kernel.example = {track, event};
      describeKernel(means.kernel, detail(), session.runOf(track));
    }
    means.time = saturatingAdd(means.time, event.duration);
    means.timed += event.has(kUntimed) ? 0 : 1;
  };
  visitCountedKernels(session, scope.tracks(session, session.tracksOf(TrackKind::Stream)), addLaunch,
                      progress);
  for (const Aggregate& total : scope.aggregates(session)) {
    const Counters counters = total.kind == EventKind::Kernel ? storedCounters(total.attributes) : Counters();
    if (counters.empty()) continue;
    KernelMeans& means = byKernel[{total.name, std::nullopt,
                                   shapeKey(session.capabilities(), [&] { return total.attributes; })}];
    means.add(counters, total.calls);
    describeKernel(means.kernel, total.attributes, session.run());
  }

  std::vector<KernelCounters> kernels;
  kernels.reserve(byKernel.size());
  for (auto& [key, means] : byKernel) {
    KernelCounters& kernel = kernels.emplace_back(std::move(means.kernel));
    std::tie(kernel.name, kernel.device, std::ignore) = key;
    if (kernel.device || session.devices().size() == 1)
      kernel.gpu = session.devices()[kernel.device.value_or(0)];
    if (means.timed > 0) kernel.duration = means.time / means.timed;
    kernel.shown =
        shownCounters(kernel.example ? session.runOf(kernel.example->track) : session.run(), kernel.stored);
  }
  return kernels;
}

/// What was measured later replaces what was measured earlier, and the rest stays.
void keepEarlier(Counters& later, const Counters& earlier) {
  for (const Counter& counter : earlier) {
    if (std::ranges::count(later, counter.name, &Counter::name) == 0) later.push_back(counter);
  }
}

void addAttachedKernels(CounterTable& table, const Session& session, const Scope& scope,
                        const Progress& progress) {
  std::vector<KernelCounters> measured;
  for (const SessionPtr& other : session.attached()) {
    std::ranges::move(ownKernels(*other, {}, progress, KernelGrouping::ByShape),
                      std::back_inserter(measured));
    if (other->capabilities().countersOnly && std::ranges::any_of(other->diagnoses(), meansPartial))
      table.notes.emplace_back(
          "An attached file is cut short or damaged. Open it alone to see what it lacks.");
  }
  if (measured.empty()) return;
  const std::vector<TimelineKernel> launched = timelineKernels(session, scope, measured, progress);
  std::int64_t unmatched = 0;
  for (KernelCounters& kernel : measured) {
    const TimelineKernel* match = matchKernel(kernel, launched);
    if (match == nullptr && !scope.isWhole()) continue;
    kernel.attached = true;
    kernel.example.reset();
    kernel.device.reset();
    if (match != nullptr) {
      kernel.name = match->name;
      kernel.example = match->first;
      kernel.device = session.tracks()[match->first.track].device;
      kernel.timelineDuration = match->mean();
    }
    const auto earlier = std::ranges::find_if(table.kernels, [&](const KernelCounters& other) {
      return other.name == kernel.name && shapeText(other.launch) == shapeText(kernel.launch) &&
             other.gpu.value_or(Device()).name == kernel.gpu.value_or(Device()).name;
    });
    if (earlier == table.kernels.end()) {
      unmatched += match == nullptr ? 1 : 0;
      table.kernels.push_back(std::move(kernel));
    } else {
      keepEarlier(kernel.stored, earlier->stored);
      keepEarlier(kernel.shown, earlier->shown);
      *earlier = std::move(kernel);
    }
  }
  if (unmatched > 0) {
    table.notes.push_back("The timeline has no launch with the same name and shape for " +
                          formatCount(unmatched, "attached kernel.", "attached kernels."));
  }
}

}  // namespace

void visitCountedKernels(const Session& session, std::span<const TrackId> streams,
                         const std::function<void(TrackId, const Event&, const Counters&)>& visit,
                         const Progress& progress) {
  std::vector<TrackId> tracks(streams.begin(), streams.end());
  std::erase_if(tracks, [&](TrackId track) { return !session.capabilitiesOf(track).counters; });
  IdTable<bool> counted;
  walkEvents(session, tracks, {.kind = EventKind::Kernel}, progress, [&](TrackId track, const Event& event) {
    const auto read = [&] { return storedCounters(session.detail(event.detail)); };
    if (counted.get(event.detail, [&] { return !read().empty(); })) visit(track, event, read());
    return true;
  });
}

CounterTable tabulateCounters(const Session& session, const Scope& scope, const Progress& progress,
                              KernelGrouping grouping) {
  CounterTable table{.kernels = ownKernels(session, scope, progress, grouping)};
  addAttachedKernels(table, session, scope, progress);
  std::set<std::string> columns;
  for (KernelCounters& kernel : table.kernels) {
    // A mean over launches of several shapes says nothing about one of them.
    const bool oneShape = grouping == KernelGrouping::ByShape || kernel.attached || kernel.launches == 1;
    kernel.verdicts = judgeKernel(kernel.stored, kernel.gpu ? &*kernel.gpu : nullptr,
                                  oneShape ? kernel.launch : KernelLaunch(), kernel.duration);
    for (const Counter& counter : kernel.shown) {
      if (columns.insert(counter.name).second) table.columns.push_back(counter.name);
    }
  }
  const auto timeOf = [](const KernelCounters& kernel) {
    return static_cast<double>(kernel.duration.value_or(0)) * static_cast<double>(kernel.launches);
  };
  std::stable_sort(table.kernels.begin(), table.kernels.end(),
                   [&](const KernelCounters& a, const KernelCounters& b) { return timeOf(a) > timeOf(b); });
  for (const Diagnosis& diagnosis : session.diagnoses()) {
    if (diagnosis.code.starts_with("counters-"))
      table.notes.push_back(diagnosis.message + " " + diagnosis.advice);
  }
  if (table.kernels.empty()) return table;
  for (const std::string& name : requestedCounters(session.run())) {
    for (std::string& note : resolveMetrics({&name, 1}).notes) {
      // Each starts with the raw name, which the user of a preset has never seen.
      if (!wasChosenByName(session.run(), name)) note.replace(0, name.size(), metricTitle(name));
      table.notes.push_back(std::move(note));
    }
  }
  if (wasReplayed(session.run()) && !session.capabilities().countersOnly)
    table.notes.emplace_back("Kernels were replayed to collect these, so the run's timing is distorted.");
  if (std::ranges::any_of(table.kernels, &KernelCounters::simulated))
    table.notes.emplace_back("The GPU was simulated: no figure here was measured.");
  return table;
}

}  // namespace gpuline
