#include "core/import/common/xla_events.h"

#include <string>
#include <utility>

#include "core/import/common/conventions.h"
#include "core/import/common/decimal.h"
#include "core/import/tables/cells.h"
#include "core/model/codec/keys.h"
#include "core/model/memory_operations.h"
#include "core/model/names.h"
#include "core/model/recorded_names.h"

namespace gpuline::xla {
namespace {

/// Splits XLA's "regs:32 grid:16,1,1 block:512,1,1" into attributes.
void expandKernelDetails(Attributes& attributes) {
  const std::string details = textAttribute(attributes, "kernel_details").value_or("");
  for (const char* key : {attr::kGrid, attr::kBlock}) {
    const std::size_t at = details.find(std::string(key) + ":");
    if (at == std::string::npos) continue;
    setAttribute(attributes, key, dimensionsInText(details.substr(at, details.find(' ', at) - at)));
  }
  for (const auto& [marker, key] : {std::pair("regs:", attr::kRegisters),
                                    {"static_shared:", attr::kStaticShared},
                                    {"dynamic_shared:", attr::kDynamicShared}}) {
    if (const auto number = numberAfter(details, marker)) setAttribute(attributes, key, *number);
  }
}

/// From XLA's "kind_src:pageable kind_dst:device size:4096".
void expandCopyDetails(Attributes& attributes) {
  const std::string details = textAttribute(attributes, "memcpy_details").value_or("");
  for (const auto& [marker, key] :
       {std::pair<std::string_view, const char*>("kind_src:", attr::kSourceMemory),
        {"kind_dst:", attr::kTargetMemory}}) {
    const std::size_t at = details.find(marker);
    if (at == std::string::npos) continue;
    const std::string word =
        keyOf(details.substr(at + marker.size(), details.find(' ', at) - at - marker.size()));
    for (int code = 1; memoryKindWithCode(code) != MemoryKind::Unknown; ++code) {
      const std::string_view kind = memoryKindName(memoryKindWithCode(code));
      if (keyOf(kind) == word) setAttribute(attributes, key, std::string(kind));
    }
  }
}

}  // namespace

std::optional<std::int64_t> numberAfter(std::string_view text, std::string_view marker) {
  const std::size_t at = text.find(marker);
  if (at == std::string_view::npos) return std::nullopt;
  text.remove_prefix(at + marker.size());
  return parseInteger(text.substr(0, text.find_first_not_of("0123456789")));
}

bool classify(std::string_view name, const Arguments& argument, Event& event) {
  const std::string_view copy = argument("memcpy_details").value_or("");
  const std::string_view fill = argument("memset_details").value_or("");
  EventKind& kind = event.kind;
  kind = EventKind::Kernel;
  if (argument("kernel_details")) return true;
  if (name.starts_with("UM_")) {
    kind = name.starts_with("UM_BYTES_TRANSFER") ? EventKind::Migration : EventKind::PageFault;
  } else if (!copy.empty() || name.starts_with("MEMCPY") || name.starts_with("Memcpy")) {
    kind = EventKind::Copy;
  } else if (!fill.empty() || name == "Memset") {
    kind = EventKind::Memset;
    event.value = numberAfter(fill, "num_bytes:").value_or(kNoValue);
  } else if (name.starts_with("CudaGraphExec:") || argument("cuda_graph_exec_id")) {
    kind = EventKind::Graph;
  } else if (argument("memalloc_details") || argument("memfree_details") ||
             argument("memory_residency_details")) {
    kind = EventKind::Span;
  }
  if (kind == EventKind::Copy || kind == EventKind::Migration)
    event.value = numberAfter(copy, "size:").value_or(kNoValue);
  return !copy.empty() || !fill.empty();
}

void expandDetails(Attributes& attributes) {
  expandKernelDetails(attributes);
  expandCopyDetails(attributes);
}

void addWork(TraceBuilder& builder, ProcessId process, std::int64_t device,
             std::optional<std::int64_t> stream, Event work, std::string_view direction) {
  if (work.kind == EventKind::Copy) work.name = builder.sink().internName(copyName(direction));
  if (work.kind == EventKind::Memset) work.name = builder.sink().internName(kMemsetName);
  if (work.kind == EventKind::Migration)
    work.name = builder.sink().internName(recorded::migrationName(direction));
  if (work.kind == EventKind::Graph) builder.addNote(kWholeGraphsNote);
  if (isGpuWork(work.kind)) return builder.add(builder.streamTrack(process, device, stream), work);
  // XLA lists these on a stream's row too, but they keep no stream busy.
  const std::string_view track = work.kind == EventKind::Migration   ? recorded::kUnifiedMemoryTrack
                                 : work.kind == EventKind::PageFault ? recorded::kPageFaultsTrack
                                                                     : "Memory";
  builder.add(builder.deviceTrack(TrackKind::GpuOther, process, device, std::nullopt, track), work);
}

}  // namespace gpuline::xla
