#include "collector/host/receive/torch_names.h"

#include "collector/wire/system_text.h"

namespace gpuline::host {
namespace {

/// Cuts `marker` and what follows it off `text`, and returns what followed.
std::string_view cutField(std::string_view& text, std::string_view marker) {
  const std::size_t at = text.rfind(marker);
  if (at == std::string_view::npos) return {};
  const std::string_view value = text.substr(at + marker.size());
  text = text.substr(0, at);
  return value;
}

}  // namespace

std::optional<TorchName> splitTorchName(std::string_view message) {
  if (message.find('=') == std::string_view::npos) return std::nullopt;
  TorchName parts{message};
  cutField(parts.name, ", input_op_ids = ");
  parts.shapes = cutField(parts.name, ", sizes = ");
  parts.id = wire::wholeNumber(cutField(parts.name, ", op_id = ")).value_or(kNoValue);
  parts.sequence = wire::wholeNumber(cutField(parts.name, ", seq = ")).value_or(kNoValue);
  const bool qualified = parts.name.find("::") != std::string_view::npos;
  // Versions before 1.12 give no id.
  if (parts.id == kNoValue && (!qualified || parts.sequence == kNoValue)) return std::nullopt;
  // An annotation has no input, or one that is text. `detach` is the one operator that may look the same.
  const bool takesTensors = !parts.shapes.empty() && parts.shapes != "[[]]" && parts.shapes != "[]";
  parts.isOperator = qualified || parts.sequence != kNoValue || takesTensors || parts.name == "detach" ||
                     parts.name == "detach_";
  return parts;
}

}  // namespace gpuline::host
