#include "tests/standin/common/switches.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "tests/standin/common/text.h"

namespace gpuline::standin {
namespace {

constexpr int kBadConfiguration = 78;

struct NumberKey {
  std::string_view name;
  std::int64_t Switches::* field;
};

struct TextKey {
  std::string_view name;
  std::string Switches::* field;
  std::string_view choices;  ///< Empty for free text.
};

constexpr NumberKey kNumberKeys[] = {
    {"devices", &Switches::devices},
    {"capability", &Switches::capability},
    {"driver_version", &Switches::driverVersion},
    {"seed", &Switches::seed},
    {"holder", &Switches::holder},
    {"mig", &Switches::mig},
    {"mps", &Switches::mps},
    {"peer_access", &Switches::peerAccess},
    {"init_error", &Switches::initError},
    {"hook_on_failure", &Switches::hookOnFailure},
    {"context_error", &Switches::contextError},
    {"module_error", &Switches::moduleError},
    {"launch_error", &Switches::launchError},
    {"runtime_launch_error", &Switches::runtimeLaunchError},
    {"fault_error", &Switches::faultError},
    {"subscribe_error", &Switches::subscribeError},
    {"enable_error", &Switches::enableError},
    {"unified_memory_error", &Switches::unifiedMemoryError},
    {"thrashing", &Switches::thrashing},
    {"stale_names", &Switches::staleNames},
    {"graph_callbacks", &Switches::graphCallbacks},
    {"nested_records", &Switches::nestedRecords},
    {"launch_cbid", &Switches::launchCbid},
    {"capture_callbacks", &Switches::captureCallbacks},
    {"device_sync_records", &Switches::deviceSyncRecords},
    {"first_id", &Switches::firstId},
    {"flush_ms", &Switches::flushMs},
    {"forced_start", &Switches::forcedStart},
    {"clock_step_ms", &Switches::clockStepMs},
    {"clock_step_after", &Switches::clockStepAfter},
    {"drop_every", &Switches::dropEvery},
    {"device_buffers", &Switches::deviceBuffers},
    {"takeover_after", &Switches::takeoverAfter},
    {"fatal_after", &Switches::fatalAfter},
    {"counters_error", &Switches::countersError},
    {"replay_records", &Switches::replayRecords},
    {"metrics_per_pass", &Switches::metricsPerPass},
    {"throttle_reasons", &Switches::throttleReasons},
};

constexpr TextKey kTextKeys[] = {
    {"compute_mode", &Switches::computeMode, "default|exclusive|prohibited"},
    {"endless_kernel", &Switches::endlessKernel, ""},
    {"fault_kernel", &Switches::faultKernel, ""},
    {"fault_timings", &Switches::faultTimings, "kept|lost"},
    {"teardown", &Switches::teardown, "none|timings|all"},
    {"cupti", &Switches::cupti, "12.3|12.6|12.8|12.9|13.0.0|13.0|13.1|13.1.1|13.5"},
    {"unified_memory_ready", &Switches::unifiedMemoryReady, "init|context|never"},
    {"log", &Switches::log, ""},
    {"flush", &Switches::flush, "ok|hang|crash"},
    {"forced", &Switches::forced, "lost|twice"},
    {"unflushed_times", &Switches::unflushedTimes, "zero|raw|final"},
    {"registered_clock", &Switches::registeredClock, "ok|zero"},
    {"counters_fault", &Switches::countersFault, "none|configure|decode|extra_range|overflow|cycles_only"},
    {"lacks_metric", &Switches::lacksMetric, ""},
};

[[noreturn]] void refuse(std::string_view item, const std::string& reason) {
  std::fprintf(stderr, "GPULINE_STANDIN: \"%s\": %s\n", std::string(item).c_str(), reason.c_str());
  std::_Exit(kBadConfiguration);
}

void applySwitch(Switches& result, std::string_view item) {
  const std::size_t equals = item.find('=');
  if (equals == std::string_view::npos) refuse(item, "expected key=value");
  const std::string_view name = item.substr(0, equals);
  const std::string_view value = item.substr(equals + 1);
  for (const NumberKey& key : kNumberKeys) {
    if (key.name != name) continue;
    const auto [end, error] = std::from_chars(value.begin(), value.end(), result.*key.field);
    if (error != std::errc() || end != value.end()) refuse(item, "expected a whole number");
    return;
  }
  for (const TextKey& key : kTextKeys) {
    if (key.name != name) continue;
    const auto choices = split(key.choices, "|");
    if (!choices.empty() && std::find(choices.begin(), choices.end(), value) == choices.end()) {
      refuse(item, "expected " + std::string(key.choices));
    }
    result.*key.field = value;
    return;
  }
  refuse(item, "unknown key; docs/stand-in.md lists them");
}

}  // namespace

const Switches& switches() {
  // Never destroyed, like all state here: programs call CUDA from exit handlers.
  static const Switches* const parsed = [] {
    auto* result = new Switches;
    const char* text = std::getenv("GPULINE_STANDIN");
    for (const std::string_view item : split(text != nullptr ? text : "", ",")) applySwitch(*result, item);
    if (result->launchCbid != 211 && result->launchCbid != 505) refuse("launch_cbid", "expected 211|505");
    return result;
  }();
  return *parsed;
}

}  // namespace gpuline::standin
