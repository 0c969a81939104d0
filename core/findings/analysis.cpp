#include "core/findings/analysis.h"

#include <fmt/core.h>

#include <map>

#include "core/counters/counter_values.h"
#include "core/findings/device_judge.h"
#include "core/findings/gains.h"
#include "core/findings/headlines.h"
#include "core/findings/rule.h"
#include "core/model/text.h"
#include "core/ranks/rank_analysis.h"

namespace gpuline {
namespace {

constexpr std::array kRunRules = {slowStepRule,         stragglerRule,        pageFaultsRule,
                                  misalignedMatrixRule, unfusedAttentionRule, slowPrecisionRule};

using Judges = std::map<DeviceId, DeviceJudge>;

/// Devices work side by side, so what a fix could save is the most that it saves on one, not the sum.
std::vector<Finding> worstOfEachKind(const Session& session, const std::vector<DeviceTime>& devices,
                                     Judges& judges) {
  Time busiest = 0;
  for (const DeviceTime& device : devices) busiest = std::max(busiest, device.busy);
  struct Worst {
    Finding finding;
    const DeviceTime* device = nullptr;
    std::int64_t devices = 0;
  };
  std::map<std::string, Worst> byCode;
  for (const DeviceTime& device : devices) {
    // A device that the program hardly uses is idle by design.
    if (device.busy < busiest / 10) continue;
    for (Finding& finding : judges.at(device.device).finish(device)) {
      Worst& worst = byCode[finding.code];
      ++worst.devices;
      if (finding.cost <= worst.finding.cost) continue;
      worst.finding = std::move(finding);
      worst.device = &device;
    }
  }
  std::vector<Finding> findings;
  for (auto& [code, worst] : byCode) {
    if (devices.size() > 1) {
      worst.finding.details.push_back(fmt::format("This happens on {} of {} GPUs. These figures are for {}",
                                                  worst.devices, devices.size(),
                                                  deviceLabel(session, *worst.device)));
    }
    findings.push_back(std::move(worst.finding));
  }
  return findings;
}

std::vector<Finding> findingsOf(const RunCase& run, Judges& judges) {
  const std::vector<DeviceTime>& devices = run.analysis.devices;
  std::vector<Finding> findings = worstOfEachKind(run.job.session, devices, judges);
  for (const RunRule rule : kRunRules) {
    if (auto finding = rule(run)) findings.push_back(std::move(*finding));
  }
  replayGains(run.job, devices, findings, run.progress);
  for (Finding& finding : findings) {
    if (finding.check || run.analysis.steps.empty()) continue;
    const std::span<const Step> steady = steadyOf(run.analysis.stepsInScope(run.analysis.steps.front()));
    if (steady.empty()) continue;
    finding.stepTime = spanOfSteps(steady).length() / std::ssize(steady);
    finding.stepCost = std::min(finding.cost / std::ssize(steady), finding.stepTime);
  }
  std::erase_if(findings, [&](const Finding& finding) {
    Time judged = 0;
    for (const DeviceTime& device : devices) {
      if (device.process == finding.process)
        judged = std::max(judged, judges.at(device.device).judgedTime(device));
    }
    return finding.check && !isWorthFixing(finding.cost, finding.weighedAgainst.value_or(judged));
  });
  return findings;
}

std::shared_ptr<const std::vector<Steps>> thoseInScope(const std::shared_ptr<const std::vector<Steps>>& all,
                                                       const Scope& scope) {
  const auto inScope = [&](const Steps& steps) {
    return scope.hasProcess(steps.process) && !steps.within(scope.span).empty();
  };
  if (std::ranges::all_of(*all, inScope)) return all;
  auto some = std::make_shared<std::vector<Steps>>();
  std::ranges::copy_if(*all, std::back_inserter(*some), inScope);
  return some;
}

}  // namespace

bool isWorthFixing(Time cost, Time whole) { return cost >= 200'000 && cost >= whole / 20; }

Analysis analyse(const Session& session, const AnalysisOptions& options) {
  Analysis analysis{.scope = options.scope};
  const auto found =
      options.steps
          ? options.steps
          : std::make_shared<const std::vector<Steps>>(findAllSteps(session, partOf(options.progress, 0, 2)));
  const std::vector<Steps>& allSteps = *found;
  analysis.stepsOwner = thoseInScope(found, options.scope);
  analysis.steps = *analysis.stepsOwner;

  CallTree stacks;
  Judges judges;
  std::vector<const Steps*> stepsOf(session.processes().size());
  for (const Steps& steps : allSteps) stepsOf[steps.process] = &steps;
  const auto judgeOf = [&](DeviceId device, ProcessId process) {
    DeviceJudge& judge = judges.try_emplace(device, session, device, stepsOf[process]).first->second;
    return std::vector<DeviceObserver*>{&judge};
  };
  analysis.devices = measureDevices(session, {.scope = options.scope,
                                              .cover = markedStepsOf(session, allSteps),
                                              .idleMaps = options.idleMaps,
                                              .stacks = &stacks,
                                              .observers = judgeOf,
                                              .progress = partOf(options.progress, 1, 2)});

  analysis.judged = !analysis.devices.empty() && !wasReplayed(session.run());
  if (!wasReplayed(session.run())) {
    const Progress cancellable = [&](double) {
      if (options.progress) options.progress(1);
    };
    analysis.ranks = options.ranks;
    if (!analysis.ranks && hasSeveralRanks(session))
      analysis.ranks =
          std::make_shared<RankAnalysis>(analyseRanks(session, {options.scope, &allSteps, cancellable}));
    analysis.findings =
        findingsOf({{session, options.scope, allSteps, analysis.ranks.get()}, analysis, cancellable}, judges);
  }
  std::stable_sort(analysis.findings.begin(), analysis.findings.end(),
                   [](const Finding& a, const Finding& b) { return a.cost > b.cost; });
  analysis.headlines = headlinesOf(session, analysis);
  analysis.limits = limitsOf(session, analysis);
  return analysis;
}

}  // namespace gpuline
