#pragma once

#include <cstdint>
#include <string>

namespace gpuline::standin {

/// GPULINE_STANDIN="key=value,...". docs/stand-in.md describes each key.
struct Switches {
  std::int64_t devices = 2;
  std::int64_t capability = 90;
  std::int64_t driverVersion = 13000;
  std::int64_t seed = 1;
  std::string computeMode = "default";
  std::int64_t holder = 0;
  std::int64_t mig = 0;
  std::int64_t mps = 0;
  std::int64_t peerAccess = 1;
  std::string log;

  std::int64_t initError = 0;
  std::int64_t hookOnFailure = 0;
  std::int64_t contextError = 0;
  std::int64_t moduleError = 0;
  std::int64_t launchError = 0;
  std::int64_t runtimeLaunchError = 0;
  std::string endlessKernel;
  std::string faultKernel;
  std::int64_t faultError = 700;
  std::string faultTimings = "kept";
  std::string teardown = "none";

  std::string cupti;
  std::int64_t subscribeError = 0;
  std::int64_t enableError = 0;
  std::int64_t unifiedMemoryError = 0;
  std::string unifiedMemoryReady = "context";
  std::int64_t thrashing = 0;
  std::int64_t staleNames = 0;
  std::int64_t graphCallbacks = 1;
  std::int64_t nestedRecords = 0;
  std::int64_t launchCbid = 211;
  std::int64_t captureCallbacks = 1;
  std::int64_t deviceSyncRecords = 1;
  std::int64_t firstId = 1;

  std::string flush = "ok";
  std::int64_t flushMs = 0;
  std::string forced = "lost";
  std::int64_t forcedStart = 0;
  std::string unflushedTimes = "zero";
  std::string registeredClock = "ok";
  std::int64_t clockStepMs = 0;
  std::int64_t clockStepAfter = 0;
  std::int64_t dropEvery = 0;
  std::int64_t deviceBuffers = -1;
  std::int64_t takeoverAfter = -1;
  std::int64_t fatalAfter = -1;

  std::int64_t countersError = 0;
  std::string countersFault = "none";
  std::string lacksMetric;
  std::int64_t replayRecords = 0;
  std::int64_t metricsPerPass = 64;
  std::int64_t throttleReasons = 0;

  /// As the driver and NVML number it.
  int computeModeNumber() const {
    if (computeMode == "exclusive") return 3;
    return computeMode == "prohibited" ? 2 : 0;
  }
};

/// Read once. An unknown key or value ends the process with a message and status 78.
const Switches& switches();

}  // namespace gpuline::standin
