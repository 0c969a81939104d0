#include <fmt/core.h>

#include "collector/host/diagnose/diagnose.h"
#include "collector/host/diagnose/files_beside.h"
#include "collector/host/diagnose/machine_problems.h"
#include "collector/host/diagnose/probe.h"
#include "collector/host/diagnose/start_problems.h"
#include "core/model/diagnosis_cause.h"
#include "core/model/text.h"

namespace gpuline::host {
namespace {

/// The library in "...: libfoo.so.1: cannot open shared object file", as the loader and Python both say it.
std::string libraryMissedIn(const std::string& line) {
  const std::size_t end = line.find(": cannot open shared object file");
  if (end == std::string::npos) return {};
  const std::size_t start = line.rfind(' ', end) + 1;
  return line.substr(start, end - start);
}

Diagnosis missingLibrary(const RunEvidence& evidence, const std::string& library) {
  if (library.starts_with("libcuda.so")) {
    return {"no-driver",
            {},
            fmt::format("The program needs {}, the NVIDIA driver's library, and it is not there.", library),
            std::string(kInstallDriverAdvice)};
  }
  Diagnosis diagnosis{"missing-library",
                      {},
                      fmt::format("The program needs the library {}, which the loader cannot find.", library),
                      "Install it, or add its folder to LD_LIBRARY_PATH."};
  const std::filesystem::path beside = evidence.programFile.parent_path();
  const std::filesystem::path toolkit = evidence.environment.get("CUDA_HOME").value_or("/usr/local/cuda");
  for (const auto& candidate : {beside, beside / "lib", beside / "../lib", toolkit / "lib64"}) {
    if (std::error_code ignored; !std::filesystem::exists(candidate / library, ignored)) continue;
    const std::string folder = candidate.lexically_normal();
    const std::string others = evidence.environment.get("LD_LIBRARY_PATH").value_or("");
    diagnosis.advice = fmt::format("There is one in {}. Add that folder to LD_LIBRARY_PATH.", folder);
    diagnosis.fix =
        Fix{Fix::Setting::SetVariable, "LD_LIBRARY_PATH=" + folder + (others.empty() ? "" : ":" + others),
            "Add " + folder + " to LD_LIBRARY_PATH"};
    break;
  }
  return diagnosis;
}

std::optional<Diagnosis> libraryProblemIn(const RunEvidence& evidence, const std::string& line) {
  if (const std::string library = libraryMissedIn(line); !library.empty())
    return missingLibrary(evidence, library);
  if (line.find(": error while loading shared libraries: ") != std::string::npos) {
    return Diagnosis{"missing-library",
                     {},
                     "The loader found one of the program's libraries, but could not load it.",
                     evidence.spec.diagnose
                         ? "The loader audit can itself cause this. Compare with a run without --diagnose."
                         : "Check that the file is complete, and built for this machine."};
  }
  const bool tooOld =
      line.find(": version `") != std::string::npos && line.find("' not found") != std::string::npos;
  if (!tooOld && line.find(": symbol lookup error: ") == std::string::npos) return std::nullopt;
  return Diagnosis{"missing-library",
                   {},
                   "A library here is not the version that the program was built with.",
                   "Rebuild the program on this machine, or put the right version first on LD_LIBRARY_PATH."};
}

/// The loader's last words, or the last line of a Python traceback.
bool endsProgram(std::string_view line) {
  return line.find(": error while loading shared libraries: ") != std::string_view::npos ||
         line.find(": symbol lookup error: ") != std::string_view::npos ||
         line.substr(0, line.find(' ')).ends_with("Error:");
}

}  // namespace

std::optional<Diagnosis> diagnoseFailedStart(const RunEvidence& evidence) {
  const int exitCode = evidence.program().exitCode.value_or(0);
  if (exitCode == 0 || evidence.stopCause != StopCause::Nobody || evidence.anyGpuWork()) return std::nullopt;

  std::optional<Diagnosis> diagnosis;
  if (evidence.processes.size() == 1 && evidence.processes.front().guests.empty())
    diagnosis = checkLineEnds(evidence.programFile);
  if (!diagnosis && !evidence.errorsKept) {
    const std::string line = probeLoader(evidence.programFile, evidence.environment, evidence.spec.directory);
    diagnosis = libraryProblemIn(evidence, line);
    if (diagnosis) diagnosis->evidence.push_back("The loader says: " + line);
  }
  // Only the very last words count: frameworks warn of libraries that they can do without.
  for (auto line = evidence.lastWords.rbegin(); line != evidence.lastWords.rend(); ++line) {
    if (line != evidence.lastWords.rbegin() && !endsProgram(line->asWritten)) break;
    if (!diagnosis) diagnosis = libraryProblemIn(evidence, line->asWritten);
    if (!diagnosis) diagnosis = wrongDirectoryIn(evidence, line->asWritten);
    if (!diagnosis) continue;
    diagnosis->evidence.push_back(lastOutputEvidence(line->stream, line->text));
    break;
  }
  if (diagnosis) diagnosis->pid = evidence.program().pid;
  return diagnosis;
}

}  // namespace gpuline::host
