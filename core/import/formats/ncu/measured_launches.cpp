#include "core/import/formats/ncu/measured_launches.h"

#include <cmath>

#include "core/model/device_properties.h"
#include "core/model/metric_names.h"
#include "core/model/names.h"
#include "core/model/run_facts.h"

namespace gpuline::ncu {
namespace {

constexpr std::string_view kDevicePrefix = "device__attribute_";

std::optional<double> realMetric(const Attributes& metrics, std::string_view name) {
  return toReal(findAttribute(metrics, name));
}

std::optional<std::int64_t> rounded(std::optional<double> value) {
  return value >= 0 && value < 1e17 ? std::optional<std::int64_t>(std::llround(*value)) : std::nullopt;
}

std::optional<Time> durationOf(const Attributes& metrics) {
  if (const auto stated = realMetric(metrics, metric::kDuration)) return rounded(stated);
  const auto cycles = realMetric(metrics, "sm__cycles_elapsed.avg");
  const auto clock = realMetric(metrics, metric::kSmClock);
  return cycles && clock > 0 ? rounded(*cycles / *clock * 1e9) : std::nullopt;
}

/// CSV may give no more of a GPU than its compute capability, which fixes these.
void addLimitsOfCapability(DeviceProperties& gpu) {
  static const std::map<std::pair<std::int64_t, std::int64_t>, std::pair<int, int>> kThreadsAndKibibytes = {
      {{7, 0}, {2048, 96}},   {{7, 2}, {2048, 96}},  {{7, 5}, {1024, 64}},  {{8, 0}, {2048, 164}},
      {{8, 6}, {1536, 100}},  {{8, 7}, {1536, 164}}, {{8, 9}, {1536, 100}}, {{9, 0}, {2048, 228}},
      {{10, 0}, {2048, 228}}, {{12, 0}, {1536, 100}}};
  const auto found = kThreadsAndKibibytes.find({gpu.computeMajor.value_or(0), gpu.computeMinor.value_or(0)});
  if (found == kThreadsAndKibibytes.end()) return;
  if (!gpu.threadsPerMultiprocessor) gpu.threadsPerMultiprocessor = found->second.first;
  if (!gpu.sharedPerMultiprocessor) gpu.sharedPerMultiprocessor = std::int64_t{1024} * found->second.second;
}

void completeShape(KernelLaunch& shape, const Attributes& metrics) {
  const auto whole = [&](const std::string& name) { return rounded(realMetric(metrics, "launch__" + name)); };
  const auto sizes = [&](const std::string& what) -> std::optional<Dim3> {
    const Dim3 size{whole(what + "_dim_x").value_or(0), whole(what + "_dim_y").value_or(0),
                    whole(what + "_dim_z").value_or(0)};
    if (size.volume()) return size;
    // Old CSV has only the product.
    const auto count = whole(what + "_size");
    return count > 0 ? std::optional(Dim3{*count, 1, 1}) : std::nullopt;
  };
  if (!shape.grid) shape.grid = sizes("grid");
  if (!shape.block) shape.block = sizes("block");
  shape.registers = whole("registers_per_thread");
  shape.staticShared = whole("shared_mem_per_block_static");
  shape.dynamicShared = whole("shared_mem_per_block_dynamic");
}

}  // namespace

LaunchWriter::LaunchWriter(TraceBuilder& builder, const char* source, const char* description)
    : builder_(builder) {
  builder.setFormat(source, description);
  declareContents(builder.run(), {.counters = true, .countersOnly = true});
  markReplayed(builder.run());
  builder.addNote(
      "Nsight Compute measures kernels one at a time, so this file has no timeline. The launches are drawn "
      "end to end: their order and durations are real, but their start times are not.");
  builder.setUndetermined({"copies", "copy_ns", "copy_bytes", "memsets", "api_calls", "ranges",
                           "untimed_launches", "gpu_span_ns", "gpu_busy_ns"});
  builder.explainEmptiness(builder.label() + " is from Nsight Compute, but no kernel in it was measured.",
                           "Check the kernel filter that ncu was given, and the errors that it printed.");
}

std::int64_t LaunchWriter::describeDevice(const MeasuredLaunch& launch) {
  const auto stated = [&](const char* name) {
    return rounded(realMetric(launch.metrics, std::string(kDevicePrefix) + name));
  };
  const std::int64_t number = launch.device.value_or(stated("device_index").value_or(0));
  Device& device = builder_.device(number);
  if (device.name.empty())
    device.name = textAttribute(launch.metrics, "device__attribute_display_name").value_or(launch.deviceName);
  using Gpu = DeviceProperties;
  Gpu gpu = devicePropertiesOf(device.attributes);
  for (const auto& [name, field] : {std::pair("compute_capability_major", &Gpu::computeMajor),
                                    {"compute_capability_minor", &Gpu::computeMinor},
                                    {"multiprocessor_count", &Gpu::multiprocessors},
                                    {"total_memory", &Gpu::globalMemory},
                                    {"max_threads_per_multiprocessor", &Gpu::threadsPerMultiprocessor},
                                    {"max_registers_per_multiprocessor", &Gpu::registersPerMultiprocessor},
                                    {"max_shared_memory_per_multiprocessor", &Gpu::sharedPerMultiprocessor},
                                    {"clock_rate", &Gpu::clockKilohertz}}) {
    if (const auto value = stated(name)) gpu.*field = value;
  }
  if (!gpu.multiprocessors) gpu.multiprocessors = rounded(realMetric(launch.metrics, "launch__sm_count"));
  // Memory moves data on both edges of its clock.
  if (const auto clock = stated("memory_clock_rate"), bits = stated("global_memory_bus_width"); clock && bits)
    gpu.memoryKilobytesPerSecond = rounded(2 * static_cast<double>(*clock) * static_cast<double>(*bits) / 8);
  addLimitsOfCapability(gpu);
  store(device.attributes, gpu);
  return number;
}

void LaunchWriter::add(MeasuredLaunch launch) {
  const std::int64_t device = describeDevice(launch);
  if (!launch.pid && !unnumbered_) unnumbered_ = builder_.addProcess();
  const ProcessId process = launch.pid ? builder_.processWithPid(*launch.pid) : *unnumbered_;
  builder_.process(process).command = launch.program;
  completeShape(launch.shape, launch.metrics);
  const std::optional<Time> duration = durationOf(launch.metrics);
  Attributes detail = attributesOf(launch.shape);
  storeToolAdvice(detail, launch.advice);
  for (Attribute& measured : launch.metrics) {
    if (!measured.key.starts_with(kDevicePrefix)) detail.push_back(std::move(measured));
  }
  if (!duration || !isStorable(laidUntil_, *duration)) {
    builder_.addAggregate({.name = demangle(launch.name), .calls = 1, .attributes = std::move(detail)});
    builder_.setUndetermined({"kernel_ns", "streams"});
    builder_.addNote("Launches whose duration was not measured are listed, but not drawn.");
    return;
  }
  builder_.add(builder_.streamTrack(process, device, launch.stream),
               {.start = laidUntil_,
                .duration = *duration,
                .name = builder_.kernelName(launch.name),
                .detail = builder_.sink().internDetail(detail),
                .kind = EventKind::Kernel});
  laidUntil_ += *duration;
}

std::string withoutLinks(std::string_view message) {
  // "@url:TEXT:ADDRESS@", and "@section:ID:TEXT@" and its like.
  std::string text;
  for (std::size_t open = 0; (open = message.find('@')) != std::string_view::npos;) {
    const std::size_t close = message.find('@', open + 1);
    const std::string_view link = message.substr(open + 1, close - open - 1);
    const std::size_t first = link.find(':');
    const std::size_t second = first == std::string_view::npos ? first : link.find(':', first + 1);
    if (close == std::string_view::npos || second == std::string_view::npos) break;
    text.append(message.substr(0, open))
        .append(link.starts_with("url:") ? link.substr(first + 1, second - first - 1)
                                         : link.substr(link.rfind(':') + 1));
    message.remove_prefix(close + 1);
  }
  return text.append(message);
}

}  // namespace gpuline::ncu
