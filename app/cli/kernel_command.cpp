#include <CLI/CLI.hpp>

#include "app/cli/commands.h"
#include "app/cli/files_argument.h"
#include "app/cli/report_flags.h"
#include "app/cli/terminal.h"
#include "core/counters/launch_matching.h"
#include "core/model/error.h"
#include "core/model/names.h"
#include "core/model/text.h"
#include "core/report/kernel_report.h"

namespace gpuline::cli {
namespace {

struct KernelOptions {
  std::vector<std::string> files;
  std::vector<std::string> versus;
  std::string name;
  std::string versusName;
  bool allMetrics = false;
  OutputFlags output;
};

std::string kernelLabel(const KernelCounters& kernel) {
  const std::string shape = shapeText(kernel.launch);
  return shortKernelName(kernel.name) + (shape.empty() ? "" : ": " + shape);
}

std::vector<KernelCounters> kernelsOf(const std::vector<std::string>& files) {
  const SessionPtr session = loadArguments(files);
  warnIfPartial(*session);
  TerminalProgress progress("Analysing");
  auto kernels =
      kernelsToAnalyse(*session, [](const std::string&) { return true; }, progress.callback()).kernels;
  if (kernels.empty()) throw Error(printable(files.front()) + " has no kernels.");
  return kernels;
}

/// A whole name wins over a part of one. Otherwise the first does, which has counters if any has.
const KernelCounters& chooseKernel(const std::vector<KernelCounters>& kernels, const std::string& name) {
  auto found = std::ranges::find_if(kernels, [&](const KernelCounters& kernel) {
    return kernel.name == name || shortKernelName(kernel.name) == name;
  });
  if (found == kernels.end()) {
    found = std::ranges::find_if(kernels, [&](const KernelCounters& kernel) {
      return kernel.name.find(name) != std::string::npos ||
             kernelLabel(kernel).find(name) != std::string::npos;
    });
  }
  if (found == kernels.end())
    throw Error("No kernel's name contains \"" + printable(name) +
                "\". Without --name, the kernels are listed.");
  return *found;
}

void runKernel(const KernelOptions& options) {
  const std::vector<KernelCounters> kernels = kernelsOf(options.files);
  const KernelCounters& chosen = chooseKernel(kernels, options.name);
  std::vector<KernelGuide> guides = {guideFor(chosen)};
  if (!options.versus.empty() || !options.versusName.empty()) {
    std::vector<KernelCounters> rivals = options.versus.empty() ? kernels : kernelsOf(options.versus);
    // Of several launches with that name, the one of the same shape is the fair comparison.
    if (options.versusName.empty()) {
      std::ranges::stable_partition(rivals, [&](const KernelCounters& kernel) {
        return !kernel.stored.empty() && shapeText(kernel.launch) == shapeText(chosen.launch);
      });
    }
    guides.push_back(guideFor(chooseKernel(
        rivals, options.versusName.empty() ? shortKernelName(chosen.name) : options.versusName)));
  }
  std::vector<std::string> others;
  for (const KernelCounters& kernel : kernels) {
    if (&kernel != &chosen) others.push_back(kernelLabel(kernel));
  }
  options.output.print(kernelReport(guides, others, options.allMetrics));
}

}  // namespace

void addKernelCommand(CLI::App& app) {
  auto options = std::make_shared<KernelOptions>();
  CLI::App* command = app.add_subcommand("kernel", "Say what limits one kernel, and what to do about it");
  addFilesArgument(*command, options->files, "A session or a trace, Nsight Compute's reports or CSV, or both")
      ->required();
  command
      ->add_option("--name", options->name,
                   "A part of the kernel's name; by default the costliest with counters")
      ->type_name("TEXT");
  command->add_option("--versus", options->versus, "Put the same kernel of another run beside it")
      ->type_name("FILE");
  command->add_option("--versus-name", options->versusName, "Put this kernel beside it")->type_name("TEXT");
  command->add_flag("--all-metrics", options->allMetrics, "List every metric too");
  options->output.addTo(*command);
  command->callback([options] { runKernel(*options); });
}

}  // namespace gpuline::cli
