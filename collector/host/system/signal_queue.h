#pragma once

#include <sys/signalfd.h>

#include <optional>

#include "collector/host/system/subprocess.h"

namespace gpuline::host {

/// Holds back the signals that would end `record`, for good, and hands them over through a descriptor. It
/// also turns SIGPIPE and SIGXFSZ into failed writes. Make it before anything is opened or any thread is
/// started.
class SignalQueue {
 public:
  /// `forProgram`: hold back all others too that a program would get in our place, stops among them.
  explicit SignalQueue(bool forProgram = false);

  int fd() const { return fd_.get(); }
  std::optional<signalfd_siginfo> nextInfo();
  std::optional<int> next();
  const InheritedSignals& inherited() const { return inherited_; }

  static void allowCtrlZ();
  /// Says that the program had the last Ctrl-C, and so decides what comes of it.
  void leaveInterruptToProgram() { interrupted_ = false; }
  /// `status`, or death by SIGINT after a Ctrl-C that no program had: a shell loop must end then too.
  int statusAfterInterrupt(int status);

 private:
  InheritedSignals inherited_;
  wire::UniqueFd fd_;
  bool interrupted_ = false;
};

/// Whether it ends a program that does not handle it.
constexpr bool isFatalSignal(int signal) {
  return signal != SIGTSTP && signal != SIGTTIN && signal != SIGTTOU && signal != SIGCONT &&
         signal != SIGWINCH && signal != SIGURG && signal != SIGCHLD;
}
/// Stops this process, even if the signal is held back. Returns when it is continued.
void stopBy(int signal);

/// Tells a signal sent to our whole process group, which the program has had already, from one sent to us
/// alone. It is a process in the group that does nothing else.
class SignalWitness {
 public:
  SignalWitness();

  pid_t pid() const { return pid_; }
  bool alsoReceived(int signal);
  /// For the program's process, between fork and exec: it has not had the signals that came before it.
  void forgetEarlierSignals() const;

 private:
  pid_t pid_;
  wire::UniqueFd link_;
};

}  // namespace gpuline::host
