#include <CLI/CLI.hpp>

#include "app/cli/commands.h"
#include "app/cli/files_argument.h"
#include "app/cli/report_flags.h"
#include "app/cli/terminal.h"
#include "core/findings/remedies.h"
#include "core/report/analysis_kind.h"
#include "core/report/what_if_report.h"

namespace gpuline::cli {
namespace {

struct WhatIfOptions {
  std::vector<std::string> files;
  bool graphs = false;
  std::vector<std::string> scalings;
  std::vector<std::string> fixes;
  std::size_t rows = 10;
  ScopeFlags scope;
  OutputFlags output;
};

Changes changesIn(const WhatIfOptions& options) {
  Changes changes{.fixes = options.fixes, .graphs = options.graphs};
  try {
    for (const std::string& text : options.scalings) changes.scalings.push_back(parseScaling(text));
  } catch (const Error& mistake) {
    throw CLI::ValidationError("--scale", mistake.what());
  }
  return changes;
}

void runWhatIf(const WhatIfOptions& options) {
  options.scope.check();
  const Changes changes = changesIn(options);
  const SessionPtr session = loadArguments(options.files);
  warnIfPartial(*session);
  const ScopeResults results(session, options.scope.scopeIn(*session));
  const Prediction prediction = results.predict(changes, TerminalProgress("Replaying").callback());
  report::Report report{scopeBlocks(*session, results.scope())};
  report::append(
      report.blocks,
      whatIfReport(*session, prediction, !changes.empty(), options.output.csv ? 0 : options.rows).blocks);
  options.output.print(report);
}

}  // namespace

void addWhatIfCommand(CLI::App& app) {
  auto options = std::make_shared<WhatIfOptions>();
  std::vector<std::string> codes;
  for (const Remedy& remedy : remedies()) codes.emplace_back(remedy.code);
  CLI::App* command = app.add_subcommand(
      "whatif", "Predict how much time a change would save, by simulating the run with it");
  addFilesArgument(*command, options->files)->required();
  command->add_flag("--graphs", options->graphs, "Launch each step's work as a CUDA graph");
  command
      ->add_option("--scale", options->scalings,
                   "Make the kernels, copies, ranges, calls and functions whose name matches REGEX take "
                   "FACTOR times as long")
      ->type_name("REGEX=FACTOR")
      ->allow_extra_args(false);
  command
      ->add_option("--fix", options->fixes,
                   "Predict the effect of following the advice of the finding with this code")
      ->type_name("CODE")
      ->check(CLI::IsMember(codes).description(""))
      ->allow_extra_args(false);
  options->output.addTo(*command);
  command->add_option("--rows", options->rows, "Steps to list; 0 for all")->capture_default_str();
  options->scope.addTo(*command);
  command->callback([options] { runWhatIf(*options); });
}

}  // namespace gpuline::cli
