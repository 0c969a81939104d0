// Tables of totals: nvprof's summary, unified-memory and counter tables, and the sums of `nsys stats`.

#include "core/import/common/conventions.h"
#include "core/import/formats/profiler_text/text_trace.h"
#include "core/model/codec/keys.h"
#include "core/model/names.h"
#include "core/model/recorded_names.h"

namespace gpuline {
namespace {

std::optional<Aggregate> totalsIn(const TextRow& row) {
  Aggregate total{
      .name = std::string(row.text({"name", "operation", "range", "kernelname"})),
      .calls = row.integer({"calls", "instances", "numcalls", "count", "operations"}).value_or(-1)};
  // Old versions of nsys give the unit in one title only.
  const TextColumn& column = row.columns().all()[*row.columns().find({"totaltime", "time"})];
  const std::string_view usualUnit = column.key == "time"  ? ""
                                     : column.unit.empty() ? "ns"
                                                           : std::string_view(column.unit);
  total.total = row.time({"totaltime", "time"}, usualUnit);
  total.shortest = row.time({"min", "minimum"}, usualUnit);
  total.longest = row.time({"max", "maximum"}, usualUnit);
  return total.calls >= 0 && total.calls < kTimeLimit && total.total && !total.name.empty()
             ? std::optional(total)
             : std::nullopt;
}

void addGpuTotal(TextTrace& trace, std::string_view table, Aggregate total) {
  const NamedWork work = classifyWork(total.name);
  total.kind = work.kind;
  total.name = work.name;
  trace.addTotal(table, std::move(total));
}

void addRangeTotal(TextTrace& trace, std::string_view table, Aggregate total) {
  total.kind = EventKind::Range;
  total.name.resize(RangeName(total.name).name.size());
  trace.addTotal(table, std::move(total));
}

void addCallTotal(TextTrace& trace, std::string_view table, Aggregate total, EventKind otherwise) {
  total.name = withoutApiVersion(total.name);
  total.kind = apiKindOf(total.name).value_or(otherwise);
  if (isApiCall(total.kind)) trace.determine({"api_calls"});
  trace.addTotal(table, std::move(total));
}

RowReader nvprofSummary(TextTrace& trace) {
  return [&trace, type = std::string()](const TextRow& row) mutable {
    auto total = totalsIn(row);
    if (!total) return false;
    if (!row.text({"type"}).empty()) type = keyOf(row.text({"type"}));
    // Old versions have no Type, and a heading before each table instead.
    const bool untyped = type.empty() && (trace.section.empty() ? apiKindOf(total->name).has_value()
                                                                : trace.section == "api calls");
    if (type == "range") {
      trace.determine({"ranges"});
      addRangeTotal(trace, "summary", std::move(*total));
    } else if (trace.section == "nvtx result" || trace.insideRange) {
      return true;  // What ran inside each range, all of which the first table has counted.
    } else if (type == "apicalls" || untyped) {
      addCallTotal(trace, "summary", std::move(*total), EventKind::RuntimeCall);
    } else if (type == "gpuactivities" || type.empty()) {
      trace.determine({"kernels", "kernel_ns", "copies", "copy_ns", "memsets"});
      addGpuTotal(trace, "summary", std::move(*total));
    } else {
      trace.builder().countUnread(type + " totals");
    }
    trace.insideRange = trace.insideRange || type == "range";
    return true;
  };
}

RowReader nsysSummary(TextTrace& trace, const TextColumns& columns) {
  const bool ranges = columns.has({"range"});
  const bool calls = columns.has({"numcalls", "calls"});
  const bool mixed = columns.has({"category"});
  const bool memory = !mixed && columns.has({"operation", "operations"});
  // Sums of MPI calls, system calls and the like differ from that of kernels only by these columns.
  if (!ranges && !calls && !memory && !mixed &&
      (!columns.has({"instances"}) || columns.has({"source", "eventtype"})))
    return {};
  if (ranges) trace.determine({"ranges"});
  if (!ranges && !calls && !memory) trace.determine({"kernels", "kernel_ns"});
  if (memory || mixed) trace.determine({"copies", "copy_ns", "memsets"});
  const char* table = mixed ? "mixed" : columns.has({"gridxyz"}) ? "by shape" : "by name";
  return [&trace, ranges, calls, table](const TextRow& row) {
    auto total = totalsIn(row);
    if (!total) return false;
    if (ranges) {
      addRangeTotal(trace, table, std::move(*total));
    } else if (calls || keyOf(row.text({"category"})) == "cudaapi") {
      // The sums of CUDA calls and of system calls have the same columns.
      addCallTotal(trace, table, std::move(*total), EventKind::OsCall);
    } else {
      addGpuTotal(trace, table, std::move(*total));
    }
    return true;
  };
}

RowReader unifiedMemorySummary(TextTrace& trace) {
  return [&trace](const TextRow& row) {
    const std::string name(row.text({"name", ""}));
    if (name.empty() || row.text({"totaltime"}).empty()) return false;
    const std::string direction = directionInName(name);
    const auto size = row.size({"totalsize"});
    const auto bytes = size ? size->bytes(1024) : std::nullopt;
    // In CSV nvprof puts a count of faults under Total Size, as bytes.
    const std::int64_t count = row.integer({"count"}).value_or(direction.empty() ? bytes.value_or(-1) : -1);
    if (count < 0 || count >= kTimeLimit) {
      trace.builder().countUnread("unified-memory totals without a count");
      return true;
    }
    Aggregate total{direction.empty() ? EventKind::PageFault : EventKind::Migration,
                    direction.empty() ? name : recorded::migrationName(direction), count,
                    row.time({"totaltime"})};
    if (bytes && !direction.empty()) total.attributes.push_back({attr::kBytes, *bytes});
    trace.addTotal("unified memory", std::move(total));
    return true;
  };
}

/// A row for each kernel and counter. As aligned text, the kernel is in a line above its rows.
RowReader counterSummary(TextTrace& trace) {
  trace.determine({"kernels"});
  return [&trace](const TextRow& row) {
    const auto calls = row.integer({"invocations"});
    const auto mean = row.columns().find({"avg"});
    const bool inRow = row.columns().has({"kernel"});
    const std::string kernel = inRow ? std::string(row.text({"kernel"})) : trace.kernelHeading;
    if (!calls || *calls < 0 || *calls >= kTimeLimit || kernel.empty() || !mean || row.isBlank(*mean))
      return false;
    trace.addCounter((inRow ? std::string(row.text({"device"})) : trace.deviceHeading) + kernel, kernel,
                     *calls, {{std::string(row.text({"metricname", "eventname"})), row.value(*mean)}});
    return true;
  };
}

/// A row for each launch, and a column for each counter.
RowReader counterTrace(TextTrace& trace) {
  trace.determine({"kernels"});
  return [&trace](const TextRow& row) {
    if (row.text({"kernel"}).empty() || !row.integer({"context"})) return false;
    Aggregate launch{.name = demangle(row.text({"kernel"})), .calls = 1};
    for (std::size_t i = *row.columns().find({"kernel"}) + 1; i < row.columns().all().size(); ++i) {
      if (!row.isBlank(i)) launch.attributes.push_back({row.columns().all()[i].title, row.value(i)});
    }
    trace.addTotal("launches", std::move(launch));
    return true;
  };
}

}  // namespace

RowReader summaryTableReader(TextTrace& trace, const TextColumns& columns) {
  RowReader reader;
  if (columns.has({"time%"}) && columns.has({"totaltime"}) &&
      columns.has({"instances", "numcalls", "calls", "count", "operations"})) {
    trace.recognise("nsys-csv", "nsys stats report");
    return nsysSummary(trace, columns);
  }
  if (columns.has({"time%"}) && columns.has({"time"}) && columns.has({"calls"}) && columns.has({"name"})) {
    reader = nvprofSummary(trace);
  } else if (columns.has({"count"}) && columns.has({"avgsize"}) && columns.has({"totaltime"})) {
    reader = unifiedMemorySummary(trace);
  } else if (columns.has({"invocations"}) && columns.has({"metricname", "eventname"})) {
    reader = counterSummary(trace);
  } else if (columns.has({"device"}) && columns.has({"context"}) && columns.has({"stream"}) &&
             columns.has({"kernel"})) {
    reader = counterTrace(trace);
  }
  if (reader) trace.recognise("nvprof-text", "nvprof output");
  return reader;
}

}  // namespace gpuline
