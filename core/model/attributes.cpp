#include "core/model/attributes.h"

#include <fmt/core.h>

#include <cmath>

namespace gpuline {

const AttributeValue* findAttribute(const Attributes& attributes, std::string_view key) {
  for (const Attribute& attribute : attributes) {
    if (attribute.key == key) return &attribute.value;
  }
  return nullptr;
}

std::optional<std::int64_t> integerAttribute(const Attributes& attributes, std::string_view key) {
  const AttributeValue* value = findAttribute(attributes, key);
  if (const auto* integer = std::get_if<std::int64_t>(value)) return *integer;
  // Spreadsheets and data frames save 4 as 4.0. A larger double may have lost digits.
  constexpr double kLargestExact = 0x1p53;
  const auto* real = std::get_if<double>(value);
  if (real == nullptr || *real != std::trunc(*real) || std::abs(*real) > kLargestExact) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

std::optional<std::string> textAttribute(const Attributes& attributes, std::string_view key) {
  const AttributeValue* value = findAttribute(attributes, key);
  return value != nullptr ? std::optional(toText(*value)) : std::nullopt;
}

void setAttribute(Attributes& attributes, std::string_view key, AttributeValue value) {
  for (Attribute& attribute : attributes) {
    if (attribute.key != key) continue;
    attribute.value = std::move(value);
    return;
  }
  attributes.push_back({std::string(key), std::move(value)});
}

std::string toText(const AttributeValue& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&value))
    return std::isfinite(*real) ? fmt::format("{}", *real) : "unknown";
  return std::get<std::string>(value);
}

std::optional<double> toReal(const AttributeValue* value) {
  if (const auto* integer = std::get_if<std::int64_t>(value)) return static_cast<double>(*integer);
  const auto* real = std::get_if<double>(value);
  return real != nullptr ? std::optional(*real) : std::nullopt;
}

}  // namespace gpuline
