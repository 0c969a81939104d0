#pragma once

#include <map>
#include <utility>

#include "core/legacy/nvprof_report.h"
#include "core/model/memo.h"

namespace gpuline::nvprof {

/// "[CUDA memcpy HtoD]" for "Memcpy HtoD", and so on.
std::string activityName(EventKind kind, const std::string& name);

/// One process of a run, under nvprof's names for things.
class Subject {
 public:
  Subject(const Session& of, ProcessId id, const ReportOptions& chosen, const Output& output,
          std::string lead)
      : session(of), process(id), options(chosen), out(output), prefix(std::move(lead)) {}

  std::span<const TrackId> tracks(TrackKind kind) const { return session.tracksOf(process, kind); }
  /// Those that the process's own file lists.
  const std::vector<DeviceId>& devices() const { return session.parts()[session.partOf(process)].devices; }
  /// Valid until the next call.
  const std::string& nameOf(const Event& event);
  /// With the sequence numbers that importing took off.
  std::string rangeName(const Event& event) const;
  /// "Tesla T4 (0)"
  std::string deviceName(std::optional<DeviceId> device) const;
  /// Where the trace does not say, each device in use has one, numbered from 1.
  std::int64_t contextOf(std::optional<DeviceId> device, std::optional<std::int64_t> recorded);
  void say(std::string_view line) const { out(prefix + ' ' + std::string(line) + '\n'); }

  const Session& session;
  const ProcessId process;
  const ReportOptions& options;
  const Output& out;
  const std::string prefix;

 private:
  Memo<3, std::string> names_;
  std::map<std::optional<DeviceId>, std::int64_t> contexts_;
};

/// Where nvprof cuts a launch's name, and stops telling ranges' names apart.
inline constexpr std::size_t kNameLength = 255;

/// Totals by name, for one type of a summary's rows.
class Section {
 public:
  void add(const std::string& name, Time duration) { add(name, 1, duration, duration, duration); }
  void add(const std::string& name, std::int64_t calls, Time total, Time shortest, Time longest);
  void add(const Section& other);
  bool empty() const { return totals_.empty(); }
  /// The longest first.
  std::vector<Row> rows(std::string_view type, const Style& style) const;

 private:
  struct Totals {
    std::int64_t calls = 0;
    Time total = 0;
    Time shortest = kTimeLimit;
    Time longest = 0;
  };
  std::map<std::string, Totals> totals_;
};
Table summaryTable(const Style& style);

void printSummary(Subject& subject);
void printRangeSummaries(Subject& subject);
/// Of one device, or of all and the host.
void printUnifiedMemorySummary(Subject& subject, std::optional<DeviceId> only = {});
void printTrace(Subject& subject);
/// False if the process has no counters, and nothing was printed.
bool printCounters(Subject& subject);

}  // namespace gpuline::nvprof
