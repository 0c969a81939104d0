#include "core/report/analyses/summary/summary.h"

#include <fmt/core.h>

#include "core/counters/device_memory.h"
#include "core/counters/unified_memory.h"
#include "core/model/allocator_facts.h"
#include "core/model/recorded_names.h"
#include "core/model/run_facts.h"
#include "core/model/sampled_process.h"
#include "core/model/text.h"
#include "core/ranks/hang.h"
#include "core/report/analysis_kind.h"
#include "core/report/render/renderers.h"
#include "core/report/trouble.h"

namespace gpuline {
namespace {

using namespace report;

struct NameTableKind {
  const char* name;
  const char* title;
  EventKind kind;
};

Table tableByName(const NameTableKind& of, const std::vector<NameStatistics>& statistics, std::size_t rows,
                  std::int64_t unlisted = 0) {
  using enum Column::Use;
  Table table{.name = of.name,
              .columns = {{"share", "Share", People},
                          {"total_ns", "Total"},
                          {"calls", "Calls"},
                          {"mean_ns", "Mean", People},
                          {"min_ns", "Min"},
                          {"max_ns", "Max"},
                          {"bytes", "Bytes"},
                          {"name", of.title}}};
  double whole = 0;
  for (const NameStatistics& row : statistics) whole += static_cast<double>(row.total.value_or(0));
  for (const NameStatistics& row : statistics) {
    const auto mean = row.total && row.calls > 0 ? std::optional(*row.total / row.calls) : std::nullopt;
    table.rows.push_back(
        {{row.total ? Value(Share{static_cast<double>(*row.total), whole, true}) : Value(),
          optionalValue<Duration>(row.total), Count{row.calls}, optionalValue<Duration>(mean),
          optionalValue<Duration>(row.shortest), optionalValue<Duration>(row.longest),
          optionalValue<Bytes>(row.bytes), Name{of.kind, row.name}}});
  }
  if (!movesBytes(of.kind)) table.remove("bytes");
  // Ranges nest, so their shares would not add up to anything.
  if (of.kind == EventKind::Range) table.remove("share");
  unlisted += static_cast<std::int64_t>(table.listFirst(rows));
  if (unlisted > 0) table.footnote = fmt::format("… and {} more", formatCount(unlisted));
  return table;
}

Record totalsRecord(const Session& session, const Summary& summary) {
  static constexpr const char* kStates[] = {"complete", "partial", "empty"};
  Record totals;
  for (const auto& [key, field] : kTotalKeys)
    totals.push_back({std::string(key), numberOrNull(summary.totals.*field)});
  return {{"state", kStates[static_cast<int>(summary.state)]},
          {"source", session.run().source},
          {"simulated", session.run().simulated},
          {"totals", std::move(totals)}};
}

List printedCounters(const Session& session, const Scope& scope) {
  List kernels;
  for (const Aggregate& aggregate : scope.aggregates(session)) {
    if (aggregate.kind != EventKind::Kernel || aggregate.attributes.empty()) continue;
    Record values;
    for (const Attribute& attribute : aggregate.attributes)
      std::visit([&](const auto& value) { values.push_back({attribute.key, value}); }, attribute.value);
    kernels.emplace_back(
        Record{{"name", aggregate.name}, {"calls", aggregate.calls}, {"values", std::move(values)}});
  }
  return kernels;
}

Table processTable(const Session& session, const Scope& scope) {
  const auto namesOf = [](const std::vector<Unfinished>& items) {
    List names;
    for (const Unfinished& item : items) names.emplace_back(item.name);
    return names;
  };
  Table table{"processes",
              {{"pid"},
               {"command"},
               {"rank"},
               {"exit_code"},
               {"signal"},
               {"open_ranges"},
               {"in_flight"},
               {"open_calls"},
               {"first_failed_call"}}};
  for (ProcessId id = 0; id < session.processes().size(); ++id) {
    const Process& process = session.processes()[id];
    if (!scope.hasProcess(id) || isOnlySampled(process)) continue;
    table.rows.push_back(
        {.cells = {numberOrNull(process.pid), textOrNull(process.command), numberOrNull(process.rank),
                   numberOrNull(process.exitCode), numberOrNull(process.signal), namesOf(process.openRanges),
                   namesOf(process.inFlight), namesOf(process.openCalls),
                   textOrNull(process.firstFailedCall)},
         .listed = false});
  }
  return table;
}

/// Memory snapshots and flight-recorder dumps have no GPU work, and tell something else.
Blocks dumpBlocks(const ScopeResults& results, const ReportOptions& options) {
  const Session& session = *results.session();
  if (options.forJson || !session.tracksOf(TrackKind::Stream).empty()) return {};
  Section section;
  // Where ranks wait, a diagnosis says so.
  if (const Hang hang = findHang(session); hang.fromDumps && hang.waits.empty())
    section.blocks.emplace_back(Sentence{hang.verdict});
  if (std::ranges::count(session.tracks(), kAllocatorTrack, &Track::name) > 0) {
    for (const DeviceMemory& memory : *results.deviceMemory(options.progress)) {
      section.blocks.emplace_back(
          Sentence{fmt::format("GPU {} had up to {} allocated and {} reserved.", memory.gpu,
                               formatBytes(memory.peak.bytes), formatBytes(memory.reserved.value_or(0)))});
    }
    section.blocks.emplace_back(
        Sentence{"A snapshot has only memory. `gpuline memory` says which lines held it."});
  }
  return section.blocks.empty() ? Blocks() : Blocks{std::move(section)};
}

Report summaryReport(const ScopeResults& results, const ReportOptions& options) {
  using enum EventKind;
  const Session& session = *results.session();
  const Scope& scope = results.scope();
  const Summary& summary = *results.summary(options.progress);
  Blocks blocks = {totalsRecord(session, summary), overviewTable(session, scope, summary)};
  append(blocks, dumpBlocks(results, options));
  blocks.emplace_back(kernelTable(summary, options.rows));
  blocks.emplace_back(tableByName({"graphs", "Whole graph", Graph}, summary.graphs, options.rows));
  blocks.emplace_back(tableByName({"copies", "Copy or memset", Copy}, summary.copies, options.rows));
  Table unified =
      tableByName({"unified_memory", "Unified memory", Migration}, summary.migrations, options.rows);
  if (unified.footnote.empty() &&
      std::ranges::count(summary.migrations, recorded::kGpuFaults, &NameStatistics::name) > 0)
    unified.footnote = "For GPU page faults, each call stands for a group of faults.";
  blocks.emplace_back(std::move(unified));
  blocks.emplace_back(tableByName({"api_calls", "API call", RuntimeCall}, summary.apiCalls, options.rows));
  if (!options.forJson) {
    // There may be millions, so JSON has none, and only those that are listed are read.
    const std::size_t most = options.rows == 0 ? std::numeric_limits<std::size_t>::max() : options.rows;
    const NameTable ranges = costliestByName(session, Range, {most, most}, scope, options.progress);
    blocks.emplace_back(
        tableByName({"ranges", "Range", Range}, ranges.rows, options.rows, ranges.otherNames()));
  }
  blocks.emplace_back(Record{{"kernel_counters", printedCounters(session, scope)}});
  blocks.emplace_back(processTable(session, scope));
  append(blocks, postMortemBlocks(session));
  if (anyProcessDied(session)) append(blocks, lastOutputBlocks(session, 5));
  append(blocks, troubleBlocks(session));
  const RunFacts facts = runFactsOf(session.run());
  blocks.emplace_back(Record{{"note", optionalValue<std::string>(facts.note)},
                             {"output_not_kept", optionalValue<std::string>(facts.outputNotKept)}});
  return {std::move(blocks)};
}

}  // namespace

Table kernelTable(const Summary& summary, std::size_t rows) {
  return tableByName({"kernels", "Kernel", EventKind::Kernel}, summary.kernels, rows);
}

std::string briefSummaryText(const Session& session, std::size_t width) {
  const Summary summary = summarise(session);
  Blocks blocks = {overviewTable(session, {}, summary, true), kernelTable(summary, 5)};
  append(blocks, postMortemBlocks(session));
  append(blocks, troubleBlocks(session));
  return toText(blocks, {width});
}

AnalysisKind summaryAnalysis() {
  return {.name = "summary",
          .title = "Summary",
          .description = "Print totals, the kernels that take the most time, and what went wrong",
          .make = summaryReport,
          .reportsState = true,
          .inHtml = false,
          .inWindow = false};
}

}  // namespace gpuline
