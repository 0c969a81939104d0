#include "core/ranks/traffic.h"

#include "core/model/text.h"

namespace gpuline {

std::string formatBandwidth(const Bandwidth& bandwidth) {
  return (bandwidth.lowerBound ? "≥ " : "") + formatRate(bandwidth.bytesPerSecond);
}

void Traffic::add(const std::optional<Payload>& payload) {
  if (!payload) {
    ++callsWithoutSize_;
    return;
  }
  bytes_ = saturatingAdd(bytes_.value_or(0), payload->bytes);
  algorithm_.add(*payload, 1);
  if (payload->busFactor) bus_.add(*payload, *payload->busFactor);
}

void Traffic::Rate::add(const Payload& payload, double factor) {
  const auto addTo = [&](Sum& sum) {
    ++sum.calls;
    sum.bytes += static_cast<double>(payload.bytes) * factor;
    sum.time += static_cast<double>(payload.time);
  };
  addTo(all);
  if (payload.onlyTransfer) addTo(onlyTransfer);
}

std::optional<Bandwidth> Traffic::Rate::bandwidth() const {
  // The few calls at the ends of a recording that lack their peers must not spoil the rest.
  const bool exact = 2 * onlyTransfer.calls > all.calls;
  const Sum& sum = exact ? onlyTransfer : all;
  if (sum.time <= 0 || sum.bytes <= 0) return std::nullopt;
  return Bandwidth{sum.bytes / sum.time * 1e9, !exact};
}

}  // namespace gpuline
