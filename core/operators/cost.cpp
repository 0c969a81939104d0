#include "core/operators/cost.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "core/operators/formulas.h"

namespace gpuline {
namespace formulas {

const Tensor* Arguments::tensor(std::size_t argument) const {
  const auto found = std::ranges::find(tensors, argument, &Tensor::argument);
  return found != tensors.end() ? &*found : nullptr;
}

std::span<const std::int64_t> Arguments::list(std::size_t argument) const {
  if (argument >= values.size() || !values[argument]) return {};
  return *values[argument];
}

std::optional<std::int64_t> Arguments::number(std::size_t argument) const {
  return list(argument).size() == 1 ? std::optional(list(argument)[0]) : std::nullopt;
}

double productOf(std::span<const std::int64_t> sizes) {
  double product = 1;
  for (const std::int64_t size : sizes) product *= static_cast<double>(size);
  return product;
}

double storedElementsOf(const Tensor& tensor) {
  double elements = 1;
  for (std::size_t i = 0; i < tensor.sizes.size(); ++i) {
    if (tensor.strides.empty() || tensor.strides[i] != 0 || tensor.sizes[i] == 0)
      elements *= static_cast<double>(tensor.sizes[i]);
  }
  return elements;
}

std::optional<double> bytesOf(ElementType type, double elements) {
  const auto each = bytesOfElements(type, 1);
  return each ? std::optional(elements * static_cast<double>(*each)) : std::nullopt;
}

}  // namespace formulas

std::optional<OperatorCost> costOf(std::string_view name, std::span<const Tensor> inputs,
                                   const ConcreteInputs& values) {
  // Before version 1.7 the names had no namespace.
  if (name.starts_with("aten::")) name.remove_prefix(6);
  const auto absurd = [](const Tensor& tensor) {
    return std::ranges::any_of(tensor.sizes,
                               [](std::int64_t size) { return size < 0 || size > 1LL << 48; }) ||
           tensor.sizes.size() > 16 || formulas::productOf(tensor.sizes) > 0x1p56;
  };
  if (std::ranges::any_of(inputs, absurd)) inputs = {};
  for (const auto formula :
       {formulas::matrixCost, formulas::attentionCost, formulas::convolutionCost, formulas::elementCost}) {
    if (auto cost = formula(name, {inputs, values})) return cost;
  }
  return std::nullopt;
}

std::string describeTensors(std::span<const Tensor> tensors) {
  static constexpr auto kTypes = std::to_array<std::string_view>(
      {"", "bool", "u8", "i8", "i16", "i32", "i64", "fp8", "fp16", "bf16", "fp32", "fp64", "c64", "c128"});
  static_assert(kTypes.size() == static_cast<std::size_t>(ElementType::Complex128) + 1);
  constexpr std::size_t kMostShown = 12;
  std::string text;
  for (const Tensor& tensor : tensors.first(std::min(tensors.size(), kMostShown))) {
    text += fmt::format("{}{}[{}]", text.empty() ? "" : " × ",
                        kTypes.at(static_cast<std::size_t>(tensor.type)), fmt::join(tensor.sizes, ","));
  }
  if (tensors.size() > kMostShown) text += fmt::format(" and {} more", tensors.size() - kMostShown);
  return text;
}

std::string_view kernelCategoryKey(KernelCategory category) {
  static constexpr auto kKeys = std::to_array<std::string_view>(
      {"other", "matrix_product", "attention", "convolution", "fft", "normalisation", "softmax", "pooling",
       "indexing", "sort_and_scan", "elementwise", "reduction", "copy", "communication"});
  static_assert(kKeys.size() == static_cast<std::size_t>(KernelCategory::Communication) + 1);
  return kKeys.at(static_cast<std::size_t>(category));
}

std::string kernelCategoryTitle(std::string_view key) {
  if (key == kernelCategoryKey(KernelCategory::Fft)) return "FFT";
  std::string title(key);
  std::ranges::replace(title, '_', ' ');
  title.front() = static_cast<char>(std::toupper(title.front()));
  return title;
}

}  // namespace gpuline
