#include "collector/host/recorder.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "collector/host/diagnose/diagnose.h"
#include "collector/host/diagnose/early_diagnoses.h"
#include "collector/host/diagnose/start_problems.h"
#include "collector/host/launch/guest_environment.h"
#include "collector/host/launch/own_rank.h"
#include "collector/host/launch/redacting_sink.h"
#include "collector/host/supervisor.h"
#include "collector/host/system/exit_status.h"
#include "collector/host/system/proc.h"
#include "core/model/codec/keys.h"
#include "core/model/error.h"
#include "core/model/run_facts.h"
#include "core/model/text.h"
#include "core/record/option_values.h"

namespace gpuline::host {
namespace {

std::string describeFlags(const RecordSpec& spec, const Secrets& secrets) {
  OptionValues values = valuesOf(spec, {RecordOption::Use::Recorder});
  for (auto& [option, text] : values) {
    if (option == &recordOption(&RecordSpec::variables)) {
      text = secrets.inVariable(text);
    } else if (!option->isSwitch()) {
      text = secrets.inCommand({text}).front();
    }
  }
  return shellJoin(flagWords(values));
}

RunInfo describeRun(const RecordSpec& spec, const Environment& environment, const Secrets& secrets) {
  std::error_code ignored;
  std::string traced;
  for (const std::string_view name : recordOption(&RecordSpec::trace).choices) {
    if (spec.traces(name)) traced.append(traced.empty() ? "" : ",").append(name);
  }
  RunInfo run{.source = "capture",
              .host = hostName(),
              .command = spec.command,
              .directory = spec.directory.empty() ? std::filesystem::current_path(ignored)
                                                  : std::filesystem::absolute(spec.directory, ignored),
              .environment = withoutKey(environment.entries()),
              .unixOffset = wire::readClock(CLOCK_REALTIME) - wire::now(),
              .attributes = {{"gpuline version", GPULINE_VERSION},
                             {attr::kTraced, traced},
                             {attr::kGraphs, spec.timesWholeGraphs() ? "graph" : "node"}}};
  std::string metrics;
  for (const std::string& name : spec.metrics) metrics.append(metrics.empty() ? "" : ",").append(name);
  if (!metrics.empty()) run.attributes.push_back({attr::kMetrics, metrics});
  declareContents(run, {.counters = !metrics.empty(), .console = true});
  if (spec.keepLast) run.attributes.push_back({attr::kKeepLast, *spec.keepLast});
  if (const std::string flags = describeFlags(spec, secrets); !flags.empty())
    run.attributes.push_back({attr::kFlags, flags});
  if (!spec.invocationId.empty()) run.attributes.push_back({attr::kInvocation, spec.invocationId});
  if (!spec.tracesGpu()) {
    run.undetermined = {"kernels",          "kernel_ns", "copies",  "copy_ns",     "copy_bytes", "memsets",
                        "untimed_launches", "devices",   "streams", "gpu_span_ns", "gpu_busy_ns"};
  }
  if (!spec.tracesApi()) run.undetermined.emplace_back("api_calls");
  if (!spec.tracesNvtx()) run.undetermined.emplace_back("ranges");
  return run;
}

/// Adds what only the guests can tell.
void updateRun(RunInfo& run, const Receiver& receiver, EventSink& sink) {
  std::int64_t worldSize = 0;
  for (const ProcessRecord& record : receiver.processes())
    worldSize = std::max<std::int64_t>(worldSize, record.rank.value_or(wire::Rank{}).worldSize);
  const Attributes before = run.attributes;
  if (worldSize > integerAttribute(run.attributes, attr::kWorldSize).value_or(0))
    setAttribute(run.attributes, attr::kWorldSize, worldSize);
  if (receiver.anyReplayed()) {
    markReplayed(run);
    setAttribute(
        run.attributes, attr::kNote,
        "Kernels were replayed to collect hardware counters, which distorts their times and the gaps between "
        "them. Record without --metrics for timing.");
  }
  const bool wasSimulated = std::exchange(run.simulated, receiver.anySimulated());
  if (wasSimulated != run.simulated || before != run.attributes) sink.setRun(run);
}

StartedProcess spawnProgram(SpawnRequest request) {
  const StartedProcess spawned = spawn(request);
  if (spawned.error != ENOEXEC || !isPlainScript(request.file)) return spawned;
  request.arguments.front() = request.file;
  request.file = "/bin/sh";
  request.arguments.insert(request.arguments.begin(), request.file);
  return spawn(request);
}

wire::UniqueFd openInput(const std::filesystem::path& file) {
  if (file.empty()) return {};
  wire::UniqueFd input(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!input) throwSystemError("read " + file.string() + " for the program's standard input");
  return input;
}

/// The viewer shows text, and follows no escapes that move the cursor.
void nameTerminal(Environment& environment, const RecordSpec& spec) {
  const auto setsIt = [](const std::string& variable) { return variable.starts_with("TERM="); };
  if (std::none_of(spec.variables.begin(), spec.variables.end(), setsIt)) environment.set("TERM", "dumb");
}

/// Each process that is followed takes a descriptor. After the program has started, so that it keeps its own
/// limit.
void allowManyDescriptors() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

int statusFor(const RunEvidence& evidence) {
  if (evidence.stopCause == StopCause::TimeLimit) return kStatusTimeout;
  const Process& program = evidence.program();
  return program.exitCode ? *program.exitCode : -program.signal.value_or(SIGKILL);
}

std::optional<StartFailure> checkNamedFiles(const RecordSpec& spec) {
  for (const auto& [flag, file] : {std::pair("--stdin", spec.input), std::pair("--cupti", spec.cupti)}) {
    std::error_code ignored;
    const int error = file.empty()                                   ? 0
                      : access(file.c_str(), R_OK) != 0              ? errno
                      : std::filesystem::is_directory(file, ignored) ? EISDIR
                                                                     : 0;
    if (error == 0) continue;
    return StartFailure{
        {"not-found", std::nullopt,
         std::string("The file given with ") + flag + " cannot be read. " + file.native() + ": " +
             std::generic_category().message(error) + ".",
         "The program was not started. Correct the path, which starts from your own directory."},
        kStatusOwnFailure};
  }
  return std::nullopt;
}

}  // namespace

void checkRecordable(const RecordSpec& spec) {
  installedFile("libgpuline-inject.so");
  if (spec.stacks) Symbols::checkAvailable();
}

namespace {

void addFinalEvidence(RunEvidence& evidence, const LastOutput& last, ProgramOutput& output,
                      ProcessTree& tree) {
  evidence.lastLines = last.lines();
  evidence.lastWords = last.lastWords();
  evidence.errorsKept = output.errorsKept();
  evidence.cuptiRefusal = last.cuptiRefusal();
  evidence.cleared = tree.cleared();
  evidence.cutOff = tree.cutOff();
}

/// Stores the run's diagnoses, and gives the status to end with.
int concludeRun(RunEvidence& evidence, ProgramOutput& output, EventSink& sink) {
  const int status = statusFor(evidence);
  for (const Diagnosis& diagnosis : output.diagnose(status)) sink.addDiagnosis(diagnosis);
  for (const Diagnosis& diagnosis : diagnoseRun(evidence)) sink.addDiagnosis(diagnosis);
  return output.correctStatus(status);
}

}  // namespace

int record(const RecordSpec& spec, EventSink& session, SignalQueue& signals, ViewerLink& viewer,
           const SessionFile& sessionFile) {
  const Environment environment = plainEnvironment(spec);
  Secrets secrets;
  secrets.learnEnvironment(environment.entries());
  secrets.learnCommand(spec.command);
  RedactingSink sink(session, secrets);
  RunInfo run = describeRun(spec, environment, secrets);
  const auto rank = rankIn(environment);
  if (rank && rank->worldSize != 0)
    setAttribute(run.attributes, attr::kWorldSize, std::int64_t{rank->worldSize});
  sink.setRun(run);
  Receiver receiver(sink, spec, secrets);
  // The program may print its environment.
  const std::string key = receiver.listener().key();
  secrets.learnToken(key.substr(key.find(' ') + 1));
  const auto neverStarted = [&](const StartFailure& failure) {
    receiver.addProgram(std::nullopt, rank);
    sink.addDiagnosis(failure.diagnosis);
    return failure.status;
  };

  if (const auto failure = checkDirectory(spec)) return neverStarted(*failure);
  if (const auto failure = checkNamedFiles(spec)) return neverStarted(*failure);
  const auto file = locateProgram(spec.command.front(), spec.directory, environment);
  if (!file) return neverStarted(explainNotFound(spec, environment));

  prctl(PR_SET_CHILD_SUBREAPER, 1);
  HostSampler hostSampler(spec, sink, receiver);
  SpawnRequest request{
      *file, spec.command,
      guestEnvironment(environment, spec, receiver.listener(), hostSampler.wantsLaunchStacks()),
      spec.directory};
  request.signals = signals.inherited();
  ProgramInput input(viewer.connected() && !spec.ownStreams);
  ProgramOutput output(!spec.silent, input.programEnd());
  output.connect(request);
  if (request.terminal >= 0) nameTerminal(request.environment, spec);
  wire::UniqueFd inputFile = openInput(spec.input);
  request.streams[0] = inputFile               ? inputFile.get()
                       : request.terminal >= 0 ? request.terminal
                                               : input.programEnd();
  ProcessTree tree(secrets, std::max(request.streams[0], STDIN_FILENO));
  Controller controller(spec, sessionFile, receiver, viewer);
  DeviceSampler sampler(spec, environment, sink, receiver, tree);
  const wire::Doorbell doorbell(installedFile("libgpuline-inject.so").c_str(),
                                receiver.listener().path().c_str());
  doorbell.listen();
  const MemoryKills killsBefore = MemoryKills::read();
  SignalWitness witness;
  request.afterFork = [&] { witness.forgetEarlierSignals(); };
  const StartedProcess program = spawnProgram(request);
  output.closeProgramEnds();
  input.closeProgramEnd();
  inputFile.reset();
  if (program.error != 0) return neverStarted(explainExecError(spec, *file, program.error));
  JobControl job(program.pid, request.terminal >= 0, witness);
  hostSampler.start(program.pid);
  tree.ignore(witness.pid());
  tree.ignore(program.sessionLeader);
  if (spec.releasePipes) ProgramOutput::releasePipes();
  const auto noteOutputNotKept = [&] {
    const std::string notKept = output.notKept();
    if (notKept == runFactsOf(run).outputNotKept.value_or("")) return;
    setAttribute(run.attributes, attr::kOutputNotKept, notKept);
    sink.setRun(run);
  };
  noteOutputNotKept();
  allowManyDescriptors();
  receiver.addProgram(program.pid, rank);
  receiver.commit();  // Tells the store that this is a capture, before the first flood.

  EarlyDiagnoses earlyDiagnoses(sink);
  const auto beforeCommit = [&] {
    updateRun(run, receiver, sink);
    noteOutputNotKept();
    receiver.visitLivingGuests(
        [&](pid_t pid, const GuestFacts& guest) { earlyDiagnoses.consider(pid, guest); });
  };
  ConsoleLog console(sink, secrets);
  RunEvidence evidence{
      spec, environment, *file, receiver.processes(), receiver.audits(), receiver.unrecorded()};
  Supervisor({spec, sink, signals, job, viewer, receiver, output, input, console, tree, controller, sampler,
              hostSampler, doorbell},
             program.pid, beforeCommit)
      .run(evidence);
  beforeCommit();
  console.finish();

  evidence.memoryKills = MemoryKills::read().since(killsBefore);
  evidence.windowOpened = controller.everStarted();
  addFinalEvidence(evidence, console.last(), output, tree);
  // A probe can take seconds, in which we may be killed.
  if (!evidence.anyGpuWork()) receiver.commit();
  earlyDiagnoses.withdraw();
  return concludeRun(evidence, output, sink);
}

}  // namespace gpuline::host
