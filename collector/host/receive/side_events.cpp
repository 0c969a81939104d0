#include "collector/host/receive/side_events.h"

#include "core/model/memory_operations.h"
#include "core/model/names.h"
#include "core/model/recorded_names.h"

namespace gpuline::host {
namespace {

// CUPTI's numbers, which are part of its ABI.
enum MigrationKind : std::uint32_t {
  kMovedHostToDevice = 1,
  kMovedDeviceToHost = 2,
  kCpuFault = 3,
  kGpuFault = 4,
  kThrashing = 5,
  kThrottling = 6,
  kRemoteMap = 7,
  kMovedDeviceToDevice = 8
};

}  // namespace

void SideEvents::add(const wire::Migration& migration) {
  Event event{.start = migration.start,
              .duration = isInstant(migration) ? 0 : migration.end - migration.start,
              .value = static_cast<std::int64_t>(migration.value),
              .serial = static_cast<std::int64_t>(migration.address),
              .kind = EventKind::PageFault};
  const auto emit = [&](std::string_view track, std::string_view name) {
    event.name = sink_.internName(name);
    const bool onDevice = migration.kind != kCpuFault && migration.device < kMostDevices;
    sink_.addEvent(onDevice
                       ? tracks_.ofDevice(migration.device, std::string(track))
                       : tracks_.ofThread(TrackKind::Other, 0, std::string(recorded::kUnifiedMemoryTrack)),
                   event);
  };
  switch (migration.kind) {
    case kMovedHostToDevice:
    case kMovedDeviceToHost:
    case kMovedDeviceToDevice: {
      const CopyDirection direction = CopyDirection::withCode(migration.kind);
      event.kind = EventKind::Migration;
      event.detail = migrationDetails_.get(sink_, bytesOf(std::array{migration.kind, migration.flags}), [&] {
        return attributesOf(
            MemoryCopy{.direction = direction, .cause = migrationCauseWithCode(migration.flags)});
      });
      return emit(recorded::kUnifiedMemoryTrack, recorded::migrationName(direction.text()));
    }
    case kGpuFault:
      return emit(recorded::kPageFaultsTrack, recorded::kGpuFaults);
    case kCpuFault:
      event.value = kNoValue;  // It is a program counter.
      return emit(recorded::kPageFaultsTrack, recorded::kCpuFault);
    case kThrashing:
      return emit(recorded::kPageFaultsTrack, recorded::kThrashing);
    case kThrottling:
      return emit(recorded::kPageFaultsTrack, recorded::kThrottling);
    case kRemoteMap:
      return emit(recorded::kPageFaultsTrack, recorded::kRemoteMap);
  }
}

void SideEvents::add(const wire::Overhead& overhead, std::string_view name) {
  sink_.addEvent(tracks_.ofThread(TrackKind::Overhead, overhead.thread),
                 {.start = overhead.start,
                  .duration = overhead.end - overhead.start,
                  .name = sink_.internName(std::string(name)),
                  .kind = EventKind::Overhead});
}

bool isInstant(const wire::Migration& migration) {
  return migration.kind == kCpuFault || migration.kind == kThrashing || migration.kind == kRemoteMap;
}

}  // namespace gpuline::host
