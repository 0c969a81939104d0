// The "Unified Memory profiling result".

#include <fmt/core.h>

#include "core/counters/unified_memory.h"
#include "core/legacy/nvprof_sections.h"
#include "core/model/recorded_names.h"

namespace gpuline::nvprof {
namespace {

/// In nvprof's order: our name, and its own.
constexpr std::pair<std::string_view, std::string_view> kMemoryRows[] = {
    {"Migration HtoD", "Host To Device"},
    {"Migration DtoH", "Device To Host"},
    {recorded::kGpuFaults, "Gpu page fault groups"},
    {recorded::kThrashing, "Memory thrashes"},
    {recorded::kThrottling, "Page throttles"},
    {recorded::kRemoteMap, "Remote mapping from device"},
    {"Migration DtoD", "Transfers to Device"}};

struct Transfers {
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  std::int64_t smallest = kTimeLimit;
  std::int64_t largest = 0;
  Time time = 0;
};

Row transfersRow(const Transfers& all, std::string_view name, const Style& style) {
  const auto amount = [&](std::int64_t value, Quantity quantity, std::size_t width) {
    const auto real = static_cast<double>(value);
    return value == 0
               ? Cell()
               : Cell::bare(style.csv ? withUnitForCsv(real, quantity) : withUnit(real, quantity, width));
  };
  const Cell time =
      all.time == 0 ? Cell() : Cell::bare(timeWithUnit(static_cast<double>(all.time), style, 10));
  if (all.bytes > 0) {
    return {Cell::number(all.count),
            amount(all.bytes / all.count, Quantity::Size, 8),
            amount(all.smallest, Quantity::Size, 8),
            amount(all.largest, Quantity::Size, 8),
            amount(all.bytes, Quantity::Size, 10),
            time,
            Cell::quoted(std::string(name))};
  }
  // In CSV nvprof puts such a count under Total Size, as bytes, and scripts look for it there.
  if (style.csv)
    return {{}, {}, {}, {}, amount(all.count, Quantity::Size, 10), time, Cell::quoted(std::string(name))};
  return {Cell::number(all.count), {}, {}, {}, {}, time, Cell::quoted(std::string(name))};
}

}  // namespace

void printUnifiedMemorySummary(Subject& subject, std::optional<DeviceId> only) {
  const Session& session = subject.session;
  std::vector<TrackId> tracks = unifiedMemoryTracks(session, session.tracksOf(subject.process));
  std::erase_if(tracks, [&](TrackId track) { return only && session.tracks()[track].device != only; });
  if (tracks.empty()) return;
  std::map<std::optional<DeviceId>, std::map<std::string, Transfers, std::less<>>> devices;
  std::int64_t cpuFaults = 0;
  session.visitEvents(tracks, {}, [&](TrackId track, const Event& event) {
    const std::string& name = subject.nameOf(event);
    if (name == recorded::kCpuFault) ++cpuFaults;
    if (name == recorded::kCpuFault || !session.tracks()[track].device) return true;
    Transfers& all = devices[session.tracks()[track].device][name];
    const std::int64_t bytes = name == recorded::kGpuFaults ? 0 : event.bytes().value_or(0);
    all = {all.count + 1, saturatingAdd(all.bytes, bytes), std::min(all.smallest, bytes),
           std::max(all.largest, bytes), saturatingAdd(all.time, event.duration)};
    return true;
  });

  const Style style{.csv = subject.options.style.csv};
  std::vector<Column> columns = {
      {"Count", 8},       {"Avg Size", 8},    {"Min Size", 8},          {"Max Size", 8},
      {"Total Size", 10}, {"Total Time", 10}, {style.csv ? "" : "Name"}};
  if (style.csv) columns.insert(columns.begin(), {"Device"});
  const Table table(columns, style);
  subject.out("\n");
  subject.say("Unified Memory profiling result:");
  if (style.csv) subject.out(table.heading());
  for (const auto& [device, byName] : devices) {
    if (!style.csv) subject.out("Device " + csvQuoted(subject.deviceName(device)) + '\n' + table.heading());
    for (const auto& [ours, theirs] : kMemoryRows) {
      const auto found = byName.find(ours);
      if (found == byName.end()) continue;
      Row row = transfersRow(found->second, theirs, subject.options.style);
      if (style.csv) row.insert(row.begin(), Cell::quoted(subject.deviceName(device)));
      subject.out(table.line(row));
    }
  }
  if (cpuFaults > 0) subject.out(fmt::format("Total CPU Page faults: {}\n", cpuFaults));
}

}  // namespace gpuline::nvprof
