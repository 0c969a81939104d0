#include "collector/host/system/signal_queue.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "collector/wire/clock.h"

namespace gpuline::host {
namespace {

/// A closed standard stream would be taken by the next file opened, and get our messages. What takes its
/// place closes on exec, so the program finds it closed.
void occupyStandardStreams() {
  for (int stream = 0; stream < 3; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

/// What is asked of the witness in place of a signal's number.
constexpr char kForgetAll = 0;

void dropPendingSignals() {
  const timespec noWait{};
  sigset_t all;
  sigfillset(&all);
  while (sigtimedwait(&all, nullptr, &noWait) > 0) continue;
}

void witnessSignals(int link) {
  // Long enough for a sender that goes through the processes one by one, as a scheduler does.
  const timespec patience = wire::toTimespec(20 * wire::kMillisecond);
  char signal = 0;
  while (read(link, &signal, 1) == 1) {
    char received = 0;
    if (signal == kForgetAll) {
      dropPendingSignals();
    } else if (const sigset_t asked = setOf(signal); sigtimedwait(&asked, nullptr, &patience) == signal) {
      received = 1;
    }
    if (write(link, &received, 1) != 1) return;
  }
}

}  // namespace

SignalQueue::SignalQueue(bool forProgram) {
  occupyStandardStreams();
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD}) {
    sigaddset(&held, signal);
  }
  if (forProgram) {
    sigfillset(&held);
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS}) sigdelset(&held, fault);
  }
  fd_.reset(signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!fd_) throwSystemError("watch for signals");
  sigaddset(&held, SIGPIPE);
  sigaddset(&held, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &held, &inherited_.mask);
  inherited_.ignoresChildren = std::signal(SIGCHLD, SIG_DFL) == SIG_IGN;
}

std::optional<signalfd_siginfo> SignalQueue::nextInfo() {
  signalfd_siginfo info{};
  while (read(fd_.get(), &info, sizeof info) == sizeof info) {
    // Our own failed writes, and our own limit on processor time.
    if (static_cast<pid_t>(info.ssi_pid) == getpid()) continue;
    if (info.ssi_signo == SIGXCPU && info.ssi_code == SI_KERNEL) continue;
    if (info.ssi_signo == SIGINT) interrupted_ = true;
    return info;
  }
  return std::nullopt;
}

std::optional<int> SignalQueue::next() {
  const std::optional<signalfd_siginfo> info = nextInfo();
  return info ? std::optional(static_cast<int>(info->ssi_signo)) : std::nullopt;
}

void SignalQueue::allowCtrlZ() {
  const sigset_t only = setOf(SIGTSTP);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
}

int SignalQueue::statusAfterInterrupt(int status) {
  while (next()) continue;
  struct sigaction action{};
  sigaction(SIGINT, nullptr, &action);
  return interrupted_ && action.sa_handler != SIG_IGN ? -SIGINT : status;
}

void stopBy(int signal) {
  const sigset_t only = setOf(signal);
  sigset_t before;
  // Raised while it is held back, it counts as one with any that is pending.
  raise(signal);
  pthread_sigmask(SIG_UNBLOCK, &only, &before);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

SignalWitness::SignalWitness() {
  FdPair pair = makePacketPair();
  const int theirs = pair.theirs.get();
  pid_ = forkHelper("signal-witness", {theirs}, [theirs] { witnessSignals(theirs); });
  link_ = std::move(pair.ours);
}

void SignalWitness::forgetEarlierSignals() const {
  char message = kForgetAll;
  if (send(link_.get(), &message, 1, MSG_NOSIGNAL) == 1) recv(link_.get(), &message, 1, 0);
}

bool SignalWitness::alsoReceived(int signal) {
  constexpr int kPatienceMilliseconds = 900;
  char message = static_cast<char>(signal);
  pollfd answer{link_.get(), POLLIN, 0};
  if (link_ && write(link_.get(), &message, 1) == 1 && poll(&answer, 1, kPatienceMilliseconds) == 1 &&
      read(link_.get(), &message, 1) == 1) {
    return message != 0;
  }
  link_.reset();  // A late answer would be taken for the next one.
  return false;
}

}  // namespace gpuline::host
