// --print-gpu-trace and --print-api-trace: a row for each event, in one table.

#include <fmt/core.h>

#include <cmath>

#include "core/counters/unified_memory.h"
#include "core/legacy/launched_kernels.h"
#include "core/legacy/nvprof_sections.h"
#include "core/model/event_details.h"
#include "core/model/kernel_launch.h"
#include "core/model/memory_operations.h"
#include "core/model/names.h"
#include "core/model/recorded_names.h"

namespace gpuline::nvprof {
namespace {

constexpr std::string_view kLaunchLegend =
    "\nRegs: Number of registers used per CUDA thread. This number includes registers used internally by the "
    "CUDA driver and/or tools and can be more than what the compiler shows.\n"
    "SSMem: Static shared memory allocated per CUDA block.\n"
    "DSMem: Dynamic shared memory allocated per CUDA block.\n";
constexpr std::string_view kCopyLegend =
    "SrcMemType: The type of source memory accessed by memory operation/copy\n"
    "DstMemType: The type of destination memory accessed by memory operation/copy\n";

/// The columns that only some traces have.
struct TraceColumns {
  bool gpu = false;
  bool copies = false;
  bool peers = false;
  bool unified = false;
};

/// One row, before it is known which columns there are.
struct TraceLine {
  Time start = 0;
  Cell duration;
  std::optional<Dim3> grid, block;
  std::array<Cell, 3> resources;
  std::array<Cell, 4> copy;
  std::array<Cell, 3> place;
  std::array<Cell, 4> peers;
  std::array<Cell, 2> unified;
  std::string name;
  std::uint64_t correlation = 0;
};

struct WorkFacts {
  KernelLaunch launch;
  MemoryCopy copy;
  MemoryFill fill;
  std::optional<std::int64_t> context;
};

Cell amountCell(std::optional<std::int64_t> amount) { return amount ? Cell::of(*amount) : Cell(); }

Cell memoryCell(std::optional<MemoryKind> kind) {
  return kind ? Cell::quoted(std::string(memoryKindName(*kind))) : Cell();
}

class TracePrinter {
 public:
  explicit TracePrinter(Subject& subject)
      : subject_(subject), session_(subject.session), style_(subject.options.style) {
    if (subject.options.apiTrace) {
      for (const TrackKind kind : {TrackKind::Api, TrackKind::Ranges}) add(subject.tracks(kind));
    }
    if (subject.options.gpuTrace) add(subject.tracks(TrackKind::Stream));
    add(unifiedMemoryTracks(session_, session_.tracksOf(subject.process)));
    columns_.gpu = subject.options.gpuTrace;
    session_.visitTotals(tracks_, [&](const NameTotal& total) {
      columns_.copies = columns_.copies || total.kind == EventKind::Copy || total.kind == EventKind::Memset;
      columns_.peers = columns_.peers || (total.kind == EventKind::Copy &&
                                          session_.name(total.name) == copyName(kPeerToPeer.text()));
      columns_.unified =
          columns_.unified || total.kind == EventKind::Migration || total.kind == EventKind::PageFault;
    });
  }

  void print() {
    Table table(columns(), style_);
    if (style_.hasUnitRow()) visitLines([&](const Row& row) { table.measure(row); });
    bool any = false;
    visitLines([&](const Row& row) {
      if (!std::exchange(any, true)) subject_.out(table.heading());
      subject_.out(table.line(row));
    });
    if (!any) return subject_.out("No kernels were profiled.\n");
    if (columns_.gpu && !style_.csv) subject_.out(kLaunchLegend);
    if (columns_.copies && !style_.csv) subject_.out(kCopyLegend);
  }

 private:
  void add(std::span<const TrackId> tracks) { tracks_.insert(tracks_.end(), tracks.begin(), tracks.end()); }

