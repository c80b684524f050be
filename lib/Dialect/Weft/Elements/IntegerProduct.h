// Sums of products of quantized tensors, with the zero points taken out of the
// sum. Where x is the input, padded with its zero point zx,
//
//   sum((x - zx) * (w - zw)) = sum(x * w) - zw * sum(x) - zx * sum(w - zw).

#ifndef WEFT_DIALECT_WEFT_ELEMENTS_INTEGERPRODUCT_H
#define WEFT_DIALECT_WEFT_ELEMENTS_INTEGERPRODUCT_H

#include "weft/Dialect/ElementBuilder.h"

#include <optional>
#include <vector>

namespace weft {

/// How an element of the result finds its terms.
struct IntegerProduct {
  /// The box that is summed over.
  ShapeRef taps;
  /// The shape of the weights' sums. It broadcasts to the result's.
  ShapeRef channels;
  /// How far apart the weights of one sum are stored.
  Extent tapStride = 1;
  /// The parts of the result's last axis that each have inputs of their own.
  int64_t groups = 1;
  /// Whether the channels of a group read the same inputs.
  bool sharesInputs = true;
  /// Gives `zero` outside the input. With several groups, the last coordinate
  /// is the group and not the channel.
  llvm::function_ref<Scalar(Coords at, Coords tap, Scalar zero)> readInput;
  /// `at` may have just the axes of `channels`.
  llvm::function_ref<Scalar(Coords at, Coords tap)> readWeight;
};

/// The operands of `op` are the input, the weights, their two zero points, and
/// perhaps a bias.
mlir::Value buildIntegerProduct(ElementBuilder &b, mlir::Operation *op,
                                const IntegerProduct &product);

/// The elements of a tensor of integers, if it is a constant.
std::optional<std::vector<int64_t>> matchIntegers(mlir::Value tensor);

} // namespace weft

#endif // WEFT_DIALECT_WEFT_ELEMENTS_INTEGERPRODUCT_H
