// Tables with a row for each event: nvprof's GPU and API traces, and those of `nsys stats`.

#include <cmath>
#include <memory>
#include <utility>

#include "core/import/common/conventions.h"
#include "core/import/common/decimal.h"
#include "core/import/formats/profiler_text/text_trace.h"
#include "core/model/codec/keys.h"
#include "core/model/kernel_launch.h"
#include "core/model/names.h"
#include "core/model/recorded_names.h"

namespace gpuline {
namespace {

/// Cuts nvprof's " [123]" off a name, and gives the correlation in it.
std::uint64_t takeCorrelation(std::string_view& name) {
  const std::size_t open = name.rfind(" [");
  if (open == std::string_view::npos || !name.ends_with(']')) return 0;
  const auto id = parseInteger(name.substr(open + 2, name.size() - open - 3));
  if (id) name = name.substr(0, open);
  return id.value_or(0);
}

/// From three columns, or from one that reads "(128 1 1)".
std::string dimensionsIn(const TextRow& row, ColumnKeys x, ColumnKeys y, ColumnKeys z, ColumnKeys joined) {
  if (const auto first = row.integer(x))
    return Dim3{*first, row.integer(y).value_or(1), row.integer(z).value_or(1)}.text();
  return dimensionsInText(row.text(joined));
}

class TraceRows {
 public:
  TraceRows(TextTrace& trace, bool fromNsys)
      : trace_(trace), builder_(trace.builder()), fromNsys_(fromNsys), sizeBase_(fromNsys ? 1000 : 1024) {}

  bool read(const TextRow& row) {
    const auto start = row.time({"start"});
    std::string_view name = row.text({"name"});
    if (!start || name.empty()) return false;
    Event event{.start = *start};
    event.correlation = row.identifier({"correlationid", "corrid"}).value_or(0);
    const auto duration = row.time({"duration"});
    if (name.starts_with("[Range ") || name.starts_with("[Marker]")) return readMarker(event, name);
    const bool instant = name.starts_with("[Unified Memory") && row.text({"duration"}).empty();
    if (!duration && !instant) return false;
    event.duration = duration.value_or(0);
    if (row.columns().has({"rangeid"})) {
      event.kind = EventKind::Range;
      nameRange(event, name);
      trace_.addEvent(threadTrack(TrackKind::Ranges, row), event);
    } else if (!name.starts_with('[') && row.text({"device"}).empty() &&
               row.text({"gridx", "grdx", "gridsize"}).empty()) {
      readCall(row, event, name);
    } else {
      readWork(row, event, name);
    }
    return true;
  }

  void finish() {
    for (const auto& [name, range] : open_) builder_.addOpen(range.track, range.event);
  }

 private:
  TrackId threadTrack(TrackKind kind, const TextRow& row) {
    const auto pid = row.integer({"pid"});
    return builder_.threadTrack(kind, pid ? builder_.processWithPid(*pid) : trace_.process(),
                                row.integer({"tid"}));
  }

  void nameRange(Event& range, std::string_view text) {
    const RangeName name(text);
    name.applyTo(builder_.sink(), range);
    range.detail = builder_.sink().internDetail(name.details());
  }

  /// nvprof lists a range as "[Range start] NAME" and "[Range end] NAME".
  bool readMarker(Event event, std::string_view text) {
    const std::string name(trimmed(text.substr(text.find(']') + 1)));
    const TrackId track = builder_.threadTrack(TrackKind::Ranges, trace_.process(), std::nullopt);
    event.kind = text.starts_with("[Marker]") ? EventKind::Mark : EventKind::Range;
    nameRange(event, name);
    trace_.determine({"ranges"});
    if (event.kind == EventKind::Mark) {
      trace_.addEvent(track, event);
    } else if (text.starts_with("[Range start]")) {
      open_.emplace(name, TrackEvent{track, event});
    } else if (const auto [first, last] = open_.equal_range(name); first != last) {
      Event range = open_.extract(std::prev(last)).mapped().event;
      range.duration = event.start - range.start;
      trace_.addEvent(track, range);
    } else {
      builder_.countStrayEnds(1);
    }
    return true;
  }

