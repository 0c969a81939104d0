#include <CLI/CLI.hpp>

#include "app/cli/commands.h"
#include "app/cli/record_flags.h"
#include "app/cli/record_invocation.h"
#include "app/cli/record_output.h"
#include "app/cli/record_system.h"
#include "app/cli/recording.h"
#include "app/cli/remote_record.h"
#include "app/cli/terminal.h"
#include "collector/host/counters/metric_check.h"
#include "collector/host/launch/guest_environment.h"
#include "collector/host/recorder.h"
#include "collector/host/system/exit_status.h"
#include "collector/remote/linux/agent.h"
#include "collector/remote/protocol.h"
#include "core/model/error.h"
#include "core/model/metric_names.h"
#include "core/model/text.h"
#include "core/report/analyses/summary/summary.h"
#include "core/store/session_writer.h"

namespace gpuline::cli {
namespace {

void printClosingSummary(SessionWriter& writer, const std::string& output) {
  try {
    const SessionPtr session = writer.session();
    // Hundreds of ranks share one terminal, so the others speak only of trouble.
    if (speaksForJob() || !session->diagnoses().empty()) {
      const std::string summary = briefSummaryText(*session, textWidth(stderr));
      std::fprintf(stderr, "\n%s\n", summary.c_str());
    }
  } catch (const Error& error) {
    tellUser(error.what());  // The program's status matters more than the summary.
  }
  std::fprintf(stderr, "Recorded to %s\n", printable(output).c_str());
}

host::ViewerLink connectViewer(const std::string& socket) {
  try {
    if (!socket.empty()) return host::ViewerLink(socket);
  } catch (const Error& error) {
    tellUser(std::string(error.what()) + " Recording without it.");
  }
  return {};
}

}  // namespace

int recordAndReport(RecordSpec& spec, const std::function<void(const SessionPtr&)>& afterwards) {
  host::SignalQueue signals(true);
  host::ViewerLink viewer = connectViewer(spec.live);
  int status = host::kStatusOwnFailure;
  const bool reports = spec.reports && !spec.quiet;
  std::string writeError;
  try {
    host::checkRecordable(spec);
    if (const std::string mistake = host::checkMetricNames(spec); !mistake.empty()) {
      status = kStatusWrongUsage;
      throw Error(mistake);
    }
    for (const std::string& note : resolveMetrics(spec.metrics).notes) {
      if (reports && speaksForJob()) tellUser(note);
    }
    WriterOptions writing{.replace = spec.force, .keepLast = spec.keepLast};
    writing.onCommit = [&](std::string_view bytes) { viewer.send(FeedMessage::Transaction, bytes); };
    writing.onMishap = [&](const std::string& message) {
      tellUser(writeError = message);
      viewer.send(FeedMessage::Mishap, message);
    };
    const std::unique_ptr<SessionWriter> writer = createSession(spec, writing);
    rememberInvocation(spec);
    const int programStatus = host::record(spec, *writer, signals, viewer, describeSessionFile(*writer));
    writer->finish();
    const std::string firstName = std::exchange(spec.output, currentName(*writer, spec.output));
    if (spec.output != firstName) viewer.send(FeedMessage::Moved, std::string(spec.output));
    if (writeError.empty()) status = programStatus;
    if (reports && !spec.ownStreams) printClosingSummary(*writer, spec.output);
    if (afterwards) afterwards(writer->session());
    // Said again, since the program's output may have buried it.
    if (!writeError.empty()) throw Error(writeError);
  } catch (const std::exception& error) {
    tellUser(error.what());
    viewer.send(FeedMessage::Failure, error.what());
  }
  viewer.finish(host::shellStatus(status));
  return signals.statusAfterInterrupt(status);
}

int runRecord(RecordSpec& spec) {
  // The program gets this recording's own key whatever is asked for, and no key may be stored.
  spec.variables = host::withoutKey(spec.variables);
  return spec.host.empty() ? recordWithProfileLog(spec) : recordOnHost(spec);
}

void addRecorderCommands(CLI::App& app, int& status) {
  app.add_subcommand(remote::kAgentCommand)->group("")->callback([] { std::exit(remote::runAgent()); });
  addControlCommand(app, status);
}

}  // namespace gpuline::cli
