#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace gpuline {

using AttributeValue = std::variant<std::int64_t, double, std::string>;

struct Attribute {
  std::string key;
  AttributeValue value;
  bool operator==(const Attribute&) const = default;
};

/// Facts about an event, a device or a run, in the order in which they are shown.
using Attributes = std::vector<Attribute>;

const AttributeValue* findAttribute(const Attributes& attributes, std::string_view key);
std::optional<std::int64_t> integerAttribute(const Attributes& attributes, std::string_view key);
std::optional<std::string> textAttribute(const Attributes& attributes, std::string_view key);
void setAttribute(Attributes& attributes, std::string_view key, AttributeValue value);
std::string toText(const AttributeValue& value);
/// An integer or a real number. None for text, or for no value.
std::optional<double> toReal(const AttributeValue* value);

/// Typed facts as they are stored. Each type has a `store` that adds it to attributes, and a function that
/// reads it back: see core/model/codec.
template <typename... Facts>
Attributes attributesOf(const Facts&... facts) {
  Attributes attributes;
  (store(attributes, facts), ...);
  return attributes;
}

}  // namespace gpuline
