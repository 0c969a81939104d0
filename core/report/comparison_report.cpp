#include "core/report/comparison_report.h"

#include <fmt/core.h>

#include <cmath>

#include "core/findings/comparison_text.h"
#include "core/model/text.h"
#include "core/operators/cost.h"

namespace gpuline {
namespace {

using namespace report;

Duration rounded(double nanoseconds) {
  return {std::llround(std::min(nanoseconds, static_cast<double>(kTimeLimit)))};
}

std::string verdictOn(const Comparison& comparison, const WorkChange& work) {
  if (work.significant && (work.before.name.empty() || work.after.name.empty()))
    return std::string(statusOf(work));
  if (!work.significant)
    return comparison.pValue && comparison.withheld.empty() ? "within noise" : "cannot tell";
  return howWorkChanged(work);
}

/// The kernels and copies that changed most, together.
Table changedWorkTable(const Comparison& comparison) {
  constexpr std::size_t kMostRows = 15;
  std::vector<const WorkChange*> changed;
  for (const auto* list : {&comparison.kernels, &comparison.copies}) {
    for (const WorkChange& work : *list) {
      if (work.significant) changed.push_back(&work);
    }
  }
  std::ranges::stable_sort(changed, std::greater(),
                           [](const WorkChange* work) { return std::abs(work->change()); });
  Table table{
      .columns = {{"before_ns", "Before"},
                  {"after_ns", "After"},
                  {"change_ns", "Change"},
                  {"how", "How"},
                  {"name", comparison.perStep ? "Work that changed, per step" : "Work that changed"}}};
  const auto timeOf = [](const WorkChange::Side& side) {
    return side.name.empty() ? Value() : Value(rounded(side.perStep));
  };
  for (const WorkChange* work : changed) {
    table.rows.push_back({{timeOf(work->before), timeOf(work->after), Change{work->change()},
                           verdictOn(comparison, *work), Name{EventKind::Kernel, work->name()}}});
  }
  if (const std::size_t more = table.listFirst(kMostRows); more > 0)
    table.footnote = fmt::format("and {} more", more);
  return table;
}

/// Printed reports list the largest changes, and only if some kernel or copy changed beyond the noise.
Table groupChangeTable(const Comparison& comparison, const std::vector<GroupChange>& groups, const char* name,
                       const std::string& subject, std::string (*titleOf)(std::string_view)) {
  constexpr std::size_t kMostRows = 8;
  const bool changed = comparison.verdict != Verdict::Same ||
                       std::ranges::any_of(comparison.kernels, &WorkChange::significant);
  Table table{name,
              {{"before_ns", "Before"},
               {"after_ns", "After"},
               {"change_ns", "Change"},
               {"before_calls", "Calls before"},
               {"after_calls", "Calls after"},
               {"name", "", Column::Use::Scripts},
               {"label", subject + (comparison.perStep ? ", per step" : ""), Column::Use::People}}};
  for (const GroupChange& group : groups) {
    table.rows.push_back(
        {{rounded(group.times[0]), rounded(group.times[1]), Change{group.change()},
          Measure{group.calls[0], formatCalls(group.calls[0])},
          Measure{group.calls[1], formatCalls(group.calls[1])}, group.name, titleOf(group.name)},
         changed && groups.size() > 1 && table.rows.size() < kMostRows &&
             std::abs(group.change()) >= comparison.before.time / 500});
  }
  return table;
}

Record gateRecord(const GateResult& gate) {
  constexpr const char* kOutcomes[] = {"passed", "failed", "refused"};
  return {{"outcome", kOutcomes[static_cast<std::size_t>(gate.outcome)]},
          {"reason", textOrNull(gate.reason)}};
}

Table kindTable(const Comparison& comparison) {
  Table table{"kinds",
              {{"kind"},
               {"before_steps"},
               {"after_steps"},
               {"before_ns"},
               {"after_ns"},
               {"change_percent"},
               {"margin_percent"}}};
  for (const KindChange& kind : comparison.kinds) {
    const auto timeOf = [&](std::size_t side) {
      return kind.steps[side] > 0 ? Value(rounded(kind.times[side])) : Value();
    };
    table.rows.push_back(
        {.cells = {textOrNull(stepKindKey(kind.kind)), kind.steps[0], kind.steps[1], timeOf(0), timeOf(1),
                   kind.weight > 0 ? Value(100 * kind.change()) : Value(),
                   kind.margin ? Value(100 * *kind.margin) : Value()},
         .listed = false});
  }
  return table;
}

Record verdictRecord(const Comparison& comparison) {
  const auto runRecord = [&](const ComparedRun& run) {
    return Record{{"time_ns", rounded(run.time)},
                  {"samples", run.samples},
                  {"deviation_ns", comparison.perStep ? Value(rounded(run.spread)) : Value()}};
  };
  return {{"verdict", std::string(verdictKey(comparison.verdict))},
          {"headline", comparison.headline},
          {"per_step", comparison.perStep},
          {"before", runRecord(comparison.before)},
          {"after", runRecord(comparison.after)},
          {"change_percent", 100 * comparison.change},
          {"overall_change_percent", 100 * comparison.overallChange},
          {"withheld", textOrNull(comparison.withheld)},
          {"gate", comparison.gate ? Value(gateRecord(*comparison.gate)) : Value()},
          {"margin_percent", comparison.margin ? Value(100 * *comparison.margin) : Value()},
          {"p_value", optionalValue<double>(comparison.pValue)},
          {"test", comparison.test},
          {"explanations", listOf(comparison.explanations)},
          {"cautions", listOf(comparison.cautions)}};
}

std::string howSure(const Comparison& comparison) {
  if (!comparison.pValue || !comparison.kinds.empty()) return comparison.test;
  return fmt::format("{} Steps vary by {} before and {} after (standard deviation).", comparison.test,
                     displayText(rounded(comparison.before.spread)),
                     displayText(rounded(comparison.after.spread)));
}

}  // namespace

Table partChangeTable(const Comparison& comparison) {
  using enum Column::Use;
  Table table{"parts",
              {{"part", "", Scripts},
               {"idle", "", Scripts},
               {"before_ns", "Before"},
               {"after_ns", "After"},
               {"change_ns", "Change", People},
               {"label", comparison.perStep ? "Part of a step" : "Part of the run", People},
               {"site", "", Scripts}}};
  for (const PartChange& part : comparison.parts) {
    table.rows.push_back(
        {{part.key, part.idle, rounded(part.before), rounded(part.after), Change{part.after - part.before},
          (part.idle ? "Idle: " : "") + part.label, textOrNull(part.site)},
         std::max(part.before, part.after) >= comparison.before.time / 500});
  }
  return table;
}

Table operatorChangeTable(const Comparison& comparison) {
  return groupChangeTable(comparison, comparison.operators, "operators", "Operator",
                          [](std::string_view name) { return std::string(name); });
}

Table categoryChangeTable(const Comparison& comparison) {
  return groupChangeTable(comparison, comparison.categories, "categories", "Category", kernelCategoryTitle);
}

Table workChangeTable(const Comparison& comparison, EventKind kind) {
  using enum Column::Use;
  Table table{.name = kind == EventKind::Kernel ? "kernels" : "copies",
              .columns = {{"name", "Name"},
                          {"before_ns", "", Scripts},
                          {"after_ns", "", Scripts},
                          {"before_calls", "", Scripts},
                          {"after_calls", "", Scripts},
                          {"significant", "", Scripts},
                          {"before_step_ns", "", Scripts},
                          {"after_step_ns", "", Scripts},
                          {"status", "", Scripts},
                          {"before_name", "", Scripts},
                          {"verdict", "Verdict", People},
                          {"compared_before_ns", "Before", People},
                          {"compared_after_ns", "After", People},
                          {"change_ns", "Change", People},
                          {"before_step_calls", "", Scripts},
                          {"after_step_calls", "", Scripts},
                          {"compared_before_calls", "Calls before", People},
                          {"compared_after_calls", "Calls after", People}},
              .whenEmpty = "Neither run has any."};
  const auto inStep = [&](const WorkChange::Side& side) {
    return comparison.perStep ? Value(rounded(side.perStep)) : Value();
  };
  const auto callsInStep = [&](const WorkChange::Side& side) {
    return comparison.perStep ? Value(side.callsPerStep) : Value();
  };
  const auto calls = [](const WorkChange::Side& side) {
    return Measure{side.callsPerStep, formatCalls(side.callsPerStep)};
  };
  for (const WorkChange& work : kind == EventKind::Kernel ? comparison.kernels : comparison.copies) {
    table.rows.push_back(
        {.cells = {Name{kind, work.name()}, Duration{work.before.total}, Duration{work.after.total},
                   Count{work.before.calls}, Count{work.after.calls}, work.significant, inStep(work.before),
                   inStep(work.after), textOrNull(statusOf(work)), textOrNull(work.before.name),
                   verdictOn(comparison, work), rounded(work.before.perStep), rounded(work.after.perStep),
                   Change{work.change()}, callsInStep(work.before), callsInStep(work.after),
                   calls(work.before), calls(work.after)},
         .listed = false});
  }
  return table;
}

Report comparisonReport(const Comparison& comparison) {
  Blocks blocks = {verdictRecord(comparison), Sentence{comparison.headline, Sentence::Style::Strong}};
  for (const KindChange& kind : comparison.kinds)
    blocks.emplace_back(Sentence{describeKind(kind), Sentence::Style::Detail});
  for (const std::string& line : comparison.explanations)
    blocks.emplace_back(Sentence{line, Sentence::Style::Detail});
  for (const EventKind kind : {EventKind::Kernel, EventKind::Copy})
    blocks.emplace_back(workChangeTable(comparison, kind));
  blocks.emplace_back(partChangeTable(comparison));
  blocks.emplace_back(kindTable(comparison));
  blocks.emplace_back(categoryChangeTable(comparison));
  blocks.emplace_back(operatorChangeTable(comparison));
  blocks.emplace_back(changedWorkTable(comparison));
  Section sureness{.blocks = {Sentence{howSure(comparison)}}};
  for (const std::string& caution : comparison.cautions)
    sureness.blocks.emplace_back(Sentence{caution, Sentence::Style::Note});
  blocks.emplace_back(std::move(sureness));
  return {std::move(blocks)};
}

}  // namespace gpuline
