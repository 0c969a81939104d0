#include "collector/host/self_test.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <map>
#include <regex>
#include <set>

#include "collector/wire/clock.h"
#include "collector/wire/system_text.h"
#include "core/model/diagnosis_cause.h"
#include "core/model/text.h"

namespace gpuline::host {
namespace {

constexpr const char* kSectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kRequests = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum";

/// By kernel name, and "copies" and "memsets".
using WorkCounts = std::map<std::string, std::int64_t>;

/// The fields after `key`, of each line of the program's that starts with it.
std::vector<std::vector<std::string>> reported(const SelfTestRun& run, std::string_view key) {
  std::vector<std::vector<std::string>> lines;
  for (const std::string& line : wire::splitAt(run.output, '\n')) {
    const std::vector<std::string> fields = wire::splitAt(line, '\t');
    if (fields.size() > 1 && fields[0] == key) lines.emplace_back(fields.begin() + 1, fields.end());
  }
  return lines;
}

WorkCounts countedByProgram(const SelfTestRun& run) {
  WorkCounts counts;
  for (const auto& fields : reported(run, "count"))
    counts[fields.front()] = wire::wholeNumber(fields.back()).value_or(0);
  return counts;
}

WorkCounts countedInSession(const SelfTestRun& run, bool withUntimed) {
  WorkCounts counts;
  for (const SelfTestRun::Work& work : run.work) {
    if (work.event.has(kUntimed) && !withUntimed) continue;
    const EventKind kind = work.event.kind;
    ++counts[kind == EventKind::Copy ? "copies" : kind == EventKind::Memset ? "memsets" : work.name];
  }
  return counts;
}

std::string countsText(WorkCounts counts) {
  std::int64_t kernels = 0;
  for (const auto& [name, count] : counts) kernels += name == "copies" || name == "memsets" ? 0 : count;
  std::string text = formatCount(kernels, "kernel", "kernels");
  if (counts["copies"] + counts["memsets"] == 0) return text;
  return fmt::format("{}, {} and {}", text, formatCount(counts["copies"], "copy", "copies"),
                     formatCount(counts["memsets"], "memset", "memsets"));
}

Verdict failure(const SelfTestRun& run, const std::string& sentence) {
  const std::string causes = publicCauses(run.diagnoses, run.output);
  return {false, causes.empty() ? sentence : sentence + " " + causes};
}

/// A failure, unless the session is complete and has timed exactly the work that the program counted.
std::optional<Verdict> wrongCounts(const SelfTestRun& run) {
  const WorkCounts truth = countedByProgram(run);
  if (truth.empty()) return failure(run, "The test program did not finish.");
  if (const WorkCounts found = countedInSession(run, false); found != truth) {
    const bool sameTotals = countsText(found) == countsText(truth);
    return failure(run, fmt::format("The program ran {}, but the session has times for {}.",
                                    countsText(truth), sameTotals ? "other ones" : countsText(found)));
  }
  if (countedInSession(run, true) != truth) return failure(run, "The session has launches that never ran.");
  if (!run.complete) return failure(run, "The counts are right, but the session is not complete.");
  return std::nullopt;
}

/// For a check of counts alone. `circumstances` completes the sentence for a pass.
auto judgeCounts(const char* circumstances) {
  return [=](const SelfTestRun& run) {
    return wrongCounts(run).value_or(Verdict{
        true, fmt::format("Recorded exactly {}{}.", countsText(countedByProgram(run)), circumstances)});
  };
}

Verdict judgeStreams(const SelfTestRun& run) {
  if (const auto wrong = wrongCounts(run)) return *wrong;
  std::set<TrackId> streams;
  for (const SelfTestRun::Work& work : run.work) streams.insert(work.stream);
  const std::int64_t used = wire::wholeNumber(reported(run, "streams").at(0).at(0)).value_or(0);
  if (std::ssize(streams) != used)
    return failure(run,
                   fmt::format("The program used {} streams, but the session has {}.", used, streams.size()));
  return {true, fmt::format("Recorded exactly {} on {} streams.", countsText(countedByProgram(run)), used)};
}

Verdict judgeTiming(const SelfTestRun& run) {
  // An interval between events also holds the few microseconds before and after its kernel.
  constexpr double kTolerance = 0.02;
  constexpr Time kClockTolerance = wire::kMillisecond;
  if (const auto wrong = wrongCounts(run)) return *wrong;
  const auto intervals = reported(run, "elapsed");
  const auto kernels = std::span(run.work).last(std::min(intervals.size(), run.work.size()));
  std::vector<double> differences;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const auto elapsed = static_cast<double>(wire::wholeNumber(intervals[i].front()).value_or(0));
    differences.push_back(static_cast<double>(kernels[i].event.duration) / elapsed - 1);
  }
  std::sort(differences.begin(), differences.end());
  // Another user of the GPU can stretch some intervals, but nothing makes a kernel longer than its own.
  const double median = differences.at(differences.size() / 2);
  if (!(differences.back() <= kTolerance)) {
    return failure(run,
                   fmt::format("A kernel is {:.1f}% longer than the time between the CUDA events around it.",
                               differences.back() * 100));
  }
  if (median < -kTolerance) {
    return failure(run,
                   fmt::format("Kernels are {:.1f}% shorter than CUDA events measure. Is the GPU shared?",
                               -median * 100));
  }
  const std::vector<std::string> between = reported(run, "between").at(0);
  const Time outside = std::max(wire::wholeNumber(between.front()).value_or(0) - kernels.front().event.start,
                                kernels.back().event.end() - wire::wholeNumber(between.back()).value_or(0));
  if (outside > kClockTolerance) {
    return failure(run,
                   fmt::format("Kernels lie {} outside the time from their launch to the end of the wait.",
                               formatDuration(outside)));
  }
  return {true, fmt::format("The times of {} kernels differ from CUDA events' by a median of {:.2f}%.",
                            kernels.size(), std::abs(median) * 100)};
}

Verdict judgeSigkill(const SelfTestRun& run) {
  WorkCounts truth = countedByProgram(run);
  if (truth.empty() || run.signal != SIGKILL)
    return failure(run, "The session does not say that the test program ended with SIGKILL.");
  if (const WorkCounts found = countedInSession(run, true); found != truth) {
    return failure(run, fmt::format("The program launched {} before it was killed, but the session has {}.",
                                    countsText(truth), countsText(found)));
  }
  WorkCounts timed = countedInSession(run, false);
  if (timed["measured"] != truth["measured"]) {
    return failure(run, fmt::format("Of {} kernels that had ended a second before the kill, {} have times.",
                                    truth["measured"], timed["measured"]));
  }
  return {true, fmt::format("Kept all {} of a killed program, and the times of the {} that had long ended.",
                            countsText(truth), truth["measured"])};
}

/// NaN, which passes no comparison, if the kernel or its counters are missing.
double sectorsPerRequest(const SelfTestRun& run, std::string_view kernel) {
  for (const SelfTestRun::Work& work : run.work) {
    const auto* sectors = std::get_if<double>(findAttribute(work.detail, kSectors));
    const auto* requests = std::get_if<double>(findAttribute(work.detail, kRequests));
    if (work.name == kernel && sectors != nullptr && requests != nullptr) return *sectors / *requests;
  }
  return NAN;
}

/// CUPTI's refusal may also be its answer to a mistake of ours, which must not pass for a lack of privilege.
std::optional<std::string> whyNotAllowed(const Diagnosis& refusal, bool countersDenied) {
  const DiagnosisCause cause = causeOf(refusal);
  if (countersDenied || cause == DiagnosisCause::CountersForbidden)
    return "This user may not read hardware counters.";
  if (cause == DiagnosisCause::CountersBusy) return "Another program has the hardware counters.";
  if (cause == DiagnosisCause::CountersNotSupported) return "This GPU or this CUPTI offers no counters.";
  return std::nullopt;
}

Verdict judgeCounters(const SelfTestRun& run, bool countersDenied) {
  for (const Diagnosis& diagnosis : run.diagnoses) {
    if (diagnosis.code != "counters-denied") continue;
    if (const auto reason = whyNotAllowed(diagnosis, countersDenied))
      return {std::nullopt, *reason + " " + publicCauses({&diagnosis, 1})};
  }
  if (const auto wrong = wrongCounts(run)) return *wrong;
  // A warp's 32 words fill four sectors of 32 bytes if they are adjacent, and one each if they are far apart.
  const double coalesced = sectorsPerRequest(run, "coalesced");
  const double strided = sectorsPerRequest(run, "strided");
  if (std::isnan(coalesced) || std::isnan(strided)) return failure(run, "A kernel has no counters.");
  const std::string found =
      fmt::format("A coalesced load takes {:.3g} sectors and a strided one {:.3g}", coalesced, strided);
  if (std::abs(coalesced / 4 - 1) > 0.01 || std::abs(strided / 32 - 1) > 0.01)
    return failure(run, found + ", but they must take 4 and 32.");
  return {true, found + ", as they must."};
}

}  // namespace

