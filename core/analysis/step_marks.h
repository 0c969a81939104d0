#pragma once

#include "core/analysis/steps.h"
#include "core/analysis/work_stream.h"

// The stages of `findSteps`. Ranges or a pattern say where steps begin and end on the host; then they are
// measured, and then judged.
namespace gpuline {

/// A piece of work from the start of a run, on which candidates are tried.
struct SampledWork {
  Time issued = 0;
  Time start = 0;
  Time duration = 0;
  TrackId track = 0;
  StringId name = 0;
  StringId graphLaunch = 0;  ///< The call's name, if a graph's launch queued it.
  DetailId detail = 0;
  EventKind kind = EventKind::Kernel;
  bool launched = false;  ///< The trace has its launch.
};
SampledWork sampleOf(const Work& work);
/// Whether it is a copy from the host to a GPU, or back.
bool copiesWithHost(const Session& session, const SampledWork& work);

/// More than this many repeats are no steps that anyone would look through.
inline constexpr std::size_t kMostSteps = 1'000'000;

struct MarkedSteps {
  Steps steps;
  bool namedAsSteps = false;  ///< The ranges are called step, iteration or the like.
};

/// `sample` is empty for a process without GPU work.
MarkedSteps stepsFromRanges(const Session& session, ProcessId process, std::span<const SampledWork> sample);
Steps stepsFromPattern(const Session& session, ProcessId process, std::span<const SampledWork> sample,
                       const Progress& progress);

/// For each step, how many steps just before it have no range, as the numbers of the others show.
std::vector<std::int64_t> missingMarks(const Session& session, const Steps& found);

/// A range or operator that a step's thread ran before the step's own range.
struct Preparation {
  TimeSpan span;
  StringId name = 0;
};
/// Those from `from` on that end after the thread last waited for requests, in order of start.
std::vector<Preparation> preparationsOf(const Session& session, ProcessId process, const Step& step,
                                        Time from);

/// Whether these unnamed rounds are the layers of one pass through a model.
bool areLayers(const Session& session, const Steps& found, std::span<const SampledWork> sample);

/// What a step launched.
struct StepContent {
  std::int64_t launches = 0;  ///< Pieces of timed GPU work.
  std::int64_t kernels = 0;
  Time kernelTime = 0;
  std::uint64_t signature = 0;  ///< A hash of its kernels' names, in any order.
  Time firstWork = kTimeLimit;
  bool uncertain = false;  ///< Work of its own or of the step before has no times, so its length may be off.
};

/// Gives each step its span, and sets aside those that are not whole. Returns the content of the rest.
std::vector<StepContent> measureSteps(const Session& session, Steps& found, const Progress& progress);
/// Finds the classes, the warm-up, the typical times and the slow steps. There must be a step.
void judgeSteps(Steps& found, std::span<const StepContent> contents);

/// The last step whose host part began by `time`; `steps.size()` if none did.
std::size_t stepIssuing(std::span<const Step> steps, Time time);

}  // namespace gpuline
