#include "core/import/formats/chrome_json/kineto_events.h"

#include <utility>

#include "core/import/common/conventions.h"
#include "core/import/common/decimal.h"
#include "core/import/common/own_exports.h"
#include "core/io/carried_facts.h"
#include "core/io/kineto_names.h"
#include "core/model/codec/keys.h"
#include "core/model/names.h"
#include "core/model/recorded_names.h"

namespace gpuline {
namespace {

/// Arguments that become a column, follow from others, or only number the event.
bool isOwnColumn(std::string_view key) {
  static constexpr std::string_view kKeys[] = {"External id",
                                               "correlation",
                                               "device",
                                               "stream",
                                               "context",
                                               "cbid",
                                               "bytes",
                                               "queued",
                                               "Ev Idx",
                                               "Sequence number",
                                               "Record function id",
                                               "Python id",
                                               "Python parent id",
                                               "external id",
                                               "external ts",
                                               "memory bandwidth (GB/s)",
                                               "Device",
                                               "Trace name",
                                               "Trace iteration",
                                               "Profiler Event Index",
                                               "graph node id",
                                               "wait_on_cuda_event_record_corr_id",
                                               "cuda_sync_kind"};
  return key.starts_with(kCarriedKey) ||
         std::find(std::begin(kKeys), std::end(kKeys), key) != std::end(kKeys);
}

bool isShown(std::string_view key) { return !isOwnColumn(key); }

/// The event's tid, or the one that it had before gpuline's export moved it to a row where it crosses
/// nothing.
std::string_view rowOf(const ChromeEvent& event) {
  const std::string_view own = event.textArg("gpuline tid");
  return own.empty() ? event.tid : own;
}

/// The number at the end of "7" or "stream 7".
std::optional<std::int64_t> trailingNumber(std::string_view text) {
  return parseInteger(text.substr(text.rfind(' ') + 1));
}

void normaliseDimensions(Attributes& attributes, const char* key) {
  const std::string text = dimensionsInText(textAttribute(attributes, key).value_or(""));
  if (!text.empty()) setAttribute(attributes, key, text);
}

/// XPU traces write M for memory from malloc.
std::string directionOfCopy(std::string_view name) {
  return name == "Memcpy M2D" ? "HtoD" : name == "Memcpy D2M" ? "DtoH" : directionInName(name);
}

/// From a name such as "Memcpy HtoD (Pageable -> Device)".
Attributes describeCopy(std::string_view name) {
  if (name == "Memcpy M2D") return copyAttributes("HtoD", "Pageable", "Device");
  if (name == "Memcpy D2M") return copyAttributes("DtoH", "Device", "Pageable");
  const std::size_t open = name.find('(');
  const std::size_t arrow = name.find(" -> ");
  if (open >= arrow || arrow == std::string_view::npos || !name.ends_with(')'))
    return copyAttributes(directionInName(name), "", "");
  return copyAttributes(directionInName(name), name.substr(open + 1, arrow - open - 1),
                        name.substr(arrow + 4, name.size() - arrow - 5));
}

}  // namespace

std::uint64_t flowCorrelation(const ChromeEvent& flow) {
  const std::hash<std::string_view> hash;
  const auto number = parseInteger(flow.id);
  const std::uint64_t id = number ? static_cast<std::uint64_t>(*number) : hash(flow.id);
  constexpr std::uint64_t kFlowBit = std::uint64_t{1} << 62;
  return kFlowBit |
         ((((hash(flow.category) + 31 * hash(flow.scope) + (flow.localId ? hash(flow.pid) : 0)) << 40) + id) &
          (kFlowBit - 1));
}

bool KinetoEvents::take(const ChromeEvent& event) {
  if (event.phase == 's' || event.phase == 't' || event.phase == 'f') return takeFlow(event);
  flush();
  if (event.category == kCarriedKey) return event.phase != 'C' && takeExported(event);
  if (event.phase == 'X' && event.duration) {
    if (!recognised_ && takeProton(event)) return true;
    const bool taken = takeComplete(event) || takeOtherOnDevice(event);
    recognised_ = recognised_ || (taken && event.arg("block_x") == nullptr);
    return taken;
  }
  if (event.phase != 'i') return false;
  if (event.name == "[memory]" && event.arg("Bytes") != nullptr) {
    addAllocation(event);
    return true;
  }
  // The bounds of the profiler's own window.
  return event.name == "Record Window End" || event.name.starts_with("Iteration Start: ");
}

ProcessId KinetoEvents::ownerOf(const ChromeEvent& onDevice) {
  // gpuline's exports of several processes say whose it is.
  const std::string_view pid = onDevice.textArg("gpuline pid");
  if (pid.empty()) return ranks_.ownerOf(onDevice);
  context_.offerAsMain(pid);
  return context_.thread(pid, {}).process;
}

bool KinetoEvents::takeExported(const ChromeEvent& event) {
  const auto kind = kindWithKey(event.textArg("gpuline kind"));
  if (!kind) return false;
  Event exported = basics(event, *kind);
  exported.name = builder_.sink().internName(event.name);
  exported.detail = context_.detail(
      event.args, kCarriedKey,
      [](std::string_view key) { return key == kWaitingStreamArg || (key != "value" && isShown(key)); },
      [](Attributes& attributes) {
        for (Attribute& attribute : attributes) {
          if (attribute.key == kWaitingStreamArg) attribute.key = attr::kWaitingStream;
        }
      });
  exported.flags |= flagsInWords(event.textArg("gpuline state"));
  if (const auto correlation = event.integerArg("gpuline correlation")) exported.correlation = *correlation;
  ExportedPlace place{.device = event.integerArg("device"),
                      .stream = event.integerArg("gpuline stream"),
                      .track = std::string(event.textArg("gpuline track"))};
  if (place.device) {
    place.process = ownerOf(event);
  } else {
    context_.offerAsMain(event.pid);
    const ChromeThread owner = context_.thread(event.pid, rowOf(event));
    place.process = owner.process;
    place.thread = owner.thread;
  }
  addExportedEvent(builder_, place, exported);
  return true;
}

bool KinetoEvents::takeFlow(const ChromeEvent& event) {
  // A launch's flow repeats what `correlation` says.
  if (event.category == "ac2g" || event.category == "async_cpu_to_gpu" ||
      (event.category == "async" && event.name == "launch"))
    return true;
  if (!held_ || held_->event.start != event.start || held_->event.correlation != 0) return false;
  held_->event.correlation = flowCorrelation(event);
  return true;
}

void KinetoEvents::flush() {
  if (held_) builder_.add(held_->track, held_->event);
  held_.reset();
}

bool KinetoEvents::takeComplete(const ChromeEvent& event) {
  const std::string_view category = event.category;
  // The capitalised categories of 2021 are everyday words, so they need an argument to vouch for them.
  const auto is = [&](std::string_view now, std::string_view before, std::string_view proof) {
    return category == now || (category == before && event.arg(proof) != nullptr);
  };
  // To an operating system's tracer, "kernel" means something else.
  const auto onGpu = [&] {
    return recognised_ || event.tid.starts_with("stream") || event.arg("stream") != nullptr ||
           event.arg("device") != nullptr || event.arg("correlation") != nullptr;
  };
  if (is("kernel", "Kernel", "stream") && onGpu()) {
    // ONNX Runtime files its copies under kernels.
    addGpuWork(event, category == "Kernel" && event.name.starts_with("Memcpy") ? EventKind::Copy
                                                                               : EventKind::Kernel);
  } else if (is("cuda_runtime", "Runtime", "correlation") || category == "xpu_runtime" ||
             category == "mtia_runtime" || category == "privateuse1_runtime") {
    addOnThread(event, EventKind::RuntimeCall, TrackKind::Api);
  } else if (is("cpu_op", "Operator", "External id")) {
    if (category == "Operator")
      builder_.setUndetermined({"ranges"});  // Annotations looked like operators then.
    addOnThread(event, event.name.starts_with("ProfilerStep#") ? EventKind::Range : EventKind::Operator,
                TrackKind::Ranges);
  } else if (category == "python_function") {
    addOnThread(event, EventKind::PythonFrame, TrackKind::Python);
  } else if (category == "user_annotation") {
    addOnThread(event, EventKind::Range, TrackKind::Ranges);
  } else if (category == "cuda_driver" || category == "xpu_driver" || category == "privateuse1_driver") {
    addOnThread(event, EventKind::DriverCall, TrackKind::Api);
  } else if (is("gpu_memcpy", "Memcpy", "stream")) {
    addGpuWork(event, EventKind::Copy);
  } else if (is("gpu_memset", "Memset", "stream")) {
    addGpuWork(event, EventKind::Memset);
  } else if (category == "gpu_user_annotation") {
    addOnDevice(event, EventKind::GpuRange, {});
  } else if (category == "cuda_sync" || category == "xpu_sync") {
    addOnDevice(event, EventKind::Sync, recorded::kWaitsTrack);
  } else if (category == "cuda_event") {
    addOnDevice(event, EventKind::Span, "CUDA events");
  } else if (category == "cuda_profiler_range") {
    addOnDevice(event, EventKind::Span, "Counter ranges");
  } else if (category == "overhead" && (recognised_ || event.pid == "-1")) {
    Event overhead = basics(event, EventKind::Overhead);
    overhead.name = builder_.sink().internName(event.name);
    builder_.add(builder_.threadTrack(TrackKind::Overhead, ranks_.processAround(event), std::nullopt),
                 overhead);
  } else {
    return category == "Trace" && (event.pid.ends_with("Spans") || event.pid.ends_with("Traces"));
  }
  return true;
}

bool KinetoEvents::takeProton(const ChromeEvent& event) {
  const bool kernel = event.category == "kernel";
  if ((!kernel && event.category != "scope") || event.arg("call_stack") == nullptr) return false;
  // The scopes of a graph lie on a row of the GPU.
  if (!kernel && !context_.threadName(event.pid, event.tid).starts_with("CPU")) return false;
  if (!std::exchange(byProton_, true))
    builder_.addNote("Proton records no API calls and names no GPU, so all kernels are shown on GPU 0.");
  if (kernel) {
    addGpuWork(event, EventKind::Kernel);
  } else {
    addOnThread(event, EventKind::Range, TrackKind::Ranges);
  }
  return true;
}

bool KinetoEvents::takeOtherOnDevice(const ChromeEvent& event) {
  // PyTorch adds categories often. Whatever it puts under a GPU's pid belongs to that GPU, not to a process.
  if (!recognised_ || event.category.empty()) return false;
  const auto device = event.integerArg("device");
  if (!context_.deviceOf(event.pid) && (!device || device != parseInteger(LabelledPid(event.pid).pid)))
    return false;
  addOnDevice(event, EventKind::Span, event.category);
  return true;
}

Event KinetoEvents::basics(const ChromeEvent& event, EventKind kind) const {
  Event basic{.start = *event.start, .duration = event.duration.value_or(0), .kind = kind};
  for (const ChromeArg& arg : event.args) {
    if (arg.key == "correlation") {
      basic.correlation = arg.integer().value_or(0);
    } else if (arg.key == "External id" || arg.key == "external id") {
      basic.serial = arg.integer().value_or(kNoValue);
    } else if (arg.key == "value" && event.category == kCarriedKey) {
      setValue(basic, arg.value());
    } else if (arg.key == (kind == EventKind::Sync ? "wait_on_cuda_event_record_corr_id"
                           : movesBytes(kind)      ? "bytes"
                                                   : "Sequence number")) {
      const std::int64_t value = parseScaled(arg.text, 0).value_or(-1);
      basic.value = value < 0 ? kNoValue : value;
    }
  }
  return basic;
}

void KinetoEvents::addGpuWork(const ChromeEvent& event, EventKind kind) {
  Event work = basics(event, kind);
  if (kind == EventKind::Kernel) {
    work.name = builder_.kernelName(event.name);
    Attributes fresh;
    work.detail = context_.detail(event.args, "kernel", isShown, [&](Attributes& attributes) {
      normaliseDimensions(attributes, attr::kGrid);
      normaliseDimensions(attributes, attr::kBlock);
      fresh = attributes;
    });
    if (!fresh.empty()) collectives_.noteAttributes(work.detail, fresh);
  } else if (kind == EventKind::Copy) {
    auto [name, isNew] = copyNames_.try_emplace(std::string(event.name.substr(0, 64)));
    if (isNew) name->second = builder_.sink().internName(copyName(directionOfCopy(event.name)));
    work.name = name->second;
    if (copyNames_.size() > 1000) copyNames_.clear();
    work.detail = context_.detail(event.args, event.name, isShown, [&](Attributes& attributes) {
      const Attributes copy = describeCopy(event.name);
      attributes.insert(attributes.begin(), copy.begin(), copy.end());
    });
  } else {
    work.name = builder_.sink().internName(kMemsetName);
    work.detail = context_.detail(event.args, {}, isShown, [](Attributes&) {});
  }
  const bool unnamed = event.arg("device") == nullptr && (byProton_ || event.arg("block_x") != nullptr);
  const std::int64_t device = unnamed ? 0 : ranks_.deviceOf(event);
  const ProcessId process = ownerOf(event);
  auto stream = event.integerArg("stream");
  if (!stream && byProton_) stream = trailingNumber(context_.threadName(event.pid, event.tid));
  if (!stream) stream = trailingNumber(rowOf(event));
  const TrackId track = streams_.get({process, device, stream.value_or(kNoValue)},
                                     [&] { return builder_.streamTrack(process, device, stream); });
  constexpr std::size_t kMostAtZero = 500'000;
  if (work.duration < 0) {
    builder_.addUntimed(track, work);
  } else if (work.start == 0 && atZero_.size() < kMostAtZero) {
    atZero_.push_back({track, work});
  } else if (kind != EventKind::Kernel || !collectives_.hold(event, process, {track, work})) {
    builder_.add(track, work);
  }
}

void KinetoEvents::finish() {
  flush();
  collectives_.finish();
  // A start of 0 is a lost time in a trace that counts from boot or from 1970, but not in one that starts at
  // 0.
  constexpr Time kFarFromZero = 1'000'000'000'000;
  const bool othersAreFar = !builder_.span().empty() && builder_.span().start > kFarFromZero;
  for (const auto& [track, work] : atZero_) {
    if (othersAreFar || work.duration > 1000 * kFarFromZero) {
      builder_.addUntimed(track, work);
    } else {
      builder_.add(track, work);
    }
  }
}

void KinetoEvents::addOnDevice(const ChromeEvent& event, EventKind kind, std::string_view track) {
  Event item = basics(event, kind);
  item.name = builder_.sink().internName(event.name);
  item.detail = context_.detail(
      event.args, {}, [](std::string_view key) { return key == "stream" || isShown(key); },
      [](Attributes&) {});
  const std::int64_t device = ranks_.deviceOf(event);
  const ProcessId process = ownerOf(event);
  builder_.add(
      kind == EventKind::GpuRange
          ? builder_.deviceTrack(TrackKind::GpuRanges, process, device, trailingNumber(rowOf(event)), {})
          : builder_.deviceTrack(TrackKind::GpuOther, process, device, std::nullopt, track),
      item);
}

void KinetoEvents::addOnThread(const ChromeEvent& event, EventKind kind, TrackKind track) {
  Event item = basics(event, kind);
  ranks_.noteHostEvent(event, item.correlation);
  item.name = builder_.sink().internName(event.name);
  item.detail = context_.detail(event.args, {}, isShown, [](Attributes&) {});
  item.flags |= flagsInWords(event.textArg("gpuline state"));
  collectives_.noteOnThread(event, item);
  held_ = {context_.threadTrack(track, event.pid, rowOf(event), event.textArg("gpuline track")), item};
  if (track != TrackKind::Ranges) flush();
}

void KinetoEvents::addAllocation(const ChromeEvent& event) {
  ranks_.noteHostEvent(event, 0);
  const std::int64_t bytes = std::max(event.integerArg("Bytes").value_or(0), -kTimeLimit);
  const std::int64_t device = event.integerArg("Device Id").value_or(-1);
  const bool onGpu = event.integerArg("Device Type").value_or(0) != 0 && device >= 0;
  const auto isAboutDevice = [](std::string_view key) { return key.starts_with("Device "); };
  builder_.add(context_.threadTrack(TrackKind::Other, event.pid, event.tid, recorded::kAllocationsTrack),
               {.start = *event.start,
                .value = std::abs(bytes),
                .serial = event.integerArg("Addr").value_or(kNoValue),
                .name = builder_.sink().internName(bytes < 0 ? recorded::kFree : recorded::kAllocate),
                .detail = context_.detail(event.args, {}, isAboutDevice, [](Attributes&) {}),
                .kind = EventKind::Allocation});
  for (const auto& [key, name] : {std::pair("Total Allocated", recorded::kMemoryAllocated),
                                  std::pair("Total Reserved", recorded::kMemoryReserved)}) {
    const auto total = event.integerArg(key);
    if (!total || (!onGpu && *total == 0 && key == std::string_view("Total Reserved"))) continue;
    const ProcessId process = context_.thread(event.pid, {}).process;
    builder_.add(onGpu ? builder_.deviceTrack(TrackKind::Samples, process, device, std::nullopt, name)
                       : builder_.threadTrack(TrackKind::Samples, process, std::nullopt, name),
                 {.start = *event.start,
                  .value = *total,
                  .name = builder_.sink().internName(name),
                  .kind = EventKind::Sample});
  }
}

}  // namespace gpuline
