#include "core/import/common/source_warnings.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/text.h"
#include "core/model/words.h"

namespace gpuline {
namespace {

/// No tool marks such warnings, so this goes by the words of Nsight Systems, nvprof and PyTorch.
bool tellsOfLoss(std::string_view text) {
  constexpr std::string_view kPhrases[] = {"not all ",        "not recorded", "dropped",
                                           "dropping",        " lost",        "incomplete",
                                           "buffer overflow", "size limit",   "terminating tracing",
                                           "stopped early"};
  return std::any_of(std::begin(kPhrases), std::end(kPhrases),
                     [&](std::string_view phrase) { return containsWord(text, phrase); });
}

}  // namespace

bool SourceWarnings::add(std::string_view tool, std::string_view text) {
  constexpr std::size_t kLongest = 300, kMostKept = 10;
  tool_ = tool;
  const bool loss = tellsOfLoss(text);
  std::string line = toValidUtf8(text.substr(0, kLongest)) + (text.size() > kLongest ? "…" : "");
  std::replace_if(line.begin(), line.end(), [](char c) { return c == '\n' || c == '\t'; }, ' ');
  if (std::find(kept_.begin(), kept_.end(), line) != kept_.end()) return loss;
  kept_.insert(loss ? kept_.begin() + static_cast<std::ptrdiff_t>(losses_++) : kept_.end(), std::move(line));
  if (kept_.size() > kMostKept) {
    kept_.pop_back();
    losses_ = std::min(losses_, kMostKept);
    ++notKept_;
  }
  return loss;
}

Diagnosis SourceWarnings::diagnosis(const std::string& label) const {
  Diagnosis diagnosis{
      .code = "source-warning",
      .message = fmt::format("{} left a warning in {}: \"{}\"", tool_, label, kept_.front()),
      .advice =
          losses_ > 0
              ? "Totals may be too low, and gaps may not be idle time. Profile a shorter part of the run, or "
                "record the program with `gpuline record`."
              : "No warning says that records were lost. What could not be collected is absent here too."};
  for (auto other = kept_.begin() + 1; other != kept_.end(); ++other)
    diagnosis.evidence.push_back(fmt::format("It also warned: \"{}\"", *other));
  if (notKept_ > 0)
    diagnosis.evidence.push_back("It left " + formatCount(notKept_, "more warning", "more warnings"));
  return diagnosis;
}

}  // namespace gpuline
