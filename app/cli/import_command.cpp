#include <CLI/CLI.hpp>

#include "app/cli/commands.h"
#include "app/cli/files_argument.h"
#include "app/cli/outputs.h"
#include "app/cli/terminal.h"
#include "core/export/session_copy.h"
#include "core/report/analyses/summary/summary.h"
#include "core/store/session_writer.h"

namespace gpuline::cli {
namespace {

void writeSessionFile(const Session& session, const PendingOutput& output) {
  TerminalProgress terminal("Writing");
  const Progress progress = terminal.callback();
  const auto writer = SessionWriter::create(
      output.draft(), {.replace = true, .draft = true, .label = quotedPath(output.target())});
  copySession(session, TimeSpan::all(), *writer, progress);
  writer->finish([&] { progress(1); });
}

}  // namespace

void addImportCommand(CLI::App& app) {
  struct Options {
    std::vector<std::string> files;
    std::string output;
    bool force = false;
    bool forSending = false;
    Included included;
  };
  auto options = std::make_shared<Options>();
  CLI::App* command =
      app.add_subcommand("import", "Save traces as one session file, which is small and opens at once");
  addFilesArgument(*command, options->files)->required();
  command->add_option("-o,--output", options->output, "The session file to write")->required();
  command->add_flag("--force", options->force, "Replace the output if it exists");
  CLI::Option* sending = command->add_flag("--for-sending", options->forSending,
                                           "Leave out the program's arguments, environment and output");
  addIncludeFlag(*command, options->included)->needs(sending);
  command->callback([options] {
    refuseInputAsOutput(options->files, options->output);
    PendingOutput output(options->output, options->force);
    SessionPtr session = loadArguments(options->files);
    if (options->forSending) session = forSending(session, options->included);
    writeSessionFile(*session, output);
    publishSession(output);
    const std::string summary = briefSummaryText(*session, textWidth(stderr));
    std::fprintf(stderr, "%s\nWrote %s\n", summary.c_str(), quotedPath(options->output).c_str());
    if (!session->attached().empty())
      std::fprintf(stderr, "The attached counters are not in that file. Open their own files beside it.\n");
  });
}

}  // namespace gpuline::cli
