#include "core/import/formats/profiler_text/nvprof_messages.h"

#include "core/import/common/conventions.h"
#include "core/import/common/decimal.h"
#include "core/model/recorded_names.h"
#include "core/model/words.h"

namespace gpuline {
namespace {

bool takeHeading(TextTrace& trace, std::string_view line) {
  if (line.starts_with("Kernel: ")) {
    trace.kernelHeading = line.substr(line.find(' ') + 1);
  } else if (line.starts_with("Device \"")) {
    trace.deviceHeading = line;
  } else if (line.starts_with("No kernels were profiled")) {
    trace.recognise("nvprof-text", "nvprof output");
    if (trace.section != "nvtx result") trace.determine({"kernels", "kernel_ns"});
  } else if (line.starts_with("Total CPU Page faults")) {
    if (const auto count = parseInteger(trimmed(line.substr(line.find(':') + 1)));
        count > 0 && count < kTimeLimit)
      trace.addTotal("unified memory", {EventKind::PageFault, std::string(recorded::kCpuFault), *count});
  } else {
    return line.starts_with("No API activities were profiled");
  }
  return true;
}

void takeComplaint(TextTrace& trace, std::string_view message, bool isWarning) {
  constexpr std::size_t kLongest = 300, kMostWarnings = 10'000;
  const std::string_view text = trimmed(message.substr(message.find(':') + 1));
  if (const auto records = parseInteger(text.substr(0, text.find(' ')));
      records && containsWord(text, "invalid timestamps")) {
    trace.builder().count(
        {"records_without_times",
         "nvprof says that it lost the times of these records, and it does not list them.", true},
        *records);
    return;
  }
  if (trace.complaints.size() < 4 * kLongest)
    trace.complaints.append(" nvprof said: \"").append(message.substr(0, kLongest)).append("\"");
  if (isWarning && trace.warnings.size() < kMostWarnings)
    trace.warnings.emplace_back(text.substr(0, kLongest + 1));
}

}  // namespace

bool takeNvprofMessage(TextTrace& trace, std::string_view line) {
  if (!line.starts_with("==")) return takeHeading(trace, line);
  const std::size_t digits = std::min(line.find_first_not_of('='), line.size());
  const std::size_t close = line.find("== ", digits);
  const auto pid =
      close != std::string_view::npos ? parseInteger(line.substr(digits, close - digits)) : std::nullopt;
  const std::string_view message = trimmed(line.substr(pid ? close + 2 : digits));
  const std::string heading = keyOf(message.substr(0, message.find(':')));
  if (heading == "profilingapplication") {
    trace.beginRun(pid, std::string(trimmed(message.substr(message.find(':') + 1))));
  } else if (heading == "profilingresult" || heading == "apicalls" || heading == "nvtxresult") {
    trace.section = heading == "apicalls"     ? "api calls"
                    : heading == "nvtxresult" ? "nvtx result"
                                              : "profiling result";
    trace.insideRange = false;
    trace.recognise("nvprof-text", "nvprof output");
  } else if (heading == "warning" || heading == "error" || heading == "generatedresultfile") {
    takeComplaint(trace, message, heading != "generatedresultfile");
  } else if (containsWord(message, "nvprof is profiling process")) {
    trace.recognise("nvprof-text", "nvprof output");
  }
  return true;
}

}  // namespace gpuline
