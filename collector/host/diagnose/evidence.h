#pragma once

#include <deque>
#include <functional>
#include <map>

#include "collector/host/diagnose/memory_kills.h"
#include "collector/host/diagnose/process_tree.h"
#include "collector/host/launch/last_output.h"
#include "collector/host/receive/process_record.h"
#include "collector/host/system/environment.h"
#include "core/record/record_spec.h"

namespace gpuline::host {

/// Who asked for the program to end.
enum class StopCause : std::uint8_t { Nobody, TimeLimit, Viewer };

/// Everything that diagnoses are made from, once the program has ended.
struct RunEvidence {
  const RecordSpec& spec;
  const Environment& environment;  ///< Without our own variables.
  std::filesystem::path programFile;
  const std::deque<ProcessRecord>& processes;  ///< The program is the first.
  const std::map<pid_t, AuditFacts>& audits;
  const UnrecordedProcesses& unrecorded;
  StopCause stopCause = StopCause::Nobody;
  std::vector<int> signalsReceived;  ///< By `record` itself.
  MemoryKills memoryKills;           ///< During the run.
  std::vector<std::string> lastLines;
  std::vector<OutputLine> lastWords;  ///< Of one stream, or of both with the likelier last.
  bool errorsKept = true;             ///< Whether these cover standard error.
  std::string cuptiRefusal;
  std::vector<ProcessSummary> leftovers;
  std::optional<ClearedEnvironment> cleared;
  std::map<pid_t, CutOffProcess> cutOff;
  SamplingFacts sampling;
  bool windowOpened = true;  ///< By `record` itself, for every process.

  const Process& program() const { return processes.front().process; }
  bool anyGuest(const std::function<bool(const GuestFacts&)>& test) const;
  bool anyGpuWork() const;
  bool anyCuda() const;
  /// The program ended itself with a failure, and what it said of the cause was not read.
  bool failedUnread() const;
  /// Whether capture windows were asked for, and no process was ever in one.
  bool missedWindow() const;
  /// "The program", or "Process 4711" for any other.
  std::string subject(pid_t pid) const;
};

inline constexpr const char* kHowToHaveOutputRead =
    "To have gpuline read it, record again with `2>&1 | cat` after the command, or from the window.";

/// Signals that a program brings on itself.
bool isCrashSignal(int signal);

}  // namespace gpuline::host
