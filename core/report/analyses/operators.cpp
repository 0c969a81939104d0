#include "core/report/analyses/operators.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/analysis/work_stream.h"
#include "core/model/text.h"
#include "core/operators/utilisation.h"

namespace gpuline {
namespace {

using namespace report;

/// A whole number wherever one can hold it.
Value countOfWork(std::optional<double> count) {
  if (!count) return {};
  return *count < 0x1p63 ? Value(std::int64_t{std::llround(*count)}) : Value(*count);
}

std::string threeDigits(double number) {
  return fmt::format("{:.{}f}", number, number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2);
}

Value rateIn(std::optional<double> rate, double unit) {
  return rate ? Value(Measure{*rate, threeDigits(*rate / unit)}) : Value();
}

/// As many of the last parts of a path as fit a column, and at least one.
std::string tailOfPath(const std::string& path, std::size_t room) {
  if (path.size() <= room) return path;
  const std::size_t slash = path.find('/', path.size() - room - 1);
  return path.substr((slash != std::string::npos ? slash : path.rfind('/')) + 1);
}

bool anySiteHas(const OperatorProfile& profile, TextId OperatorSite::* text) {
  return std::ranges::any_of(profile.sites, [&](const OperatorSite& site) { return site.*text != 0; });
}

Row operatorRow(const OperatorRow& row, OperatorGrouping by, Time gpuTime) {
  using enum OperatorGrouping;
  const Effort::Rates rates = row.effort.rates(row.own.time);
  const char* bound = !rates.peakShare ? "" : rates.computeBound ? "compute" : "memory";
  const std::string label = by == Module || by == Line ? tailOfPath(row.name, 46)
                            : by == Category           ? kernelCategoryTitle(row.name)
                                                       : row.name;
  const auto& longest = row.own.longest ? row.own.longest : row.inclusive.longest;
  return {.cells = {row.name,
                    textOrNull(by == Shape || !row.shapesVary ? row.shapes : ""),
                    Duration{row.own.time, true},
                    Share::of(row.own.time, gpuTime),
                    Duration{row.inclusive.time, true},
                    Duration{row.backwardTime, true},
                    optionalValue<Duration>(row.hostTime),
                    Count{row.calls},
                    countOfWork(row.effort.flops()),
                    countOfWork(row.effort.bytes()),
                    rateIn(rates.flopsPerSecond, 1e12),
                    rateIn(rates.bytesPerSecond, 1e9),
                    optionalValue<double>(rates.flopsShare),
                    optionalValue<double>(rates.bytesShare),
                    rates.peakShare ? Value(Measure{*rates.peakShare,
                                                    fmt::format("{:.{}f}% {}", 100 * *rates.peakShare,
                                                                *rates.peakShare < 0.01 ? 1 : 0, bound)})
                                    : Value(),
                    textOrNull(bound),
                    textOrNull(row.forward),
                    textOrNull(row.module),
                    textOrNull(row.line),
                    textOrNull(tailOfPath(row.line, 0)),
                    textOrNull(row.shapes + (row.shapesVary && !row.shapes.empty() ? " and others" : "")),
                    label},
          .link = longest ? std::optional(Link::to(*longest)) : std::nullopt};
}

void addUtilisation(Blocks& blocks, const ScopeResults& results, const OperatorProfile& profile,
                    const Progress& progress) {
  // Finding steps reads the whole run, which is of no use without FLOPs.
  const auto used = knowsModelFlops(profile) && hasRealTimes(*results.session())
                        ? flopUtilisation(profile, results.scope(), *results.steps(progress))
                        : std::nullopt;
  blocks.emplace_back(
      Record{{"model_flops", countOfWork(profile.matrixWork.flops())},
             {"flop_utilisation", used ? Value(Record{{"per_step", used->perStep},
                                                      {"flops", countOfWork(used->flops)},
                                                      {"flops_per_s", used->flopsPerSecond},
                                                      {"share", optionalValue<double>(used->share)}})
                                       : Value()}});
  if (used) {
    const std::string share = used->share ? displayText(Share{*used->share, 1, true}) : "unknown";
    blocks.emplace_back(Sentence{fmt::format(
        "Model FLOP utilisation is {}: {} {}, at {} for each GPU.", share, formatDecimal(used->flops, "FLOP"),
        used->perStep ? "per step" : "from the first GPU work to the last",
        formatDecimal(used->flopsPerSecond, "FLOP/s"))});
  } else if (profile.gpuTime > 0 && anySiteHas(profile, &OperatorSite::shapes)) {
    blocks.emplace_back(
        Sentence{"Model FLOP utilisation is unknown, because the trace does not give the FLOPs of enough of "
                 "the matrix multiplication, attention and convolution kernels.",
                 Sentence::Style::Note});
  }
}

void addPeaks(Blocks& blocks, const Session& session, const OperatorProfile& profile) {
  std::set<std::pair<std::string, const GpuPeaks*>> gpus;
  for (const ModelWork& model : profile.models) {
    for (const DeviceId id : model.devices) {
      const Device& device = describedDevice(session, id);
      gpus.emplace(device.name, peaksOf(device));
    }
  }
  List listed;
  for (const auto& [name, peaks] : gpus) {
    Record flops;
    for (std::size_t i = 0; peaks != nullptr && i < peaks->teraflops.size(); ++i) {
      const auto precision = static_cast<Precision>(i);
      if (const auto peak = peaks->flopsPerSecond(precision))
        flops.push_back({std::string(precisionName(precision)), *peak});
    }
    listed.emplace_back(Record{{"name", textOrNull(name)},
                               {"bytes_per_s", peaks != nullptr ? Value(peaks->bytesPerSecond()) : Value()},
                               {"flops_per_s", peaks != nullptr ? Value(flops) : Value()}});
    if (peaks != nullptr || !profile.hasTypes) continue;
    blocks.emplace_back(Sentence{name.empty() ? "The trace does not name the GPU, so its peaks are unknown."
                                              : fmt::format("The peaks of {} are unknown.", name),
                                 Sentence::Style::Note});
  }
  blocks.emplace_back(Record{{"peaks", listed}});
}

/// What the trace lacks for this grouping.
std::vector<std::string> operatorNotes(const OperatorProfile& profile, OperatorGrouping by) {
  using enum OperatorGrouping;
  std::vector<std::string> notes;
  if (!anySiteHas(profile, &OperatorSite::name)) {
    if (by != Category)
      notes.emplace_back(
          "There are no operators here. Use torch.profiler with CPU activity, or gpuline record --pytorch. "
          "In JAX and TensorFlow, only GPU kernels name their operators.");
    return notes;
  }
  const bool advisesPyTorch = !profile.namedByKernels || profile.hasShapes;
  if (!advisesPyTorch) {
    notes.emplace_back(
        "gpuline reads no shapes or Python lines for JAX's and TensorFlow's operators, so FLOPs, bytes and "
        "lines are unknown.");
  } else if (!profile.hasShapes) {
    notes.emplace_back(
        "The trace has no shapes, so FLOPs and bytes are unknown. In PyTorch, profile with "
        "record_shapes=True.");
  } else if (!profile.hasTypes && anySiteHas(profile, &OperatorSite::shapes)) {
    notes.emplace_back(
        "The trace has no element types, as in NVTX ranges, or only ones that gpuline cannot count, such as "
        "packed FP4. So bytes, shares of the peak and the FLOPs of scaled products are unknown.");
  }
  if (advisesPyTorch && by == Module && !anySiteHas(profile, &OperatorSite::module))
    notes.emplace_back("The trace has no modules. torch.profiler records them with with_stack=True.");
  if (advisesPyTorch && by != Module && by != Category && !anySiteHas(profile, &OperatorSite::line))
    notes.emplace_back("The trace has no Python lines. torch.profiler records them with with_stack=True.");
  if (profile.merged)
    notes.emplace_back(
        "There are too many different calls to store, so later ones have no shapes, modules or lines. Choose "
        "a shorter time range.");
  return notes;
}

Report operatorsReport(const ScopeResults& results, const ReportOptions& options) {
  const auto chosen = std::ranges::find(kOperatorGroupings, options.by);
  const auto by = static_cast<OperatorGrouping>(
      chosen != kOperatorGroupings.end() ? chosen - kOperatorGroupings.begin() : 0);
  const auto profile = results.operators(options.progress);
  const OperatorTable grouped = groupOperators(*profile, by);
  Table table = operatorTable(*profile, grouped, by);
  // A line of a terminal has room for one long text.
  table.remove("short_line");
  table.remove("main_shapes");
  for (std::size_t i = 0; by == OperatorGrouping::Shape && i < table.rows.size(); ++i)
    table.rows[i].cells.back() = grouped.rows[i].name + " " + grouped.rows[i].shapes;
  table.listFirstWithFootnote(options.rows);
  Blocks blocks = {Record{{"by", std::string(kOperatorGroupings.at(static_cast<std::size_t>(by)))}},
                   std::move(table)};
  append(blocks, operatorRemarks(results, grouped, by, options.progress));
  return {std::move(blocks), grouped.rows.empty()};
}

}  // namespace

report::Table operatorTable(const OperatorProfile& profile, const OperatorTable& grouped,
                            OperatorGrouping by) {
  using enum Column::Use;
  static constexpr auto kSubjects = std::to_array({"Operator", "Operator", "Module", "Line", "Category"});
  // People are spared a column that has nothing in any row.
  const auto shownIf = [&](auto has, Column::Use use = Both) {
    return std::ranges::any_of(grouped.rows, has) ? use : Scripts;
  };
  const auto hasRate = [](std::optional<double> Effort::Rates::* rate) {
    return [rate](const OperatorRow& row) { return (row.effort.rates(row.own.time).*rate).has_value(); };
  };
  Table table{
      .name = "rows",
      .columns = {
          {"name", "", Scripts},
          {"shapes", "", Scripts},
          {"self_gpu_ns", "Own GPU"},
          {"share", "Share", People},
          {"gpu_ns", "Inclusive", by == OperatorGrouping::Category ? Scripts : Both},
          {"backward_gpu_ns", "Backward",
           shownIf([](const OperatorRow& row) { return row.backwardTime > 0; })},
          {"host_ns", "CPU", by == OperatorGrouping::Category ? Scripts : Both},
          {"calls", "Calls"},
          {"flops", "", Scripts},
          {"bytes", "", Scripts},
          {"flops_per_s", "TFLOP/s", shownIf(hasRate(&Effort::Rates::flopsPerSecond))},
          {"bytes_per_s", "GB/s", shownIf(hasRate(&Effort::Rates::bytesPerSecond))},
          {"flops_peak_share", "", Scripts},
          {"bytes_peak_share", "", Scripts},
          {"peak_share", "Of peak", shownIf(hasRate(&Effort::Rates::peakShare))},
          {"bound", "", Scripts},
          {"forward", "", Scripts},
          {"module", "", Scripts},
          {"line", "", Scripts},
          {"short_line", "Line",
           shownIf([&](const OperatorRow& row) { return by != OperatorGrouping::Line && !row.line.empty(); },
                   People)},
          {"main_shapes", "Shapes",
           shownIf([](const OperatorRow& row) { return !row.shapes.empty(); }, People)},
          {"label", kSubjects.at(static_cast<std::size_t>(by)), People}}};
  for (const OperatorRow& row : grouped.rows) table.rows.push_back(operatorRow(row, by, profile.gpuTime));
  return table;
}

report::Blocks operatorRemarks(const ScopeResults& results, const OperatorTable& grouped, OperatorGrouping by,
                               const Progress& progress) {
  const auto profile = results.operators(progress);
  Blocks blocks = {Record{{"gpu_ns", profile->gpuTime}, {"unattributed_ns", grouped.unattributed}}};
  if (grouped.unattributed > 0 && !grouped.rows.empty()) {
    blocks.emplace_back(
        Sentence{fmt::format("{} of the GPU's {} was launched outside any {}, or before the trace began.",
                             formatDuration(grouped.unattributed), formatDuration(profile->gpuTime),
                             by <= OperatorGrouping::Shape    ? "operator"
                             : by == OperatorGrouping::Module ? "module"
                                                              : "known line")});
  }
  addUtilisation(blocks, results, *profile, progress);
  addPeaks(blocks, *results.session(), *profile);
  const std::vector<std::string> notes = operatorNotes(*profile, by);
  for (const std::string& note : notes) blocks.emplace_back(Sentence{note, Sentence::Style::Note});
  blocks.emplace_back(Record{{"notes", listOf(notes)}});
  return blocks;
}

AnalysisKind operatorsAnalysis() {
  return {.name = "operators",
          .title = "Operators",
          .description =
              "Show which operators, modules and lines take the GPU's time, and how near its peak they run",
          .make = operatorsReport,
          .groupings = kOperatorGroupings,
          .inWindow = false};
}

}  // namespace gpuline
