#include "app/cli/remote_record.h"

#include <CLI/CLI.hpp>

#include "app/cli/record_guard.h"
#include "app/cli/record_invocation.h"
#include "app/cli/record_names.h"
#include "app/cli/record_system.h"
#include "app/cli/recording.h"
#include "app/cli/terminal.h"
#include "collector/host/system/exit_status.h"
#include "collector/remote/client.h"
#include "core/io/files.h"
#include "core/load/load.h"
#include "core/model/error.h"
#include "core/model/text.h"
#include "core/record/wsl_host.h"
#include "core/report/analyses/summary/summary.h"
#include "core/store/part.h"

namespace gpuline::cli {
namespace {

/// %h is the host that the program runs on.
std::string localOutput(const std::string& pattern, const std::string& target) {
  NameFacts facts = ownNameFacts();
  facts.host = target.substr(target.rfind('@') + 1);
  if (const auto distribution = wslDistribution(target))
    facts.host = distribution->empty() ? "wsl" : *distribution;
  return expandName(pattern, facts).text;
}

/// The recorder there gets the id, and stores nothing itself.
void rememberRemoteInvocation(RecordSpec& spec) {
  RecordSpec again = spec;
  Invocation invocation;
  noteStandardInput(again, invocation);
  spec.invocationId = storeForRunAgain(again, std::move(invocation));
}

void followWithViewer(remote::Viewer& viewer, const std::string& socket) {
  try {
    if (!socket.empty()) viewer.connect(socket);
  } catch (const Error& error) {
    tellUser(std::string(error.what()) + " Recording without it.");
  }
}

void reportFetched(const remote::RemoteResult& result) {
  if (result.sessions.empty()) return;
  try {
    const SessionPtr session = loadSession({result.sessions.front()});
    std::fprintf(stderr, "\n%s\n", briefSummaryText(*session, textWidth(stderr)).c_str());
  } catch (const Error& error) {
    tellUser(error.what());
  }
  for (const std::filesystem::path& file : result.sessions)
    std::fprintf(stderr, "Recorded to %s\n", printable(file.string()).c_str());
}

}  // namespace

CLI::Option* addDoctorHostFlags(CLI::App& doctor, RecordSpec& link) {
  CLI::Option* hostOption =
      doctor.add_option("--host", link.host, "Check that machine, through ssh")->type_name("HOST");
  doctor.add_option("--ssh", link.ssh, "The ssh command to use, such as \"ssh -p 2222\"")
      ->type_name("COMMAND")
      ->needs(hostOption);
  doctor.add_option("--remote-gpuline", link.remoteGpuline, "The path of gpuline on that machine")
      ->type_name("FILE")
      ->needs(hostOption);
  return hostOption;
}

void printDoctorOfHost(const RecordSpec& link, bool json) {
  printResult(remote::doctorOnHost({link}, json, *remote::Caller::take()));
}

int recordOnHost(RecordSpec spec) {
  if (spec.resume.empty()) rememberRemoteInvocation(spec);
  remote::RemoteJob job{spec, spec.resume.empty() ? sessionStem(spec.command) : "session"};

  const std::unique_ptr<remote::Caller> caller = remote::Caller::take();
  remote::Viewer& viewer = caller->viewer();
  followWithViewer(viewer, spec.live);
  int status = host::kStatusOwnFailure;
  try {
    job.output = localOutput(spec.output, spec.host);
    if (spec.force) {
      refuseOwnFiles(spec, job.output);
      refuseLiveSession(job.output);
    }
    viewer.allowAttaching(
        absolutePath(job.output.empty() ? firstFreeName(job.stem + ".gpuline") : job.output));
    const remote::RemoteResult result = remote::recordRemotely(job, *caller);
    status = result.status;
    if (!spec.quiet) reportFetched(result);
  } catch (const std::exception& error) {
    tellUser(error.what());
    if (const auto* fixable = dynamic_cast<const FixableError*>(&error))
      viewer.send(FeedMessage::Remedy, static_cast<char>(fixable->fix.setting) + fixable->fix.value);
    viewer.send(FeedMessage::Failure, error.what());
  }
  viewer.finish(host::shellStatus(status));
  return caller->exitStatus(status);
}

}  // namespace gpuline::cli
