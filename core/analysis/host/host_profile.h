#pragma once

#include <memory>

#include "core/analysis/host/call_tree.h"
#include "core/analysis/scope.h"

namespace gpuline {

struct Steps;

struct HostTimes {
  Time onStack = 0;  ///< Whether the thread ran or waited.
  Time waiting = 0;  ///< Off the CPU.
  Time gpuIdle = 0;  ///< The GPU was idle, and this thread is to blame.
  /// On the CPU, or waiting while the GPU was idle for it. A wait that holds nothing up does not count.
  Time active = 0;

  HostTimes& operator+=(const HostTimes& other);
};

struct HostThread {
  TrackId track = 0;
  HostTimes times;  ///< Without the GPU's idle time.
  Time gilWait = 0;
};

/// Where the host's threads spent their time, by whole stack.
struct HostProfile {
  struct OfSite : HostTimes {
    TrackId track = 0;
    TimeSpan longest;  ///< On `track`.
  };

  std::shared_ptr<const CallTree> tree;
  std::vector<OfSite> own;  ///< For each of the tree's sites, while it was the whole stack.
  std::vector<HostThread> threads;
  HostTimes all;
  Time hostIdle = 0;  ///< All idle time that is the host's doing, with a known stack or without.
  bool traced = false;
  bool unaligned = false;  ///< Some stacks are on a clock of their own.
};

bool hasHostStacks(const Session& session);

/// Reads all stacks in the scope, and explains its idle time: not for the window's thread.
HostProfile profileHost(const Session& session, const Scope& scope, const std::vector<Steps>& steps,
                        const Progress& progress = {});

}  // namespace gpuline
