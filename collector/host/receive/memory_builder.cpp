#include "collector/host/receive/memory_builder.h"

#include <set>
#include <utility>

#include "core/model/memory_operations.h"
#include "core/model/names.h"
#include "core/model/recorded_names.h"

namespace gpuline::host {
namespace {

// CUPTI's numbers, which are part of its ABI.
enum MemoryKind : std::uint8_t {
  kPinnedMemory = 2,
  kDeviceMemory = 3,
  kArrayMemory = 4,
  kManagedMemory = 5,
  kStaticDeviceMemory = 6,
  kStaticManagedMemory = 7
};

constexpr std::int64_t kMostBytesShown = std::int64_t{1} << 61;

constexpr std::size_t kMostCarriedOver = 1 << 18;

using enum wire::Allocation::Change;

bool isOfDevice(const wire::Allocation& allocation) {
  return allocation.memoryKind > kPinnedMemory && allocation.device < kMostDevices;
}

/// Managed memory is wherever it was last used, so it counts for no device.
bool changesUse(const wire::Allocation& allocation) {
  const std::uint8_t kind = allocation.memoryKind;
  return allocation.change != Failed &&
         (kind == kDeviceMemory || kind == kArrayMemory || kind == kStaticDeviceMemory);
}

std::int64_t bytesShown(const wire::Allocation& allocation) {
  return static_cast<std::int64_t>(std::min<std::uint64_t>(allocation.bytes, kMostBytesShown));
}

}  // namespace

bool isManaged(const wire::Allocation& allocation) {
  return allocation.memoryKind == kManagedMemory || allocation.memoryKind == kStaticManagedMemory;
}

void MemoryBuilder::add(const wire::Allocation& allocation) {
  const bool shown = windows_.covers(allocation.start);
  if (isOfDevice(allocation)) held_.emplace(allocation.start, Change{allocation, shown});
  if (shown) write(allocation, false);
}

void MemoryBuilder::write(const wire::Allocation& allocation, bool carriedOver) {
  const bool failed = allocation.change == Failed;
  const std::string track(recorded::kAllocationsTrack);
  const std::array<std::uint8_t, 2> key = {allocation.memoryKind, carriedOver};
  const auto describe = [&] {
    return attributesOf(
        MemoryAllocation{.memory = memoryKindWithCode(allocation.memoryKind), .carriedOver = carriedOver});
  };
  sink_.addEvent(isOfDevice(allocation) ? tracks_.ofDevice(allocation.device, track)
                                        : tracks_.ofThread(TrackKind::Other, 0, track),
                 {.start = allocation.start,
                  .correlation = carriedOver ? 0 : correlations_.widen(allocation.correlation),
                  .value = bytesShown(allocation),
                  .serial = failed ? kNoValue : static_cast<std::int64_t>(allocation.address),
                  .name = sink_.internName(failed                       ? recorded::kFailedAllocation
                                           : allocation.change == Freed ? recorded::kFree
                                                                        : recorded::kAllocate),
                  .detail = details_.get(sink_, bytesOf(key), describe),
                  .kind = EventKind::Allocation,
                  .flags = static_cast<std::uint8_t>(failed ? kFailed : 0)});
}

void MemoryBuilder::writeUse(std::uint32_t device) {
  const Use& use = inUse_[device];
  sink_.addEvent(tracks_.ofDevice(device, std::string(recorded::kMemoryInUse), TrackKind::Samples),
                 {.start = use.since,
                  .value = std::max<std::int64_t>(0, use.bytes),
                  .name = sink_.internName(recorded::kMemoryInUse),
                  .kind = EventKind::Sample});
}

void MemoryBuilder::carryOver(const wire::Allocation& allocation) {
  if (allocation.change == Failed) return;
  if (allocation.change == Freed && madeInPause_.erase(allocation.address) > 0) return;
  auto& changes = allocation.change == Freed ? freedInPause_ : madeInPause_;
  if (changes.size() < kMostCarriedOver) changes[allocation.address] = allocation;
}

void MemoryBuilder::writeCarriedOver(Time time) {
  std::set<std::uint32_t> devices;
  // The frees come a nanosecond earlier, since an address may have been used again.
  for (const auto& [changes, moment] :
       {std::pair(&freedInPause_, time - 1), std::pair(&madeInPause_, time)}) {
    for (auto& [address, allocation] : std::exchange(*changes, {})) {
      allocation.start = moment;
      write(allocation, true);
      if (changesUse(allocation)) devices.insert(allocation.device);
    }
  }
  for (const std::uint32_t device : devices) {
    inUse_[device].since = std::max(inUse_[device].since + 1, time);
    writeUse(device);
  }
}

void MemoryBuilder::review(Time settled) {
  for (; !held_.empty() && held_.begin()->first < settled; held_.erase(held_.begin())) {
    const auto& [allocation, shown] = held_.begin()->second;
    if (shown) {
      writeCarriedOver(std::min(windows_.latestStartBy(allocation.start), allocation.start - 1));
    } else {
      // A window without allocations of its own may lie between this and the last.
      if (const Time opened = windows_.latestStartBy(allocation.start); opened > lastChange_)
        writeCarriedOver(opened);
      carryOver(allocation);
    }
    lastChange_ = allocation.start;
    if (!changesUse(allocation)) continue;
    Use& use = inUse_[allocation.device];
    const std::int64_t change = allocation.change == Freed ? -bytesShown(allocation) : bytesShown(allocation);
    use.bytes = std::clamp(use.bytes + change, -kMostBytesShown, kMostBytesShown);
    use.since = std::max(use.since + 1, allocation.start);  // A change that came too late takes effect now.
    if (shown) writeUse(allocation.device);
  }
  if (const Time opened = windows_.latestStartBy(settled); opened > lastChange_) writeCarriedOver(opened);
}

}  // namespace gpuline::host
