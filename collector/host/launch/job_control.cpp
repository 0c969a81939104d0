#include "collector/host/launch/job_control.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include "collector/host/launch/destination.h"
#include "collector/host/system/proc.h"
#include "collector/wire/clock.h"

namespace gpuline::host {
namespace {

bool leadsGroup(pid_t pid) { return getpgid(pid) == pid; }

bool isForegroundJob() {
  const wire::UniqueFd terminal(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  return terminal && tcgetpgrp(terminal.get()) == getpgrp();
}

}  // namespace

JobControl::JobControl(pid_t program, bool ownTerminal, SignalWitness& witness)
    : program_(program), ownTerminal_(ownTerminal), inBackground_(!isForegroundJob()), witness_(witness) {
  // The rest of a pipeline is in our group, and may need the terminal itself.
  if (!ownTerminal && leadsGroup(getpid()) && destinationOf(STDOUT_FILENO) != Destination::Pipe)
    terminal_.reset(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

JobControl::~JobControl() {
  if (terminal_ && tcgetpgrp(terminal_.get()) == program_) tcsetpgrp(terminal_.get(), getpgrp());
}

void JobControl::passOn(const signalfd_siginfo& signal) {
  const int number = static_cast<int>(signal.ssi_signo);
  if (static_cast<pid_t>(signal.ssi_pid) == waker_) return;
  const bool toGroup = witness_.alsoReceived(number);
  if (number == SIGCONT) {
    inBackground_ = !isForegroundJob();
    followGroup();
  }
  if (toGroup && getpgid(program_) == getpgrp()) {
    if (number != SIGCONT || !isStopped(program_)) return;
  } else if (toGroup && leadsGroup(program_) && (ownTerminal_ || leadsGroup(getpid()))) {
    kill(-program_, number);  // That is the group which it would have had.
    return;
  } else if (toGroup && signal.ssi_code == SI_KERNEL) {
    return;  // The terminal's signals are for a group that it has left.
  }
  if (signal.ssi_code == SI_QUEUE) {
    sigqueue(program_, number, {.sival_ptr = reinterpret_cast<void*>(signal.ssi_ptr)});
  } else {
    kill(program_, number);
  }
}

void JobControl::followGroup() {
  if (!terminal_ || !leadsGroup(program_) || tcgetpgrp(terminal_.get()) != getpgrp()) return;
  if (tcsetpgrp(terminal_.get(), program_) != 0) return;
  kill(-program_, SIGCONT);  // It may have tried to read the terminal already.
}

void JobControl::stopWithProgram(int signal, Time deadline) {
  // Whoever continues the program by its own id does not know of us.
  const pid_t self = getpid();
  waker_ = forkHelper("stop-watcher", {}, [&] {
    setsid();
    while (getppid() == self) {
      poll(nullptr, 0, 20);
      if (!isStopped(program_) || wire::now() >= deadline) kill(self, SIGCONT);
    }
  });
  if ((signal == SIGTTIN || signal == SIGTTOU) && inBackground_ && isForegroundJob()) {
    // `fg` came after the program stopped and before we did, so the shell saw no need to continue the job.
    inBackground_ = false;
    kill(0, SIGCONT);
  } else {
    stopBy(signal);
  }
  kill(waker_, SIGKILL);
  waitpid(waker_, nullptr, 0);
}

}  // namespace gpuline::host
