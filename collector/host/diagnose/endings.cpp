#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "collector/host/diagnose/diagnose.h"
#include "core/model/diagnosis_cause.h"
#include "core/model/names.h"
#include "core/model/text.h"

namespace gpuline::host {
namespace {

std::string_view meaningOfCrash(int signal) {
  switch (signal) {
    case SIGSEGV:
      return "a bad memory access or a stack overflow on the CPU";
    case SIGABRT:
      return "it called abort, as a failed assertion or an uncaught exception does";
    case SIGBUS:
      return "an access to a mapped file or shared memory that is not there";
    case SIGFPE:
      return "an arithmetic error, such as an integer division by zero";
    case SIGILL:
      return "an instruction that this processor does not have";
    default:
      return "a trap or a forbidden system call";
  }
}

/// For a run that was cut short, this is the reason for an empty timeline.
std::string howFarItCame(const RunEvidence& evidence) {
  if (!evidence.spec.tracesGpu() || evidence.anyGpuWork()) return "";
  return evidence.anyCuda() ? " No GPU work had been recorded by then."
                            : " CUDA had not been started by then, in any process that gpuline could see.";
}

Diagnosis crashEnding(const RunEvidence& evidence, const ProcessRecord& record, int signal) {
  Diagnosis crashed{"crashed", record.pid(),
                    fmt::format("{} crashed with {}: {}.", evidence.subject(record.pid()), signalName(signal),
                                meaningOfCrash(signal)),
                    "A debugger or a core dump gives the line."};
  if (evidence.spec.diagnose) {
    crashed.evidence.emplace_back(
        "The loader audit can itself crash a program on glibc before 2.41. Compare with a run without "
        "--diagnose.");
  }
  if (!record.guests.empty() && record.guests.back().diedFlushing) {
    crashed.evidence.emplace_back(
        "It died while gpuline had CUPTI flush its records, so the crash may be CUPTI's. Try another one "
        "with --cupti.");
  }
  return crashed;
}

Diagnosis signalEnding(const RunEvidence& evidence, const ProcessRecord& record, int signal) {
  if (isCrashSignal(signal)) return crashEnding(evidence, record, signal);
  const pid_t pid = record.pid();
  const std::string subject = evidence.subject(pid);
  Diagnosis killed{"killed", pid, fmt::format("{} was killed by {}.", subject, signalName(signal)),
                   "The signal did not come through gpuline. Look for a scheduler's limit, a watchdog or a "
                   "parent process."};
  const auto& received = evidence.signalsReceived;
  if (std::find(received.begin(), received.end(), signal) != received.end()) {
    killed.message = fmt::format("{} was ended by {}{}, which gpuline received too.", subject,
                                 signalName(signal), signal == SIGINT ? " (Ctrl-C)" : "");
    killed.advice = "What it did until then is recorded.";
  } else if (signal == SIGPIPE) {
    killed.advice = "It wrote to a pipe or a socket whose reader had gone.";
  } else if (signal == SIGXCPU || signal == SIGXFSZ) {
    killed.advice = "It exceeded a limit on CPU time or file size. See `ulimit -a`.";
  } else if (signal == SIGKILL && evidence.memoryKills.inOurGroup + evidence.memoryKills.onMachine > 0) {
    const bool ours = evidence.memoryKills.inOurGroup > 0;
    killed.message = fmt::format(
        "{} was killed by SIGKILL, and during the run the kernel killed a process {} for lack of memory.",
        subject, ours ? "of this job or container" : "on this machine");
    killed.advice = "Use less CPU memory (RAM), or ask for more. `dmesg` names the process that was killed.";
    killed.evidence = {
        fmt::format("The oom_kill count of {} rose.", ours ? "the control group" : "/proc/vmstat")};
  }
  return killed;
}

std::optional<Diagnosis> programEnding(const RunEvidence& evidence) {
  const Process& program = evidence.program();
  const pid_t pid = evidence.processes.front().pid();
  if (evidence.stopCause == StopCause::TimeLimit) {
    return Diagnosis{
        "timeout",
        pid,
        fmt::format("The program was still running at the time limit of {}, so gpuline ended it.",
                    formatDuration(*evidence.spec.timeout)),
        "What it did until then is recorded. For more, raise --timeout or leave it out.",
        {},
        Fix{Fix::Setting::Timeout, "", "Run with no time limit"}};
  }
  if (evidence.stopCause == StopCause::Viewer) {
    return Diagnosis{"killed", pid, "The program was stopped at your request.",
                     "What it did until then is recorded."};
  }
  if (program.signal) return signalEnding(evidence, evidence.processes.front(), *program.signal);
  return std::nullopt;
}

Diagnosis exitCodeEnding(const RunEvidence& evidence, int code) {
  Diagnosis diagnosis{"exit-code", evidence.program().pid,
                      fmt::format("The program exited with status {}.", code),
                      "That status comes from the program, not from gpuline. Its output may say why."};
  if (code == 126 || code == 127) {
    diagnosis.advice =
        "A shell gives that status for a command that it cannot find or run. Its output may name it.";
  }
  if (code > 128 && code < 128 + SIGRTMIN) {
    diagnosis.advice = fmt::format("A shell or a launcher gives that status when its child dies of {}.",
                                   signalName(code - 128));
  }
  if (!evidence.errorsKept) {
    diagnosis.message += " Its error output was not read, so gpuline cannot tell why.";
    diagnosis.advice.append(" ").append(kHowToHaveOutputRead);
  }
  for (const OutputLine& line : evidence.lastWords)
    diagnosis.evidence.push_back(lastOutputEvidence(line.stream, line.text));
  return diagnosis;
}

/// Pools end their idle workers with a signal every day, which is no news.
bool endedBadly(const ProcessRecord& record) {
  const Process& process = record.process;
  return process.signal && (isCrashSignal(*process.signal) || process.signal == SIGKILL ||
                            !process.openRanges.empty() || !process.inFlight.empty());
}

Diagnosis childrenLeft(const std::vector<ProcessSummary>& leftovers) {
  constexpr std::size_t kMostNamed = 10;
  const ProcessSummary& first = leftovers.front();
  Diagnosis diagnosis{"children-left", first.pid,
                      fmt::format("The program left {} running{} {} (process {}).",
                                  formatCount(std::ssize(leftovers), "process", "processes"),
                                  leftovers.size() == 1 ? ":" : ", among them", first.command, first.pid),
                      "gpuline has not ended those processes, but no longer records them. If they do the GPU "
                      "work, make the program wait for them."};
  for (std::size_t i = 1; i < std::min(leftovers.size(), kMostNamed); ++i) {
    diagnosis.evidence.push_back(fmt::format("Also process {}: {}", leftovers[i].pid, leftovers[i].command));
  }
  return diagnosis;
}

}  // namespace

void diagnoseEndings(const RunEvidence& evidence, std::vector<Diagnosis>& found) {
  const Process& program = evidence.program();
  for (const ProcessRecord& record : evidence.processes) {
    if (&record.process == &program || !endedBadly(record)) continue;
    const int signal = *record.process.signal;
    const bool withTheProgram = evidence.stopCause != StopCause::Nobody || signal == program.signal;
    if (!withTheProgram || isCrashSignal(signal)) found.push_back(signalEnding(evidence, record, signal));
  }
  if (std::optional<Diagnosis> cutShort = programEnding(evidence)) {
    cutShort->message += howFarItCame(evidence);
    found.push_back(*cutShort);
  } else if (program.exitCode.value_or(0) != 0) {
    found.push_back(exitCodeEnding(evidence, *program.exitCode));
  }
  if (!evidence.leftovers.empty()) found.push_back(childrenLeft(evidence.leftovers));
}

}  // namespace gpuline::host
