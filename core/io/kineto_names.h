#pragma once

#include <utility>

#include "core/model/codec/keys.h"

namespace gpuline {

/// The keys of PyTorch's `deviceProperties`, with the attribute that each stands for.
inline constexpr std::pair<const char*, const char*> kKinetoDeviceProperties[] = {
    {"computeMajor", attr::kComputeMajor},
    {"computeMinor", attr::kComputeMinor},
    {"numSms", attr::kMultiprocessors},
    {"totalGlobalMem", attr::kGlobalMemory},
    {"maxThreadsPerMultiprocessor", attr::kThreadsPerMultiprocessor},
    {"regsPerMultiprocessor", attr::kRegistersPerMultiprocessor},
    {"sharedMemPerMultiprocessor", attr::kSharedPerMultiprocessor},
    {"sharedMemPerBlock", attr::kSharedPerBlock},
    {"sharedMemPerBlockOptin", attr::kSharedPerBlockOptIn},
    {"maxThreadsPerBlock", attr::kThreadsPerBlock},
    {"warpSize", attr::kWarpSize}};

/// In an export, the stream of a wait. PyTorch's tools would take an event with a `stream` for GPU work.
inline constexpr const char* kWaitingStreamArg = "gpuline waiting stream";

}  // namespace gpuline
