#include "collector/host/supervisor.h"

#include <fmt/core.h>
#include <sys/wait.h>
#include <termios.h>

#include <algorithm>

#include "collector/host/system/proc.h"

namespace gpuline::host {
namespace {

using wire::kMillisecond;
using wire::kSecond;

constexpr Time kNever = kTimeLimit;
// With CUPTI's flush period, this bounds what the death of the collector loses.
constexpr Time kCommitPeriod = 200 * kMillisecond;
constexpr Time kLongestLookPeriod = 250 * kMillisecond;
constexpr Time kWaitingThreshold = kSecond;
constexpr Time kFlushPatience = kSecond;
constexpr Time kSwitchPatience = 5 * kSecond;
constexpr Time kTerminationGrace = 3 * kSecond;
constexpr Time kLeftoverGrace = kSecond;
// Records in one pass. A thread that writes them flat out fills its ring within a millisecond.
constexpr std::int64_t kFlood = 2000;
constexpr const char* kWaitingCode = "waiting-for-input";

}  // namespace

Supervisor::Supervisor(const Parts& parts, pid_t program, std::function<void()> beforeCommit)
    : parts_(parts),
      program_(program),
      beforeCommit_(std::move(beforeCommit)),
      start_(wire::now()),
      nextCommit_(start_ + kCommitPeriod / 4),
      nextLook_(start_),
      activeAt_(start_) {}

void Supervisor::run(RunEvidence& evidence) {
  const std::optional<Time> timeout = parts_.spec.timeout;
  const Time deadline = timeout ? start_ + *timeout : kNever;
  const auto over = [&] { return waitStatus_ || stopRequests_ > 0 || wire::now() >= deadline; };
  const auto needed = [&] {
    if (over()) return true;
    parts_.job.followGroup();
    stopWithProgram(deadline);
    return parts_.controller.due();
  };
  while (recordUntil(needed, kNever) && !over()) serveController();
  parts_.controller.close();
  if (!waitStatus_) {
    evidence.stopCause = stopRequests_ > 0 ? StopCause::Viewer : StopCause::TimeLimit;
    stopProgram();
  } else if (!WIFSIGNALED(*waitStatus_) || isCrashSignal(WTERMSIG(*waitStatus_))) {
    noteReader(std::nullopt);  // It did not end while it waited.
  }

  takeSignals();
  SignalQueue::allowCtrlZ();  // From here on no program decides whether we stop.

  // Workers often end a moment after their parent.
  if (!recordUntil([&] { return parts_.tree.members().empty(); }, wire::now() + kLeftoverGrace)) {
    for (const pid_t pid : parts_.tree.members()) evidence.leftovers.push_back(parts_.tree.describe(pid));
    flushGuests(true);
  }
  parts_.receiver.finish();
  parts_.hostSampler.finish();
  parts_.sampler.finish();
  evidence.sampling = parts_.sampler.facts();

  // Whoever reads the output may be slow. The program would have waited for it, and a signal ends the wait.
  parts_.output.askToCatchUp(parts_.console);
  const std::size_t signalsBefore = signalsReceived_.size();
  const bool endedFromOutside = stopping_ || (signalsBefore != 0 && WIFSIGNALED(*waitStatus_));
  recordUntil([&] { return parts_.output.caughtUp() || signalsReceived_.size() != signalsBefore; },
              endedFromOutside ? wire::now() + kTerminationGrace : kNever);
  evidence.signalsReceived = signalsReceived_;
}

void Supervisor::serveController() {
  const auto settle = [&] {
    parts_.receiver.requestFlush(false);
    recordUntil([&] { return parts_.receiver.flushed(); }, wire::now() + kSwitchPatience);
    takeInput();
    commit(wire::now());
  };
  parts_.controller.serve({settle, [&] { takeInput(); }});
}

void Supervisor::commit(Time now) {
  beforeCommit_();
  parts_.sampler.followDevices();
  std::vector<TrackEvent> openFrames;
  parts_.hostSampler.review(openFrames);
  parts_.receiver.commit(openFrames);
  nextCommit_ = std::max(now + kCommitPeriod, wire::now() + kCommitPeriod / 2);
}

std::int64_t Supervisor::takeInput() {
  takeSignals();
  const std::int64_t records = parts_.receiver.pump();
  if (parts_.output.copyTo(parts_.console)) activeAt_ = wire::now();
  for (const wire::Doorbell::Caller& caller : parts_.doorbell.callers()) {
    parts_.tree.noteCutOff(caller.pid, caller.error);
    parts_.doorbell.answer(caller);
  }
  obeyViewer();
  parts_.input.pump();
  parts_.sampler.pump();
  parts_.hostSampler.followWindows();
  return records;
}

bool Supervisor::recordUntil(const std::function<bool()>& done, Time deadline) {
  while (true) {
    const std::int64_t records = takeInput();
    if (done()) return true;

    const Time now = wire::now();
    if (now >= deadline) return false;
    if (now >= nextLook_ && !waitStatus_ && !stopping_) lookAtTree(now);
    if (now >= nextCommit_) commit(now);
    waitForWork(records);
  }
}

void Supervisor::waitForWork(std::int64_t records) {
  std::vector<pollfd> interests = {
      {parts_.signals.fd(), POLLIN, 0}, parts_.viewer.interest(), parts_.input.interest()};
  parts_.output.addInterests(interests);
  parts_.receiver.addInterests(interests);
  // Rings make no sound until they are full, so they are polled.
  Time pause = records > 0 || wire::now() - start_ < 20 * kMillisecond ? kMillisecond : 10 * kMillisecond;
  if (records > kFlood) pause = kMillisecond / 10;
  const timespec timeout = wire::toTimespec(pause);
  ppoll(interests.data(), interests.size(), &timeout, nullptr);
}

void Supervisor::takeSignals() {
  while (const std::optional<signalfd_siginfo> info = parts_.signals.nextInfo()) {
    const int signal = static_cast<int>(info->ssi_signo);
    if (signal == SIGCHLD) {
      reapChildren();
      continue;
    }
    if (isFatalSignal(signal)) signalsReceived_.push_back(signal);
    if (waitStatus_) continue;
    if (isFatalSignal(signal)) {
      // A scheduler's SIGKILL may follow within a second, and reach us too.
      parts_.receiver.requestFlush(false);
      nextCommit_ = std::min(nextCommit_, wire::now() + kCommitPeriod / 10);
    }
    parts_.job.passOn(*info);
    parts_.signals.leaveInterruptToProgram();
  }
}

void Supervisor::reapChildren() {
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
    if (WIFSTOPPED(status)) {
      if (pid == program_) stopSignal_ = WSTOPSIG(status);
      continue;
    }
    if (pid == program_) waitStatus_ = status;
    parts_.receiver.processEnded(pid, status);
  }
}

