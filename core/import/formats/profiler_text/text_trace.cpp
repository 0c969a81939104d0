#include "core/import/formats/profiler_text/text_trace.h"

#include <cctype>

#include "core/import/common/conventions.h"
#include "core/import/common/decimal.h"
#include "core/model/error.h"
#include "core/model/limits.h"
#include "core/model/names.h"
#include "core/model/recorded_names.h"
#include "core/model/run_facts.h"
#include "core/model/text.h"
#include "core/model/totals.h"
#include "core/model/words.h"

namespace gpuline {

ProcessId TextTrace::process() {
  if (!process_) process_ = builder_.addProcess();
  return *process_;
}

void TextTrace::beginRun(std::optional<std::int64_t> pid, std::string command) {
  process_ = pid ? builder_.processWithPid(*pid) : builder_.addProcess();
  builder_.process(*process_).command = std::move(command);
  section.clear();
  insideRange = false;
}

void TextTrace::recognise(const char* source, const char* description, const char* derivedAs) {
  if (recognised()) return;
  builder_.setFormat(source, description);
  if (derivedAs != nullptr) builder_.setDerived(derivedAs);
}

void TextTrace::addEvent(TrackId track, const Event& event) {
  traced_.emplace(process(), isApiCall(event.kind) ? EventKind::RuntimeCall : event.kind);
  builder_.add(track, event);
}

void TextTrace::addTotal(std::string_view table, Aggregate total) {
  checkRoomForTotals();
  totals_.push_back({process(), std::string(table), std::move(total)});
}

void TextTrace::addCounter(const std::string& key, const std::string& kernel, std::int64_t calls,
                           Attributes values) {
  checkRoomForTotals();
  Aggregate& total = counted_[{process(), key}];
  total.name = demangle(kernel);
  total.calls = std::max(total.calls, calls);
  total.attributes.insert(total.attributes.end(), std::make_move_iterator(values.begin()),
                          std::make_move_iterator(values.end()));
}

void TextTrace::checkRoomForTotals() {
  if (++totalRows_ <= limits::kSummaryRows) return;
  throw Error(builder_.label() + " has more than " + formatCount(limits::kSummaryRows) +
              " rows of totals, which is the limit. Split it.");
}

std::int64_t TextTrace::device(std::string_view text, std::string_view context) {
  const std::size_t open = text.rfind('(');
  auto number = open != std::string_view::npos && text.ends_with(')')
                    ? parseInteger(text.substr(open + 1, text.size() - open - 2))
                    : parseInteger(text);
  if (number) {
    text = open != std::string_view::npos ? trimmed(text.substr(0, open)) : std::string_view();
  } else {
    number = unnumberedDevices_.try_emplace(std::string(text), unnumberedDevices_.size()).first->second;
    if (!context.empty() && contextsOfUnnumbered_.size() <= unnumberedDevices_.size())
      contextsOfUnnumbered_.emplace(*number, context);
  }
  if (Device& known = builder_.device(*number); known.name.empty()) known.name = text;
  return *number;
}

void TextTrace::addUnlessRepeated(const Total& total,
                                  std::map<std::pair<ProcessId, EventKind>, std::string>& firstTable) {
  const std::pair key(total.process,
                      isApiCall(total.aggregate.kind) ? EventKind::RuntimeCall : total.aggregate.kind);
  if (!traced_.contains(key) && firstTable.try_emplace(key, total.table).first->second == total.table) {
    builder_.addAggregate(total.aggregate);
  } else if (!total.aggregate.attributes.empty()) {
    builder_.countUnread("counter values beside timings",
                         static_cast<std::int64_t>(total.aggregate.attributes.size()));
  }
}

void TextTrace::finish() {
  for (const auto& step : finishing_) step();
  if (builder_.run().source == "nvprof-text") {
    declareContents(builder_.run(), {.counters = true});
    // A file with no rows quotes them in that diagnosis instead.
    if (!traced_.empty() || totalRows_ > 0) {
      if (!complaints.empty()) builder_.addNote(trimmed(complaints));
      for (const std::string& warning : warnings) builder_.passOnWarning("nvprof", warning);
    }
    builder_.explainEmptiness(
        builder_.label() + " is nvprof's output, but has no table with rows." + complaints,
        "nvprof loses what it has not flushed when a program crashes, and records nothing on GPUs from "
        "compute capability 8.0 on. "
        "Record the program with `gpuline record`, which has neither limit.");
  }
  std::map<std::pair<ProcessId, EventKind>, std::string> firstTable;
  for (const Total& total : totals_) addUnlessRepeated(total, firstTable);
  for (const auto& [key, total] : counted_) addUnlessRepeated({key.first, "counters", total}, firstTable);
  if (traced_.empty() && totalRows_ > 0)
    builder_.addNote("The file has totals only, so there is no timeline.");

  if (!traced_.empty() && traced_.begin()->first != traced_.rbegin()->first) {
    builder_.addNote("The file joins several runs, each of which counts time from its own start.");
    builder_.setUndetermined({"gpu_span_ns", "gpu_busy_ns"});
  }
  if (contextsOfUnnumbered_.size() > unnumberedDevices_.size()) {
    builder_.addNote(
        "nvprof cut the devices' numbers off, so devices of one model are drawn as one. Its --csv output "
        "keeps them.");
    builder_.setUndetermined({"devices", "gpu_busy_ns"});
  }
  for (const auto& [key, field] : kTotalKeys) {
    if (!allDetermined_ && !determined_.contains(key)) builder_.setUndetermined({std::string(key).c_str()});
  }
}

NamedWork classifyWork(std::string_view name) {
  if (!name.starts_with('[')) return {EventKind::Kernel, demangle(name)};
  const std::string direction = directionInName(name);
  if (containsWord(name, "unified memory")) {
    if (containsWord(name, "memcpy"))
      return {EventKind::Migration, recorded::migrationName(direction), direction};
    if (containsWord(name, "cpu page fault")) return {EventKind::PageFault, std::string(recorded::kCpuFault)};
    return {EventKind::PageFault,
            std::string(containsWord(name, "gpu page fault") ? recorded::kGpuFaults : name)};
  }
  if (containsWord(name, "memcpy")) return {EventKind::Copy, copyName(direction), direction};
  if (containsWord(name, "memset")) return {EventKind::Memset, std::string(kMemsetName)};
  return {containsWord(name, "graph") ? EventKind::Graph : EventKind::Span, std::string(name)};
}

std::optional<EventKind> apiKindOf(std::string_view name) {
  const auto follows = [&](std::string_view prefix) {
    return name.starts_with(prefix) && name.size() > prefix.size() &&
           std::isupper(static_cast<unsigned char>(name[prefix.size()])) != 0;
  };
  if (name.find_first_of("(<") != std::string_view::npos) return std::nullopt;
  if (follows("cuda") || follows("__cuda")) return EventKind::RuntimeCall;
  return follows("cu") ? std::optional(EventKind::DriverCall) : std::nullopt;
}

}  // namespace gpuline
