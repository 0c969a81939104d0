#include "core/model/text.h"

#include <fmt/core.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace gpuline {
namespace {

std::string threeDigits(double value, std::string_view unit) {
  const double size = std::abs(value);
  return fmt::format("{:.{}f} {}", value, size < 9.995 ? 2 : size < 99.95 ? 1 : 0, unit);
}

/// Takes the valid UTF-8 that `text` starts with.
std::string_view takeValid(std::string_view& text) {
  const std::string_view valid(text.begin(), utf8::find_invalid(text.begin(), text.end()));
  text.remove_prefix(valid.size());
  return valid;
}

void appendEscaped(std::string& out, std::string_view bytes) {
  if (bytes == "\n" || bytes == "\r" || bytes == "\t") {
    out += bytes == "\n" ? "\\n" : bytes == "\r" ? "\\r" : "\\t";
    return;
  }
  for (const unsigned char byte : bytes) out += fmt::format("\\x{:02x}", byte);
}

}  // namespace

std::string formatDuration(Time nanoseconds) {
  const auto value = static_cast<double>(nanoseconds);
  const double size = std::abs(value);
  if (size < 1e3) return fmt::format("{} ns", nanoseconds);
  if (size < 999.5e3) return threeDigits(value / 1e3, "µs");
  if (size < 999.5e6) return threeDigits(value / 1e6, "ms");
  if (size < 119.5e9) return threeDigits(value / 1e9, "s");
  const auto seconds = std::llround(size / 1e9);
  const char* sign = nanoseconds < 0 ? "-" : "";
  if (seconds < 3600) return fmt::format("{}{} min {:02} s", sign, seconds / 60, seconds % 60);
  return fmt::format("{}{} h {:02} min", sign, seconds / 3600, seconds / 60 % 60);
}

std::string formatBytes(std::int64_t bytes) {
  auto value = static_cast<double>(bytes);
  if (std::abs(value) < 1024) return fmt::format("{} B", bytes);
  static constexpr auto kUnits = std::to_array<std::string_view>({"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"});
  std::size_t unit = 0;
  for (value /= 1024; std::abs(value) >= 1023.5; value /= 1024) ++unit;
  return threeDigits(value, kUnits.at(unit));
}

std::string formatDecimal(double value, std::string_view unit) {
  if (value == 0) return fmt::format("0 {}", unit);
  static constexpr auto kPrefixes = std::to_array<std::string_view>({"", "k", "M", "G", "T", "P", "E"});
  std::size_t prefix = 0;
  for (; std::abs(value) >= 999.5 && prefix + 1 < kPrefixes.size(); ++prefix) value /= 1000;
  return threeDigits(value, fmt::format("{}{}", kPrefixes.at(prefix), unit));
}

std::string formatRate(double bytesPerSecond) { return formatDecimal(bytesPerSecond, "B/s"); }

std::string formatCount(std::int64_t count) {
  std::string digits = std::to_string(count);
  const std::size_t first = count < 0 ? 1 : 0;
  for (std::size_t end = digits.size(); end > first + 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string formatCount(std::int64_t count, std::string_view singular, std::string_view plural) {
  return fmt::format("{} {}", formatCount(count), count == 1 ? singular : plural);
}

bool isValidUtf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

std::string toValidUtf8(std::string_view text) {
  std::string valid(takeValid(text));
  while (!text.empty()) {
    text.remove_prefix(1);
    valid.append("\uFFFD").append(takeValid(text));
  }
  return valid;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::string_view valid = takeValid(text);
    for (const char *next = valid.data(), *end = next + valid.size(); next != end;) {
      const char* first = next;
      const char32_t point = utf8::unchecked::next(next);
      if (point < 0x20 || (point >= 0x7F && point < 0xA0)) {
        appendEscaped(shown, {first, next});
      } else {
        shown.append(first, next);
      }
    }
    const std::string_view invalid = text.substr(0, 1);
    appendEscaped(shown, invalid);
    text.remove_prefix(invalid.size());
  }
  return shown;
}

std::string shellQuote(std::string_view word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos) return std::string(word);
  std::string quoted = "'";
  for (const char character : word) quoted += character == '\'' ? "'\\''" : std::string(1, character);
  return quoted + "'";
}

std::string shellJoin(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    line += shellQuote(word);
  }
  return line;
}

std::optional<std::vector<std::string>> shellSplit(std::string_view line) {
  const auto among = [](std::string_view set, char c) { return set.find(c) != std::string_view::npos; };
  std::vector<std::string> words;
  std::optional<std::string> word;
  char quote = '\0';
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char character = line[i];
    if (quote == '\0' && among(" \t\r\n", character)) {
      if (word) words.push_back(*std::exchange(word, std::nullopt));
      continue;
    }
    if (!word) word.emplace();
    const bool escapes = character == '\\' && i + 1 < line.size() &&
                         (quote == '\0' || (quote == '"' && among("\"\\$`", line[i + 1])));
    if (escapes) {
      *word += line[++i];
    } else if (quote == '\0' ? among("\"'", character) : character == quote) {
      quote = quote == '\0' ? character : '\0';
    } else {
      *word += character;
    }
  }
  if (word) words.push_back(*word);
  return quote == '\0' ? std::optional(words) : std::nullopt;
}

}  // namespace gpuline
