#pragma once

#include "core/analysis/device_time.h"
#include "core/analysis/steps.h"
#include "core/findings/finding.h"

namespace gpuline {

struct RankAnalysis;

/// One of the things most worth knowing about a run.
struct Headline {
  std::string text;
  std::optional<std::size_t> finding;  ///< Its place in `Analysis::findings`, if it is one.
  TimeSpan span;                       ///< Where to look; empty if nowhere in particular.
};

/// Everything that `gpuline analyze` says.
struct Analysis {
  Scope scope;
  std::vector<DeviceTime> devices;
  /// Of each process that has some in the scope, the lowest rank first. `stepsInScope` says which.
  std::span<const Steps> steps;
  std::shared_ptr<const std::vector<Steps>> stepsOwner;  ///< Shared, since a long run's steps take megabytes.
  std::shared_ptr<const RankAnalysis> ranks;             ///< Null for a run of one rank.
  std::vector<Finding> findings;                         ///< The costliest first.
  bool judged = false;  ///< Whether findings were looked for, so that having none means something.
  std::vector<Headline> headlines;  ///< At most three.
  std::vector<std::string> limits;  ///< What this trace cannot tell, and why.

  std::span<const Step> stepsInScope(const Steps& of) const { return of.within(scope.span); }
};

struct AnalysisOptions {
  Scope scope;
  std::shared_ptr<const std::vector<Steps>> steps;  ///< From `findAllSteps`, if the caller has them already.
  std::shared_ptr<const RankAnalysis> ranks;        ///< Likewise.
  bool idleMaps = false;                            ///< For drawing the causes.
  Progress progress;
};

/// Reads most events twice and replays a few million, in bounded memory: not for the window's thread.
Analysis analyse(const Session& session, const AnalysisOptions& options = {});

}  // namespace gpuline
