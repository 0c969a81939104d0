#include "core/report/trouble.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "core/analysis/summary.h"
#include "core/model/names.h"
#include "core/model/text.h"
#include "core/report/render/renderers.h"
#include "core/report/render/text_layout.h"

namespace gpuline {
namespace {

using namespace report;

bool died(const Process& process) { return process.signal || process.exitCode.value_or(0) != 0; }

/// One row for each thread or stream, with repeats of a name counted.
void addUnfinished(std::vector<Row>& rows, std::string title, const std::vector<Unfinished>& items,
                   std::string_view separator) {
  constexpr std::size_t kMostPlaces = 8;
  constexpr std::size_t kMostNames = 8;
  std::map<std::string, std::vector<std::pair<std::string, std::int64_t>>> byPlace;
  for (const Unfinished& item : items) {
    auto& runs = byPlace[item.place];
    if (runs.empty() || runs.back().first != item.name) runs.emplace_back(item.name, 0);
    ++runs.back().second;
  }
  std::size_t shown = 0;
  for (const auto& [place, runs] : byPlace) {
    if (++shown > kMostPlaces) {
      rows.push_back({{"", fmt::format("and on {} more", byPlace.size() - kMostPlaces)}});
      break;
    }
    std::string line = place.empty() ? "" : place + ": ";
    std::int64_t hidden = 0;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (i >= kMostNames) {
        hidden += runs[i].second;
        continue;
      }
      if (i > 0) line += separator;
      line += runs[i].first.starts_with("void ") ? shortKernelName(runs[i].first) : runs[i].first;
      if (runs[i].second > 1) line += " ×" + formatCount(runs[i].second);
    }
    if (hidden > 0) line += fmt::format(", and {} more", formatCount(hidden));
    rows.push_back({{std::exchange(title, {}), line}});
  }
}

std::string endingOf(const Process& process) {
  if (process.signal) return "was ended by " + signalName(*process.signal);
  return process.exitCode ? fmt::format("exited with status {}", *process.exitCode) : "ended";
}

std::string describeSamplingCount(const Flaw& flaw, std::int64_t count) {
  if (flaw.name == "host_stacks_incomplete")
    return formatCount(count, "incomplete stack", "incomplete stacks");
  if (flaw.name == "host_stacks_unnamed") return formatCount(count, "stack", "stacks") + " without names";
  if (flaw.name == "host_waits_unseen") return formatCount(count, "wait", "waits") + " too short to sample";
  if (flaw.name == "host_python_unread")
    return formatCount(count, "unread Python stack", "unread Python stacks");
  return formatCount(count, "lost sample", "lost samples");
}

}  // namespace

bool isSamplingFlaw(const Flaw& flaw) { return flaw.name.starts_with("host_"); }

Blocks postMortemBlocks(const Session& session) {
  constexpr int kMostProcesses = 8;
  Blocks blocks;
  int shown = 0;
  for (const Process& process : session.processes()) {
    Table table{.columns = {{"what"}, {"names"}}, .header = false};
    addUnfinished(table.rows, "Open ranges", process.openRanges, " > ");
    addUnfinished(table.rows, "Still in call", process.openCalls, " > ");
    addUnfinished(table.rows, "In flight", process.inFlight, ", ");
    if (!process.firstFailedCall.empty() && (died(process) || !table.rows.empty()))
      table.rows.push_back({{"First failed call", process.firstFailedCall}});
    if (table.rows.empty() || ++shown > kMostProcesses) continue;
    blocks.emplace_back(Section{
        .title = fmt::format("When process {} ({}) {}", process.pid ? std::to_string(*process.pid) : "?",
                             elide(process.command, 40), endingOf(process)),
        .blocks = {std::move(table)},
        .warning = true});
  }
  if (shown > kMostProcesses) {
    blocks.emplace_back(
        Sentence{fmt::format("{} more processes left work unfinished; `gpuline summary --json` lists them.",
                             shown - kMostProcesses)});
  }
  return blocks;
}

bool anyProcessDied(const Session& session) { return std::ranges::any_of(session.processes(), died); }

Blocks lastOutputBlocks(const Session& session, std::size_t lines) {
  const std::size_t chunks = 8 * lines;
  std::string output;
  for (const ConsoleChunk& chunk :
       session.console(session.consoleChunks() - std::min(session.consoleChunks(), chunks))) {
    if (chunk.stream != ConsoleStream::Input) output += chunk.bytes;
  }
  Section section{"Last output"};
  for (std::string_view rest = output; section.blocks.size() < lines;) {
    rest = rest.substr(0, rest.find_last_not_of("\r\n") + 1);
    if (rest.empty()) break;
    const std::size_t start = rest.find_last_of("\r\n") + 1;
    section.blocks.emplace_back(Sentence{elide(rest.substr(start), 200), Sentence::Style::Output});
    rest = rest.substr(0, start);
  }
  std::ranges::reverse(section.blocks);
  return section.blocks.empty() ? Blocks() : Blocks{std::move(section)};
}

Blocks diagnosisBlocks(std::span<const Diagnosis> diagnoses) {
  Blocks blocks = {Record{{"diagnoses", List()}}};
  for (const Diagnosis& diagnosis : diagnoses) {
    Section section{.title = fmt::format("[{}] {}", diagnosis.code, diagnosis.message),
                    .key = "diagnoses",
                    .warning = true};
    section.blocks.emplace_back(Record{{"code", diagnosis.code},
                                       {"pid", numberOrNull(diagnosis.pid)},
                                       {"message", diagnosis.message},
                                       {"advice", diagnosis.advice},
                                       {"evidence", listOf(diagnosis.evidence)}});
    for (const std::string& evidence : diagnosis.evidence)
      section.blocks.emplace_back(Sentence{"Evidence: " + evidence});
    if (!diagnosis.advice.empty()) section.blocks.emplace_back(Sentence{"Next: " + diagnosis.advice});
    blocks.emplace_back(std::move(section));
  }
  return blocks;
}

Blocks troubleBlocks(const Session& session) {
  Blocks blocks = diagnosisBlocks(session.diagnoses());
  Record counts;
  Section section{.title = "Dropped, skipped or repaired", .warning = true};
  std::string sampling;
  for (const auto& [flaw, count] : session.flaws()) {
    counts.push_back({flaw.name, count});
    if (isSamplingFlaw(flaw)) {
      sampling += (sampling.empty() ? "" : ", ") + describeSamplingCount(flaw, count);
    } else {
      section.blocks.emplace_back(
          Sentence{fmt::format("{}: {}. {}", flaw.name, formatCount(count), flaw.explanation)});
    }
  }
  blocks.emplace_back(Record{{"counters", std::move(counts)}});
  if (!section.blocks.empty()) blocks.emplace_back(std::move(section));
  if (!sampling.empty()) {
    blocks.emplace_back(
        Section{.blocks = {Sentence{fmt::format("CPU sampling had {}. `gpuline host` says more.", sampling),
                                    Sentence::Style::Note}}});
  }
  return blocks;
}

std::string partialWarning(const Session& session, std::size_t width) {
  const SessionState state = stateOf(session);
  if (state == SessionState::Complete) return {};
  const std::string trouble = toText(troubleBlocks(session), {width});
  return fmt::format("gpuline: this run is {}.\n{}{}",
                     state == SessionState::Empty ? "empty"
                     : session.growing()          ? "still being recorded"
                                                  : "partial",
                     trouble.empty() ? "" : "\n", trouble);
}

}  // namespace gpuline