void Supervisor::stopWithProgram(Time deadline) {
  if (stopSignal_ != 0 && !isStopped(program_)) stopSignal_ = 0;
  // A viewer could not stop a recorder that is stopped.
  if (stopSignal_ == 0 || parts_.viewer.connected()) return;
  // After Ctrl-Z a shell waits for us. Otherwise the processes that run on matter more.
  bool othersRun = false;
  parts_.receiver.visitLivingGuests(
      [&](pid_t pid, const GuestFacts&) { othersRun = othersRun || !isStopped(pid); });
  if (stopSignal_ == SIGSTOP && othersRun) return;
  commit(wire::now());
  parts_.job.stopWithProgram(std::exchange(stopSignal_, 0), deadline);
}

void Supervisor::obeyViewer() {
  for (FeedFrame& frame : parts_.viewer.exchange()) {
    if (frame.message == FeedMessage::Stop) stopRequests_ += frame.payload == kStopByKilling ? 2 : 1;
    if (frame.message == FeedMessage::Control) parts_.controller.takeFromViewer(frame.payload);
    if (frame.message == FeedMessage::EndOfInput) parts_.input.end();
    if (frame.message == FeedMessage::Input) {
      parts_.input.add(frame.payload);  // The terminal's echo records it, and so leaves out passwords.
      activeAt_ = wire::now();
    }
  }
  if (!parts_.viewer.connected()) parts_.input.end();  // Nobody is left to type.
}

