#pragma once

#include <string_view>

#include "core/model/diagnosis.h"
#include "core/model/entities.h"

namespace gpuline {

/// Tells apart diagnoses that share a code, where that matters to a reader.
enum class DiagnosisCause : std::uint8_t {
  Other,
  FileBesideProgram,       ///< bad-directory: the program's output names the file that it missed.
  FileNamedBesideProgram,  ///< bad-directory: the program or an argument names a file that it may have
                           ///< missed.
  DirectoryUnusable,       ///< bad-directory
  WrapperClears,           ///< environment-cleared: by a word of the command.
  ParentCleared,           ///< environment-cleared: by a process that ran another.
  DevicesHidden,           ///< no-device: by CUDA_VISIBLE_DEVICES.
  InjectionPathTaken,      ///< other-profiler
  CountersForbidden,       ///< counters-denied
  CountersBusy,            ///< counters-denied
  CountersNotSupported,    ///< counters-denied
};
DiagnosisCause causeOf(const Diagnosis& diagnosis);

/// A piece of evidence that quotes a line of the program's output.
std::string outputEvidence(std::string_view line);
std::string lastOutputEvidence(ConsoleStream stream, std::string_view line);
bool quotesOutput(std::string_view evidence);

}  // namespace gpuline
