#include "core/legacy/nvprof_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/model/metric_names.h"
#include "core/model/text.h"
#include "core/record/validation.h"

namespace gpuline::nvprof {
namespace {

struct Flag {
  std::string_view name;
  std::string_view value;  ///< Empty for none. Choices have "|" between them.
  std::string_view help;   ///< For a flag that does nothing today, what to use instead.
  char letter = '\0';
};

constexpr Flag kFlags[] = {
    {"print-gpu-trace", "", "A row for each kernel, copy and migration"},
    {"print-api-trace", "", "A row for each CUDA call and NVTX marker"},
    {"print-summary", "", "The default tables, even with -o", 's'},
    {"print-gpu-summary", "", "Totals of kernels and copies"},
    {"print-api-summary", "", "Totals of CUDA calls"},
    {"print-summary-per-gpu", "", "Totals of kernels and copies, for each GPU"},
    {"print-openacc-summary", "", "Totals of OpenACC constructs"},
    {"csv", "", "Comma-separated values"},
    {"normalized-time-unit", "s|ms|us|ns|col|auto", "One unit for all times, or for each column", 'u'},
    {"demangling", "on|off", "C++ names, or the symbols"},
    {"log-file", "FILE", "Print there; %1 is standard output and %2, the default, standard error"},
    {"export-profile", "FILE", "Keep the session; %p, %h, %r and %q{VAR} are replaced", 'o'},
    {"force-overwrite", "", "Replace that file", 'f'},
    {"import-profile", "FILE", "Print a session, an nvprof database or any other trace", 'i'},
    {"quiet", "", "Print nothing"},
    {"timeout", "SECONDS", "End the program after this long, and keep the results", 't'},
    {"profile-from-start", "on|off", "With off, wait for cudaProfilerStart"},
    {"profile-child-processes", "", "Print every process, not only the first"},
    {"profile-api-trace", "none|runtime|driver|all", "Which CUDA calls to show"},
    {"trace", "LIST", "gpu, api or both"},
    {"unified-memory-profiling", "per-process-device|off", "Migrations and page faults"},
    {"system-profiling", "on|off", "Sample clocks, power and temperature, for the timeline"},
    {"metrics", "LIST", "Old or today's names, presets, or all. Unverified on a real GPU", 'm'},
    {"events", "LIST", "The same for events", 'e'},
    {"analysis-metrics", "", "The presets memory, compute, occupancy and roofline"},
    {"kernels", "NAME or ::NAME:N", "Collect counters only for kernels that match, or only their Nth launch"},
    {"devices", "LIST", "Collect counters only on these devices"},
    {"query-metrics", "", "List the metrics' names"},
    {"query-events", "", "List the events' names"},
    {"help", "", "Print this", 'h'},
    {"version", "", "Print the version", 'V'}};

constexpr std::string_view kForBuffers = "gpuline sizes its buffers itself, and counts what it loses.";
constexpr std::string_view kForSourceLines =
    "Nsight Compute (ncu --set full) attributes counters to source lines.";
constexpr std::string_view kForAnalysis =
    "`gpuline analyze` gives the critical path and the causes of idle time.";
constexpr std::string_view kForCpu =
    "The CPU is sampled by default, and `gpuline host` prints its functions.";
constexpr std::string_view kForDirectives =
    "OpenACC's constructs are recorded as ranges. Mark OpenMP's with NVTX.";
constexpr std::string_view kForNames =
    "Ranks are named by their launcher; name streams and threads with NVTX.";
constexpr std::string_view kForTopology = "`nvidia-smi topo -m` prints it.";
constexpr std::string_view kForSampling = "`gpuline record --sample-counters` samples counters over time.";
constexpr std::string_view kForReplay = "Each kernel is replayed, with its memory saved and restored.";

constexpr Flag kRetiredFlags[] = {
    {"aggregate-mode", "*", "Counters are for the whole GPU; today's names take .min, .max and .avg."},
    {"annotate-mpi", "*", "Wrap MPI calls in NVTX ranges of their names, and use `gpuline ranks`."},
    {"concurrent-kernels", "*", "Kernels overlap as they would; CUDA_LAUNCH_BLOCKING=1 serialises them."},
    {"context-name", "*", kForNames},
    {"process-name", "*", kForNames},
    {"stream-name", "*", kForNames},
    {"continuous-sampling-interval", "*", kForSampling},
    {"event-collection-mode", "*", kForSampling},
    {"cpu-profiling", "*", kForCpu},
    {"cpu-thread-tracing", "*",
     "The states of launching threads are always recorded; see `gpuline analyze`."},
    {"dependency-analysis", "", kForAnalysis},
    {"print-dependency-analysis-trace", "", kForAnalysis},
    {"kernel-latency-timestamps", "*", kForAnalysis},
    {"device-buffer-size", "*", kForBuffers},
    {"device-cdp-buffer-size", "*", kForBuffers},
    {"profiling-semaphore-pool-size", "*", kForBuffers},
    {"openacc-profiling", "*", kForDirectives},
    {"openacc-summary-mode", "*", kForDirectives},
    {"openmp-profiling", "*", kForDirectives},
    {"print-openacc-constructs", "", kForDirectives},
    {"print-openacc-trace", "", kForDirectives},
    {"print-openmp-summary", "", kForDirectives},
    {"pc-sampling-period", "*", kForSourceLines},
    {"source-level-analysis", "*", kForSourceLines, 'a'},
    {"print-nvlink-topology", "", kForTopology},
    {"print-pci-topology", "", kForTopology},
    {"profile-all-processes", "", "Run what starts them under gpuline: every descendant is recorded."},
    {"replay-mode", "*", kForReplay},
    {"skip-kernel-replay-save-restore", "*", kForReplay},
    {"track-memory-allocations", "*", "Allocations are always recorded; `gpuline memory` lists them."}};

/// By long name; the values of a flag that is repeated are joined by commas.
using Given = std::map<std::string_view, std::string>;

const Flag* findFlag(std::span<const Flag> flags, std::string_view word) {
  if (word.starts_with("--cpu-profiling-")) word = "--cpu-profiling";
  for (const Flag& flag : flags) {
    if (word.starts_with("--") ? word.substr(2) == flag.name : word[1] == flag.letter) return &flag;
  }
  return nullptr;
}

std::vector<std::string> splitAt(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = text.find(separator, start);
    parts.emplace_back(text.substr(start, end == std::string_view::npos ? end : end - start));
  }
  return parts;
}

void takeValue(Given& given, const Flag& flag, const std::string& value) {
  const std::vector<std::string> choices = splitAt(flag.value, '|');
  if (choices.size() > 1 && std::find(choices.begin(), choices.end(), value) == choices.end())
    throw WrongUsage(
        fmt::format("--{} takes {}, not \"{}\".", flag.name, fmt::join(choices, ", "), printable(value)));
  std::string& known = given[flag.name];
  if (flag.name == "kernels" && !known.empty() && known != value)
    throw WrongUsage("One --kernels applies to all counters. Join the names with |, or make two runs.");
  known = flag.value == "LIST" && !known.empty() ? known + ',' + value : value;
}

/// Flags end at the first word that is none, which is the program.
Given readFlags(std::span<const std::string> words, Request& request) {
  Given given;
  std::size_t next = 0;
  std::string letters;  // What is left of a word such as -fo.
  while (!letters.empty() || (next < words.size() && words[next].size() > 1 && words[next].front() == '-')) {
    const std::string word = letters.empty() ? words[next++] : '-' + std::exchange(letters, {});
    if (word == "--") break;
    const bool isLong = word.starts_with("--");
    const std::string name = word.substr(0, isLong ? word.find('=') : 2);
    const Flag* retired = findFlag(kRetiredFlags, name);
    const Flag* flag = retired != nullptr ? retired : findFlag(kFlags, name);
    if (flag == nullptr) throw WrongUsage("Unknown option " + printable(word) + ".");
    std::string value = word.substr(std::min(name.size() + (isLong ? 1 : 0), word.size()));
    if (flag->value.empty() && !isLong) letters = std::exchange(value, {});
    if (!flag->value.empty() && word == name) {
      if (next == words.size()) throw WrongUsage(name + " needs a value.");
      value = words[next++];
    }
    if (retired == nullptr) {
      takeValue(given, *flag, value);
    } else {
      request.warnings.push_back(fmt::format("{} does nothing today. {}", name, flag->help));
    }
  }
  request.record.command.assign(words.begin() + static_cast<std::ptrdiff_t>(next), words.end());
  return given;
}

void chooseKernels(const std::string& path, RecordSpec& spec) {
  std::vector<std::string> parts = splitAt(path, ':');
  if (parts.size() != 4) parts = {"", "", path, ""};
  const std::string& launch = parts[3];
  if (!parts[0].empty() || !parts[1].empty() || launch.size() > 9 || launch.starts_with('0') ||
      launch.find_first_not_of("0123456789") != std::string::npos) {
    throw WrongUsage(
        "--kernels can choose by name and by one launch, as in ::NAME:2, but not by context or stream. For "
        "several launches, use `gpuline record --launch-skip N --launch-count M`.");
  }
  spec.kernels = parts[2];
  if (launch.empty()) return;
  spec.launchSkip = std::stoull(launch) - 1;
  spec.launchCount = 1;
}

std::vector<std::string> chosenMetrics(Given& given) {
  std::vector<std::string> names;
  if (given.contains("analysis-metrics")) names = {"memory", "compute", "occupancy", "roofline"};
  for (const bool events : {true, false}) {
    for (const std::string& name : listItems(given[events ? "events" : "metrics"])) {
      if (name != "all") names.push_back(name);
      for (const OldMetric& old : oldMetrics()) {
        if (name == "all" && old.isEvent == events && !old.formula.empty()) names.emplace_back(old.name);
      }
    }
  }
  return names;
}

std::string nvprofNameOf(const RecordOption& option, std::string_view choice) {
  if (&option == &recordOption(&RecordSpec::sampleClocks)) return "--system-profiling";
  if (&option == &recordOption(&RecordSpec::profilerApi)) return "Profiling";
  if (&option == &recordOption(&RecordSpec::metrics)) return "--metrics or --events";
  return flagName(option, choice);
}

void chooseRecording(Given& given, RecordSpec& spec) {
  spec.reports = false;
  spec.profilerApi = true;  // nvprof always obeys cudaProfilerStop.
  spec.fromStart = given["profile-from-start"] != "off";
  spec.unifiedMemory = spec.pageFaults = given["unified-memory-profiling"] != "off";
  spec.sampleClocks = given["system-profiling"] == "on";
  if (given["profile-api-trace"] == "none") given["trace"] = "gpu";
  if (given.contains("trace")) {
    spec.trace = listItems(given["trace"]);
    spec.trace.emplace_back("nvtx");
  }
  spec.metrics = chosenMetrics(given);
  // These are written as for `record`.
  OptionValues numbers;
  if (given.contains("timeout")) numbers.push_back({&recordOption(&RecordSpec::timeout), given["timeout"]});
  if (!spec.metrics.empty()) {
    chooseKernels(given["kernels"], spec);
    if (const std::string& devices = given["devices"]; !devices.empty() && devices != "all")
      numbers.push_back({&recordOption(&RecordSpec::devices), devices});
  }
  if (const auto problems = readOptions(spec, numbers, nvprofNameOf); !problems.empty())
    throw WrongUsage(printable(problems.front().message));
}

}  // namespace

