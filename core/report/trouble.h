#pragma once

#include "core/report/report.h"
#include "core/store/session.h"

// The parts of a report that say what went wrong. Each is empty when there is nothing to say.
namespace gpuline {

/// For each process that died or left work unfinished: how it ended and what was under way.
report::Blocks postMortemBlocks(const Session& session);
bool anyProcessDied(const Session& session);
/// So many of the output's last lines that are not blank.
report::Blocks lastOutputBlocks(const Session& session, std::size_t lines);

/// Whether it is one of the counts of CPU sampling, which nearly every recording has.
bool isSamplingFlaw(const Flaw& flaw);

/// In JSON they are the list `diagnoses`.
report::Blocks diagnosisBlocks(std::span<const Diagnosis> diagnoses);
/// The session's diagnoses, then whatever was dropped, skipped or repaired.
report::Blocks troubleBlocks(const Session& session);
/// For standard error, beside a result that cannot itself say that the run is incomplete.
std::string partialWarning(const Session& session, std::size_t width);

}  // namespace gpuline
