#include "core/operators/pending_work.h"

#include "core/analysis/work_stream.h"

namespace gpuline {
namespace {

/// Far more than a driver queues, or than a graph has nodes.
constexpr std::size_t kMostUnclaimed = 1 << 16;
constexpr std::size_t kMostPendingEntries = 1 << 19;

}  // namespace

bool PendingWork::readOne() {
  const Event* event = cursor_.peek();
  if (event == nullptr) return false;
  if (isGpuWork(event->kind) && !event->has(kUntimed)) {
    const std::uint64_t number = firstNumber_ + entries_.size();
    entries_.push_back({{cursor_.track(), *event}});
    ++unclaimed_;
    Chain& chain = chains_[event->correlation];
    (chain.first == 0 ? chain.first : entry(chain.last).next) = number;
    chain.last = number;
  }
  cursor_.pop();
  return true;
}

void PendingWork::dropFirst() {
  if (const Entry& first = entries_.front(); !first.claimed) {
    --unclaimed_;
    if (first.next == 0) {
      chains_.erase(first.work.event.correlation);
    } else {
      chains_[first.work.event.correlation].first = first.next;
    }
    unlaunched_(first.work);
  }
  entries_.pop_front();
  ++firstNumber_;
}

std::span<const TrackEvent> PendingWork::claim(const Event& call) {
  claimed_.clear();
  if (call.correlation == 0) return claimed_;
  while (true) {
    const bool crowded = unclaimed_ >= kMostUnclaimed / 2 || entries_.size() >= kMostPendingEntries;
    if (!entries_.empty() && (entries_.front().claimed || (crowded && entries_.front().work.event.start <
                                                                          call.start - kLongestClockLag))) {
      dropFirst();
    } else if (unclaimed_ >= kMostUnclaimed || entries_.size() >= kMostPendingEntries || !readOne()) {
      break;
    }
  }
  const auto chain = chains_.find(call.correlation);
  if (chain == chains_.end()) return claimed_;
  for (std::uint64_t number = chain->second.first; number != 0; number = entry(number).next) {
    entry(number).claimed = true;
    claimed_.push_back(entry(number).work);
  }
  unclaimed_ -= claimed_.size();
  chains_.erase(chain);
  return claimed_;
}

void PendingWork::finish(Time end, const Progress& progress) {
  while (!entries_.empty()) dropFirst();
  std::uint32_t seen = 0;
  for (const Event* event = nullptr; (event = cursor_.peek()) != nullptr && event->start <= end;
       cursor_.pop()) {
    if (progress && ++seen % 65'536 == 0) progress(-1);
    if (isGpuWork(event->kind) && !event->has(kUntimed)) unlaunched_({cursor_.track(), *event});
  }
}

}  // namespace gpuline
