#include "core/analysis/steps.h"

#include <numeric>
#include <set>

#include "core/analysis/step_marks.h"
#include "core/model/memory_operations.h"
#include "core/model/quantile.h"
#include "core/platform/cores.h"

namespace gpuline {
namespace {

constexpr std::size_t kSampledWork = 500'000;

void nameSteps(const Session& session, Steps& found) {
  std::set<StringId> names;
  for (Step& step : found.steps) {
    if (!names.insert(step.name).second) {
      found.namesRepeat = true;
    } else if (const auto batch = stepBatchOf(session.name(step.name))) {
      found.batches[step.name] = *batch;
    }
    if (const StepBatch* batch = found.batchOf(step)) step.kind = batch->kind;
  }
}

}  // namespace

SampledWork sampleOf(const Work& work) {
  const bool fromGraph = work.launch && work.launch->kind == CallKind::GraphLaunch;
  return {work.issued(),     work.event.start, work.event.duration,
          work.track,        work.event.name,  fromGraph ? work.launch->name : 0,
          work.event.detail, work.event.kind,  work.launch.has_value()};
}

bool copiesWithHost(const Session& session, const SampledWork& work) {
  if (work.kind != EventKind::Copy) return false;
  const auto direction = memoryCopyOf(session.detail(work.detail)).direction;
  return direction && direction->betweenHostAndGpu();
}

std::size_t stepIssuing(std::span<const Step> steps, Time time) {
  const auto after = std::partition_point(steps.begin(), steps.end(),
                                          [&](const Step& step) { return step.issued.start <= time; });
  return after == steps.begin() ? steps.size() : static_cast<std::size_t>(after - steps.begin() - 1);
}

std::span<const Step> steadyOf(std::span<const Step> steps) {
  return {std::ranges::find(steps, false, &Step::warmUp), steps.end()};
}

Time typicalTimeOf(std::span<const Step> steps) {
  std::map<std::uint8_t, std::vector<Time>> classes;
  for (const Step& step : steadyOf(steps).empty() ? steps : steadyOf(steps))
    classes[step.classId].push_back(step.span.length());
  return quantileOf(
      std::ranges::max_element(classes, {}, [](const auto& entry) { return entry.second.size(); })->second);
}

const Step& slowestOf(std::span<const Step> steps) {
  return *std::ranges::max_element(
      steps, {}, [](const Step& step) { return std::pair(!step.warmUp, step.span.length()); });
}

const StepBatch* Steps::batchOf(const Step& step) const {
  const auto batch = batches.find(step.name);
  return batch != batches.end() ? &batch->second : nullptr;
}

const Step* Steps::stepOf(const Work& work) const {
  if (work.launch || onGpuClock) {
    const Time issued = onGpuClock ? work.event.start : work.launch->start;
    const std::size_t index = stepIssuing(steps, issued);
    if (index == steps.size() || issued > steps.back().issued.end) return nullptr;
    if (issued <= steps[index].issued.end) return &steps[index];
  }
  const auto around =
      std::ranges::upper_bound(steps, work.event.start, {}, [](const Step& step) { return step.span.end; });
  return around != steps.end() && around->span.start <= work.event.start ? &*around : nullptr;
}

std::span<const Step> Steps::within(TimeSpan span) const {
  const auto middleOf = [](TimeSpan of) { return of.start + of.length() / 2; };
  const auto middle = [&](const Step& step) { return middleOf(step.span); };
  const auto first = std::ranges::lower_bound(steps, span.start, {}, middle);
  const auto last = std::ranges::upper_bound(steps, span.end, {}, middle);
  if (first < last) return {first, last};
  const auto around =
      std::ranges::lower_bound(steps, middleOf(span), {}, [](const Step& step) { return step.span.end; });
  return {around, around != steps.end() && around->span.start <= middleOf(span) ? 1U : 0U};
}

Steps findSteps(const Session& session, ProcessId process, StepSource source, const Progress& progress) {
  const std::span<const TrackId> streams = session.tracksOf(process, TrackKind::Stream);
  if (!streams.empty() && !hasRealTimes(session)) return {.process = process};
  std::int64_t events = 0;
  for (const TrackId stream : streams) events += session.extent(stream).events;
  std::vector<SampledWork> sample;
  sample.reserve(std::min(static_cast<std::size_t>(events), kSampledWork));
  visitWork(session, streams, TimeSpan::all(), [&](const Work& work) {
    sample.push_back(sampleOf(work));
    return sample.size() < kSampledWork;
  });
  MarkedSteps marked =
      source == StepSource::PatternOnly ? MarkedSteps{} : stepsFromRanges(session, process, sample);
  Steps found = std::move(marked.steps);
  if (!marked.namedAsSteps) {
    // Ranges that repeat much more often than the kernels' pattern are layers, not steps.
    Steps inferred = stepsFromPattern(session, process, sample, partOf(progress, 0, 2));
    if (found.steps.empty() || (!inferred.steps.empty() && inferred.steps.size() * 2 <= found.steps.size()))
      found = std::move(inferred);
    if (areLayers(session, found, sample)) found.steps.clear();
  }
  sample = std::vector<SampledWork>();
  if (found.steps.empty()) return {.process = process};
  if (!found.inferred) nameSteps(session, found);
  const std::vector<StepContent> contents =
      measureSteps(session, found, marked.namedAsSteps ? progress : partOf(progress, 1, 2));
  if (found.steps.empty()) return {.process = process};
  judgeSteps(found, contents);
  found.steps.shrink_to_fit();
  return found;
}

std::vector<Steps> findAllSteps(const Session& session, const Progress& progress) {
  const std::vector<ProcessId> processes = workingProcesses(session);
  std::vector<Steps> all(processes.size());
  forEachOnCores(processes.size(), progress, [&](std::size_t index, const Progress& own) {
    all[index] = findSteps(session, processes[index], StepSource::RangesOrPattern, own);
  });
  std::erase_if(all, [](const Steps& found) { return found.steps.empty(); });
  return all;
}

std::function<TimeSpan(ProcessId)> markedStepsOf(const Session& session, const std::vector<Steps>& steps) {
  std::vector<TimeSpan> spans(session.processes().size());
  for (const Steps& each : steps) {
    if (!each.inferred) spans[each.process] = spanOfSteps(each.steps);
  }
  return [spans = std::move(spans)](ProcessId process) { return spans[process]; };
}

std::vector<ProcessId> workingProcesses(const Session& session) {
  std::set<ProcessId> working;
  for (const TrackId stream : session.tracksOf(TrackKind::Stream)) {
    if (session.extent(stream).events > 0) working.insert(session.tracks()[stream].process);
  }
  std::vector<ProcessId> processes(working.begin(), working.end());
  if (processes.empty()) {
    processes.resize(session.processes().size());
    std::iota(processes.begin(), processes.end(), 0);
  }
  const auto rankOf = [&](ProcessId id) { return session.processes()[id].rank.value_or(kTimeLimit); };
  std::stable_sort(processes.begin(), processes.end(),
                   [&](ProcessId a, ProcessId b) { return rankOf(a) < rankOf(b); });
  return processes;
}

std::string stepName(const Session& session, const Steps& steps, std::size_t index) {
  const Step& step = steps.steps.at(index);
  if (steps.inferred) return "Step " + std::to_string(index + 1);
  if (!steps.namesRepeat) return session.name(step.name);
  return session.name(step.name) + " " +
         std::to_string(step.number.value_or(static_cast<std::int64_t>(index) + 1));
}

}  // namespace gpuline