Request parseArguments(std::span<const std::string> words) {
  using enum Request::Job;
  Request request;
  Given given = readFlags(words, request);
  const auto has = [&](std::string_view name) { return given.contains(name); };
  request.job = has("help") || words.empty() ? Help
                : has("version")             ? Version
                : has("query-metrics")       ? QueryMetrics
                : has("query-events")        ? QueryEvents
                : has("import-profile")      ? Import
                                             : Profile;
  ReportOptions& report = request.report;
  report = {.style = {.csv = has("csv"), .demangle = given["demangling"] != "off"},
            .gpuSummary = has("print-gpu-summary"),
            .apiSummary = has("print-api-summary"),
            .openAccSummary = has("print-openacc-summary"),
            .perGpu = has("print-summary-per-gpu"),
            .gpuTrace = has("print-gpu-trace"),
            .apiTrace = has("print-api-trace"),
            .live = request.job == Profile,
            .childProcesses = has("profile-child-processes") || request.job == Import};
  if (given["profile-api-trace"] == "runtime")
    report.isWantedCall = [](EventKind kind) { return kind == EventKind::RuntimeCall; };
  if (given["profile-api-trace"] == "driver")
    report.isWantedCall = [](EventKind kind) { return kind == EventKind::DriverCall; };
  if (has("normalized-time-unit")) report.style.timeUnit = given["normalized-time-unit"];
  const bool summary = has("print-summary") || report.choosesSummary();
  if (summary && report.traces())
    throw WrongUsage("Use either the print summary options or the print trace options.");
  request.printsResults = !has("export-profile") || summary || report.traces();
  request.quiet = request.record.quiet = has("quiet");
  request.record.force = has("force-overwrite");
  request.input = given["import-profile"];
  request.output = given["export-profile"];
  request.logFile = given["log-file"];
  if (request.job == Profile && request.record.command.empty())
    throw WrongUsage("Name the program to profile, or a file with -i.");
  if (request.job == Import && !request.record.command.empty())
    throw WrongUsage("-i reads a file, so it takes no program.");
  if (request.job == Import && !request.output.empty())
    throw WrongUsage("-i cannot go with -o. `gpuline import FILE -o OUT` converts a file.");
  if (request.job == Profile) chooseRecording(given, request.record);
  return request;
}

std::string helpText() {
  std::string text =
      "Usage: gpuline nvprof [options] [application] [application-arguments]\n"
      "Takes nvprof's options and prints in its layout, on today's GPUs. It also runs through a link named "
      "nvprof.\n\n";
  for (const Flag& flag : kFlags) {
    const std::string letter = flag.letter == '\0' ? "   " : fmt::format("-{},", flag.letter);
    text += fmt::format("  {} --{} {}\n          {}\n", letter, flag.name, flag.value, flag.help);
  }
  return text + "\nnvprof's other options are accepted, and each says what to use instead.\n";
}

}  // namespace gpuline::nvprof