  /// A launch reads "cudaLaunchKernel (KERNEL [123])".
  void readCall(const TextRow& row, const Event& times, std::string_view text) {
    const std::string_view name = withoutApiVersion(text.substr(0, text.find(" (")));
    Event call = apiCall(builder_.sink(), apiKindOf(name).value_or(EventKind::RuntimeCall), name,
                         row.integer({"result"}).value_or(0));
    call.start = times.start;
    call.duration = times.duration;
    if (text.ends_with(')')) text.remove_suffix(1);
    call.correlation = times.correlation != 0 ? times.correlation : takeCorrelation(text);
    trace_.determine({"api_calls"});
    trace_.addEvent(threadTrack(TrackKind::Api, row), call);
  }

  /// nvprof's sizes are in powers of 1,024, but its first versions' in powers of 1,000. The throughput tells.
  void learnSizeBase(const Quantity& size, const std::optional<Quantity>& rate, Time duration) {
    if (fromNsys_ || !rate || rate->power == size.power || duration < 10'000 || rate->amount <= 0 ||
        size.amount <= 0)
      return;
    const double implied = std::pow(size.amount * 1e9 / static_cast<double>(duration) / rate->amount,
                                    1.0 / (rate->power - size.power));
    for (const int base : {1000, 1024}) {
      if (std::abs(implied - base) < 3) sizeBase_ = base;
    }
  }

  Attributes launchShape(const TextRow& row) const {
    Attributes shape;
    const std::string grid =
        dimensionsIn(row, {"gridx", "grdx"}, {"gridy", "grdy"}, {"gridz", "grdz"}, {"gridsize"});
    const std::string block =
        dimensionsIn(row, {"blockx", "blkx"}, {"blocky", "blky"}, {"blockz", "blkz"}, {"blocksize"});
    if (!grid.empty()) shape = {{attr::kGrid, grid}, {attr::kBlock, block}};
    if (const auto registers = row.integer({"registersperthread", "regs", "regtrd"}))
      shape.push_back({attr::kRegisters, *registers});
    const auto addSize = [&](const char* key, ColumnKeys column) {
      const auto size = row.size(column);
      if (const auto bytes = size ? size->bytes(sizeBase_) : std::nullopt) shape.push_back({key, *bytes});
    };
    addSize(attr::kStaticShared, {"staticsmem", "ssmem", "stcsmem"});
    addSize(attr::kDynamicShared, {"dynamicsmem", "dsmem", "dymsmem"});
    return shape;
  }

