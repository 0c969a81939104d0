// The details page prints labels in place of the metrics' names.

#include "core/import/formats/ncu/measured_launches.h"
#include "core/import/tables/cells.h"
#include "core/model/metric_names.h"
#include "core/model/words.h"

namespace gpuline::ncu {

std::string_view metricWithLabel(std::string_view label, std::string_view unit) {
  // By `keyOf` the label. Those that start with "sol" are of releases before 2021.
  static const std::map<std::string_view, std::string_view> kMetrics = {
      {"duration", metric::kDuration},
      {"computesmthroughput", metric::kComputeShare},
      {"sm", metric::kComputeShare},
      {"memorythroughput", metric::kMemoryShare},
      {"memory", metric::kMemoryShare},
      {"dramthroughput", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"},
      {"soldram", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"},
      {"l1texcachethroughput", "l1tex__throughput.avg.pct_of_peak_sustained_active"},
      {"soll1texcache", "l1tex__throughput.avg.pct_of_peak_sustained_active"},
      {"l2cachethroughput", "lts__throughput.avg.pct_of_peak_sustained_elapsed"},
      {"soll2cache", "lts__throughput.avg.pct_of_peak_sustained_elapsed"},
      {"dramfrequency", metric::kDramClock},
      {"smfrequency", "gpc__cycles_elapsed.avg.per_second"},
      {"elapsedcycles", "gpc__cycles_elapsed.max"},
      {"smactivecycles", "sm__cycles_active.avg"},
      {"executedipcactive", "sm__inst_executed.avg.per_cycle_active"},
      {"issuedipcactive", "sm__inst_issued.avg.per_cycle_active"},
      {"issueslotsbusy", "sm__inst_issued.avg.pct_of_peak_sustained_active"},
      {"l1texhitrate", "l1tex__t_sector_hit_rate.pct"},
      {"l2hitrate", "lts__t_sector_hit_rate.pct"},
      {"eligiblewarpsperscheduler", "smsp__warps_eligible.avg.per_cycle_active"},
      {"warpcyclesperissuedinstruction", "smsp__average_warp_latency_per_inst_issued.ratio"},
      {"avgactivethreadsperwarp", "smsp__thread_inst_executed_per_inst_executed.ratio"},
      {"executedinstructions", "smsp__inst_executed.sum"},
      {"issuedinstructions", "smsp__inst_issued.sum"},
      {"branchefficiency", "smsp__sass_average_branch_targets_threads_uniform.pct"},
      {"blocksize", "launch__block_size"},
      {"gridsize", "launch__grid_size"},
      {"threads", "launch__thread_count"},
      {"sms", "launch__sm_count"},
      {"wavespersm", "launch__waves_per_multiprocessor"},
      {"registersperthread", "launch__registers_per_thread"},
      {"staticsharedmemoryperblock", "launch__shared_mem_per_block_static"},
      {"dynamicsharedmemoryperblock", "launch__shared_mem_per_block_dynamic"},
      {"theoreticaloccupancy", "sm__maximum_warps_per_active_cycle_pct"},
      {"achievedoccupancy", "sm__warps_active.avg.pct_of_peak_sustained_active"}};
  const std::string key = keyOf(label);
  if (key == "memorythroughput" && containsWord(unit, "byte")) return "dram__bytes.sum.per_second";
  const auto found = kMetrics.find(key);
  return found == kMetrics.end() ? std::string_view() : found->second;
}

}  // namespace gpuline::ncu
