#include "core/import/common/decimal.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include "core/model/read_real.h"

namespace gpuline {
namespace {

std::string_view takeDigits(std::string_view& text) {
  std::size_t length = 0;
  while (length < text.size() && text[length] >= '0' && text[length] <= '9') ++length;
  const std::string_view digits = text.substr(0, length);
  text.remove_prefix(length);
  return digits;
}

bool takePrefix(std::string_view& text, char prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(1);
  return true;
}

/// Appends the digits at the start of `text` to `value`, which wraps around if they are too many.
[[gnu::always_inline]] inline void takeDigitsInto(std::string_view& text, std::uint64_t& value) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  // Eight at a time, since most of a trace's digits are in its timestamps.
  for (std::uint64_t eight = 0; text.size() >= sizeof eight; text.remove_prefix(sizeof eight)) {
    std::memcpy(&eight, text.data(), sizeof eight);
    eight ^= '0' * kEachByte;
    if ((((eight + 6 * kEachByte) | eight) & 0xF0 * kEachByte) != 0) break;
    eight = (eight * 10 + (eight >> 8)) & 0x00FF00FF00FF00FF;
    eight = (eight * 100 + (eight >> 16)) & 0x0000FFFF0000FFFF;
    value = value * 100'000'000 + ((eight * 10'000 + (eight >> 32)) & 0xFFFFFFFF);
  }
  for (; !text.empty() && text.front() >= '0' && text.front() <= '9'; text.remove_prefix(1))
    value = value * 10 + (text.front() - '0');
}

/// The everyday case in one pass: digits, perhaps a point, and no more digits after it than `scale`. Else
/// negative: the copy of an optional just built stalls the processor.
std::int64_t parsePlain(std::string_view text, int scale) {
  constexpr std::size_t kSafeDigits = 19;
  const std::size_t length = text.size();
  std::uint64_t value = 0;
  takeDigitsInto(text, value);
  const std::size_t whole = length - text.size();
  const std::ptrdiff_t decimals = takePrefix(text, '.') ? std::ssize(text) : 0;
  if (decimals > 0) takeDigitsInto(text, value);
  if (!text.empty() || whole == 0 || decimals > scale || whole + scale > kSafeDigits) return -1;
  for (std::ptrdiff_t i = decimals; i < scale; ++i) value *= 10;
  return static_cast<std::int64_t>(value);
}

}  // namespace

std::optional<std::int64_t> parseScaled(std::string_view text, int scale) {
  if (const std::int64_t plain = parsePlain(text, scale); plain >= 0) return plain;
  const bool negative = takePrefix(text, '-');
  if (!negative) takePrefix(text, '+');
  const std::string_view whole = takeDigits(text);
  const std::string_view fraction = takePrefix(text, '.') ? takeDigits(text) : std::string_view();
  if (whole.empty() && fraction.empty()) return std::nullopt;
  std::int64_t exponent = 0;
  if (takePrefix(text, 'e') || takePrefix(text, 'E')) {
    takePrefix(text, '+');
    const auto given = parseInteger(text);
    if (!given) return std::nullopt;
    exponent = std::clamp<std::int64_t>(*given, -1000, 1000);
  } else if (!text.empty()) {
    return std::nullopt;
  }

  const auto digitAt = [&](std::size_t i) {
    if (i < whole.size()) return whole[i] - '0';
    return i - whole.size() < fraction.size() ? fraction[i - whole.size()] - '0' : 0;
  };
  constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
  const std::int64_t kept = static_cast<std::int64_t>(whole.size()) + exponent + scale;
  std::int64_t value = 0;
  for (std::int64_t i = 0; i < kept; ++i) {
    const int digit = digitAt(i);
    if (value >= kLargest / 10 && value > (kLargest - digit) / 10) return std::nullopt;
    value = value * 10 + digit;
  }
  if (kept >= 0 && digitAt(kept) >= 5 && value < kLargest) ++value;
  return negative ? -value : value;
}

std::optional<std::int64_t> parseInteger(std::string_view text, int base) {
  std::string_view rest = text;
  if (std::uint64_t digits = 0; base == 10 && !text.empty() && text.size() < 19) {
    takeDigitsInto(rest, digits);
    if (rest.empty()) return digits;
  }
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<std::int64_t> parseWhole(std::string_view text) {
  if (const auto plain = parseInteger(text)) return plain;
  const auto real = parseReal(text);
  return real && *real == std::trunc(*real) ? parseScaled(text, 0) : std::nullopt;
}

std::optional<double> parseReal(std::string_view text) {
  double value = 0;
  const auto [end, error] = readReal(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() && std::isfinite(value)
             ? std::optional(value)
             : std::nullopt;
}

}  // namespace gpuline
