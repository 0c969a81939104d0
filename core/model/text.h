#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/time_span.h"

namespace gpuline {

/// Three significant digits in the unit that suits: "992 ns", "1.25 ms", "2 min 05 s".
std::string formatDuration(Time nanoseconds);
/// "512 B", "1.50 MiB"
std::string formatBytes(std::int64_t bytes);
/// With a decimal prefix, as data sheets give rates: "1.20 GB/s", "64.7 TFLOP/s".
std::string formatDecimal(double value, std::string_view unit);
std::string formatRate(double bytesPerSecond);
/// "1,234,567"
std::string formatCount(std::int64_t count);
/// "1 kernel", "1,200 kernels"
std::string formatCount(std::int64_t count, std::string_view singular, std::string_view plural);

bool isValidUtf8(std::string_view text);
/// Replaces each byte that is not part of valid UTF-8 with U+FFFD.
std::string toValidUtf8(std::string_view text);
/// Safe on one line of a terminal: control characters and invalid bytes become visible escapes.
std::string printable(std::string_view text);

/// Quoted, where needed, for a POSIX shell.
std::string shellQuote(std::string_view word);
std::string shellJoin(std::span<const std::string> words);
/// The words that a POSIX shell would make of `line`, with nothing expanded. None if a quote is left open.
std::optional<std::vector<std::string>> shellSplit(std::string_view line);

}  // namespace gpuline
