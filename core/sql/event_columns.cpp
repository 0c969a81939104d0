#include "core/sql/event_columns.h"

#include "core/io/json_text.h"
#include "core/model/kernel_category.h"
#include "core/model/kernel_launch.h"
#include "core/model/memory_operations.h"
#include "core/model/names.h"
#include "core/operators/cost.h"

namespace gpuline {
namespace {

template <typename Fact>
Cell textCell(const std::optional<Fact>& fact) {
  return fact ? Cell(fact->text()) : Cell();
}

Cell cellFrom(const AttributeValue& value) {
  return std::visit([](const auto& held) { return Cell(held); }, value);
}

Cell cellFrom(const std::optional<std::int64_t>& number) { return number ? Cell(*number) : Cell(); }

Cell textOrNull(std::string text) { return text.empty() ? Cell() : Cell(std::move(text)); }

}  // namespace

const std::vector<EventTable>& eventTables() {
  using enum EventColumn;
  static const std::vector<EventTable> kEventTables = {
      {"kernels",
       {EventKind::Kernel},
       {Name, ShortName, Start, Duration, End, Host, Rank, Pid, Device, Stream, Correlation, Grid, Block,
        Registers, Details, Step, Category, Operator}},
      {"copies",
       {EventKind::Copy},
       {Name, Start, Duration, End, Host, Rank, Pid, Device, Stream, Correlation, Bytes, Direction, Details}},
      {"memsets",
       {EventKind::Memset},
       {Name, Start, Duration, End, Host, Rank, Pid, Device, Stream, Correlation, Bytes, Details}},
      {"api_calls",
       {EventKind::RuntimeCall, EventKind::DriverCall},
       {Name, Kind, Start, Duration, End, Host, Rank, Pid, Thread, Correlation, State, Details}},
      {"ranges",
       {EventKind::Range},
       {Name, Start, Duration, End, Host, Rank, Pid, Thread, Track, Depth, Value, Details}},
      {"events",
       {},
       {Name, Kind, State, Start, Duration, End, Host, Rank, Pid, Thread, Device, Stream, Track, Depth,
        Correlation, Bytes, Value, Details}},
  };
  return kEventTables;
}

bool EventTable::holds(const Event& event) const {
  return kinds.empty() ||
         (isTimed(event.flags) && std::find(kinds.begin(), kinds.end(), event.kind) != kinds.end());
}

std::string EventTable::declaration() const {
  static constexpr const char* kDeclarations[] = {
      "name TEXT",           "short_name TEXT", "kind TEXT",      "state TEXT",   "start_ns INTEGER",
      "duration_ns INTEGER", "end_ns INTEGER",  "host TEXT",      "rank INTEGER", "pid INTEGER",
      "thread INTEGER",      "device INTEGER",  "stream INTEGER", "track TEXT",   "correlation INTEGER",
      "bytes INTEGER",       "value NUMERIC",   "direction TEXT", "grid TEXT",    "block TEXT",
      "registers INTEGER",   "depth INTEGER",   "details TEXT",   "step INTEGER", "category TEXT",
      "operator TEXT"};
  std::string list;
  for (const EventColumn column : columns)
    list.append(list.empty() ? "" : ", ").append(kDeclarations[static_cast<int>(column)]);
  return "CREATE TABLE x(" + list + ")";
}

const KernelLaunch& CellReader::launchOf(const Event& event) {
  return launches_.get({event.detail}, [&] { return kernelLaunchOf(session_.detail(event.detail)); });
}

Cell CellReader::read(EventColumn column, const TrackEvent& row) {
  const Event& event = row.event;
  const gpuline::Track& track = session_.tracks()[row.track];
  const Process& process = session_.processes()[track.process];
  using enum EventColumn;
  switch (column) {
    case Name:
      return session_.name(event.name);
    case ShortName:
      return shortNames_.get({event.name}, [&] { return shortKernelName(session_.name(event.name)); });
    case Kind:
      return std::string(kindKey(event.kind));
    case State:
      return textOrNull(flagWords(event.flags));
    case Start:
      return event.start - session_.origin();
    case Duration:
      return event.has(kUntimed) ? Cell() : event.duration;
    case End:
      return event.end() - session_.origin();
    case Host:
      return textOrNull(process.host);
    case Rank:
      return cellFrom(process.rank);
    case Pid:
      return cellFrom(process.pid);
    case Thread:
      return cellFrom(track.thread);
    case Device:
      return track.device ? Cell(session_.devices()[*track.device].number) : Cell();
    case Stream:
      return cellFrom(track.stream);
    case Track:
      return textOrNull(track.name);
    case Correlation:
      return event.correlation != 0 ? Cell(static_cast<std::int64_t>(event.correlation)) : Cell();
    case Bytes:
      return movesBytes(event.kind) ? cellFrom(event.bytes()) : Cell();
    case Value:
      return event.number() && !movesBytes(event.kind) ? cellFrom(*event.number()) : Cell();
    case Direction:
      return textCell(directions_.get({event.detail},
                                      [&] { return memoryCopyOf(session_.detail(event.detail)).direction; }));
    case Grid:
      return textCell(launchOf(event).grid);
    case Block:
      return textCell(launchOf(event).block);
    case Registers:
      return cellFrom(launchOf(event).registers);
    case Depth:
      return std::int64_t{event.lane};
    case Step:
      return cellFrom(steps_->numberOf(row));
    case Operator:
      return textOrNull(operators_->nameOf(row));
    case Category:
      return categories_.get({event.name, event.detail}, [&] {
        return std::string(
            kernelCategoryKey(kernelCategoryOf(session_.name(event.name), session_.detail(event.detail))));
      });
    case Details:
      return details_.get({event.detail},
                          [&] { return "{" + jsonMembers(session_.detail(event.detail)) + "}"; });
  }
  return {};
}

}  // namespace gpuline
