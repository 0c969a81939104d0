#include "core/report/analyses/counters.h"

#include <fmt/core.h>

#include "core/counters/metric_titles.h"
#include "core/model/names.h"
#include "core/model/text.h"
#include "core/report/analysis_kind.h"

namespace gpuline {
namespace {

using namespace report;

std::string rooflineLine(const Roofline& roofline, const RooflinePoint& point) {
  std::string text = fmt::format("Roofline, {}: {:.4g} GFLOP/s at {:.3g} operations a byte", point.precision,
                                 point.flopsPerSecond / 1e9, point.intensity);
  if (const RooflineCeiling* ceiling = roofline.ceilingOf(point)) {
    text +=
        fmt::format(", {:.0f}% of what {} allows", 100 * point.flopsPerSecond / ceiling->at(point.intensity),
                    point.intensity < ceiling->ridge() ? "memory" : "compute");
  }
  return text + '.';
}

Record kernelRecord(const Session& session, const KernelCounters& kernel) {
  Record values;
  for (const Counters* counters : {&kernel.shown, &kernel.stored}) {
    for (const Counter& counter : *counters) values.push_back({counter.name, counter.value});
  }
  return {{"name", kernel.name},
          {"device", kernel.device ? Value(session.devices()[*kernel.device].number) : Value()},
          {"launches", kernel.launches},
          {"mean_ns", numberOrNull(kernel.duration)},
          {"attached", kernel.attached},
          {"timeline_mean_ns", numberOrNull(kernel.timelineDuration)},
          {"counters", std::move(values)},
          {"verdicts", verdictRecords(kernel)}};
}

Section kernelSection(const Session& session, const KernelCounters& kernel) {
  Section section{.title = fmt::format("{}: {}{}", shortKernelName(kernel.name),
                                       formatCount(kernel.launches, "launch", "launches"),
                                       kernel.duration ? " of " + formatDuration(*kernel.duration) : ""),
                  .blocks = {kernelRecord(session, kernel)},
                  .key = "kernels"};
  for (const KernelVerdict& verdict : kernel.verdicts)
    section.blocks.emplace_back(
        Sentence{fmt::format("{}. {} {}", verdict.title, verdict.evidence, verdict.advice)});
  return section;
}

/// A raw name is shown only to those who know the counter by it.
Table valueTable(const RunInfo& run, const KernelCounters& kernel) {
  // Nsight Compute's reports have hundreds.
  constexpr std::size_t kMostPrinted = 150;
  constexpr std::size_t kMainOnes = 12;
  Table table{.columns = {{"value"}, {"title"}, {"counter"}}, .header = false};
  const bool many = kernel.shown.size() > kMostPrinted;
  bool anyNamed = false;
  for (const std::string& name : mainCounters(kernel.shown, many ? kMainOnes : kMostPrinted)) {
    const Counter& counter = *std::ranges::find(kernel.shown, name, &Counter::name);
    // One with a space, such as "metric 114", is its own title.
    const bool named =
        !many && !kernel.attached && name.find(' ') == std::string::npos && wasChosenByName(run, name);
    anyNamed = anyNamed || named;
    table.rows.push_back(
        {{Measure{counter.value, formatMetric(counter)}, metricTitle(name), named ? name : ""}});
  }
  if (!anyNamed) table.remove("counter");
  if (many) table.footnote = fmt::format("gpuline kernel --all-metrics lists all {}.", kernel.shown.size());
  return table;
}

Section rooflineSection(const CounterTable& counters, const Roofline& roofline) {
  Table points{"points", {{"kernel"}, {"precision"}, {"flops_per_byte"}, {"flops_per_second"}}};
  for (const RooflinePoint& point : roofline.points)
    points.rows.push_back(
        {{counters.kernels[point.kernel].name, point.precision, point.intensity, point.flopsPerSecond}});
  Table ceilings{"ceilings", {{"precision"}, {"flops_per_second"}, {"bytes_per_second"}}};
  for (const RooflineCeiling& ceiling : roofline.ceilings)
    ceilings.rows.push_back({{ceiling.precision, ceiling.flopsPerSecond, ceiling.bytesPerSecond}});
  return {.blocks = {std::move(points), std::move(ceilings)}, .key = "roofline", .listed = false};
}

Table tableOfCounters(const CounterTable& counters, const std::vector<std::string>& names) {
  Table table{.name = "kernels",
              .columns = {{"name", "Kernel"}, {"verdict", "Verdict"}, {"launches", "Launches"}},
              .inJson = false,
              .whenEmpty = "No kernel in the selected range has counters."};
  for (const std::string& name : names) table.columns.push_back({name, metricTitle(name)});
  for (const KernelCounters& kernel : counters.kernels) {
    std::string verdicts;
    for (const KernelVerdict& verdict : kernel.verdicts)
      verdicts += (verdicts.empty() ? "" : "; ") + verdict.title;
    Row& row = table.rows.emplace_back(Row{
        {Name{EventKind::Kernel, kernel.name}, verdicts.empty() ? "–" : verdicts, Count{kernel.launches}}});
    for (const std::string& name : names) {
      const auto found = std::ranges::find(kernel.shown, name, &Counter::name);
      row.cells.push_back(found == kernel.shown.end() ? Value()
                                                      : Value(Measure{found->value, formatMetric(*found)}));
    }
    if (kernel.example) row.link = Link::to(*kernel.example);
  }
  return table;
}

Report countersReport(const ScopeResults& results, const ReportOptions& options) {
  const Session& session = *results.session();
  const CounterTable& counters = *results.counters(options.progress);
  const Roofline roofline = rooflineOf(counters.kernels);
  std::vector<Section> kernels;
  kernels.reserve(counters.kernels.size());
  for (const KernelCounters& kernel : counters.kernels) kernels.push_back(kernelSection(session, kernel));
  for (const RooflinePoint& point : roofline.points)
    kernels[point.kernel].blocks.emplace_back(Sentence{rooflineLine(roofline, point)});

  Blocks blocks = {Section{.blocks = {tableOfCounters(counters, counters.columns)}, .listed = false},
                   Record{{"kernels", List()}}};
  const std::size_t shown = options.rows == 0 ? kernels.size() : std::min(options.rows, kernels.size());
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    kernels[index].blocks.emplace_back(valueTable(session.run(), counters.kernels[index]));
    kernels[index].listed = index < shown;
    blocks.emplace_back(std::move(kernels[index]));
  }
  if (shown < kernels.size())
    blocks.emplace_back(Sentence{fmt::format("and {} more; --rows 0 lists all", kernels.size() - shown)});
  blocks.emplace_back(rooflineSection(counters, roofline));
  Section notes{.blocks = {Record{{"notes", listOf(counters.notes)}}}};
  if (kernels.empty()) {
    const std::string advice = counters.notes.empty()
                                   ? "`gpuline record --metrics memory,compute` collects some."
                                   : counters.notes.front();
    notes.blocks.emplace_back(Sentence{results.scope().isWhole() ? "This run has no counters. " + advice
                                                                 : "No kernel in this part has counters."});
  } else {
    for (const std::string& note : counters.notes) notes.blocks.emplace_back(Sentence{note});
  }
  blocks.emplace_back(std::move(notes));
  return {std::move(blocks), kernels.empty()};
}

}  // namespace

List verdictRecords(const KernelCounters& kernel) {
  List verdicts;
  for (const KernelVerdict& verdict : kernel.verdicts)
    verdicts.emplace_back(
        Record{{"code", verdict.code}, {"evidence", verdict.evidence}, {"advice", verdict.advice}});
  return verdicts;
}

Table titledCounterTable(const CounterTable& counters, const std::vector<std::string>& names) {
  Table table = tableOfCounters(counters, names);
  constexpr std::ptrdiff_t kPlace = 3;
  table.columns.insert(table.columns.begin() + kPlace, {"mean_ns", "Mean time"});
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    const KernelCounters& kernel = counters.kernels[row];
    std::vector<Value>& cells = table.rows[row].cells;
    cells.insert(
        cells.begin() + kPlace,
        optionalValue<Duration>(kernel.timelineDuration ? kernel.timelineDuration : kernel.duration));
  }
  return table;
}

AnalysisKind countersAnalysis() {
  return {.name = "counters",
          .title = "Hardware counters",
          .description = "Print kernels' hardware counters, and what limits each",
          .rows = 10,
          .make = countersReport,
          .inWindow = false};
}

}  // namespace gpuline
