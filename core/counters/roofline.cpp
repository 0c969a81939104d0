#include "core/counters/roofline.h"

#include <cmath>
#include <map>

#include "core/model/device_properties.h"

namespace gpuline {
namespace {

std::vector<RooflineCeiling> measuredCeilings(const Counters& stored) {
  const auto value = [&](const char* name) { return counterValue(stored, name).value_or(0); };
  const double bandwidth = value(metric::kDramBytesPerCycle) * value(metric::kDramClock);
  return {{"FP32", 2 * value(metric::kSingleFmaPerCycle) * value(metric::kSmClock), bandwidth},
          {"FP64", 2 * value(metric::kDoubleFmaPerCycle) * value(metric::kSmClock), bandwidth}};
}

/// For the GPUs that nvprof knew.
std::vector<RooflineCeiling> ratedCeilings(const Device& device) {
  // Multiply-adds that a multiprocessor finishes in a cycle. With 3.5, that of FP64 depends on the model.
  static const std::map<std::int64_t, std::pair<int, int>> kUnits = {
      {20, {32, 0}},   {21, {48, 0}},  {30, {192, 8}}, {32, {192, 8}}, {35, {192, 0}},
      {37, {192, 64}}, {50, {128, 4}}, {52, {128, 4}}, {53, {128, 4}}, {60, {64, 32}},
      {61, {128, 4}},  {62, {128, 4}}, {70, {64, 32}}, {75, {64, 2}}};
  const DeviceProperties gpu = devicePropertiesOf(device.attributes);
  const auto number = [](std::optional<std::int64_t> stated) {
    return std::clamp<std::int64_t>(stated.value_or(0), 0, 1'000'000'000);
  };
  const auto units = kUnits.find(number(gpu.computeMajor) * 10 + number(gpu.computeMinor));
  if (units == kUnits.end()) return {};
  const double perUnit = 2e3 * static_cast<double>(number(gpu.multiprocessors) * number(gpu.clockKilohertz));
  const double bandwidth = peakBandwidth(device).value_or(0);
  return {{"FP32", perUnit * units->second.first, bandwidth},
          {"FP64", perUnit * units->second.second, bandwidth}};
}

std::vector<RooflineCeiling> ceilingsOf(const KernelCounters& kernel) {
  const bool measured = counterValue(kernel.stored, metric::kSmClock) || !kernel.gpu;
  std::vector<RooflineCeiling> ceilings =
      measured ? measuredCeilings(kernel.stored) : ratedCeilings(*kernel.gpu);
  std::erase_if(ceilings, [](const RooflineCeiling& ceiling) {
    return !std::isnormal(ceiling.ridge()) || ceiling.flopsPerSecond <= 0 || ceiling.bytesPerSecond <= 0;
  });
  return ceilings;
}

}  // namespace

const RooflineCeiling* Roofline::ceilingOf(const RooflinePoint& point) const {
  for (const RooflineCeiling& ceiling : ceilings) {
    if (ceiling.precision == point.precision) return &ceiling;
  }
  return nullptr;
}

Roofline rooflineOf(std::span<const KernelCounters> kernels) {
  static constexpr std::pair<const char*, char> kPrecisions[] = {{"FP32", 'f'}, {"FP64", 'd'}, {"FP16", 'h'}};
  Roofline roofline;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    if (kernels[i].stored.empty()) continue;
    const Readings readings = kernels[i].readings();
    if (!readings.deviceBytes || readings.deviceBytes->value <= 0 || !readings.seconds) continue;
    for (const auto& [precision, letter] : kPrecisions) {
      const double flops = flopsOf(kernels[i].stored, letter, readings.seconds).value_or(0);
      const RooflinePoint point{i, precision, flops / readings.deviceBytes->value, flops / *readings.seconds};
      if (flops > 0 && std::isnormal(point.intensity) && std::isnormal(point.flopsPerSecond))
        roofline.points.push_back(point);
    }
  }
  if (!roofline.points.empty()) roofline.ceilings = ceilingsOf(kernels[roofline.points.front().kernel]);
  return roofline;
}

}  // namespace gpuline
