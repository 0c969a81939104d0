#include <CLI/CLI.hpp>
#include <ostream>

#include "app/cli/commands.h"
#include "app/cli/export_png.h"
#include "app/cli/files_argument.h"
#include "app/cli/outputs.h"
#include "app/cli/report_flags.h"
#include "app/cli/terminal.h"
#include "core/analysis/derived_tracks.h"
#include "core/export/exports.h"
#include "core/io/database.h"
#include "core/report/html_report.h"
#include "core/timeline/svg_picture.h"

namespace gpuline::cli {
namespace {

struct ExportOptions {
  std::vector<std::string> files;
  std::string format;
  std::string output;
  ScopeFlags times;
  bool force = false;
  Included included;
  PictureOptions picture;
};

void writeEvents(const Session& session, TimeSpan range, const std::string& format, PendingOutput& output) {
  TerminalProgress progress("Writing");
  const ExportSource source(session, range, progress.callback());
  if (format == "sqlite") {
    try {
      return exportSqlite(source, output.draft());
    } catch (const DatabaseError& error) {
      output.fail(error.what());
    }
  }
  writeStream(output, [&](std::ostream& out) {
    (format == "chrome" ? exportChrome : format == "perfetto" ? exportPerfetto : exportCsv)(source, out);
  });
}

std::string pageOf(const SessionPtr& session, TimeSpan range, const ExportOptions& options) {
  TerminalProgress progress("Analysing");
  const std::filesystem::path first = absolutePath(options.files.front()).lexically_normal();
  const std::string title = (first.has_filename() ? first : first.parent_path()).filename().string();
  if (options.format == "html") return htmlReport(session, {range}, title, progress.callback());
  const auto times = std::make_shared<const std::vector<DeviceTime>>(
      measureDevices(*session, {.idleMaps = true, .progress = progress.callback()}));
  return timelineSvg(withDerivedTracks(session, progress.callback()), range,
                     {.width = options.picture.width,
                      .dark = options.picture.theme == "dark",
                      .caption = title,
                      .times = times});
}

void runExport(ExportOptions options) {
  options.times.check();
  refuseInputAsOutput(options.files, options.output);
  if (options.format == "png") {
    {
      const PendingOutput check(options.output, options.force);
    }
    options.picture.from = options.times.request.from;
    options.picture.to = options.times.request.to;
    options.picture.arguments = options.included.arguments;
    exportPng(options.files, options.output, options.picture);
  }
  PendingOutput output(options.output, options.force);
  const SessionPtr whole = loadArguments(options.files);
  warnIfPartial(*whole);
  const SessionPtr session = forSending(whole, options.included);
  const TimeSpan range = options.times.scopeIn(*session).span;
  if (options.format == "html" || options.format == "svg") {
    writeStream(output, [&](std::ostream& out) { out << pageOf(session, range, options); });
  } else {
    writeEvents(*session, range, options.format, output);
  }
  output.publish();
  std::fprintf(stderr, "Wrote %s\n", quotedPath(options.output).c_str());
}

}  // namespace

void addExportCommand(CLI::App& app) {
  auto options = std::make_shared<ExportOptions>();
  CLI::App* command = app.add_subcommand(
      "export", "Write a run in another format, without its arguments, environment or output");
  addFilesArgument(*command, options->files)->required();
  command->add_option("--format", options->format, "The format to write")
      ->required()
      ->check(CLI::IsMember({"chrome", "perfetto", "sqlite", "csv", "html", "png", "svg"}));
  command->add_option("-o,--output", options->output, "The file to write")->required();
  command->add_flag("--force", options->force, "Replace the output if it exists");
  options->times.addTimesTo(*command);
  addIncludeFlag(*command, options->included);
  command->add_option("--width", options->picture.width, "A picture's width in pixels")
      ->check(CLI::Range(400, 16'000))
      ->capture_default_str();
  command->add_option("--theme", options->picture.theme, "A picture's colours")
      ->check(CLI::IsMember({"light", "dark"}))
      ->capture_default_str();
  command->callback([options] { runExport(*options); });
}

}  // namespace gpuline::cli
