#pragma once

#include "collector/host/system/signal_queue.h"
#include "core/model/time_span.h"

namespace gpuline::host {

/// Makes `record` stand for the program before its parent and its terminal. The two share a process group,
/// so most signals reach both by themselves. This passes on the others, and stops when the program stops.
class JobControl {
 public:
  /// The witness must be older than the program. `ownTerminal`: the program runs in a session of its own.
  JobControl(pid_t program, bool ownTerminal, SignalWitness& witness);
  ~JobControl();
  JobControl(const JobControl&) = delete;
  JobControl& operator=(const JobControl&) = delete;

  void passOn(const signalfd_siginfo& signal);
  /// A shell's job leads its process group, so setpgid(0, 0) leaves it in the foreground. In the program,
  /// where we are the leader, it does not. This makes up for that, and is to be called often.
  void followGroup();
  /// Stops us as `signal` stopped the program. Returns once either is continued, or at the deadline.
  void stopWithProgram(int signal, Time deadline);

 private:
  pid_t program_;
  bool ownTerminal_;
  bool inBackground_;  ///< When the job was last started or continued.
  SignalWitness& witness_;
  wire::UniqueFd terminal_;  // Ours, if it may be lent to the program's group.
  pid_t waker_ = -1;
};

}  // namespace gpuline::host