  std::vector<Column> columns() const {
    using enum Quantity;
    std::vector<Column> all = {{"Start", 8, Time}, {"Duration", 8, Time}};
    const auto append = [&](bool wanted, std::initializer_list<Column> more) {
      if (wanted) all.insert(all.end(), more);
    };
    append(columns_.gpu && !style_.csv,
           {{"Grid Size", 19}, {"Block Size", 14}, {"Regs*", 8}, {"SSMem*", 8, Size}, {"DSMem*", 8, Size}});
    append(columns_.gpu && style_.csv, {{"Grid X"},
                                        {"Grid Y"},
                                        {"Grid Z"},
                                        {"Block X"},
                                        {"Block Y"},
                                        {"Block Z"},
                                        {"Registers Per Thread"},
                                        {"Static SMem", 8, Size},
                                        {"Dynamic SMem", 8, Size}});
    append(columns_.copies,
           {{"Size", 8, Size}, {"Throughput", 10, Rate}, {"SrcMemType", 10}, {"DstMemType", 10}});
    append(columns_.gpu, {{"Device", kDeviceWidth}, {"Context", 8}, {"Stream", 8}});
    append(columns_.peers,
           {{"Src Dev", kDeviceWidth}, {"Src Ctx", 8}, {"Dst Dev", kDeviceWidth}, {"Dst Ctx", 8}});
    append(columns_.unified, {{"Unified Memory", 20, None, "B"}});
    append(columns_.unified && columns_.gpu, {{"Virtual Address", 15}});
    all.push_back({"Name"});
    append(style_.csv, {{"Correlation_ID"}});
    return all;
  }

  Row rowOf(const TraceLine& line) {
    if (!origin_) origin_ = line.start;
    Row row = {Cell::of(line.start - *origin_), line.duration};
    const auto append = [&](bool wanted, const auto& cells) {
      if (wanted) row.insert(row.end(), cells.begin(), cells.end());
    };
    for (const auto& sizes : {line.grid, line.block}) {
      for (std::size_t i = 0; columns_.gpu && i < (style_.csv ? 3 : 1); ++i) {
        row.push_back(!sizes || !sizes->volume() ? Cell()
                      : style_.csv               ? Cell::number(std::array{sizes->x, sizes->y, sizes->z}[i])
                                   : Cell::bare(fmt::format("({} {} {})", sizes->x, sizes->y, sizes->z)));
      }
    }
    append(columns_.gpu, line.resources);
    append(columns_.copies, line.copy);
    append(columns_.gpu, line.place);
    append(columns_.peers, line.peers);
    append(columns_.unified, std::span(line.unified).first(columns_.gpu ? 2 : 1));
    row.push_back(Cell::quoted(line.name));
    if (style_.csv)
      row.push_back(line.correlation == 0 ? Cell() : Cell::bare(std::to_string(line.correlation)));
    return row;
  }

  /// A range has a row for each end.
  void visitLines(const std::function<void(const Row&)>& visit) {
    launched_.emplace(session_, subject_.tracks(TrackKind::Stream));
    std::multimap<Time, std::string> rangeEnds;
    const auto endRangesUpTo = [&](Time time) {
      for (; !rangeEnds.empty() && rangeEnds.begin()->first <= time; rangeEnds.erase(rangeEnds.begin()))
        visit(rowOf({.start = rangeEnds.begin()->first, .name = "[Range end] " + rangeEnds.begin()->second}));
    };
    session_.visitEvents(tracks_, {}, [&](TrackId id, const Event& event) {
      const Track& track = session_.tracks()[id];
      endRangesUpTo(event.start);
      if (event.kind == EventKind::Range || event.kind == EventKind::Mark) {
        const bool isRange = event.kind == EventKind::Range;
        const std::string name = fmt::format("{} (Domain: {})", subject_.rangeName(event),
                                             track.name.empty() ? "<unnamed>" : track.name);
        visit(rowOf({.start = event.start, .name = (isRange ? "[Range start] " : "[Marker] ") + name}));
        if (isRange && !event.has(kOpen)) rangeEnds.emplace(event.end(), name);
      } else if (subject_.options.isWantedCall(event.kind) && isTimed(event.flags)) {
        visit(rowOf(callLine(event)));
      } else if (isGpuWork(event.kind) && isTimed(event.flags)) {
        visit(rowOf(workLine(track, event)));
      } else if (event.kind == EventKind::Migration || event.kind == EventKind::PageFault) {
        visit(rowOf(unifiedLine(track, event)));
      }
      return true;
    });
    endRangesUpTo(kTimeLimit);
  }

  TraceLine basicLine(const Event& event) {
    return {.start = event.start,
            .duration = Cell::of(event.duration),
            .name = subject_.nameOf(event),
            .correlation = event.correlation};
  }

  Cell deviceCell(std::optional<DeviceId> device) const {
    if (!device) return {};
    return Cell::quoted(subject_.deviceName(device).substr(0, style_.csv ? std::string::npos : kDeviceWidth));
  }

