#include <CLI/CLI.hpp>

#include "app/cli/commands.h"
#include "app/cli/files_argument.h"
#include "app/cli/system.h"
#include "app/cli/window_program.h"
#include "core/model/error.h"

namespace gpuline::cli {

void addOpenCommand(CLI::App& app) {
  auto files = std::make_shared<std::vector<std::string>>();
  CLI::App* command = app.add_subcommand("open", "Start the window; the word open may be left out");
  addFilesArgument(*command, *files, "Sessions, traces or a folder of them, opened as one run");
  command->callback([files] {
    const auto window = findWindowProgram("`gpuline summary FILE` works without it.");
    if (!hasDisplay()) {
      throw Error(
          "There is no display to show the window on: neither DISPLAY nor WAYLAND_DISPLAY is set. "
          "`gpuline summary FILE` and `gpuline export FILE --format png -o OUT` work without one.");
    }
    files->insert(files->begin(), "--");
    becomeProgram(window, *files);
  });
}

}  // namespace gpuline::cli
