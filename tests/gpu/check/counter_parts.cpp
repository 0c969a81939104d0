// Hardware counters, unified memory, occupancy and NVML.

#include <unistd.h>

#include "core/analysis/occupancy.h"
#include "core/model/kernel_launch.h"
#include "core/model/recorded_names.h"
#include "tests/gpu/check/evidence.h"
#include "tests/gpu/check/parts.h"
#include "tests/gpu/check/sessions.h"

namespace gpuline::test {
namespace {

constexpr const char* kLoadSectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kLoadRequests = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kDivergentBranches = "smsp__sass_branch_targets_threads_divergent.sum";
constexpr const char* kBankConflicts = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum";

/// By kernel and metric.
using CounterValues = std::map<std::pair<std::string, std::string>, double>;

/// The diagnosis in words, or empty if there was none.
std::string denial(const Recorded& run) {
  const Json diagnosis = run.diagnosis("counters-denied");
  return diagnosis.is_null() ? ""
                             : diagnosis["message"].get<std::string>() + " " + diagnosis["evidence"].dump();
}

CounterValues countersIn(const Session& session) {
  CounterValues values;
  visitKind(session, EventKind::Kernel, [&](const Track&, const Event& kernel) {
    for (const auto& [key, value] : session.detail(kernel.detail)) {
      if (const auto* real = std::get_if<double>(&value)) values[{session.name(kernel.name), key}] = *real;
    }
  });
  return values;
}

bool isNear(double value, double wanted, double share) {
  return wanted > 0 && std::abs(value - wanted) <= share * wanted;
}

void checkKernelCounters(Lab& lab) {
  const std::string metrics =
      std::string(kLoadSectors) + "," + kLoadRequests + "," + kDivergentBranches + "," + kBankConflicts;
  const Recorded run = lab.record("patterns", scenarioCommand("access-patterns"), {}, {"--metrics", metrics});
  lab.check(run.total("kernels") == 4, "the timeline, as user " + std::to_string(geteuid()), run.brief());
  if (!denial(run).empty()) return lab.check(false, "counters stay unverified", denial(run));

  CounterValues ours = countersIn(*sessionOf(lab, "patterns"));
  // The scenario's 2,048 warps each load once. A warp's 32 words fill four sectors if they are adjacent, and
  // one each if they are far apart.
  for (const auto& [kernel, ideal] : {std::pair("coalesced", 4), {"strided", 32}}) {
    const double requests = ours[{kernel, kLoadRequests}];
    const double ratio = ours[{kernel, kLoadSectors}] / requests;
    lab.check(isNear(requests, 2048, 0.01), std::string(kernel) + ", requests of 2048",
              Json(requests).dump());
    lab.check(isNear(ratio, ideal, 0.01), std::string(kernel) + ", sectors for each request",
              Json(ratio).dump());
  }
  for (const auto& [kernel, metric] :
       {std::pair("divergent", kDivergentBranches), {"conflicting", kBankConflicts}}) {
    const double planted = ours[{kernel, metric}];
    const double plain = ours[{"coalesced", metric}];
    lab.checkOnGpu(planted > 10 * plain, std::string(kernel) + ", " + metric,
                   Json(planted).dump() + ", against " + Json(plain).dump() + " for the coalesced kernel");
  }
  const Recorded presets = lab.record("presets", scenarioCommand("access-patterns"), {},
                                      {"--metrics", "memory,compute,occupancy,roofline"});
  lab.finding("every preset", presets.brief() + ", " +
                                  std::to_string(countersIn(*sessionOf(lab, "presets")).size()) + " values");
}

void studyWithoutPrivilege(const Lab& lab) {
  if (geteuid() != 0) return;
  const Command command = lab.underTool({"setpriv", "--bounding-set=-sys_admin,-perfmon", "--inh-caps=-all"},
                                        scenarioCommand("access-patterns"));
  if (command.empty()) return;
  const Recorded run = lab.record("unprivileged", command, {}, {"--metrics", kLoadSectors});
  lab.finding("without CAP_SYS_ADMIN", run.brief() + " " + denial(run));
}

struct SampledRun {
  Recorded run;
  std::map<std::string, std::vector<double>> tracks;
};

/// The run gets longer until the sampler has had time to start.
SampledRun sampleBusyGpu(const Lab& lab, const std::string& flag, std::string_view track) {
  SampledRun sampled;
  for (std::uint64_t milliseconds = lab.quick() ? 400 : 5000; milliseconds < 50'000; milliseconds *= 4) {
    const std::string label = flag + "-" + std::to_string(milliseconds);
    sampled = {lab.record(label, scenarioCommand("stay-busy", milliseconds), {}, {"--" + flag})};
    visitKind(*sessionOf(lab, label), EventKind::Sample, [&](const Track& owner, const Event& sample) {
      sampled.tracks[owner.name].push_back(sample.sample().value());
    });
    if (sampled.tracks.contains(std::string(track)) || !denial(sampled.run).empty()) break;
  }
  for (auto [name, values] : sampled.tracks) {
    const std::size_t count = values.size();
    const double first = values.front();
    const double highest = *std::max_element(values.begin(), values.end());
    const auto changes = std::unique(values.begin(), values.end()) - values.begin() - 1;
    lab.finding(name, std::to_string(count) + " samples, " + std::to_string(changes) + " changes, first " +
                          Json(first).dump() + ", at most " + Json(highest).dump());
  }
  return sampled;
}

}  // namespace

void checkCounters(Lab& lab) {
  checkKernelCounters(lab);
  studyWithoutPrivilege(lab);
}

void studyMetricsRecords(Lab& lab) {
  const Observation run = lab.observe("range-session", scenarioCommand("range-session"));
  if (lab.unavailable(run.result)) return;
  lab.check(run.result.status == 0, "a session of the range profiler", outcome(run.result));
  for (const char* kernel : {"before", "during", "stopped", "after"})
    lab.finding(std::string("the kernel `") + kernel + "`", kernelRecords(run, {{"name", kernel}}));
  const Recorded recorded = lab.record("metrics", scenarioCommand("access-patterns"), {},
                                       {"--metrics", kLoadSectors, "--kernels", "coalesced|divergent"});
  lab.check(recorded.hasEveryKernel() && denial(recorded).empty(),
            "recorded, with every other kernel measured", recorded.brief());
}

void checkSampling(Lab& lab) {
  SampledRun sampled = sampleBusyGpu(lab, "sample-counters", recorded::kSmActive);
  const std::vector<double>& active = sampled.tracks[std::string(recorded::kSmActive)];
  const bool sawWork = std::any_of(active.begin(), active.end(), [](double share) { return share > 10; });
  lab.check(sawWork && sampled.run.total("untimed_launches") == 0,
            "sampling from another process, beside tracing", sampled.run.brief() + " " + denial(sampled.run));
}

void studyUnifiedMemory(Lab& lab) {
  const Command faulting = scenarioCommand("fault-on-managed");
  lab.finding("20 rounds of faults with no profiler", printedCounts(lab.run(faulting)).dump());
  for (const std::string moment : {"hook", "driver", "context"}) {
    const Observation run = lab.observe(moment, faulting, {{"OBSERVER_UNIFIED", moment}});
    lab.finding("asked for at the " + moment, "refused: " + refusals(run) + "; " +
                                                  std::to_string(run.count("unified_memory")) + " records, " +
                                                  printedCounts(run.result).dump());
  }
  const Recorded run = lab.record("recorded", faulting);
  std::vector<Json> events = eventsOf(lab, "recorded", EventKind::Migration);
  for (const Json& fault : eventsOf(lab, "recorded", EventKind::PageFault)) events.push_back(fault);
  lab.check(!events.empty(), "gpuline",
            run.brief() + "; " + tally(events, "name") + "; " + printedCounts(run.result).dump());
  const Recorded plain = lab.record("no-managed-memory", lab.workload("graphs"));
  lab.check(plain.healthy() && plain.summary["diagnoses"].empty(), "a program with no managed memory",
            plain.brief());
}

void checkOccupancy(Lab& lab) {
  const Json theirs = printedCounts(lab.record("shapes", scenarioCommand("launch-shapes")).result)["blocks"];
  const SessionPtr session = sessionOf(lab, "shapes");
  Json ours = Json::array();
  visitKind(*session, EventKind::Kernel, [&](const Track& track, const Event& kernel) {
    const auto occupancy = occupancyOf(session->devices().at(track.device.value()),
                                       kernelLaunchOf(session->detail(kernel.detail)));
    ours.push_back(occupancy ? occupancy->blocksPerMultiprocessor : -1);
  });
  // The stand-in's driver does not round registers and shared memory as a GPU does.
  lab.check(!ours.empty() && (lab.simulated() ? ours.size() == theirs.size() : ours == theirs),
            "blocks on a multiprocessor", "ours " + ours.dump() + ", the driver's " + theirs.dump());

  SampledRun sampled = sampleBusyGpu(lab, "sample-clocks", recorded::kSmClock);
  lab.check(sampled.tracks.contains(std::string(recorded::kSmClock)), "NVML's samples", sampled.run.brief());
  const Command smi =
      lab.underTool({"nvidia-smi"},
                    {"--format=csv,noheader", "--query-gpu=clocks.sm,clocks.mem,power.draw,temperature.gpu"});
  if (!smi.empty()) lab.finding("nvidia-smi, just afterwards", lab.run(smi).out);
}

}  // namespace gpuline::test
