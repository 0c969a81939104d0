#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/kernel_category.h"
#include "core/model/operator_facts.h"
#include "core/model/tensor.h"

namespace gpuline {

/// `batch` products of an m × k and a k × n matrix.
struct MatrixSides {
  std::int64_t batch = 1, m = 0, n = 0, k = 0;
  /// The length of the rows in memory of each factor and of the result, which decides their alignment.
  std::vector<std::int64_t> rowLengths;
};

/// What one call of an operator has to do, by its shapes and types.
struct OperatorCost {
  KernelCategory category = KernelCategory::Other;
  std::optional<double> flops;  ///< None if the shapes do not tell.
  std::optional<double> bytes;  ///< Each input read once and each output written once.
  double neededShare = 1;       ///< Of `flops`: a causal mask lets attention skip some.
  ElementType type = ElementType::Unknown;
  double elements = 0;  ///< In the result of a matrix product, or of work on each element.
  std::optional<MatrixSides> sides;
};

/// Matrix products, attention and convolutions: what a model's FLOPs are counted from.
constexpr bool isMatrixWork(KernelCategory category) {
  return category == KernelCategory::MatrixProduct || category == KernelCategory::Attention ||
         category == KernelCategory::Convolution;
}

/// None for an operator that has no formula.
std::optional<OperatorCost> costOf(std::string_view name, std::span<const Tensor> inputs,
                                   const ConcreteInputs& values);

/// "bf16[96,3137,64] × bf16[96,64,3137]"
std::string describeTensors(std::span<const Tensor> tensors);

/// For scripts: "matrix_product". These words never change.
std::string_view kernelCategoryKey(KernelCategory category);
/// For people: "Matrix product".
std::string kernelCategoryTitle(std::string_view key);

}  // namespace gpuline
