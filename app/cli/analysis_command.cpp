#include "app/cli/analysis_command.h"

#include <CLI/CLI.hpp>

#include "app/cli/commands.h"
#include "app/cli/files_argument.h"
#include "app/cli/terminal.h"

namespace gpuline::cli {
namespace {

void runAnalysis(const AnalysisKind& kind, const AnalysisCommand& arguments) {
  arguments.scope.check();
  if (arguments.runInstead && arguments.runInstead()) return;
  const SessionPtr session = loadArguments(arguments.files);
  // A report that calls a run complete must not have passed over damage in what it had no need to read.
  if (kind.reportsState) checkWholeFiles(*session);
  if (!kind.reportsState || arguments.output.csv) warnIfPartial(*session);
  const ScopeResults results(session, arguments.scope.scopeIn(*session));
  // CSV has every row.
  const std::size_t rows = arguments.output.csv ? 0 : arguments.rows;
  const report::Report report =
      kind.reportOn(results, {rows, arguments.output.json, TerminalProgress("Analysing").callback(),
                              arguments.by, arguments.onlyIdle});
  if (arguments.alsoWrite) arguments.alsoWrite(results);
  arguments.output.print(report);
}

}  // namespace

void addAnalysisCommands(CLI::App& app) {
  for (const AnalysisKind& kind : analysisKinds()) {
    if (!kind.inTerminal) continue;
    auto arguments = std::make_shared<AnalysisCommand>(AnalysisCommand{.rows = kind.rows});
    CLI::App* command = app.add_subcommand(std::string(kind.name), std::string(kind.description));
    if (!kind.alias.empty()) command->alias(std::string(kind.alias));
    addFilesArgument(*command, arguments->files)->required();
    arguments->output.addTo(*command);
    command->add_option("--rows", arguments->rows, "Rows to list in each table; 0 for all")
        ->capture_default_str();
    if (!kind.groupings.empty()) {
      arguments->by = kind.groupings.front();
      command->add_option("--by", arguments->by, "What to group the rows by")
          ->check(CLI::IsMember(std::vector<std::string>(kind.groupings.begin(), kind.groupings.end())))
          ->capture_default_str();
    }
    arguments->scope.addTo(*command);
    if (kind.name == "ranks") addDigests(*command, *arguments);
    if (kind.name == "host") addHostFlags(*command, *arguments);
    command->callback([&kind, arguments] { runAnalysis(kind, *arguments); });
  }
}

}  // namespace gpuline::cli
