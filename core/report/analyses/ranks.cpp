#include "core/report/analyses/ranks.h"

#include <fmt/core.h>

#include "core/model/text.h"
#include "core/report/analysis_kind.h"
#include "core/report/trouble.h"

namespace gpuline {
namespace {

using namespace report;

std::vector<const RankRow*> ranksInScope(const RankAnalysis& analysis) {
  std::vector<const RankRow*> rows;
  for (const RankRow& row : analysis.rows) {
    if (row.inScope) rows.push_back(&row);
  }
  return rows;
}

List stepCells(const RankRow& row) {
  List cells;
  for (const RankStep& step : row.steps) {
    cells.push_back(step.span.empty() ? Value()
                                      : Value(Record{{"duration_ns", step.span.length()},
                                                     {"waiting_ns", step.waiting},
                                                     {"late_ns", step.late}}));
  }
  return cells;
}

Table tableOfRanks(std::span<const RankRow* const> ranks, bool withSteps) {
  using enum Column::Use;
  const bool startedApart =
      std::ranges::any_of(ranks, [](const RankRow* rank) { return rank->times.startedApart > 0; });
  Table table{"ranks",
              {{"label", "Rank"},
               {"rank", "", Scripts},
               {"pid", "", Scripts},
               {"collectives", "Collectives"},
               {"waiting_ns", "Waiting"},
               {"transfer_ns", "Transfer"},
               {"unknown_ns", "Unknown"},
               {"started_apart_ns", "Set aside", startedApart ? Both : Scripts},
               {"late_ns", "Late by"},
               {"times_last", "Times last"},
               {"host", "Host"},
               {"death", "", Scripts},
               {"unfinished_collective", "", Scripts},
               {"description", "Rank", Scripts},
               {"steps", "", Scripts}}};
  for (const RankRow* rank : ranks) {
    const RankState& state = rank->state;
    Row& row = table.rows.emplace_back(
        Row{{rank->label, numberOrNull(state.rank), numberOrNull(state.pid), Count{rank->times.collectives},
             Duration{rank->times.waiting, true}, Duration{rank->times.transfer, true},
             Duration{rank->times.unknown, true}, Duration{rank->times.startedApart, true},
             Duration{rank->late, true}, Count{rank->timesLast}, textOrNull(state.host),
             textOrNull(state.death), textOrNull(state.unfinishedCollective),
             rank->label + (state.host.empty() ? "" : " on " + state.host) +
                 (state.death.empty() ? "" : ", " + state.death),
             withSteps ? stepCells(*rank) : List()}});
    if (!rank->worstDelays.empty())
      row.link = {rank->worstDelays.front().span, rank->worstDelays.front().track};
  }
  return table;
}

Value bandwidthValue(const std::optional<Bandwidth>& bandwidth) {
  return bandwidth ? Value(Measure{bandwidth->bytesPerSecond, formatBandwidth(*bandwidth)}) : Value();
}

void addTrafficColumns(Table& table, Column::Use use) {
  table.columns.insert(table.columns.end(), {{"bytes", "Bytes", use},
                                             {"algorithm_bytes_per_s", "Algorithm bandwidth", use},
                                             {"bus_bytes_per_s", "Bus bandwidth", use},
                                             {"bandwidth_is_lower_bound", "", Column::Use::Scripts},
                                             {"calls_without_size", "", Column::Use::Scripts}});
}

bool isLowerBound(const Traffic& traffic) {
  return traffic.algorithmBandwidth().value_or(Bandwidth()).lowerBound ||
         traffic.busBandwidth().value_or(Bandwidth()).lowerBound;
}

void addTrafficCells(Row& row, const Traffic& traffic) {
  row.cells.insert(row.cells.end(),
                   {optionalValue<Bytes>(traffic.bytes()), bandwidthValue(traffic.algorithmBandwidth()),
                    bandwidthValue(traffic.busBandwidth()),
                    traffic.algorithmBandwidth() ? Value(isLowerBound(traffic)) : Value(),
                    Count{traffic.callsWithoutSize()}});
}

Table operationTable(const RankAnalysis& analysis) {
  Table table{"operations",
              {{"name", "Operation"},
               {"collectives", "Collectives"},
               {"waiting_ns", "Waiting"},
               {"transfer_ns", "Transfer"},
               {"unknown_ns", "Unknown"}}};
  addTrafficColumns(table, Column::Use::Scripts);
  for (const auto& [name, times] : analysis.operations) {
    table.rows.push_back({{name, Count{times.collectives}, Duration{times.waiting, true},
                           Duration{times.transfer, true}, Duration{times.unknown, true}}});
    addTrafficCells(table.rows.back(), analysis.traffic.at(name));
  }
  return table;
}

HeatMap latenessMap(std::span<const RankRow* const> ranks) {
  HeatMap map{fmt::format("Lateness in tenths of the step, over {} steps",
                          formatCount(std::ssize(ranks.front()->steps)))};
  for (const RankRow* rank : ranks) {
    map.labels.push_back(rank->label);
    auto& shares = map.rows.emplace_back();
    for (const RankStep& step : rank->steps)
      shares.push_back(step.span.lasts() ? std::optional(Share::of(step.late, step.span.length()).fraction())
                                         : std::nullopt);
  }
  return map;
}

Blocks stragglerBlocks(const RankAnalysis& analysis) {
  if (!analysis.straggler) {
    Blocks blocks = {Record{{"straggler", {}}}};
    if (std::string verdict = describeNoStraggler(analysis); !verdict.empty())
      blocks.emplace_back(Sentence{std::move(verdict)});
    return blocks;
  }
  const RankRow& row = analysis.rows[analysis.straggler->row];
  Section section{.title = describeStraggler(analysis), .key = "straggler", .warning = true};
  List doing;
  for (const Excess& excess : analysis.straggler->doing) {
    section.blocks.emplace_back(Sentence{describeExcess(excess)});
    doing.emplace_back(Record{{"kind", std::string(kindKey(excess.activity.kind))},
                              {"name", excess.activity.name},
                              {"total_ns", excess.activity.time},
                              {"typical_ns", excess.typical}});
  }
  if (std::string others = describeAlsoLate(analysis); !others.empty())
    section.blocks.emplace_back(Sentence{std::move(others)});
  section.blocks.emplace_back(Record{{"label", row.label},
                                     {"rank", numberOrNull(row.state.rank)},
                                     {"late_ns", row.late},
                                     {"doing", std::move(doing)}});
  return {std::move(section)};
}

Table clockTable(const RankAnalysis& analysis) {
  Table table{"clocks", {{"name"}, {"offset_ns"}, {"uncertainty_ns"}}};
  for (const auto& [name, fit] : analysis.clocks)
    table.rows.push_back({{name, fit.offset, numberOrNull(fit.uncertainty)}, false});
  return table;
}

Blocks hangBlocks(const Hang& hang, std::size_t rows) {
  Table waits = waitTable(hang);
  waits.listFirstWithFootnote(rows);
  Blocks blocks = {Record{{"culprits", List(hang.culprits.begin(), hang.culprits.end())},
                          {"hang", textOrNull(hang.verdict)}}};
  if (!hang.verdict.empty()) blocks.emplace_back(Sentence{hang.verdict, Sentence::Style::Strong});
  if (!hang.advice.empty()) blocks.emplace_back(Sentence{"Next: " + hang.advice});
  blocks.emplace_back(std::move(waits));
  return blocks;
}

}  // namespace

Table waitTable(const Hang& hang) {
  using enum Column::Use;
  Table table{.name = "waits",
              .columns = {{"who", "Waiting", People},
                          {"whom", "For", People},
                          {"why", "Which", People},
                          {"waiting", "", Scripts},
                          {"awaited", "", Scripts},
                          {"cause", "", Scripts},
                          {"difference", "", Scripts},
                          {"operation", "Operation"},
                          {"sequence", "Number"},
                          {"group", "", Scripts},
                          {"description", "", Scripts},
                          {"where", "Group", People}},
              .whenEmpty = "No rank is in an unfinished operation."};
  for (const Wait& wait : hang.waits) {
    table.rows.push_back(
        {.cells = {rankList(wait.waiting), wait.awaited.empty() ? Value() : Value(rankList(wait.awaited)),
                   wait.awaited.empty() ? Value() : Value(describeCause(wait)),
                   List(wait.waiting.begin(), wait.waiting.end()),
                   List(wait.awaited.begin(), wait.awaited.end()), std::string(causeKey(wait.cause)),
                   textOrNull(wait.difference), wait.operation, wait.sequence, wait.group,
                   textOrNull(wait.description), describeGroup(wait)},
         .link = Link::to(wait.entry)});
  }
  return table;
}

Table rankTable(const RankAnalysis& analysis) { return tableOfRanks(ranksInScope(analysis), false); }

bool hasCollectiveSizes(const RankAnalysis& analysis) {
  return std::ranges::any_of(analysis.groups,
                             [](const GroupTraffic& group) { return group.traffic.bytes().has_value(); });
}

Table groupTable(const RankAnalysis& analysis) {
  Table table{"groups", {{"operation", "Operation"}, {"size", "Ranks"}, {"collectives", "Collectives"}}};
  addTrafficColumns(table, Column::Use::Both);
  table.columns.push_back({"group", "Group"});
  std::vector<GroupTraffic> groups = analysis.groups;
  std::ranges::stable_sort(groups, std::greater(),
                           [](const GroupTraffic& group) { return group.traffic.bytes(); });
  for (const GroupTraffic& group : groups) {
    Row& row = table.rows.emplace_back(
        Row{{group.operation, optionalValue<Count>(group.size), Count{group.collectives}}});
    addTrafficCells(row, group.traffic);
    row.cells.push_back(textOrNull(group.group));
  }
  return table;
}

std::string describeTraffic(const RankAnalysis& analysis) {
  if (analysis.groups.empty()) return {};
  if (!hasCollectiveSizes(analysis))
    return "The trace gives no sizes for its collectives, so their bandwidth is unknown. PyTorch's profiler "
           "records "
           "them, and so does gpuline record, from NCCL's NVTX ranges.";
  std::int64_t withoutSize = 0;
  bool lowerBound = false;
  for (const GroupTraffic& group : analysis.groups) {
    withoutSize += group.traffic.callsWithoutSize();
    lowerBound = lowerBound || isLowerBound(group.traffic);
  }
  std::string text =
      lowerBound ? "A bandwidth with ≥ is a lower bound: its time may include waiting for other ranks." : "";
  if (withoutSize > 0)
    text += fmt::format("{}Bytes and bandwidths leave out {} of unknown size.", text.empty() ? "" : " ",
                        formatCount(withoutSize, "call", "calls"));
  return text;
}

Report rankReport(const RankAnalysis& analysis, std::size_t rows, bool forJson) {
  std::vector<const RankRow*> shown = ranksInScope(analysis);
  Blocks blocks = hangBlocks(analysis.hang, rows);
  append(blocks, stragglerBlocks(analysis));
  // Not from a list in braces, which would copy a cell for each step of each rank.
  Section forScripts{.listed = false};
  forScripts.blocks.emplace_back(tableOfRanks(shown, forJson));
  blocks.emplace_back(std::move(forScripts));
  const std::size_t all = shown.size();
  if (rows > 0 && all > rows) {
    std::ranges::stable_sort(shown, std::greater(), &RankRow::late);
    shown.resize(rows);
  }
  Table listed = tableOfRanks(shown, false);
  listed.name.clear();
  if (shown.size() < all)
    listed.footnote = fmt::format("and {} less late; --rows 0 lists all", all - shown.size());
  if (!analysis.hang.fromDumps || !analysis.operations.empty()) blocks.emplace_back(std::move(listed));
  blocks.emplace_back(Record{{"steps", listOf(analysis.stepNames)}, {"limits", listOf(analysis.limits)}});
  blocks.emplace_back(Section{analysis.operations.empty() ? "" : "By operation, summed over ranks",
                              {operationTable(analysis)}});
  Table groups = groupTable(analysis);
  groups.listFirstWithFootnote(rows);
  blocks.emplace_back(Section{.title = "Bytes by group, summed over ranks",
                              .blocks = {std::move(groups)},
                              .listed = hasCollectiveSizes(analysis)});
  const bool anyMatched =
      std::ranges::any_of(analysis.rows, [](const RankRow& row) { return row.timesSplit > 0; });
  if (analysis.stepNames.size() > 1 && anyMatched && !shown.empty()) blocks.emplace_back(latenessMap(shown));
  blocks.emplace_back(clockTable(analysis));
  const auto say = [&](const std::string& text) {
    if (!text.empty()) blocks.emplace_back(Section{.blocks = {Sentence{text}}});
  };
  if (shown.empty() && !analysis.hang.fromDumps) {
    say("This run has no ranks, and no process that used a GPU.");
  } else {
    say(analysis.clockNote);
    for (const std::string& limit : analysis.limits) say(limit);
    say(describeTraffic(analysis));
  }
  append(blocks, diagnosisBlocks(analysis.diagnoses));
  return {std::move(blocks),
          analysis.rows.size() < 2 && !hasCollectiveSizes(analysis) && !analysis.hang.fromDumps};
}

AnalysisKind ranksAnalysis() {
  return {.name = "ranks",
          .title = "Ranks",
          .description = "Say which rank held the others up, hung or died",
          .rows = 32,
          .make =
              [](const ScopeResults& results, const ReportOptions& options) {
                return rankReport(*results.ranks(options.progress), options.rows, options.forJson);
              },
          .inWindow = false};
}

}  // namespace gpuline
