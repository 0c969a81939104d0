#pragma once

#include <utility>
#include <vector>

#include "core/analysis/work_stream.h"

namespace gpuline {

/// The latest launches by process and correlation: a quarter of a million, far more than a driver queues.
/// They lie in a ring, and those of one bucket are chained, so a walk goes through memory in order and
/// nothing has to be erased.
class RecentLaunches {
 public:
  RecentLaunches() { grow(); }

  /// The first call with a correlation stands: a runtime call comes before the driver calls inside it.
  void add(ProcessId process, std::uint64_t correlation, const Launch& launch) {
    if (correlation <= highest_ && find(process, correlation) != nullptr) return;
    highest_ = std::max(highest_, correlation);
    if (added_ > mask_ && bits_ < kMostBits) grow();
    if (added_ <= mask_) ring_.emplace_back();
    Entry& entry = ring_[placeOf(++added_)];
    __builtin_prefetch(ring_.data() + placeOf(added_ + 16), 1);
    entry.correlation = correlation;
    entry.launch = launch;
    entry.process = process;
    chain(added_);
  }

  /// Valid until the next `add`.
  const Launch* find(ProcessId process, std::uint64_t correlation) const {
    for (std::uint64_t number = buckets_[bucketOf(process, correlation)]; holds(number);) {
      const Entry& entry = ring_[placeOf(number)];
      if (entry.correlation == correlation && entry.process == process) return &entry.launch;
      number = entry.back == 0 ? 0 : number - entry.back;
    }
    return nullptr;
  }

 private:
  /// Entries are numbered from 1.
  struct Entry {
    std::uint64_t correlation = 0;
    Launch launch;
    ProcessId process = 0;
    std::uint32_t back = 0;  ///< How much earlier the one before it in its bucket is; 0 for none.
  };
  static constexpr int kMostBits = 18;

  bool holds(std::uint64_t number) const { return number != 0 && added_ - number <= mask_; }
  std::size_t placeOf(std::uint64_t number) const { return (number - 1) & mask_; }
  /// Ids count up, so neighbours get neighbouring buckets.
  std::size_t bucketOf(ProcessId process, std::uint64_t correlation) const {
    const std::uint64_t round = (correlation >> bits_) + (std::uint64_t{process} << 20);
    return (correlation + (round * 0x9E3779B97F4A7C15 >> 40)) & mask_;
  }

  void chain(std::uint64_t number) {
    Entry& entry = ring_[placeOf(number)];
    const std::uint64_t before = std::exchange(buckets_[bucketOf(entry.process, entry.correlation)], number);
    entry.back = holds(before) ? static_cast<std::uint32_t>(number - before) : 0;
  }

  /// The ring has not wrapped yet, so its entries keep their places. Its new memory stays untouched until it
  /// is needed, since a job has a ring for each rank.
  void grow() {
    bits_ += 3;
    mask_ = (std::size_t{1} << bits_) - 1;
    ring_.reserve(mask_ + 1);
    buckets_.assign(mask_ + 1, 0);
    for (std::uint64_t number = 1; number <= added_; ++number) chain(number);
  }

  int bits_ = kMostBits - 15;
  std::size_t mask_ = 0;
  std::uint64_t added_ = 0;
  std::uint64_t highest_ = 0;
  std::vector<Entry> ring_;
  std::vector<std::uint64_t> buckets_;  ///< The latest of each.
};

}  // namespace gpuline
