#include <unistd.h>

#include <CLI/CLI.hpp>
#include <ostream>

#include "app/cli/commands.h"
#include "app/cli/doctor_report.h"
#include "app/cli/doctor_self_test.h"
#include "app/cli/remote_record.h"
#include "app/cli/terminal.h"
#include "collector/host/recorder.h"
#include "core/analysis/summary.h"
#include "core/io/files.h"
#include "core/store/session_writer.h"

namespace gpuline::cli {
namespace {

void tryCapture(const std::string& cupti, DoctorReport& report) {
  host::SignalQueue signals;
  host::ViewerLink nobody;
  const std::unique_ptr<SessionWriter> writer = SessionWriter::createTemporary();
  host::record(host::trialRecording(cupti), *writer, signals, nobody);
  writer->finish();
  const SessionPtr session = writer->session();
  report.captureTried = true;
  report.captureWorked = summarise(*session).totals.kernels == 1;
  report.simulated = session->run().simulated;
  for (const Diagnosis& diagnosis : session->diagnoses()) {
    // The test program exits with 1 after any failure, which has a diagnosis of its own.
    if (diagnosis.code != "exit-code") report.machine.problems.push_back(diagnosis);
  }
}

struct DoctorOptions {
  bool json = false;
  std::string cupti;
  bool selfTest = false;
  std::string output;
  bool force = false;
  RecordSpec link;
};

/// In the working directory, or among temporary files where that cannot be written, as in many containers.
std::filesystem::path freeReportName() {
  const std::filesystem::path folder = access(".", W_OK) == 0 ? "" : std::filesystem::temp_directory_path();
  return firstFreeName(folder / "gpuline-self-test.json");
}

int selfTest(const DoctorOptions& options) {
  // A name that cannot be written is refused before the wait.
  if (!options.output.empty()) const PendingOutput trial(options.output, options.force);
  const DoctorReport report = runSelfTest(options.cupti);
  const std::string json = selfTestJson(report);
  printResult(options.json ? json : selfTestText(report));

  const std::filesystem::path name =
      options.output.empty() ? freeReportName() : std::filesystem::path(options.output);
  PendingOutput output(name, options.force);
  writeStream(output, [&](std::ostream& out) { out << json; });
  output.publish();
  std::fprintf(stderr, "Wrote %s, which holds no private data. Attach it to a bug report.\n",
               quotedPath(name).c_str());
  return report.anyCheckFailed() ? 1 : 0;
}

}  // namespace

void addDoctorCommand(CLI::App& app, int& status) {
  auto options = std::make_shared<DoctorOptions>();
  CLI::App* command =
      app.add_subcommand("doctor", "Check the driver, CUPTI and the GPUs, and try a short test recording");
  command->add_flag("--json", options->json, "Print JSON for scripts");
  CLI::Option* cupti =
      command->add_option("--cupti", options->cupti, "The libcupti to try")->type_name("FILE");
  CLI::Option* selfTestFlag =
      command->add_flag("--self-test", options->selfTest,
                        "Test recording on the first GPU, in under a minute, and write a report");
  command->add_option("-o,--output", options->output, "The report; by default gpuline-self-test.json")
      ->type_name("FILE")
      ->needs(selfTestFlag);
  command->add_flag("--force", options->force, "Replace the file given with -o")->needs(selfTestFlag);
  CLI::Option* hostOption = addDoctorHostFlags(*command, options->link)->excludes(selfTestFlag, cupti);
  command->callback([options, hostOption, &status] {
    if (hostOption->count() > 0) {
      printDoctorOfHost(options->link, options->json);
      return;
    }
    if (options->selfTest) {
      status = selfTest(*options);
      return;
    }
    DoctorReport report{host::checkMachine(options->cupti)};
    if (report.machine.problems.empty()) tryCapture(options->cupti, report);
    printResult(options->json ? doctorJson(report) : doctorText(report));
  });
}

}  // namespace gpuline::cli
