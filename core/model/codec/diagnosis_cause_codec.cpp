#include <algorithm>

#include "core/model/diagnosis_cause.h"

namespace gpuline {
namespace {

constexpr std::string_view kOutputPrefix = "Its output: ";
constexpr std::string_view kLastOutputPrefix = "Its last output: ";
constexpr std::string_view kLastErrorPrefix = "Its last error output: ";

/// A session file has no column for the cause, so these words of a stored diagnosis are part of the format.
struct CauseWording {
  std::string_view code;
  std::string_view words;
  DiagnosisCause cause;
  bool inEvidence = false;
};

constexpr CauseWording kCauseWordings[] = {
    {"bad-directory", "saying that it missed", DiagnosisCause::FileBesideProgram},
    {"bad-directory", "may have missed", DiagnosisCause::FileNamedBesideProgram},
    {"bad-directory", "cannot run in", DiagnosisCause::DirectoryUnusable},
    {"environment-cleared", "` does not pass", DiagnosisCause::WrapperClears},
    {"environment-cleared", "` ran `", DiagnosisCause::ParentCleared},
    {"no-device", "CUDA_VISIBLE_DEVICES=", DiagnosisCause::DevicesHidden},
    {"other-profiler", "already named another tool", DiagnosisCause::InjectionPathTaken},
    {"counters-denied", "INSUFFICIENT_PRIVILEGES", DiagnosisCause::CountersForbidden, true},
    {"counters-denied", "HARDWARE_BUSY", DiagnosisCause::CountersBusy, true},
    {"counters-denied", "NOT_SUPPORTED", DiagnosisCause::CountersNotSupported, true},
    {"counters-denied", "this CUPTI has no", DiagnosisCause::CountersNotSupported, true}};

}  // namespace

DiagnosisCause causeOf(const Diagnosis& diagnosis) {
  for (const CauseWording& wording : kCauseWordings) {
    const auto says = [&](const std::string& text) { return text.find(wording.words) != std::string::npos; };
    if (wording.code == diagnosis.code &&
        (wording.inEvidence ? std::ranges::any_of(diagnosis.evidence, says) : says(diagnosis.message)))
      return wording.cause;
  }
  return DiagnosisCause::Other;
}

std::string outputEvidence(std::string_view line) { return std::string(kOutputPrefix).append(line); }

std::string lastOutputEvidence(ConsoleStream stream, std::string_view line) {
  return std::string(stream == ConsoleStream::Errors ? kLastErrorPrefix : kLastOutputPrefix).append(line);
}

bool quotesOutput(std::string_view evidence) {
  return evidence.starts_with(kOutputPrefix) || evidence.starts_with(kLastOutputPrefix) ||
         evidence.starts_with(kLastErrorPrefix);
}

}  // namespace gpuline
