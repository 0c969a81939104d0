#include "core/findings/scope_results.h"

#include <mutex>

#include "core/analysis/host/host_profile.h"
#include "core/analysis/summary.h"
#include "core/counters/counter_values.h"
#include "core/counters/device_memory.h"
#include "core/counters/kernel_counters.h"
#include "core/counters/unified_memory.h"
#include "core/findings/analysis.h"
#include "core/findings/what_if.h"
#include "core/operators/profile.h"
#include "core/ranks/rank_analysis.h"

namespace gpuline {

/// A second caller waits for the first. If that one is cancelled, the second starts over.
template <typename Result>
class Lazy {
 public:
  template <typename Make>
  std::shared_ptr<const Result> get(Make make) {
    const std::lock_guard lock(mutex_);
    if (!result_) result_ = std::make_shared<const Result>(make());
    return result_;
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<const Result> result_;
};

struct ScopeResults::OfRun {
  Lazy<std::vector<Steps>> steps;
};

struct ScopeResults::OfScope {
  Lazy<Summary> summary;
  Lazy<Analysis> analysis;
  Lazy<RankAnalysis> ranks;
  Lazy<OperatorProfile> operators;
  Lazy<HostProfile> host;
  Lazy<CounterTable> counters;
  Lazy<std::vector<DeviceMemory>> deviceMemory;
  Lazy<UnifiedMemory> unifiedMemory;
};

ScopeResults::ScopeResults(SessionPtr session, Scope scope, bool idleMaps)
    : session_(std::move(session)),
      scope_(std::move(scope)),
      idleMaps_(idleMaps),
      ofRun_(std::make_shared<OfRun>()),
      ofScope_(std::make_shared<OfScope>()) {}

ScopeResults ScopeResults::narrowed(Scope scope) const {
  if (scope == scope_) return *this;
  ScopeResults results(session_, std::move(scope));
  results.ofRun_ = ofRun_;
  return results;
}

ScopeResults::Shared<std::vector<Steps>> ScopeResults::steps(const Progress& progress) const {
  return ofRun_->steps.get([&] { return findAllSteps(*session_, progress); });
}

ScopeResults::Shared<Summary> ScopeResults::summary(const Progress& progress) const {
  return ofScope_->summary.get([&] { return summarise(*session_, scope_, progress); });
}

ScopeResults::Shared<Analysis> ScopeResults::analysis(const Progress& progress) const {
  return ofScope_->analysis.get([&] {
    const auto found = steps(partOf(progress, 0, 2));
    const Progress cancellable = [&](double) {
      if (progress) progress(0.5);
    };
    const bool comparesRanks = hasSeveralRanks(*session_) && !wasReplayed(session_->run());
    return analyse(*session_,
                   {scope_, found, comparesRanks ? ranks(cancellable) : nullptr, idleMaps_, progress});
  });
}

ScopeResults::Shared<RankAnalysis> ScopeResults::ranks(const Progress& progress) const {
  return ofScope_->ranks.get([&] {
    return analyseRanks(*session_, {scope_, steps(partOf(progress, 0, 2)).get(), partOf(progress, 1, 2)});
  });
}

ScopeResults::Shared<OperatorProfile> ScopeResults::operators(const Progress& progress) const {
  return ofScope_->operators.get([&] { return profileOperators(*session_, {scope_, progress}); });
}

ScopeResults::Shared<HostProfile> ScopeResults::host(const Progress& progress) const {
  return ofScope_->host.get([&] {
    if (!hasHostStacks(*session_)) return HostProfile{std::make_shared<CallTree>()};
    return profileHost(*session_, scope_, *steps(partOf(progress, 0, 2)), partOf(progress, 1, 2));
  });
}

Prediction ScopeResults::predict(const Changes& changes, const Progress& progress) const {
  const auto found = steps(partOf(progress, 0, 3));
  const auto compared = hasSeveralRanks(*session_) ? ranks(partOf(progress, 1, 3)) : nullptr;
  return gpuline::predict({*session_, scope_, *found, compared.get()}, changes, partOf(progress, 2, 3));
}

ScopeResults::Shared<CounterTable> ScopeResults::counters(const Progress& progress) const {
  return ofScope_->counters.get([&] { return tabulateCounters(*session_, scope_, progress); });
}

ScopeResults::Shared<std::vector<DeviceMemory>> ScopeResults::deviceMemory(const Progress& progress) const {
  return ofScope_->deviceMemory.get([&] { return analyseDeviceMemory(*session_, scope_, progress); });
}

ScopeResults::Shared<UnifiedMemory> ScopeResults::unifiedMemory(const Progress& progress) const {
  return ofScope_->unifiedMemory.get([&] { return analyseUnifiedMemory(*session_, scope_, progress); });
}

}  // namespace gpuline
