#ifndef WEFT_SUPPORT_CONSTANTS_H
#define WEFT_SUPPORT_CONSTANTS_H

#include "mlir/IR/BuiltinAttributeInterfaces.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

#include <optional>
#include <vector>

namespace weft {

/// The bytes that one element takes. An i1 takes one.
int64_t getByteWidth(mlir::Type element);

/// The bytes that a whole tensor takes.
int64_t getByteSize(mlir::ShapedType type);

/// The elements of a dense or resource constant as row-major bytes. They are
/// borrowed from the context, except that splats and dense i1 are expanded into
/// `storage`.
llvm::ArrayRef<char> getBytes(mlir::ElementsAttr value,
                              std::vector<char> &storage);

/// The value of every element of a dense splat, or of a constant's only one.
std::optional<double> getSplatNumber(mlir::ElementsAttr value);

/// Whether `floats` is a constant, with no NaN and no infinity.
bool isFiniteConstant(mlir::Value floats);

/// The elements of a constant of integers, widened.
std::vector<int64_t> getIntegers(mlir::ElementsAttr value);

/// A constant of integers, each of which keeps its low bits.
mlir::ElementsAttr makeIntegers(mlir::RankedTensorType type,
                                llvm::ArrayRef<int64_t> integers);

/// A resource that takes over `bytes` without copying them.
mlir::ElementsAttr makeResource(mlir::RankedTensorType type,
                                std::vector<char> bytes);

/// A dense constant if `bytes` are few enough to read in the IR, else a
/// resource.
mlir::ElementsAttr makeConstant(mlir::RankedTensorType type,
                                std::vector<char> bytes);

} // namespace weft

#endif // WEFT_SUPPORT_CONSTANTS_H
