#pragma once

#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace gpuline::cli {

inline constexpr int kStatusWrongUsage = 2;

// Each adds its subcommand, whose callback does the work and sets any `status` that is not 0.
// An Error that escapes a callback is printed, and gives status 1.
void addOpenCommand(CLI::App& app);
/// `program` is what followed `--`.
void addRecordCommand(CLI::App& app, int& status, std::vector<std::string> program);
void addDoctorCommand(CLI::App& app, int& status);
void addImportCommand(CLI::App& app);
/// One for each registered analysis.
void addAnalysisCommands(CLI::App& app);
void addDiffCommand(CLI::App& app, int& status);
void addKernelCommand(CLI::App& app);
void addWhatIfCommand(CLI::App& app);
void addSqlCommand(CLI::App& app);
void addExportCommand(CLI::App& app);

/// Takes nvprof's own command line, without its name, and gives the status.
int runNvprof(const std::vector<std::string>& words);

/// If `command` is a `record` that a window has started, tells that window why it was refused.
void tellViewerOfMistake(const CLI::App& command, const std::string& mistake);

}  // namespace gpuline::cli
