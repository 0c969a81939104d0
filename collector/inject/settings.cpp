#include "collector/inject/settings.h"

#include "collector/wire/protocol.h"
#include "collector/wire/system_text.h"

namespace gpuline::guest {
namespace {

Selection selectionIn(const char* variable) {
  const std::string text = wire::ownVariable(variable);
  char* rest = nullptr;
  const std::uint64_t skip = std::strtoull(text.c_str(), &rest, 10);
  return {skip, std::strtoull(rest, nullptr, 10)};
}

const Settings* const loadedSettings =
    new Settings{wire::ownVariable(wire::kRangeVariable),   selectionIn(wire::kOccurrencesVariable),
                 wire::ownVariable(wire::kMetricsVariable), wire::ownVariable(wire::kKernelsVariable),
                 wire::ownVariable(wire::kDevicesVariable), selectionIn(wire::kLaunchesVariable)};

}  // namespace

const Settings& settings() { return *loadedSettings; }

}  // namespace gpuline::guest