  void readWork(const TextRow& row, Event event, std::string_view name) {
    if (!fromNsys_ && event.correlation == 0) event.correlation = takeCorrelation(name);
    if (name != lastName_) {
      lastName_ = name;
      lastWork_ = classifyWork(name);
    }
    const NamedWork& work = lastWork_;
    event.kind = work.kind;
    event.name = builder_.sink().internName(work.name);
    if (const auto size = !movesBytes(work.kind)                ? std::nullopt
                          : row.text({"size", "bytes"}).empty() ? row.size({"unifiedmemory"})
                                                                : row.size({"size", "bytes"})) {
      learnSizeBase(*size, row.size({"throughput"}), event.duration);
      event.value = size->bytes(sizeBase_).value_or(kNoValue);
      if (fromNsys_ && size->power > 0)
        builder_.addNote("nsys rounds sizes in this table, so the smallest copies show as 0 bytes.");
    }
    if (work.name == recorded::kGpuFaults)
      event.value = parseInteger(row.text({"unifiedmemory"})).value_or(kNoValue);
    event.detail = builder_.sink().internDetail(
        work.kind == EventKind::Kernel ? launchShape(row)
                                       : copyAttributes(work.direction, row.text({"srcmemtype", "srcmemkd"}),
                                                        row.text({"dstmemtype", "dstmemkd"})));
    const ProcessId process = trace_.process();
    if (!isGpuWork(work.kind) && row.text({"device"}).empty()) {
      return trace_.addEvent(
          builder_.threadTrack(TrackKind::Other, process, std::nullopt, recorded::kUnifiedMemoryTrack),
          event);
    }
    const std::int64_t device = trace_.device(row.text({"device"}), row.text({"context", "ctx"}));
    if (!isGpuWork(work.kind)) {
      const std::string_view title =
          work.kind == EventKind::PageFault ? recorded::kPageFaultsTrack : recorded::kUnifiedMemoryTrack;
      return trace_.addEvent(builder_.deviceTrack(TrackKind::GpuOther, process, device, std::nullopt, title),
                             event);
    }
    // A stream that the program has named shows that name in place of its number.
    auto stream = row.integer({"stream", "strm"});
    if (const std::string_view given = row.text({"stream", "strm"}); !stream && !given.empty()) {
      stream =
          namedStreams_.try_emplace(std::string(given), -1 - static_cast<std::int64_t>(namedStreams_.size()))
              .first->second;
      builder_.nameStream(process, *stream, std::string(given));
    }
    const TrackId track = builder_.streamTrack(process, device, stream);
    if (startsWithPrevious(track, event) && hasFewDigits(row.text({"start"}))) row.markRounded({"start"});
    trace_.addEvent(track, event);
  }

  /// No stream starts two things at once, which shows rounding that has left no exponent.
  bool startsWithPrevious(TrackId track, const Event& event) {
    const TimeSpan span = event.span();
    const auto [last, isNew] = lastOnStream_.try_emplace(track, span);
    const TimeSpan previous = std::exchange(last->second, span);
    return !isNew && previous.start == event.start && previous.lasts() && event.duration > 0;
  }

  /// Fewer than the profiler writes. A cell with a unit of its own is aligned text, which nvprof itself has
  /// rounded.
  bool hasFewDigits(std::string_view start) const {
    constexpr std::size_t kDecimalsOfNvprof = 6;
    if (start.find_first_not_of("0123456789., ") != std::string_view::npos) return false;
    if (fromNsys_ && start.ends_with("000")) return true;
    const std::size_t mark = start.find_last_of(".,");
    return !fromNsys_ && (mark == std::string_view::npos || start.size() - mark - 1 < kDecimalsOfNvprof);
  }

  TextTrace& trace_;
  TraceBuilder& builder_;
  bool fromNsys_;
  int sizeBase_;
  std::string lastName_;
  NamedWork lastWork_;
  std::map<TrackId, TimeSpan> lastOnStream_;
  std::multimap<std::string, TrackEvent> open_;
  std::map<std::string, std::int64_t> namedStreams_;
};

}  // namespace

RowReader traceTableReader(TextTrace& trace, const TextColumns& columns) {
  if (!columns.has({"start"}) || !columns.has({"duration"}) || !columns.has({"name"})) return {};
  const bool fromNsys = !columns.all()[*columns.find({"start"})].unit.empty();
  if (fromNsys && !columns.has({"corrid", "rangeid", "strm"})) return {};
  trace.recognise(fromNsys ? "nsys-csv" : "nvprof-text", fromNsys ? "nsys stats report" : "nvprof output");
  if (columns.has({"rangeid"})) {
    trace.determine({"ranges"});
  } else if (columns.has({"device", "gridx", "grdx", "gridsize"})) {
    trace.determine({"kernels", "kernel_ns", "copies", "copy_ns", "copy_bytes", "memsets", "devices",
                     "streams", "gpu_span_ns", "gpu_busy_ns"});
  } else {
    trace.determine({"api_calls"});
  }
  const auto rows = std::make_shared<TraceRows>(trace, fromNsys);
  trace.atFinish([rows] { rows->finish(); });
  return [rows](const TextRow& row) { return rows->read(row); };
}

}  // namespace gpuline