void Supervisor::lookAtTree(Time now) {
  const auto hasGuest = [&](pid_t pid) { return parts_.receiver.hasGuest(pid); };
  if (parts_.spec.tracesGpu() || parts_.spec.tracesApi())
    parts_.tree.lookForClearedEnvironment(parts_.spec.command, hasGuest);
  parts_.tree.lookForCutOff(hasGuest);
  const std::optional<pid_t> reader = parts_.tree.findReader();
  // Other threads may be working while one waits for a key.
  if (!reader) activeAt_ = now;
  activeAt_ = std::max(activeAt_, parts_.receiver.activeAt());
  noteReader(now - activeAt_ >= kWaitingThreshold ? reader : std::nullopt);
  // Often at first, when brief processes are likeliest; and never for more than a small share of the time.
  const Time cost = wire::now() - now;
  nextLook_ = now + std::max(std::min((now - start_) / 2, kLongestLookPeriod), std::min(20 * cost, kSecond));
}

void Supervisor::noteReader(std::optional<pid_t> reader) {
  if (reader.has_value() == waitingNoted_) return;
  waitingNoted_ = reader.has_value();
  if (!reader) return parts_.sink.withdrawDiagnosis(kWaitingCode);
  const std::string subject =
      *reader == program_ ? "The program" : fmt::format("`{}`", parts_.tree.describe(*reader).command);
  parts_.sink.addDiagnosis({kWaitingCode, *reader,
                            subject + " is waiting for input: it is blocked reading its standard input.",
                            "Type what it asks for, or give it a file with --stdin (/dev/null for none)."});
  // A program that has taken over the screen, or that asks again and again, is not to be written across.
  termios modes{};
  const bool ownsScreen = tcgetattr(STDIN_FILENO, &modes) == 0 && (modes.c_lflag & ICANON) == 0;
  if (parts_.spec.silent || parts_.spec.quiet || ownsScreen || stopping_ || std::exchange(waitingSaid_, true))
    return;
  parts_.output.tell("\ngpuline: the program is waiting for input.\n", parts_.console);
}

void Supervisor::stopProgram() {
  stopping_ = true;
  const bool quiet = wire::now() - parts_.receiver.activeAt() > kCommitPeriod;
  noteReader(quiet ? parts_.tree.findReader() : std::nullopt);
  const int requestsBefore = std::min(stopRequests_, 1);
  const auto insisted = [&] { return stopRequests_ > requestsBefore; };
  if (!insisted()) {
    flushGuests(false);
    signalTree(SIGTERM);
    signalTree(SIGCONT);
  }
  const auto allEnded = [&] { return waitStatus_ && parts_.tree.members().empty(); };
  recordUntil([&] { return allEnded() || insisted(); }, wire::now() + kTerminationGrace);
  if (allEnded()) return;
  flushGuests(true);
  signalTree(SIGKILL);
  // A process that is stuck in the driver outlasts even that.
  recordUntil([&] { return waitStatus_.has_value(); }, wire::now() + 10 * kSecond);
}

void Supervisor::flushGuests(bool forced) {
  parts_.receiver.requestFlush(forced);
  recordUntil([&] { return parts_.receiver.flushed(); }, wire::now() + kFlushPatience);
}

void Supervisor::signalTree(int signal) {
  for (const pid_t pid : parts_.tree.members()) kill(pid, signal);
}

}  // namespace gpuline::host
