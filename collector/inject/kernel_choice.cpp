#include "collector/inject/kernel_choice.h"

#include <cxxabi.h>
#include <regex.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>

#include "collector/inject/settings.h"
#include "collector/wire/system_text.h"

namespace gpuline::guest {
namespace {

class KernelChoice {
 public:
  KernelChoice()
      : devices_(wire::splitAt(settings().devices, ',')),
        compiled_(regcomp(&pattern_, settings().kernels.c_str(), REG_EXTENDED | REG_NOSUB) == 0) {}

  bool choose(const char* symbol, std::uint32_t device) {
    if (!devices_.empty() && std::count(devices_.begin(), devices_.end(), std::to_string(device)) == 0)
      return false;
    const std::lock_guard lock(mutex_);
    auto known = kernels_.find(symbol);
    if (known == kernels_.end()) known = kernels_.emplace(symbol, Kernel{matches(symbol)}).first;
    return known->second.wanted && settings().launches.has(known->second.launches++);
  }

 private:
  struct Kernel {
    bool wanted = false;
    std::uint64_t launches = 0;
  };

  bool matches(const char* symbol) const {
    const bool mangled = std::string_view(symbol).starts_with("_Z");
    const std::unique_ptr<char, decltype(&std::free)> plain(
        mangled ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr, std::free);
    const char* name = plain ? plain.get() : symbol;
    // A replay would wait for ever for peers that have gone on.
    if (std::string_view(name).starts_with("nccl")) return false;
    const auto found = [&](const char* text) { return regexec(&pattern_, text, 0, nullptr, 0) == 0; };
    return settings().kernels.empty() || (compiled_ && (found(name) || found(symbol)));
  }

  std::vector<std::string> devices_;
  regex_t pattern_{};
  bool compiled_;
  std::mutex mutex_;
  std::map<std::string, Kernel, std::less<>> kernels_;
};

}  // namespace

bool chooseLaunch(const char* symbol, std::uint32_t device) {
  static auto* const choice = new KernelChoice;
  return choice->choose(symbol, device);
}

}  // namespace gpuline::guest
