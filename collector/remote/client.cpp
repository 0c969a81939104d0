#include "collector/remote/client.h"

#include <fmt/core.h>

#include <sstream>
#include <utility>

#include "collector/remote/capture_client.h"
#include "collector/remote/ssh_words.h"
#include "core/io/files.h"
#include "core/model/diagnosis.h"
#include "core/model/text.h"
#include "core/record/option_values.h"

namespace gpuline::remote {
namespace {

constexpr double kDefaultReconnectSeconds = 120;

/// For a greeting that says that no agent of ours is there. Throws if a copy of our build would not help.
std::string missingAgent(const RecordSpec& spec, const std::string& greeting) {
  const std::string host = printable(spec.host);
  std::string problem =
      !greeting.starts_with(kNoAgent)
          ? fmt::format("{} has {}, and this is {}.", host, printable(greeting), agentGreeting())
      : spec.remoteGpuline.empty() ? fmt::format("{} has no gpuline that can record for this one.", host)
                                   : fmt::format("{} on {} is missing, or cannot record for this gpuline.",
                                                 printable(spec.remoteGpuline), host);
  if (const auto advice = adviceInPlaceOfCopy(spec, greeting)) throw Error(problem + " " + *advice);
  return problem;
}

RemoteResult followToTheEnd(CaptureClient& client, const RemoteJob& job, Caller& caller) {
  using Outcome = CaptureClient::Outcome;
  const std::string script = agentScript(job.spec.remoteGpuline);
  bool copied = false;
  auto lostAt = std::chrono::steady_clock::now();
  for (std::chrono::milliseconds delay(250);;) {
    const std::unique_ptr<Link> link = caller.startLink(job.spec, script);
    const Outcome outcome = client.follow(*link);
    const int status = link->end();
    if (outcome == Outcome::Fetched) return client.finish();
    if (outcome == Outcome::OtherAgent) {
      if (std::exchange(copied, true)) throw Error("The copy of gpuline does not start there.");
      caller.provideAgent(job.spec, missingAgent(job.spec, client.greeting()));
      continue;
    }
    const std::string reason = link->explainFailure();
    // Trying a refused login again and again would get the user locked out.
    const bool refused = link->errorOutput().find("Permission denied") != std::string::npos;
    if (outcome == Outcome::Unreached && (!client.mayExist() || refused)) throw Error(reason);
    const std::string lost = "The link to " + printable(job.spec.host) + " was lost.";
    if (outcome == Outcome::Dropped) {
      if (status != kLinkFailed)
        throw Error(fmt::format("{} gpuline there ended with status {}.", lost, status));
      lostAt = std::chrono::steady_clock::now();
      delay = std::chrono::milliseconds(250);
    }
    if (std::chrono::duration<double>(std::chrono::steady_clock::now() - lostAt).count() >=
        job.spec.reconnectSeconds.value_or(kDefaultReconnectSeconds))
      throw Error(outcome == Outcome::Dropped ? lost : fmt::format("{} {}", lost, reason));
    if (outcome == Outcome::Dropped) tell(lost + " The capture goes on there. Connecting again.");
    client.pause(delay);
    delay = std::min(delay * 2, std::chrono::milliseconds(15'000));
  }
}

}  // namespace

std::string doctorOnHost(const RemoteJob& job, bool json, Caller& caller) {
  constexpr std::size_t kMostBytes = 4 << 20;
  const std::unique_ptr<Link> link =
      caller.startLink(job.spec, doctorScript(job.spec.remoteGpuline, json ? "--json" : ""));
  link->endInput();
  std::string said;
  while (link->open() && said.size() < kMostBytes) {
    caller.await(link.get(), false, 100);
    said += link->exchange();
    if (caller.nextSignal()) throw Error("The check was interrupted.");
  }
  const int status = link->end();
  // A login script may print first.
  const std::size_t mark = said.find(kGreetingMark);
  if (mark == std::string::npos) throw Error(link->explainFailure());
  std::istringstream lines(said.substr(mark + kGreetingMark.size()));
  std::string greeting;
  std::getline(lines, greeting);
  if (greeting != agentGreeting())
    throw Error("ssh works, but " + missingAgent(job.spec, greeting) +
                " Recording there will offer to copy this one.");
  if (status != 0)
    throw Error(fmt::format("gpuline runs on {}, but its check ended with status {}.",
                            printable(job.spec.host), status));
  std::string answer;
  for (std::string line; std::getline(lines, line);) answer += printable(line) + '\n';
  return answer;
}

RemoteResult recordRemotely(const RemoteJob& job, Caller& caller) {
  FetchedFiles::checkOutput(job.output.empty() ? firstFreeName(job.stem + ".gpuline") : job.output,
                            job.spec.force);
  CaptureClient client(job, caller);
  try {
    return followToTheEnd(client, job, caller);
  } catch (const std::exception& error) {
    client.flushOutput();
    if (!client.mayExist()) throw;
    const RecordSpec again{.output = job.output.string(),
                           .host = job.spec.host,
                           .ssh = job.spec.ssh,
                           .remoteGpuline = job.spec.remoteGpuline,
                           .resume = client.id()};
    const OptionValues flags = valuesOf(again, {RecordOption::Use::Link, RecordOption::Use::Once});
    throw FixableError(
        fmt::format("{} The capture stays there, and is not stopped. Pick it up with: gpuline record {}",
                    error.what(), printable(shellLine(spacedFlagWords(flags)))),
        {Fix::Setting::Resume, client.id()});
  }
}

}  // namespace gpuline::remote
