#pragma once

#include <string>
#include <vector>

#include "collector/wire/system_text.h"

namespace gpuline::wire {

/// "libcupti.so.13"
std::string cuptiSoname(int major);

/// The copies of CUPTI with this major version that exist, best first: beside the CUDA libraries in
/// `libraryFolders`, on LD_LIBRARY_PATH, in the active Python or conda environment, in a toolkit, in any
/// other Python's packages.
std::vector<std::string> findCupti(int major, const std::vector<std::string>& libraryFolders,
                                   const VariableLookup& variable);

struct Python {
  std::string invokedAs;   ///< Its first argument.
  std::string executable;  ///< With links followed.
};
/// The copies among the packages that this interpreter would import. None if it is no Python.
std::vector<std::string> findPythonsCupti(int major, const Python& python, const VariableLookup& variable);

/// "cuptiSubscribe returned CUPTI_ERROR_UNKNOWN (999)". `meaning` may be null.
std::string cuptiFailureText(const std::string& call, const char* meaning, int result);

}  // namespace gpuline::wire
