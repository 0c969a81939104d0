#include "collector/host/sample/watched_process.h"

#include <fmt/core.h>

#include <algorithm>

#include "collector/host/sample/code_file.h"
#include "collector/host/system/proc.h"
#include "collector/wire/clock.h"
#include "collector/wire/protocol.h"

namespace gpuline::host {
namespace {

using ThreadState = ThreadTimeline::State;

constexpr Time kSeldom = 50 * wire::kMillisecond;
// Glances leave this much of the allowance for looks.
constexpr Time kKeptForLooks = 5 * wire::kMillisecond;
constexpr Time kLongestUnsettledSpan = 100 * wire::kMillisecond;
constexpr std::size_t kMostAncestors = 64;
// About 50 MB, or half a minute of a Python that has yet to start CUDA.
constexpr std::size_t kMostRawFrames = 1 << 20;
constexpr std::size_t kMostGilSpans = 1 << 16;

bool startedByProfiler(const RawStack& stack) {
  const auto first = std::ranges::find_if(stack, [](const RawFrame& frame) {
    return !frame.file || !frame.file->name().starts_with("libstdc++");
  });
  const CodeFile* root = first != stack.end() ? first->file.get() : nullptr;
  return root != nullptr &&
         (root->name().starts_with("libgpuline-inject") || root->name().starts_with("libcupti"));
}

}  // namespace

WatchedProcess::WatchedProcess(Common& common, pid_t pid, const WatchedProcess* parent, Time bornAt)
    : common_(common),
      pid_(pid),
      stacks_(pid, common.files, common.memory),
      bornAt_(bornAt),
      onlyForked_(parent != nullptr),
      lookedAt_(bornAt) {
  threadWithId(pid, bornAt);
  if (parent == nullptr) return;
  stacks_.inherit(parent->stacks_);
  command_ = parent->command_;
  ancestors_ = parent->ancestors_;
  ancestors_.insert(ancestors_.begin(), parent->pid_);
  ancestors_.resize(std::min(ancestors_.size(), kMostAncestors));
}

void WatchedProcess::inheritName(const WatchedProcess& parent, pid_t parentThread) {
  if (const auto maker = parent.threads_.find(parentThread); maker != parent.threads_.end())
    setName(threadWithId(pid_, bornAt_), maker->second.name);
}

WatchedProcess::Thread& WatchedProcess::threadWithId(pid_t id, Time time) {
  if (const auto known = threads_.find(id); known != threads_.end()) return known->second;
  Thread thread{{id}, ThreadTimeline(common_.period, time, common_.unknown)};
  thread.lookedAt = time;
  thread.innerId = id == pid_ || inOwnNamespace_ ? innerIdOf(pid_, id) : id;
  inOwnNamespace_ = inOwnNamespace_ || thread.innerId != id;
  return threads_.emplace(id, std::move(thread)).first->second;
}

void WatchedProcess::setName(Thread& thread, std::string_view name) {
  if (thread.name == name) return;
  thread.name = name;
  thread.nameTold = false;
}

void WatchedProcess::collectSpans(Thread& thread) {
  std::vector<RawSpan> spans = thread.timeline.take();
  if (thread.ours || spans.empty()) return;
  news_.gaps.unseenWaits += thread.timeline.takeUnseenWaits();
  if (!std::exchange(thread.nameTold, true)) news_.newThreadNames[thread.innerId] = thread.name;
  for (RawSpan& span : spans) news_.raw.push_back({std::move(span), thread.innerId});
}

void WatchedProcess::endThread(Thread& thread, Time time) {
  thread.timeline.flush(time);
  collectSpans(thread);
  if (thread.nameTold) news_.raw.push_back({{}, thread.innerId});
  endedAt_ = std::max(endedAt_, time);
  threads_.erase(pid_t{thread.id});
}

void WatchedProcess::addSample(Thread& thread, Time time, const RawStackPtr& stack) {
  if (!stack) return;
  thread.ours = thread.ours || (thread.id != pid_ && startedByProfiler(*stack));
  thread.timeline.addSample(time, stack, strideOf(thread));
}

void WatchedProcess::setWait(Thread& thread, const RawStackPtr& stack) {
  thread.ours = thread.ours || (stack && thread.id != pid_ && startedByProfiler(*stack));
  thread.timeline.setWait(stack);
}

void WatchedProcess::takeSample(Thread& thread, const PerfRecord& record, Time now) {
  thread.timeline.enter(ThreadState::Running, record.time);
  ran_ += common_.period;
  common_.thinning.countSample(Thinning::groupOf(pid_, thread.id));
  if (++thread.samplesPassedOver < strideOf(thread)) return;
  thread.samplesPassedOver = 0;
  addSample(thread, record.time, stacks_.ofSample(thread, record, now));
  if (!thread.python.frames.empty()) pythonSampledAt_ = record.time;
}

void WatchedProcess::take(const PerfRecord& record, Time now) {
  using enum PerfRecord::Kind;
  if (record.kind == Maps) return stacks_.addCode(*record.code);
  // A thread may still be switched out after its end has been told.
  if (record.kind != Born && record.kind != Exec && !threads_.contains(record.thread)) return;
  Thread& thread = threadWithId(record.thread, record.time);
  thread.unsure = false;
  stirred_ = true;
  if (record.kind == Sample && !thread.ours) {
    takeSample(thread, record, now);
  } else if (record.kind == Runs || record.kind == Preempted || record.kind == Blocks) {
    thread.timeline.enter(record.kind == Runs        ? ThreadState::Running
                          : record.kind == Preempted ? ThreadState::Runnable
                                                     : ThreadState::Blocked,
                          record.time);
  } else if (record.kind == Born) {
    if (const auto maker = threads_.find(record.parentThread); maker != threads_.end())
      setName(thread, maker->second.name);
  } else if (record.kind == Ends) {
    endThread(thread, record.time);
  } else if (record.kind == Named) {
    setName(thread, record.name);
    thread.ours = thread.ours || record.name == wire::kFlushThreadName;
  } else if (record.kind == Exec) {
    while (!threads_.empty()) endThread(threads_.begin()->second, record.time);
    Thread& only = threadWithId(pid_, record.time);
    only.timeline.enter(ThreadState::Running, record.time);
    setName(only, record.name);
    stacks_.forgetCode();
    command_ = {only.name};
    commandDueAt_ = ran_;
    onlyForked_ = accessChecked_ = false;
  }
}

bool WatchedProcess::wantsLook(const Thread& thread, Time now) const {
  const ThreadTimeline& timeline = thread.timeline;
  const bool blocked = timeline.state() == ThreadState::Blocked;
  const Time sinceLook = now - thread.lookedAt;
  if (thread.ours) return false;
  if (common_.allowance < 0 && thread.id != pid_ && sinceLook < kSeldom) return false;
  // The longer it has waited, the less often.
  const bool due = sinceLook >= std::min((now - timeline.enteredAt()) / 8, 4 * kSeldom);
  if (!common_.hasSamples || thread.unsure) return !blocked || due;
  if (blocked) return !timeline.wait() && (thread.lookedAt < timeline.enteredAt() || due);
  return !common_.samplesInKernel && timeline.runSinceSample(now) > 3 * common_.period * strideOf(thread) / 2;
}

/// Looks alone would miss brief work between long waits, and then take all the waits for one.
bool WatchedProcess::wantsGlance(const Thread& thread, Time now) const {
  const ThreadTimeline& timeline = thread.timeline;
  if (common_.hasSamples || thread.ours || timeline.state() != ThreadState::Blocked) return false;
  // Forked workers are many, and seldom launch.
  if (common_.allowance < kKeptForLooks && (thread.id != pid_ || onlyForked_)) return false;
  return now - thread.seenInCallAt >= (now - timeline.enteredAt()) / 128;
}

void WatchedProcess::glanceAt(Thread& thread, Time now) {
  const std::optional<BlockedCall> call = blockedCallOf(pid_, thread.id);
  if (call && call->line == thread.polledCall) {
    thread.seenInCallAt = now;
    return;
  }
  lookAt(thread, now);
}

void WatchedProcess::poll(Thread& thread, Time now) {
  ThreadTimeline& timeline = thread.timeline;
  const std::optional<BlockedCall> call = blockedCallOf(pid_, thread.id);
  // Two waits can make the same call, so a glance dates only a change of call.
  const bool sameCall = call && call->line == thread.polledCall;
  const Time unchangedAt = sameCall ? thread.lookedAt : std::max(thread.lookedAt, thread.seenInCallAt);
  const Time between = unchangedAt + (now - unchangedAt) / 2;
  thread.polledCall = call ? call->line : "";
  thread.seenInCallAt = now;
  if (call) {
    const RawStackPtr stack = stacks_.ofBlocked(thread, *call, now);
    if (!stack || (timeline.wait() && *stack == *timeline.wait())) return;
    timeline.enter(ThreadState::Running, between);
    timeline.enter(ThreadState::Blocked, between);
    setWait(thread, stack);
    stirred_ = true;
    return;
  }
  timeline.enter(ThreadState::Running, between);
  thread.unsure = false;
  stirred_ = true;
  if (common_.hasSamples) return;
  ran_ += now - unchangedAt;
  addSample(thread, now, stacks_.ofUnsampled(thread, false, now));
}

void WatchedProcess::lookAt(Thread& thread, Time now) {
  if (!common_.hasSamples || thread.unsure) {
    poll(thread, now);
  } else if (thread.timeline.state() != ThreadState::Blocked) {
    addSample(thread, now, stacks_.ofUnsampled(thread, true, now));
  } else if (const std::optional<BlockedCall> call = blockedCallOf(pid_, thread.id)) {
    setWait(thread, stacks_.ofBlocked(thread, *call, now));
  }
  thread.lookedAt = now;
}

void WatchedProcess::followGil(Time now) {
  const pid_t thread = stacks_.gilHolder(now);
  const Time grid = common_.period / 2;
  const Time between = (lookedAt_ + (now - lookedAt_) / 2 + grid / 2) / grid * grid;
  if (thread == gil_.thread && between - gil_.span.start < kLongestUnsettledSpan) return;
  gil_.span.end = between;
  if (gil_.thread != 0 && gil_.span.lasts()) news_.gil.push_back(gil_);
  gil_ = {{between, between}, thread};
}

void WatchedProcess::look(Time now) {
  for (auto& [id, thread] : threads_) {
    if (const bool looks = wantsLook(thread, now); looks || wantsGlance(thread, now)) {
      const Time start = wire::now();
      if (looks) {
        lookAt(thread, now);
      } else {
        glanceAt(thread, now);
      }
      // If we were preempted, that is not the look's cost.
      common_.allowance -= std::min(wire::now() - start, wire::kMillisecond / 4);
    }
    if (now - thread.timeline.settledAt() > kLongestUnsettledSpan) thread.timeline.flush(now);
    collectSpans(thread);
  }
  if (runsPython() && (stirred_ || gil_.thread != 0)) followGil(now);
  if (!accessChecked_ && now - bornAt_ > kSeldom / 5) {
    stacks_.checkAccess();
    accessChecked_ = true;
  }
  // Most processes end before they have run long enough to be of interest.
  if (ran_ - commandDueAt_ >= 10 * wire::kMillisecond) {
    if (std::vector<std::string> command = commandOf(pid_); !command.empty()) command_ = std::move(command);
    commandDueAt_ = kTimeLimit;
  }
  stirred_ = false;
  lookedAt_ = now;
}

void WatchedProcess::rescan(Time now, bool afterGap) {
  const std::optional<ProcessStatus> status = statusOf(pid_);
  if (!status || status->zombie) return end(afterGap ? lookedAt_ : now);
  if (std::exchange(onlyForked_, status->onlyForked) != status->onlyForked) commandDueAt_ = ran_;
  std::string size = readStart(procPath(pid_, "statm"));
  size.resize(std::min(size.size(), size.find(' ')));
  if (std::exchange(size_, size) != size || afterGap) stacks_.reloadCode();

  std::vector<pid_t> ids = threadsOf(pid_);
  std::ranges::sort(ids);
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    Thread& thread = entry++->second;
    if (afterGap) {
      thread.timeline.skipTo(now);
      thread.lookedAt = now;
    }
    if (!std::ranges::binary_search(ids, thread.id)) endThread(thread, thread.lookedAt);
  }
  for (const pid_t id : ids) {
    Thread& thread = threadWithId(id, now);
    thread.unsure = thread.unsure || afterGap;
    // A thread names itself as it starts.
    if (!afterGap && !thread.name.empty() && thread.nameTold && id != pid_) continue;
    const std::string name = readStart(fmt::format("/proc/{}/task/{}/comm", pid_, id));
    if (!name.empty()) setName(thread, std::string_view(name).substr(0, name.size() - 1));
    thread.ours = thread.ours || thread.name == wire::kFlushThreadName;
  }
  if (afterGap) {
    gil_ = {};
    lookedAt_ = now;
  }
}

