#include "core/counters/kernel_guide.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/counters/launch_matching.h"
#include "core/counters/metric_titles.h"
#include "core/model/text.h"

namespace gpuline {
namespace {

using Kind = GuideTopic::Kind;

void addPercent(GuideTopic& topic, std::string_view key, std::string_view label,
                const MaybeReading& percent) {
  if (!percent) return;
  std::string text = percent->fromLevel
                         ? fmt::format("{} (level {:.2g})", percent->percentText(), percent->value / 10)
                         : fmt::format("{:.1f}%", percent->value);
  topic.figures.push_back({std::string(key) + "_percent", std::string(label), percent->value, std::move(text),
                           percent->source, true});
}

void addNumber(GuideTopic& topic, const char* key, const char* label, const MaybeReading& number) {
  if (number)
    topic.figures.push_back(
        {key, label, number->value, formatMetric({{}, number->value, MetricUnit::Ratio}), number->source});
}

/// Takes the evidence of the verdicts whose codes start so, or else `otherwise` if the topic has figures.
void answerWith(GuideTopic& topic, const KernelCounters& kernel, std::string_view code,
                const char* otherwise) {
  for (const KernelVerdict& verdict : kernel.verdicts) {
    if (!verdict.code.starts_with(code)) continue;
    topic.answer += (topic.problem ? " " : "") + verdict.evidence;
    topic.problem = true;
  }
  if (!topic.problem && !topic.figures.empty()) topic.answer = otherwise;
}

GuideTopic limitsTopic(const Readings& readings) {
  GuideTopic topic{Kind::Limits, "limits", "Compute and memory",
                   "Each bar is a share of the most that this GPU can do. A part that passes the dashed "
                   "line, at 60%, limits the kernel. If none does, the kernel mostly waits."};
  addPercent(topic, "compute", readings.computeIsPartial ? "Compute, at least" : "Compute", readings.compute);
  addPercent(topic, "memory", readings.memoryIsPartial ? "Memory, at least" : "Memory", readings.memory);
  for (const UnitUse& level : readings.memoryLevels)
    addPercent(topic, level.key, "Memory: " + inLowerCase(level.label), level.percent);
  return topic;
}

GuideTopic stallsTopic(const Readings& readings) {
  GuideTopic topic{
      Kind::Stalls, "stalls", "What warps wait for",
      "A warp is a group of 32 threads that run together. While one waits (stalls), another can run, so "
      "waits matter most when neither compute nor memory is busy."};
  for (const Stall& stall : readings.stalls) {
    if (stall.percent.value >= 1) addPercent(topic, stall.key, stall.label, stall.percent);
  }
  if (readings.stalls.empty()) return topic;
  const auto worst =
      std::ranges::find_if(readings.stalls, [](const Stall& stall) { return !stall.advice.empty(); });
  topic.answer = worst == readings.stalls.end() || worst->percent.value < 15
                     ? "None of the waits that you can shorten stands out."
                     : fmt::format("Warps spend {:.0f}% of their time waiting for {}. {}",
                                   worst->percent.value, inLowerCase(worst->label), worst->advice);
  return topic;
}

GuideTopic memoryTopic(const MemoryTraffic& traffic, const Readings& readings) {
  GuideTopic topic{
      Kind::Memory, "memory", "Traffic through memory",
      "Each level is larger and slower than the one before it. A hit is a request that a cache answers "
      "without asking the next level."};
  const auto addFlow = [&](const std::string& key, const std::string& label,
                           const std::optional<MemoryFlow>& flow) {
    if (!flow) return;
    const char* unit = flow->bytes ? "_bytes" : flow->bytesPerSecond ? "_bytes_per_second" : "_passes";
    topic.figures.push_back({key + unit, label, flow->amount(),
                             flow->text() + (flow->rateText().empty() ? "" : ", " + flow->rateText()),
                             flow->source});
  };
  const auto addLink = [&](const std::string& key, const std::string& level, const MemoryLink& link) {
    addFlow(key + "_read", "Read from " + level, link.read);
    addFlow(key + "_written", "Written to " + level, link.written);
    addFlow(key, "To and from " + level, link.both);
  };
  addLink("shared", "shared memory", traffic.shared);
  addLink("l1", "L1 cache", traffic.l1);
  addLink("l2", "L2 cache", traffic.l2);
  addLink("device", "device memory", traffic.device);
  addPercent(topic, "l1_hit", "L1 hit rate", traffic.l1Hits);
  addPercent(topic, "l2_hit", "L2 hit rate", traffic.l2Hits);
  if (readings.deviceBytes) {
    const MemoryFlow total{readings.deviceBytes->value};
    topic.answer =
        fmt::format("The kernel moves {} to and from device memory{}.", total.text(),
                    readings.seconds ? ", at " + formatRate(*total.bytes / *readings.seconds) : "");
  }
  if (traffic.localBytes && traffic.localBytes->value > 0) {
    topic.answer +=
        fmt::format("{}{} of L1's traffic is for local memory, which holds what does not fit in registers.",
                    topic.answer.empty() ? "" : " ", MemoryFlow{traffic.localBytes->value}.text());
  }
  return topic;
}

GuideTopic coalescingTopic(const Readings& readings, const KernelCounters& kernel) {
  GuideTopic topic{
      Kind::Coalescing, "coalescing", "Coalescing",
      "Global memory moves in pieces of at least 32 bytes, called transactions. When the threads of a "
      "warp use neighbouring addresses, they share those pieces and no byte is wasted."};
  addPercent(topic, "load_bytes_used", "Bytes used by loads", readings.loads.bytesUsed);
  addPercent(topic, "store_bytes_used", "Bytes used by stores", readings.stores.bytesUsed);
  addPercent(topic, "sectors_needed", "Data needed, of that moved", readings.sectorsNeeded);
  addPercent(topic, "uncoalesced_loads", "Uncoalesced loads", readings.loads.incoherent);
  addPercent(topic, "uncoalesced_stores", "Uncoalesced stores", readings.stores.incoherent);
  double least = 100;
  for (const GuideFigure& figure : topic.figures)
    least = std::min(least, figure.key.starts_with("uncoalesced") ? 100 - figure.value : figure.value);
  const bool judged = !topic.figures.empty();
  addNumber(topic, "transactions_per_load", "Transactions per load", readings.loads.perRequest);
  addNumber(topic, "transactions_per_store", "Transactions per store", readings.stores.perRequest);
  answerWith(
      topic, kernel, "uncoalesced",
      !judged       ? "These counters cannot tell wide accesses from scattered ones."
      : least >= 90 ? "The accesses that were measured are coalesced."
      : least > 50
          ? "Some of the data that is moved is not used, but less than half."
          : "Little of each transaction is used, but a request takes only one, and cannot take fewer.");
  if (readings.loads.none && readings.stores.none) topic.answer = "The kernel does not use global memory.";
  return topic;
}

GuideTopic banksTopic(const Readings& readings, const KernelCounters& kernel) {
  GuideTopic topic{
      Kind::Banks, "bank_conflicts", "Bank conflicts",
      "Shared memory is split into banks. When threads of a warp want different words from the same "
      "bank, the access is repeated in several passes."};
  addPercent(topic, "repeated_passes", "Passes that are repeats", readings.conflictShare);
  addNumber(topic, "passes_per_load", "Passes per load", readings.sharedLoadPasses);
  addNumber(topic, "passes_per_store", "Passes per store", readings.sharedStorePasses);
  addNumber(topic, "repeats", "Repeated accesses", readings.serialisedWarps);
  double most = 0;
  for (const GuideFigure& figure : topic.figures)
    most = std::max(most, figure.value - (figure.key == "repeats" ? 0 : 1));
  answerWith(topic, kernel, "bank-conflicts",
             most < 0.05 ? "There are almost no bank conflicts."
             : readings.conflictShare
                 ? "Bank conflicts cause less than a tenth of the passes."
                 : "Some accesses are repeated. These counters cannot tell how much that costs.");
  if (readings.noSharedMemory) topic.answer = "The kernel does not use shared memory.";
  return topic;
}

GuideTopic divergenceTopic(const Readings& readings, const KernelCounters& kernel) {
  GuideTopic topic{
      Kind::Divergence, "divergence", "Divergence",
      "When the threads of a warp take different sides of an if, the warp runs both sides in turn, with "
      "some threads switched off."};
  addPercent(topic, "active_threads", "Active threads in a warp", readings.activeThreads);
  addPercent(topic, "divergent_branches", "Branches that diverge", readings.divergentBranches);
  answerWith(topic, kernel, "divergence", "The threads of a warp mostly take the same path.");
  return topic;
}

GuideTopic unitsTopic(const Readings& readings) {
  GuideTopic topic{
      Kind::Units, "compute_units", "Compute units",
      "A multiprocessor has a separate unit for each kind of instruction. The busiest one sets the limit."};
  for (const UnitUse& unit : readings.computeUnits) addPercent(topic, unit.key, unit.label, unit.percent);
  if (const std::vector<UnitUse>& units = readings.computeUnits;
      !units.empty() && units.front().percent.value >= 1) {
    topic.answer = fmt::format("Of those measured, the busiest is {}, at {} of its peak.",
                               inLowerCase(units.front().label), units.front().percent.percentText());
  }
  return topic;
}

std::string waysToRaise(const std::vector<OccupancyCurve>& curves) {
  std::string text;
  for (const OccupancyCurve& curve : curves) {
    const auto better = curve.nearestBetter();
    if (!better) continue;
    text += fmt::format(" With {}, it would be {:.0f}%.",
                        curve.varied == OccupancyLimiter::SharedMemory
                            ? formatBytes(better->at) + " of shared memory"
                            : fmt::format("{} {}", better->at, inLowerCase(curve.title)),
                        100 * better->occupancy);
  }
  return text;
}

GuideTopic occupancyTopic(const Readings& readings, const KernelGuide& guide) {
  GuideTopic topic{
      Kind::Occupancy, "occupancy", "Occupancy",
      "Occupancy is how many warps a multiprocessor holds, as a share of the most that it can hold. More "
      "warps hide waits better, but do not speed up a kernel that is already near a peak."};
  const KernelCounters& kernel = guide.kernel;
  const auto computed = kernel.gpu ? occupancyOf(*kernel.gpu, kernel.launch) : std::nullopt;
  MaybeReading theoretical = firstReading(kernel.stored, {{"sm__maximum_warps_per_active_cycle_pct", 1}});
  if (!theoretical && kernel.remarks.occupancy)
    theoretical = CounterReading{100 * *kernel.remarks.occupancy, "occupancy"};
  if (!theoretical && computed)
    theoretical = CounterReading{100 * computed->theoretical, "the launch and the GPU's limits"};
  addPercent(topic, "theoretical", "Possible (theoretical)", theoretical);
  addPercent(topic, "achieved", "Measured (achieved)", readings.achievedOccupancy);
  if (computed && computed->waves > 0)
    addNumber(topic, "waves", "Times that the grid fills the GPU",
              CounterReading{computed->waves, "the launch and the GPU's limits"});
  if (computed && std::abs(100 * computed->theoretical - theoretical->value) < 1) {
    topic.answer = computed->limiter == OccupancyLimiter::None
                       ? "The launch allows full occupancy."
                       : fmt::format("Occupancy is limited to {:.0f}% by {}.{}", theoretical->value,
                                     limiterName(computed->limiter), waysToRaise(guide.occupancy));
  } else if (theoretical) {
    topic.answer = fmt::format(
        "Occupancy is limited to {:.0f}%.{}", theoretical->value,
        computed ? " The charts assume that the GPU gives shared memory all the room that it can." : "");
  }
  if (theoretical && readings.achievedOccupancy &&
      readings.achievedOccupancy->value < 0.8 * theoretical->value) {
    topic.answer += fmt::format(" Only {:.0f}% was reached, {}.", readings.achievedOccupancy->value,
                                computed && computed->waves > 0 && computed->waves < 1
                                    ? "because the grid is too small to fill the GPU"
                                    : "which happens when warps are very short or have unequal work");
  }
  topic.problem = std::ranges::any_of(kernel.verdicts, [](const KernelVerdict& verdict) {
    return verdict.code == "low-occupancy" || verdict.code == "small-grid";
  });
  return topic;
}

GuideTopic rooflineTopic(const Readings& readings, const KernelGuide& guide) {
  GuideTopic topic{Kind::Roofline, "roofline", "Roofline",
                   "The roof is the highest speed that this GPU allows. Under its slope, memory bandwidth is "
                   "the limit. Under its flat part, arithmetic is, and only pure multiply-adds reach the "
                   "top. Work on integers and on tensor cores is not counted."};
  const RooflinePoint* main = nullptr;
  for (const RooflinePoint& point : guide.roofline.points) {
    const std::string key = "fp" + point.precision.substr(2);
    topic.figures.push_back({key + "_flops_per_second", point.precision + " speed", point.flopsPerSecond,
                             formatDecimal(point.flopsPerSecond, "FLOP/s"), "operations / duration"});
    topic.figures.push_back({key + "_flops_per_byte", point.precision + " operations per byte",
                             point.intensity, formatMetric({{}, point.intensity, MetricUnit::Ratio}),
                             "operations / bytes of device memory"});
    if (main == nullptr || point.flopsPerSecond > main->flopsPerSecond) main = &point;
  }
  if (main == nullptr) {
    const auto flops = [&](char precision) {
      return flopsOf(guide.kernel.stored, precision, readings.seconds);
    };
    if (flops('f') == 0 && flops('d') == 0 && flops('h').value_or(0) == 0)
      topic.answer = "The kernel does no FP32 or FP64 arithmetic, so it has no place on the roofline.";
    return topic;
  }
  topic.answer = fmt::format("The kernel does {} in {}, with {} operations for each byte of device memory.",
                             formatDecimal(main->flopsPerSecond, "FLOP/s"), main->precision,
                             formatMetric({{}, main->intensity, MetricUnit::Ratio}));
  const RooflineCeiling* roof = guide.roofline.ceilingOf(*main);
  topic.answer += roof == nullptr ? " The GPU's own limit is not among these counters."
                                  : fmt::format(" That is {:.0f}% of what {} allows.",
                                                100 * main->flopsPerSecond / roof->at(main->intensity),
                                                main->intensity < roof->ridge() ? "memory bandwidth"
                                                                                : "the GPU's arithmetic");
  return topic;
}

}  // namespace

std::string KernelGuide::description() const {
  const KernelLaunch& launch = kernel.launch;
  std::vector<std::string> parts;
  if (!shapeText(launch).empty()) parts.push_back(shapeText(launch));
  if (launch.registers > 0)
    parts.push_back(formatCount(*launch.registers, "register", "registers") + " per thread");
  if (!occupancy.empty() && occupancy.back().launch.at > 0)
    parts.push_back(formatBytes(occupancy.back().launch.at) + " of shared memory");
  if (kernel.gpu && !kernel.gpu->name.empty())
    parts.push_back((parts.empty() ? "On " : "on ") + kernel.gpu->name);
  std::string text = parts.empty() ? "" : fmt::format("{}. ", fmt::join(parts, ", "));
  const auto seconds = kernel.readings().seconds;
  if (kernel.timelineDuration) {
    text += "A launch takes " + formatDuration(*kernel.timelineDuration) + " in the timeline. ";
  } else if (seconds && *seconds < 1e9) {
    text += "A launch takes " + formatDuration(std::llround(*seconds * 1e9)) + ". ";
  }
  if (!kernel.stored.empty()) {
    text += fmt::format("The counters are from {}{}. ", formatCount(kernel.launches, "launch", "launches"),
                        kernel.attached ? " in another run" : "");
  }
  if (kernel.simulated) text += "The GPU was simulated, so no figure here was measured. ";
  return text.substr(0, text.size() - (text.empty() ? 0 : 1));
}

std::string KernelGuide::missing() const {
  std::vector<std::string> titles;
  for (const GuideTopic& one : topics) {
    if (!one.measured()) titles.push_back(inLowerCase(one.title));
  }
  return titles.empty() ? "" : fmt::format("There are no counters for: {}.", fmt::join(titles, "; "));
}

KernelGuide guideFor(KernelCounters kernel) {
  const Readings readings = kernel.readings();
  KernelGuide guide{.traffic = memoryTrafficOf(kernel.stored, readings.seconds),
                    .roofline = rooflineOf({&kernel, 1})};
  if (kernel.gpu) guide.occupancy = occupancyCurves(*kernel.gpu, kernel.launch);
  const auto isOnlyNumbered = [](const Counter& counter) { return counter.name.starts_with("metric "); };
  guide.headline =
      !kernel.verdicts.empty() && kernel.verdicts.front().isLimit() ? kernel.verdicts.front().title
      : kernel.stored.empty() ? "No counters yet, so its limit is unknown"
      : std::ranges::all_of(kernel.stored, isOnlyNumbered)
          ? "The file gives its counters only as numbers, and gpuline has no names for this GPU's"
          : "These counters cannot tell what limits it";
  guide.kernel = std::move(kernel);
  guide.topics = {limitsTopic(readings),
                  stallsTopic(readings),
                  memoryTopic(guide.traffic, readings),
                  coalescingTopic(readings, guide.kernel),
                  banksTopic(readings, guide.kernel),
                  divergenceTopic(readings, guide.kernel),
                  unitsTopic(readings),
                  occupancyTopic(readings, guide),
                  rooflineTopic(readings, guide)};
  return guide;
}

CounterTable kernelsToAnalyse(const Session& session, const std::function<bool(const std::string&)>& also,
                              const Progress& progress) {
  CounterTable table = tabulateCounters(session, {}, progress, KernelGrouping::ByShape);
  const auto isListed = [&](const KernelCounters& kernel) {
    return std::ranges::any_of(table.kernels, [&](const KernelCounters& other) {
      return other.name == kernel.name &&
             (!kernel.example || shapeText(other.launch) == shapeText(kernel.launch));
    });
  };
  std::vector<KernelCounters> others;
  for (const TimelineKernel& launched : timelineKernels(session, {}, also, progress)) {
    KernelCounters kernel{.name = launched.name,
                          .device = session.tracks()[launched.first.track].device,
                          .launches = launched.timed,
                          .duration = launched.mean(),
                          .example = launched.first,
                          .launch = launched.launch,
                          .remarks = toolRemarksOf(session.detail(launched.first.event.detail)),
                          .simulated = session.run().simulated};
    if (isListed(kernel)) continue;
    if (kernel.device) kernel.gpu = session.devices()[*kernel.device];
    kernel.verdicts = judgeKernel({}, kernel.gpu ? &*kernel.gpu : nullptr, kernel.launch);
    others.push_back(std::move(kernel));
  }
  for (const Aggregate& total : session.aggregates()) {
    KernelCounters kernel{.name = total.name, .launches = total.calls};
    if (total.kind != EventKind::Kernel || !also(total.name) || isListed(kernel)) continue;
    if (total.total && total.calls > 0) kernel.duration = *total.total / total.calls;
    others.push_back(std::move(kernel));
  }
  std::ranges::move(others, std::back_inserter(table.kernels));
  return table;
}

}  // namespace gpuline
