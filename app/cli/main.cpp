#include <CLI/CLI.hpp>
#include <cstdio>
#include <filesystem>

#include "app/cli/commands.h"
#include "app/cli/system.h"
#include "core/model/error.h"
#include "core/model/text.h"
#include "core/platform/platform.h"
#include "core/store/damage.h"

namespace {

constexpr int kFailed = 1;

/// The arguments, last first as CLI11 wants them. A bare `gpuline`, or `gpuline FILE`, means `gpuline open`.
std::vector<std::string> withOpenImplied(const CLI::App& app, int argc, char** argv) {
  std::vector<std::string> words(std::make_reverse_iterator(argv + argc),
                                 std::make_reverse_iterator(argv + 1));
  const std::string first = words.empty() ? "." : words.back();
  const bool command =
      !app.get_subcommands([&](const CLI::App* sub) { return sub->check_name(first); }).empty();
  // A plain word that names no file is more likely a mistyped command.
  std::error_code ignored;
  const bool file =
      first.find_first_of("./\\*") != std::string::npos || std::filesystem::exists(first, ignored);
  if (!command && file && !first.starts_with('-')) words.emplace_back("open");
  return words;
}

/// Cuts off what follows `record ... --`. It must reach the program as typed, and CLI11 would split "[a,b]".
std::vector<std::string> takeProgram(int& argc, char** argv) {
  char** const end = argv + argc;
  char** const dashes = std::find(argv, end, std::string_view("--"));
  if (dashes == end || argv[1] != std::string_view("record")) return {};
  argc = static_cast<int>(dashes - argv);
  return {dashes + 1, end};
}

int runCommandLine(int argc, char** argv) {
  using namespace gpuline::cli;
  if (argc > 0 && std::filesystem::path(argv[0]).stem() == "nvprof")
    return runNvprof({argv + 1, argv + argc});
  if (argc > 1 && argv[1] == std::string_view("nvprof")) return runNvprof({argv + 2, argv + argc});
  CLI::App app("Records CUDA programs, and opens GPU traces.", "gpuline");
  app.set_version_flag("--version", "gpuline " GPULINE_VERSION);
  app.require_subcommand(1);
  app.allow_windows_style_options(false);  // A word that starts with a slash is a path.
  int status = 0;
  addOpenCommand(app);
  addRecordCommand(app, status, takeProgram(argc, argv));
  addImportCommand(app);
  addAnalysisCommands(app);
  addKernelCommand(app);
  addDiffCommand(app, status);
  addWhatIfCommand(app);
  addSqlCommand(app);
  addExportCommand(app);
  addDoctorCommand(app, status);
  app.add_subcommand("nvprof", "Take nvprof's options, and print as it did");

  try {
    app.parse(withOpenImplied(app, argc, argv));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    std::fprintf(stderr, "gpuline: %s\nSee `gpuline %s--help`.\n", gpuline::printable(error.what()).c_str(),
                 chosen.empty() ? "" : (chosen.front()->get_name() + " ").c_str());
    if (!chosen.empty()) tellViewerOfMistake(*chosen.front(), error.what());
    return kStatusWrongUsage;
  }
  return status;
}

int runAndReportFailure(int argc, char** argv) {
  try {
    return gpuline::retryingAfterDamage([&] { return runCommandLine(argc, argv); });
  } catch (const gpuline::Cancelled&) {
    std::fputs("gpuline: cancelled.\n", stderr);
  } catch (const std::bad_alloc&) {
    std::fputs("gpuline: out of memory.\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpuline: %s\n", error.what());
  }
  return kFailed;
}

}  // namespace

int main(int argc, char** argv) {
  gpuline::cli::prepareTerminal();
  const int status = runAndReportFailure(argc, argv);
  // Now that the work has cleaned up. A shell ends a loop at Ctrl-C only if the command died of it, so this
  // holds too where the signal came too late to cancel anything.
  const int signal = gpuline::cli::cancellingSignal();
  if (signal != 0) gpuline::exitProcess(gpuline::cli::dieOf(signal));
  // A negative status is a signal that ended a recorded program.
  gpuline::exitProcess(status < 0 ? gpuline::cli::dieOf(-status) : status);
}