std::vector<SelfTestCheck> selfTestChecks(bool countersDenied) {
  return {{"capture", {}, judgeCounts("")},
          {"streams", {}, judgeStreams},
          {"graphs", {}, judgeCounts(" over the replays of a graph")},
          {"timing", {}, judgeTiming},
          {"window", {"--profiler-api"}, judgeCounts(" in two windows, and none from outside them")},
          {"sigkill", {}, judgeSigkill},
          {"counters", {"--metrics", fmt::format("{},{}", kSectors, kRequests)}, [=](const SelfTestRun& run) {
             return judgeCounters(run, countersDenied);
           }}};
}

std::string publicCauses(std::span<const Diagnosis> diagnoses, const std::string& output) {
  static const std::regex error(
      R"(\bcu\w{1,64}(\([A-Z_0-9]{1,64}\))? return(ed|s) (error \d{1,4}|CUPTI_ERROR_[A-Z_]{1,64}))");
  std::set<std::string> codes;
  std::string text = output;
  for (const Diagnosis& diagnosis : diagnoses) {
    codes.insert(diagnosis.code);
    text += fmt::format("\n{}\n{}", diagnosis.message, fmt::join(diagnosis.evidence, "\n"));
  }
  std::set<std::string> errors;
  for (std::sregex_iterator match(text.begin(), text.end(), error), end; match != end; ++match)
    errors.insert(match->str());
  std::vector<std::string> sentences;
  if (!codes.empty()) sentences.push_back(fmt::format("Diagnosed: {}.", fmt::join(codes, ", ")));
  if (!errors.empty()) sentences.push_back(fmt::format("{}.", fmt::join(errors, "; ")));
  return fmt::format("{}", fmt::join(sentences, " "));
}

}  // namespace gpuline::host
