#include "core/import/common/conventions.h"

#include <cctype>

#include "core/import/common/decimal.h"
#include "core/model/codec/keys.h"
#include "core/model/kernel_launch.h"
#include "core/model/memory_operations.h"
#include "core/model/tensor.h"

namespace gpuline {
namespace {

/// Cuts `marker` and the list after it off the end of `name`.
std::string_view takeList(std::string_view& name, std::string_view marker) {
  const std::size_t at = name.rfind(marker);
  if (at == std::string_view::npos) return {};
  const std::string_view list = name.substr(at + marker.size());
  if (!list.starts_with('[') || !list.ends_with(']') || list.find('=') != std::string_view::npos) return {};
  name = name.substr(0, at);
  return list;
}

/// Cuts `marker` and the number after it off the end of `name`.
std::int64_t takeNumber(std::string_view& name, std::string_view marker) {
  const std::size_t at = name.rfind(marker);
  const auto number =
      at != std::string_view::npos ? parseInteger(name.substr(at + marker.size())) : std::nullopt;
  if (number) name = name.substr(0, at);
  return number.value_or(kNoValue);
}

}  // namespace

std::string dimensionsInText(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789";
  std::vector<std::int64_t> sizes;
  for (std::size_t at = text.find_first_of(kDigits); at != std::string_view::npos;
       at = text.find_first_of(kDigits, at)) {
    const std::size_t end = std::min(text.find_first_not_of(kDigits, at), text.size());
    sizes.push_back(parseInteger(text.substr(at, end - at)).value_or(0));
    // "128.0" is one size.
    at = text.substr(end).starts_with('.') ? text.find_first_not_of(kDigits, end + 1) : end;
  }
  if (sizes.empty() || sizes.size() > 3) return {};
  sizes.resize(3, 1);
  return Dim3{sizes[0], sizes[1], sizes[2]}.text();
}

Event apiCall(EventSink& sink, EventKind kind, std::string_view name, std::int64_t result) {
  Event call{.name = sink.internName(name), .kind = kind};
  if (result == 0) return call;
  call.detail = sink.internDetail({{attr::kResult, result}});
  // A query that answers "not ready" has not failed. The code was 34 before CUDA 10.1.
  const bool notReady = name.find("Query") != std::string_view::npos && (result == 600 || result == 34);
  if (!notReady) call.flags = kFailed;
  return call;
}

RangeName::RangeName(std::string_view text) : name(text) {
  if (text.find(" = ") == std::string_view::npos) return;
  takeList(name, ", input_op_ids = ");
  shapes = takeList(name, ", sizes = ");
  id = takeNumber(name, ", op_id = ");
  sequence = takeNumber(name, ", seq = ");
  const bool stashed = sequence == kNoValue;
  if (stashed) sequence = takeNumber(name, ", stashed seq = ");
  if (sequence != kNoValue) sequenceWord = stashed ? "stashed seq" : "seq";
}

void RangeName::applyTo(EventSink& sink, Event& range) const {
  range.name = sink.internName(name);
  range.serial = id;
  if (range.value == kNoValue) range.value = sequence;
}

Attributes RangeName::details() const { return attributesOf(ShapesLabel{std::string(shapes)}); }

std::string directionInName(std::string_view name) {
  std::string plain;
  for (const unsigned char character : name.substr(0, name.find('('))) {
    if (std::isalnum(character) != 0) plain += static_cast<char>(std::tolower(character));
  }
  static constexpr std::pair<char, std::string_view> kPlaces[] = {
      {'h', "host"}, {'d', "device"}, {'a', "array"}, {'p', "peer"}};
  for (const auto& [from, fromWord] : kPlaces) {
    for (const auto& [to, toWord] : kPlaces) {
      const std::string spellings[] = {std::string{from, 't', 'o', to}, std::string{from, '2', to},
                                       std::string(fromWord).append("to").append(toWord)};
      for (const std::string& spelling : spellings) {
        if (plain.find(spelling) == std::string::npos) continue;
        return {static_cast<char>(std::toupper(from)), 't', 'o', static_cast<char>(std::toupper(to))};
      }
    }
  }
  return {};
}

Attributes copyAttributes(std::string_view direction, std::string_view sourceMemory,
                          std::string_view targetMemory) {
  Attributes attributes;
  const auto add = [&](const char* key, std::string_view value) {
    if (!value.empty() && value != memoryKindName(MemoryKind::Unknown))
      attributes.push_back({key, std::string(value)});
  };
  add(attr::kDirection, direction);
  add(attr::kSourceMemory, sourceMemory);
  add(attr::kTargetMemory, targetMemory);
  return attributes;
}

}  // namespace gpuline
