#pragma once

#include <cstdint>
#include <optional>

#include "collector/wire/system_text.h"

namespace gpuline::wire {

/// A process's place in a job, as its launcher's variables give it.
struct Rank {
  std::uint32_t number = 0;
  std::uint32_t worldSize = 0;  ///< 0 if the launcher does not say.
  std::uint32_t launcher = 0;   ///< For `rankVariable`.
  bool operator==(const Rank&) const = default;
};

// Set by `record` for what it inherits that only looks like a rank.
inline constexpr const char* kStrayRankVariable = "GPULINE_STRAY_RANK";  ///< A RANK without a WORLD_SIZE.
inline constexpr const char* kShellStepVariable = "GPULINE_SHELL_STEP";  ///< That of `srun --pty bash`.

/// "JOB.STEP", for kShellStepVariable.
std::string slurmStep(const VariableLookup& variable);

/// Where launchers are nested, as torchrun under srun, the innermost one's.
std::optional<Rank> findRank(const VariableLookup& variable);

/// "OMPI_COMM_WORLD_RANK"; null for a launcher that there is not.
const char* rankVariable(std::uint32_t launcher);

}  // namespace gpuline::wire