  TraceLine callLine(const Event& event) {
    TraceLine line = basicLine(event);
    if (style_.csv || event.correlation == 0 || line.name.find("Launch") == std::string::npos) return line;
    if (const auto kernel = launched_->of(event.correlation))
      line.name += fmt::format(" ({} [{}])", subject_.nameOf(*kernel), event.correlation);
    line.name.resize(std::min(line.name.size(), kNameLength));
    return line;
  }

  TraceLine workLine(const Track& track, const Event& event) {
    TraceLine line = basicLine(event);
    const auto& [launch, copy, fill, context] = details_.get({event.detail}, [&] {
      const Attributes detail = session_.detail(event.detail);
      return WorkFacts{kernelLaunchOf(detail), memoryCopyOf(detail), memoryFillOf(detail),
                       cudaContextOf(detail)};
    });
    line.place = {deviceCell(track.device),
                  Cell::quoted(std::to_string(subject_.contextOf(track.device, context))),
                  track.stream ? Cell::quoted(std::to_string(*track.stream)) : Cell()};
    if (event.kind == EventKind::Kernel) {
      line.grid = launch.grid;
      line.block = launch.block;
      line.resources = {launch.registers ? Cell::number(*launch.registers) : Cell(),
                        amountCell(launch.staticShared), amountCell(launch.dynamicShared)};
      if (!style_.csv && event.correlation != 0) line.name += fmt::format(" [{}]", event.correlation);
    }
    if (!movesBytes(event.kind)) return line;
    const auto bytes = event.bytes();
    line.copy[0] = amountCell(bytes);
    if (bytes && event.duration > 0)
      line.copy[1] =
          Cell::of(std::floor(static_cast<double>(*bytes) * 1e9 / static_cast<double>(event.duration)));
    line.copy[2] =
        memoryCell(event.kind == EventKind::Copy ? copy.source : fill.memory.value_or(MemoryKind::Device));
    line.copy[3] = memoryCell(copy.target);
    for (std::size_t side = 0; side < 2; ++side) {
      const auto number = side == 0 ? copy.sourceDevice : copy.targetDevice;
      if (!number) continue;
      for (const DeviceId id : subject_.devices()) {
        if (session_.devices()[id].number != *number) continue;
        line.peers[2 * side] = deviceCell(id);
        line.peers[2 * side + 1] = Cell::quoted(std::to_string(subject_.contextOf(id, {})));
        break;
      }
    }
    return line;
  }

  TraceLine unifiedLine(const Track& track, const Event& event) {
    static const std::map<std::string_view, std::string_view> kNames = {
        {recorded::kCpuFault, "CPU page faults"},
        {recorded::kThrashing, "page thrash"},
        {recorded::kThrottling, "page throttle"},
        {recorded::kRemoteMap, "remote map"}};
    TraceLine line = basicLine(event);
    if (event.duration == 0) line.duration = {};
    line.correlation = 0;
    line.place[0] = deviceCell(track.device);
    if (const auto at = faultingInstructionOf(session_.detail(event.detail))) {
      // nvprof shows only its lower half.
      line.unified[0] = Cell::quoted(fmt::format("PC {:#x}", *at & 0xFFFFFFFF));
    } else if (event.faults() && line.name == recorded::kGpuFaults) {
      line.unified[0] = Cell::quoted(std::to_string(*event.faults()));
    } else if (event.bytes()) {
      const auto bytes = static_cast<double>(*event.bytes());
      line.unified[0] = Cell::bare(style_.csv            ? fmt::format("{:f}", bytes)
                                   : style_.hasUnitRow() ? fmt::format("{:.14e}", bytes)
                                                         : withUnitForCsv(bytes, Quantity::Size));
    }
    if (const auto address = event.address()) line.unified[1] = Cell::quoted(fmt::format("{:#x}", *address));
    if (const auto renamed = kNames.find(line.name); renamed != kNames.end()) line.name = renamed->second;
    if (event.kind == EventKind::Migration) line.name.replace(0, line.name.find(' '), "Memcpy");
    line.name = "[Unified Memory " + line.name + ']';
    return line;
  }

  static constexpr std::size_t kDeviceWidth = 15;

  Subject& subject_;
  const Session& session_;
  const Style& style_;
  std::vector<TrackId> tracks_;
  std::optional<LaunchedKernels> launched_;
  TraceColumns columns_;
  std::optional<Time> origin_;
  Memo<1, WorkFacts> details_;
};

}  // namespace

void printTrace(Subject& subject) { TracePrinter(subject).print(); }

}  // namespace gpuline::nvprof