void WatchedProcess::suspend(Time now) {
  for (auto& [id, thread] : threads_) {
    thread.timeline.flush(now);
    collectSpans(thread);
  }
}

void WatchedProcess::end(Time now) {
  while (!threads_.empty()) endThread(threads_.begin()->second, now);
}

void WatchedProcess::publish(SampleExchange& exchange) {
  if (ended() && gil_.thread != 0 && gil_.span.start < endedAt_)
    news_.gil.push_back({{gil_.span.start, endedAt_}, std::exchange(gil_.thread, 0)});
  if (!published_) {
    if (news_.raw.empty() && (ended() || !accessChecked_)) return;
    published_ = exchange.processes.emplace_back(std::make_shared<SampledProcess>(
        SampledProcess{.pid = pid_, .ancestors = ancestors_, .bornAt = bornAt_}));
  }
  SampledProcess& process = *published_;
  process.command = command_;
  process.onlyForked = onlyForked_;
  process.ran = ran_;
  if (ended()) process.endedAt = endedAt_;
  for (auto& [id, name] : news_.newThreadNames) process.newThreadNames[id] = std::move(name);
  for (ThreadSpan& span : news_.raw) {
    exchange.rawFrames += SampleExchange::framesIn(span);
    process.raw.push_back(std::move(span));
  }
  // Whatever waits for admission gives way to what has it, or has only begun.
  const std::size_t room = process.admitted ? 2 * kMostRawFrames : kMostRawFrames;
  for (; exchange.rawFrames > room && process.raw.size() > news_.raw.size(); process.raw.pop_front()) {
    exchange.rawFrames -= SampleExchange::framesIn(process.raw.front());
    ++process.gaps.dropped;
  }
  process.gil.insert(process.gil.end(), news_.gil.begin(), news_.gil.end());
  while (process.gil.size() > kMostGilSpans) process.gil.pop_front();

  const SampleGaps gaps = stacks_.takeGaps();
  process.gaps.incomplete += gaps.incomplete;
  process.gaps.unreadPython += gaps.unreadPython;
  process.gaps.unseenWaits += std::exchange(news_.gaps.unseenWaits, 0);
  process.gaps.memoryRefused = process.gaps.memoryRefused || gaps.memoryRefused;
  process.gaps.unknownPython = process.gaps.unknownPython || gaps.unknownPython;
  news_.newThreadNames.clear();
  news_.raw.clear();
  news_.gil.clear();
}

}  // namespace gpuline::host
