#include "tests/unit/core/fixtures.h"

#include <zlib.h>

#include <fstream>

#include "core/export/exports.h"
#include "core/export/session_copy.h"
#include "core/io/database.h"
#include "core/load/load.h"
#include "core/model/codec/keys.h"
#include "core/model/kernel_launch.h"
#include "core/model/names.h"

namespace gpuline::test {

SessionPtr randomSession(unsigned seed, int events) {
  using enum EventKind;
  static const std::vector<std::string> kAwkward = {"void k<1, 2>(int*, float)",
                                                    "=HYPERLINK(\"x\")",
                                                    "a;b\tc",
                                                    "two\nlines",
                                                    "'quoted'",
                                                    "method=[ x ]",
                                                    "größe 名",
                                                    "-1",
                                                    "back\\slash",
                                                    "time (ns), start"};
  Random random(seed);
  const auto writer = SessionWriter::createTemporary();
  writer->setRun(
      {.source = "capture", .unixOffset = 1'700'000'000'000'000'000, .simulated = random.oneIn(2)});
  // Process ids and device numbers repeat, as they do across hosts.
  const auto processes = static_cast<ProcessId>(1 + random.below(3));
  for (ProcessId i = 0; i < processes; ++i)
    writer->addProcess({.pid = 1 + random.below(2), .command = "app", .rank = i});
  for (int i = 0; i < 3; ++i) writer->addDevice({.number = random.below(2), .name = "Test GPU"});
  std::map<std::tuple<TrackKind, ProcessId, DeviceId, std::int64_t>, TrackId> tracks;
  const bool sizesKnown = !random.oneIn(4);
  for (int i = 0; i < events; ++i) {
    Event event{.start = 5000 + random.below(1'000'000),
                .duration = random.ofAnySize(14),
                .kind = static_cast<EventKind>(random.below(kEventKindCount))};
    if (i == 0) event = {.start = 10, .kind = Kernel};
    const bool onDevice = event.kind <= PageFault || event.kind == Sync || event.kind == GpuRange;
    const TrackKind kind = isGpuWork(event.kind)   ? TrackKind::Stream
                           : onDevice              ? TrackKind::GpuOther
                           : isApiCall(event.kind) ? TrackKind::Api
                           : event.kind == Sample  ? TrackKind::Samples
                                                   : TrackKind::Ranges;
    const auto process = static_cast<ProcessId>(random.below(processes));
    const auto device = static_cast<DeviceId>(onDevice ? random.below(3) : 0);
    const std::int64_t number = random.below(3);
    const auto [track, isNew] = tracks.try_emplace({kind, process, device, number});
    if (isNew) {
      track->second =
          writer->addTrack({.kind = kind,
                            .process = process,
                            .device = onDevice ? std::optional(device) : std::nullopt,
                            .stream = kind == TrackKind::Stream ? std::optional(number) : std::nullopt,
                            .thread = onDevice ? std::nullopt : std::optional(number + 4'000'000'000)});
    }
    event.name = writer->internName(event.kind == Copy     ? copyName("HtoD")
                                    : event.kind == Memset ? std::string(kMemsetName)
                                                           : kAwkward[random.below(10)]);
    if (event.kind == Kernel)
      event.detail = writer->internDetail(
          attributesOf(KernelLaunch{.grid = Dim3{1 + random.below(9), 1, 1}, .block = Dim3{32, 1, 1}}));
    if (event.kind == Copy)
      event.detail = writer->internDetail(
          {{attr::kDirection, "HtoD"}, {attr::kSourceMemory, "Pinned"}, {attr::kTargetMemory, "Device"}});
    if (isGpuWork(event.kind) || isApiCall(event.kind)) event.correlation = 1 + random.below(events);
    if ((movesBytes(event.kind) && (sizesKnown || random.oneIn(2))) || event.kind == Sample)
      event.value = random.ofAnySize(40);
    if (i > 0 && random.oneIn(5))
      event.flags = isGpuWork(event.kind)                              ? kUntimed
                    : event.kind == DriverCall                         ? kNested
                    : event.kind == Range || event.kind == RuntimeCall ? kOpen
                                                                       : 0;
    if (event.has(kUntimed) || event.kind == Mark || event.kind == Sample) event.duration = 0;
    writer->addEvent(track->second, event);
  }
  if (random.oneIn(3)) writer->addAggregate({Kernel, "only counted", 7, 7000});
  writer->finish();
  return writer->session();
}

SessionPtr importContent(std::string_view content) {
  const TempDir folder;
  writeFile(folder / "input", content);
  return loadSession({folder / "input"});
}

std::string refusalOf(std::string_view content) {
  try {
    importContent(content);
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

std::string databaseFrom(const std::string& sql) {
  const TempDir folder;
  Database::openForWriting(folder / "db").execute("BEGIN;" + sql + ";COMMIT");
  return readFile(folder / "db");
}

std::string gzipped(std::string_view content) {
  const TempDir folder;
  gzFile file = gzopen((folder / "gz").string().c_str(), "wb");
  gzwrite(file, content.data(), content.size());
  gzclose(file);
  return readFile(folder / "gz");
}

std::string replacing(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

void exportTo(const std::filesystem::path& file, const Session& session, std::string_view format,
              TimeSpan range) {
  const ExportSource source(session, range, {});
  if (format == "session") {
    const auto writer = SessionWriter::create(file);
    copySession(session, range, *writer, {});
    writer->finish();
  } else if (format == "sqlite") {
    exportSqlite(source, file);
  } else {
    std::ofstream out(file, std::ios::binary);
    (format == "chrome" ? exportChrome : format == "perfetto" ? exportPerfetto : exportCsv)(source, out);
  }
}

TotalsByKey totalsOf(const Session& session) {
  const Totals totals = summarise(session).totals;
  TotalsByKey byKey;
  for (const auto& [key, field] : kTotalKeys) byKey[std::string(key)] = totals.*field;
  return byKey;
}

std::int64_t flawCount(const Session& session, std::string_view name) {
  for (const auto& [flaw, count] : session.flaws()) {
    if (flaw.name == name) return count;
  }
  return 0;
}

std::vector<std::string> namesOf(const Session& session, EventKind kind) {
  std::vector<std::string> names;
  for (const TrackEvent& item : eventsOf(session, kind)) names.push_back(session.name(item.event.name));
  return names;
}

Attributes firstDetailOf(const Session& session, EventKind kind) {
  return session.detail(eventsOf(session, kind).at(0).event.detail);
}

}  // namespace gpuline::test
