#include "collector/host/counters/device_sampler.h"

#include <fcntl.h>

#include <cmath>

#include "collector/host/flaws.h"
#include "collector/host/system/subprocess.h"
#include "collector/wire/samples.h"
#include "core/model/codec/keys.h"
#include "core/model/recorded_names.h"

namespace gpuline::host {
namespace {

constexpr std::uint64_t kDefaultSampleRate = 1000;
// NVML's figures change no faster.
constexpr Time kShortestClockPeriod = 20 * wire::kMillisecond;
// A probe may still be starting the driver, and has yet to say whether it is allowed to sample.
constexpr Time kLastSamplesPatience = 10 * wire::kSecond;

// In the order of wire::Quantity.
constexpr std::array kQuantityNames = {
    recorded::kSmActive,    recorded::kWarpsActive,    recorded::kTensorActive, recorded::kMemoryRead,
    recorded::kMemoryWrite, recorded::kSmClock,        recorded::kMemoryClock,  recorded::kPower,
    recorded::kTemperature, recorded::kClocksThrottled};

/// An idle GPU, and clocks that somebody has set, are no throttling.
std::string throttleReasons(unsigned bits) {
  constexpr std::pair<unsigned, const char*> kReasons[] = {{0x4, "power cap"},    {0x8, "hardware slowdown"},
                                                           {0x10, "sync boost"},  {0x20, "temperature"},
                                                           {0x40, "overheating"}, {0x80, "power brake"}};
  std::string words;
  for (const auto& [bit, reason] : kReasons) {
    if ((bits & bit) != 0) words.append(words.empty() ? "" : ", ").append(reason);
  }
  return words;
}

}  // namespace

void DeviceSampler::followDevices() {
  if (!spec_.sampleCounters && !spec_.sampleClocks) return;
  std::string cupti;
  receiver_.visitLivingGuests([&](pid_t, const GuestFacts& guest) {
    if (guest.tracing) cupti = guest.cuptiPath;
  });
  if (cupti.empty()) return;
  const Time period = wire::kSecond / static_cast<Time>(spec_.sampleRate.value_or(kDefaultSampleRate));
  for (const DeviceTable::Use& device : receiver_.devicesInUse()) {
    if (!followed_.insert(device.id).second) continue;
    if (spec_.sampleCounters) start(device, true, cupti, period);
    if (spec_.sampleClocks) start(device, false, device.uuid, std::max(period, kShortestClockPeriod));
  }
}

void DeviceSampler::start(const DeviceTable::Use& device, bool ofCounters, const std::string& subject,
                          Time period) {
  FdPair input = makePacketPair();
  FdPair output = makePipe();
  const wire::UniqueFd null(open("/dev/null", O_WRONLY | O_CLOEXEC));
  const std::filesystem::path program = installedFile("gpuline-probe");
  SpawnRequest request{
      program,
      {program, ofCounters ? "sample-counters" : "sample-clocks", subject, std::to_string(period)},
      environment_,
      spec_.directory,
      {input.theirs.get(), output.theirs.get(), null.get()}};
  request.environment.unset(wire::kCudaHookVariable);
  request.environment.set("CUDA_VISIBLE_DEVICES", device.uuid);
  // It ends when we do, and not with the program's Ctrl-C.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2})
    sigaddset(&request.signals.mask, signal);
  const StartedProcess child = spawn(request);
  if (child.error != 0) return;
  tree_.ignore(child.pid);
  fcntl(output.ours.get(), F_SETFL, O_NONBLOCK);
  probes_.push_back({device, ofCounters, child.pid, std::move(input.ours), std::move(output.ours)});
}

void DeviceSampler::pump() {
  for (Probe& probe : probes_) {
    std::array<char, 64 << 10> bytes;
    const ssize_t length = read(probe.output.get(), bytes.data(), bytes.size());
    if (length == 0) probe.output.reset();
    if (length <= 0) continue;
    probe.unread.append(bytes.data(), static_cast<std::size_t>(length));
    const std::size_t whole = probe.unread.rfind('\n') + 1;
    for (const std::string& line : wire::splitAt(std::string_view(probe.unread).substr(0, whole), '\n'))
      take(probe, wire::splitAt(line, '\t'));
    probe.unread.erase(0, whole);
  }
  probes_.remove_if([](const Probe& probe) { return !probe.output; });
}

void DeviceSampler::take(Probe& probe, const std::vector<std::string>& fields) {
  SamplingFacts::Source& source = probe.ofCounters ? facts_.counters : facts_.clocks;
  const auto number = [&](std::size_t index) { return std::strtoll(fields[index].c_str(), nullptr, 10); };
  if (fields.size() == 1 && fields[0] == "overflow") sink_.count(flaws::kSampleOverflows, 1);
  if (fields.size() == 2 && fields[0] == "omitted" && std::cmp_less(number(1), kQuantityNames.size()))
    source.omitted.emplace(kQuantityNames.at(number(1)));
  if (fields.size() == 3 && fields[0] == "refused") source.refusal = {static_cast<int>(number(1)), fields[2]};
  if (fields.size() != 4 || fields[0] != "sample") return;
  const auto quantity = static_cast<std::size_t>(number(1));
  const Time time = number(2);
  const double value = std::strtod(fields[3].c_str(), nullptr);
  if (quantity >= kQuantityNames.size() || !std::isfinite(value)) return;
  if (!receiver_.plausible(time)) return sink_.count(flaws::kUntimedOther, 1);
  ++source.samples;
  if (!receiver_.anyWindowCovers(time)) return;

  const std::string_view name = kQuantityNames[quantity];
  const auto [track, isNew] = probe.tracks.try_emplace(quantity);
  if (isNew) {
    track->second = sink_.addTrack({.kind = TrackKind::Samples,
                                    .process = probe.device.process,
                                    .device = probe.device.id,
                                    .name = std::string(name)});
  }
  Event sample{.start = time, .name = sink_.internName(name), .kind = EventKind::Sample};
  if (quantity == static_cast<std::size_t>(wire::Quantity::ThrottleReasons)) {
    const std::string reasons = throttleReasons(static_cast<unsigned>(number(3)));
    sample.value = reasons.empty() ? 0 : 1;
    if (!reasons.empty()) sample.detail = sink_.internDetail({{attr::kThrottleReasons, reasons}});
  } else {
    sample.setRealValue(value);
  }
  sink_.addEvent(track->second, sample);
}

void DeviceSampler::finish() {
  for (Probe& probe : probes_) probe.input.reset();
  for (const Time deadline = wire::now() + kLastSamplesPatience; !probes_.empty() && wire::now() < deadline;
       pump())
    wire::sleepFor(wire::kMillisecond);
  // These still hold their output open, so their ids are still theirs.
  for (const Probe& probe : probes_) kill(probe.pid, SIGKILL);
  probes_.clear();
}

}  // namespace gpuline::host
