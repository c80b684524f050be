// Checks that the operators' type rules share. Each emits one diagnostic when
// it fails.

#ifndef WEFT_DIALECT_WEFT_OPERATORS_RULES_H
#define WEFT_DIALECT_WEFT_OPERATORS_RULES_H

#include "weft/Dialect/Operators.h"

namespace weft {

using InferredType = mlir::FailureOr<mlir::RankedTensorType>;

// Under these limits, a sum of a few products of extents and attributes cannot
// overflow, and neither can a tensor's size in bytes.
inline constexpr int64_t kMaxExtent = (int64_t{1} << 31) - 1;
inline constexpr int64_t kMaxElements = int64_t{1} << 40;

/// `[1, 2, 3]`, for a diagnostic.
std::string formatList(llvm::ArrayRef<int64_t> values);
std::string formatList(ShapeRef values);
/// The shortest text that reads back as `value`.
std::string formatNumber(Literal value);

/// A tensor type, if `shape` is within the limits.
InferredType makeTensorType(llvm::ArrayRef<int64_t> shape, mlir::Type element,
                            ErrorEmitter error);

/// `type` is a statically shaped tensor within the limits.
mlir::LogicalResult checkTensor(mlir::Type type, ErrorEmitter error);

/// `values` has `count` entries, each from `least` to kMaxExtent.
mlir::LogicalResult checkList(llvm::StringRef name,
                              llvm::ArrayRef<int64_t> values, size_t count,
                              int64_t least, ErrorEmitter error);

mlir::LogicalResult checkAxis(int64_t axis, mlir::RankedTensorType type,
                              ErrorEmitter error);

/// `value` has this rank and at least one element.
mlir::LogicalResult checkRank(llvm::StringRef name, mlir::Value value,
                              int64_t rank, ErrorEmitter error);

/// The same, but the first axis may be empty.
mlir::LogicalResult checkBatch(llvm::StringRef name, mlir::Value value,
                               int64_t rank, ErrorEmitter error);

mlir::LogicalResult checkSameElementType(mlir::Value a, mlir::Value b,
                                         ErrorEmitter error);

/// `parameter` is a vector of `length` elements, of type `element` or f32.
mlir::LogicalResult checkChannelParameter(llvm::StringRef name,
                                          mlir::Value parameter, int64_t length,
                                          mlir::Type element,
                                          ErrorEmitter error);

/// An integer `element` type holds `value` exactly.
mlir::LogicalResult checkBorderValue(Literal value, mlir::Type element,
                                     ErrorEmitter error);

/// `value` is `[H, W]`, `[H, W, C]` or `[N, H, W, C]`, and is not empty.
mlir::LogicalResult checkImage(llvm::StringRef name, mlir::Value value,
                               ErrorEmitter error);

/// NumPy's broadcasting.
mlir::FailureOr<llvm::SmallVector<int64_t>>
broadcastShapes(llvm::ArrayRef<int64_t> a, llvm::ArrayRef<int64_t> b,
                ErrorEmitter error);

InferredType inferBroadcastType(mlir::Value lhs, mlir::Value rhs,
                                ErrorEmitter error);

/// `zero` has the element type of `levels`, and broadcasts to `shape`.
mlir::LogicalResult checkZeroPoint(llvm::StringRef name, mlir::Value zero,
                                   mlir::Value levels,
                                   llvm::ArrayRef<int64_t> shape,
                                   ErrorEmitter error);

/// The integer type that sums products of `lhs` and `rhs`. `bias`, if given,
/// has one such element for each of `channels`.
mlir::FailureOr<mlir::Type> inferSumType(mlir::Value lhs, mlir::Value rhs,
                                         mlir::Value bias, int64_t channels,
                                         ErrorEmitter error);

/// A resource's bytes follow the operators in a file, so only the verifier can
/// check them.
mlir::LogicalResult verifyResource(ConstantOp op);

} // namespace weft

#endif // WEFT_DIALECT_WEFT_OPERATORS_RULES_H
