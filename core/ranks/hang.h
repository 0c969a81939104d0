#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/ranks/roster.h"

namespace gpuline {

/// Ranks that are held in one operation, and those that it lacks.
struct Wait {
  enum class Cause : std::uint8_t {
    NotEntered,
    QueuedBehind,  ///< They have enqueued it after another that is unfinished.
    NotStarted,    ///< They have enqueued it, and their GPUs have not begun it.
    Mismatch,
    NoDump,
    Unknown,     ///< Their dumps are cut, or do not reach back to it.
    AllEntered,  ///< It lacks nobody.
  };

  std::string group;
  std::string description;
  std::string operation;
  std::int64_t sequence = 0;
  std::vector<std::int64_t> waiting;
  std::vector<std::int64_t> awaited;
  Cause cause = Cause::NotEntered;
  std::string difference;  ///< Of a mismatch: what the awaited ranks called instead.
  TrackEvent entry;        ///< That of the first waiting rank.
};

/// Which ranks a job that hung was waiting for.
struct Hang {
  bool fromDumps = false;  ///< The run has dumps of NCCL's flight recorder.
  std::vector<std::int64_t> culprits;
  std::string verdict;  ///< Empty if there is nothing to say.
  std::string advice;
  std::vector<Wait> waits;  ///< Those for culprits first.
  std::vector<std::string> limits;
};

/// From flight-recorder dumps. It reads all their entries: not for the window's thread.
Hang findHang(const Session& session);
/// From where recorded ranks stood when they ended.
Hang findHang(std::span<const RankState> ranks);
/// `job-hung`, if the dumps have unfinished operations.
std::optional<Diagnosis> diagnoseHang(const Hang& hang);

/// "not-entered"
std::string_view causeKey(Wait::Cause cause);
/// "never entered it"
std::string describeCause(const Wait& wait);
/// "72 (EXPERT_MODEL_PARALLEL_GROUP)"
std::string describeGroup(const Wait& wait);

}  // namespace gpuline
