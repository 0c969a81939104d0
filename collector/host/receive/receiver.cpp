#include "collector/host/receive/receiver.h"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "collector/host/diagnose/evidence.h"
#include "collector/host/system/proc.h"
#include "collector/wire/cycle_counter.h"
#include "collector/wire/datagram.h"
#include "collector/wire/system_text.h"
#include "core/model/codec/keys.h"
#include "core/model/sampled_process.h"

namespace gpuline::host {
namespace {

bool diedSuddenly(const Process& process) {
  if (process.signal) return isCrashSignal(*process.signal) || process.signal == SIGKILL;
  // Its parent may have taken its status before we could.
  return !process.exitCode && (!process.openRanges.empty() || !process.openCalls.empty());
}

bool isErrno(std::int32_t value) { return value > 0 && value <= EHWPOISON; }

/// The kernel may turn to another source at any time, when it finds this one wanting.
bool kernelTrustsCycleCounter() {
  const std::string source =
      readStart("/sys/devices/system/clocksource/clocksource0/current_clocksource", 64);
  return source.substr(0, source.find('\n')) == wire::cycle_counter::kName;
}

}  // namespace

void Receiver::addInterests(std::vector<pollfd>& interests) const {
  listener_.addInterests(interests);
  for (const auto& [pid, living] : living_) {
    if (living.watch) interests.push_back({living.watch->fd(), POLLIN, 0});
  }
}

ProcessRecord& Receiver::addRecord(std::optional<pid_t> pid, const std::vector<std::string>& command) {
  ProcessRecord& record = records_.emplace_back();
  record.process = {.pid = pid, .command = secrets_.describe(command), .host = hostName()};
  const auto sampled = onlySampled_.extract(pid.value_or(0));
  record.id = sampled ? sampled.mapped() : catalog_.sink().addProcess(record.process);
  return record;
}

ProcessId Receiver::addSampledProcess(pid_t pid, pid_t owner, const std::vector<std::string>& command) {
  const auto record = std::find_if(records_.rbegin(), records_.rend(),
                                   [&](const ProcessRecord& one) { return one.pid() == pid; });
  if (record != records_.rend()) return record->id;
  return onlySampled_[pid] = catalog_.sink().addProcess({.pid = pid,
                                                         .command = secrets_.describe(command),
                                                         .host = hostName(),
                                                         .attributes = {{kSampledFor, std::int64_t{owner}}}});
}

const Guest* Receiver::guestOf(const ProcessRecord& record) const {
  const auto living = living_.find(record.pid());
  return living != living_.end() && living->second.record == &record ? living->second.guest.get() : nullptr;
}

std::multimap<pid_t, const ProcessRecord*> Receiver::recordsWithEvents() const {
  std::multimap<pid_t, const ProcessRecord*> found;
  for (const ProcessRecord& record : records_) {
    const Guest* guest = guestOf(record);
    if (record.sampleScope.hasEvents || (guest != nullptr && guest->hasEvents()))
      found.emplace(record.pid(), &record);
  }
  return found;
}

SampleScope Receiver::sampleScopeOf(const ProcessRecord& record) const {
  const Guest* guest = guestOf(record);
  return guest != nullptr ? guest->sampleScope(!spec_.guestsAsk()) : record.sampleScope;
}

bool Receiver::mayBeRecording() const {
  return recording_ || !spec_.range.empty() || spec_.profilerApi || anyWindowCovers(wire::now());
}

void Receiver::addProgram(std::optional<pid_t> pid, const std::optional<wire::Rank>& rank) {
  ProcessRecord& record = addRecord(pid, spec_.command);
  setRank(record, rank);
  if (pid) living_[*pid].record = &record;
}

void Receiver::setRank(ProcessRecord& record, const std::optional<wire::Rank>& rank) {
  if (std::exchange(record.rank, rank) == rank) return;
  Process& process = record.process;
  process.rank.reset();
  std::erase_if(process.attributes, [](const Attribute& attribute) {
    return attribute.key == attr::kWorldSize || attribute.key == attr::kRankVariable;
  });
  if (rank) {
    process.rank = rank->number;
    if (rank->worldSize != 0) process.attributes.push_back({attr::kWorldSize, std::int64_t{rank->worldSize}});
    process.attributes.push_back({attr::kRankVariable, wire::rankVariable(rank->launcher)});
  }
  catalog_.sink().updateProcess(record.id, process);
}

void Receiver::followRank(Living& living) {
  const std::optional<wire::Rank> rank = living.guest->rank();
  if (!rank || rank == living.record->rank || rank->launcher > innermostLauncher_) return;
  innermostLauncher_ = rank->launcher;
  setRank(*living.record, rank);
  // Under srun, torchrun has its node's number, which is no rank of the job that it starts.
  for (ProcessRecord& other : records_) {
    if (other.rank && other.rank->launcher > rank->launcher) setRank(other, std::nullopt);
  }
}

void Receiver::processEnded(pid_t pid, int waitStatus) {
  listen();  // Its hello may still be waiting.
  if (const auto living = living_.find(pid); living != living_.end()) {
    living->second.ended = true;
    living->second.waitStatus = waitStatus;
  }
}

bool Receiver::isOurs(pid_t pid) const { return hasGuest(pid) || descendsFrom(pid, getpid()); }

void Receiver::listen() {
  for (Arrival& arrival : listener_.take([&](pid_t pid) { return isOurs(pid); })) hear(arrival);
  unrecorded_.queueOverflowed = listener_.overflowed();
}

void Receiver::hear(Arrival& arrival) {
  using Cause = Unrecorded::Cause;
  const wire::Datagram& datagram = arrival.datagram;
  if (arrival.otherUser && !isOurs(arrival.pid)) {
    // One that is seen to be somebody else's is no loss.
    const bool hadRecords =
        datagram.message != wire::Message::Wake && datagram.message < wire::Message::AuditStarted;
    if (hadRecords && !statusOf(arrival.pid)) unrecorded_.named[arrival.pid] = {Cause::Unproven};
    return;
  }
  if (datagram.version != wire::kProtocolVersion) {
    unrecorded_.named[arrival.pid] = {Cause::OtherVersion, datagram.version};
    return;
  }
  switch (datagram.message) {
    case wire::Message::Hello:
      if (!finished_) welcome(arrival);
      break;
    case wire::Message::ThreadRing:
    case wire::Message::LargerRing:
    case wire::Message::DefinitionsRing:
    case wire::Message::ActivityRing:
      if (hasGuest(arrival.pid)) living_[arrival.pid].guest->addRing(arrival);
      break;
    case wire::Message::CannotRecord:
      unrecorded_.named[arrival.pid] = {
          wire::Delivery{datagram.value}.queueFull() ? Cause::NoConnection : Cause::NoSharedMemory,
          datagram.value};
      break;
    case wire::Message::Wake:
      break;
    default:
      noteAudit(arrival);
  }
}

void Receiver::forgetOldestBlock() {
  const auto& block = *reinterpret_cast<const wire::ProcessBlock*>(inheritedBlocks_.front().data());
  constexpr std::int32_t kMostPids = 1 << 22;
  const std::size_t count = block.failedChildCount;
  std::size_t named = 0;
  for (std::size_t i = 0; i < std::min(count, block.failedChildren.size()); ++i) {
    const wire::FailedSender child = block.failedChildren[i];
    // The program may have scribbled here.
    if (child.pid <= 0 || child.pid > kMostPids || !isErrno(child.error)) continue;
    unrecorded_.named[child.pid] = {Unrecorded::Cause::NoConnection, child.error};
    ++named;
  }
  if (named == block.failedChildren.size()) unrecorded_.unnamed += static_cast<std::int64_t>(count - named);
  inheritedBlocks_.pop_front();
}

void Receiver::welcome(Arrival& arrival) {
  wire::SharedMemory block = std::move(arrival.memory);
  if (block.size() < sizeof(wire::ProcessBlock)) {
    unrecorded_.named[arrival.pid] = {Unrecorded::Cause::NoSharedMemory, EBADF};
    return;
  }
  const std::vector<std::string> command = wire::splitAt(arrival.text, '\0');
  Living& living = living_[arrival.pid];
  if (living.record == nullptr) {
    living.record = &addRecord(arrival.pid, command);
    living.watch.emplace(arrival.pid);
  }
  retireGuest(living);  // A second hello means that the process runs another program now.
  ProcessRecord& record = *living.record;
  record.process.command = secrets_.describe(command);
  catalog_.sink().updateProcess(record.id, record.process);
  const Guest::Common common{spec_, catalog_, devices_, sampler_, symbols_, metrics_};
  living.guest =
      std::make_unique<Guest>(common, record.id, arrival.pid, record.guests.size(), std::move(block));
  if (recording_ == spec_.guestsAsk()) living.guest->setRecording(recording_);
  living.guest->block().cycleCounterTrusted = kernelTrustsCycleCounter();
  pulse_.add(living.guest->block());
}

void Receiver::noteAudit(const Arrival& arrival) {
  const wire::Message message = arrival.datagram.message;
  if (message < wire::Message::AuditStarted || message > wire::Message::AuditInitReturned) return;
  AuditFacts& audit = audits_[arrival.pid];
  if (message == wire::Message::AuditDriverSought) audit.driverSought = true;
  if (message == wire::Message::AuditDriverOpened) audit.driverPath = arrival.text;
  if (message == wire::Message::AuditInitReturned) audit.initResult = arrival.datagram.value;
}

void Receiver::noticeDeaths() {
  for (auto& [pid, living] : living_) {
    if (living.ended || !living.watch || !living.watch->ended()) continue;
    living.ended = true;
    living.waitStatus = living.watch->waitStatus();
  }
}

std::int64_t Receiver::pump() {
  const auto eachGuest = [&](auto visit) {
    for (auto& [pid, living] : living_) {
      if (living.guest) visit(*living.guest);
    }
  };
  catalog_.tick(wire::now());
  noticeDeaths();  // First, so that the rest of this pass reads all that the dead have written.
  listen();
  eachGuest([](Guest& guest) { guest.markActivity(); });
  listen();
  eachGuest([](Guest& guest) { guest.markThreads(); });
  listen();
  std::int64_t records = 0;
  eachGuest([&](Guest& guest) { records += guest.drain(); });
  pulse_.beat();
  for (auto living = living_.begin(); living != living_.end();) {
    if (living->second.ended) bury(living->second);
    living = living->second.ended ? living_.erase(living) : std::next(living);
  }
  if (records != 0) activeAt_ = wire::now();
  return records;
}

void Receiver::retireGuest(Living& living) {
  if (!living.guest) return;
  living.guest->markActivity();
  living.guest->markThreads();
  living.guest->drain();
  followRank(living);
  living.record->guests.push_back(living.guest->finish(wire::now(), living.record->process));
  const bool hadEvents = living.record->sampleScope.hasEvents;
  living.record->sampleScope = living.guest->sampleScope(!spec_.guestsAsk());
  living.record->sampleScope.hasEvents |= hadEvents;
  const wire::ProcessBlock& block = living.guest->block();
  if (isErrno(block.handoverError) && block.droppedByGuest != 0)
    unrecorded_.named[living.record->pid()] = {Unrecorded::Cause::NoConnection, block.handoverError};
  pulse_.remove(living.guest->block());
  if (block.forked != 0) inheritedBlocks_.push_back(living.guest->releaseBlock());
  if (constexpr std::size_t kMostKept = 4096; inheritedBlocks_.size() > kMostKept) forgetOldestBlock();
  living.guest.reset();
  living.flushTicket.reset();
}

void Receiver::bury(Living& living) {
  Process& process = living.record->process;
  if (const std::optional<int> status = living.waitStatus) {
    if (WIFSIGNALED(*status)) process.signal = WTERMSIG(*status);
    if (WIFEXITED(*status)) process.exitCode = WEXITSTATUS(*status);
  } else if (living.guest) {
    const std::uint32_t signal = living.guest->block().fatalSignal;
    const std::uint32_t codePlusOne = living.guest->block().exitCodePlusOne;
    if (signal != 0 && signal < NSIG) process.signal = static_cast<int>(signal);
    if (!process.signal && codePlusOne != 0 && codePlusOne <= 256)
      process.exitCode = static_cast<int>(codePlusOne - 1);
  }
  retireGuest(living);
  if (living.watch && diedSuddenly(process)) ++suddenDeaths_;
  process.endTime = wire::now();
  catalog_.sink().updateProcess(living.record->id, process);
}

void Receiver::commit(std::span<const TrackEvent> underWay) {
  const Time now = wire::now();
  Time settled = now - wire::kSecond;
  underWay_.assign(underWay.begin(), underWay.end());
  const bool counterTrusted = kernelTrustsCycleCounter();
  for (auto& [pid, living] : living_) {
    if (!living.guest) continue;
    living.guest->block().cycleCounterTrusted = counterTrusted;
    followRank(living);
    settled = std::min(settled, living.guest->review(now, underWay_));
  }
  catalog_.sink().commit(settled, underWay_);
}

void Receiver::setRecording(bool wanted) {
  recording_ = wanted;
  for (auto& [pid, living] : living_) {
    if (living.guest) living.guest->setRecording(wanted);
  }
}

void Receiver::closeWindowsOlderThan(Time time) {
  for (auto& [pid, living] : living_) {
    if (living.guest && living.guest->recordingSince().value_or(time) < time)
      living.guest->setRecording(false);
  }
}

bool Receiver::anyWindowCovers(Time time) const {
  bool anyGuest = false;
  for (const auto& [pid, living] : living_) {
    if (living.guest && living.guest->wasRecordingAt(time)) return true;
    anyGuest = anyGuest || living.guest;
  }
  return recording_ && !anyGuest;
}

bool Receiver::anyReplayed() const {
  bool any = false;
  visitLivingGuests([&](pid_t, const GuestFacts& guest) { any = any || guest.replayedKernels; });
  for (const ProcessRecord& record : records_) {
    for (const GuestFacts& guest : record.guests) any = any || guest.replayedKernels;
  }
  return any;
}

void Receiver::requestFlush(bool forced) {
  for (auto& [pid, living] : living_) {
    if (living.guest) living.flushTicket = living.guest->block().requestFlush(forced);
  }
}

bool Receiver::flushed() const {
  return std::all_of(living_.begin(), living_.end(), [](const auto& entry) {
    const Living& living = entry.second;
    return !living.flushTicket || living.guest->block().flushDone(*living.flushTicket);
  });
}

void Receiver::finish() {
  pump();
  pump();  // A guest first heard of in the pass before may be dead already.
  for (auto& [pid, living] : living_) {
    retireGuest(living);
    catalog_.sink().updateProcess(living.record->id, living.record->process);
  }
  living_.clear();
  while (!inheritedBlocks_.empty()) forgetOldestBlock();
  finished_ = true;
}

void Receiver::visitLivingGuests(const std::function<void(pid_t, const GuestFacts&)>& visit) const {
  for (const auto& [pid, living] : living_) {
    if (living.guest) visit(pid, living.guest->factsSoFar());
  }
}

bool Receiver::hasGuest(pid_t pid) const {
  const auto living = living_.find(pid);
  return living != living_.end() && living->second.guest != nullptr;
}

}  // namespace gpuline::host
