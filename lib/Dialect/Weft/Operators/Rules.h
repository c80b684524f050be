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
InferredType makeTensorType(ShapeRef shape, mlir::Type element,
                            ErrorEmitter error);

/// `type` is a tensor within the limits, with an expression for each extent.
mlir::LogicalResult checkTensor(mlir::Type type, ErrorEmitter error);

/// False while an operand or the result has a `?` without an expression. Such
/// an operator may not have met its rule, so nothing folds or rewrites it.
bool hasKnownShapes(mlir::Operation *op);

/// The operator that gives `value`, if it is an `Op` whose shapes are known.
template <typename Op>
Op getProducer(mlir::Value value) {
  auto op = value.getDefiningOp<Op>();
  return op && hasKnownShapes(op) ? op : Op();
}

/// Whether it is empty at every size.
inline bool isEmpty(ShapeRef shape) { return llvm::is_contained(shape, 0); }

/// Requires `shape` to have elements, unless `excuse` has none. False, without
/// a diagnostic, if that never holds. Only a count can make a run fail it.
bool requireElements(ShapeRef shape, const llvm::Twine &rule,
                     ErrorEmitter error, ShapeRef excuse = {});

/// Requires two extents or shapes to be equal, and gives the one that stands
/// for both, whatever their order: the constant, if there is one. Gives
/// nothing, and no diagnostic, if they never are equal.
std::optional<Extent> unify(const Extent &a, const Extent &b,
                            const llvm::Twine &rule, ErrorEmitter error);
std::optional<Shape> unifyShapes(ShapeRef a, ShapeRef b,
                                 const llvm::Twine &rule, ErrorEmitter error);

/// Requires `from` to broadcast to `to`. False, without a diagnostic, if it
/// never does.
bool requireBroadcast(ShapeRef from, ShapeRef to, const llvm::Twine &rule,
                      ErrorEmitter error);

/// The extents of these axes of `value`, or of all its axes, are constants.
mlir::LogicalResult checkFixed(llvm::StringRef name, mlir::Value value,
                               llvm::ArrayRef<int64_t> axes,
                               ErrorEmitter error);
mlir::LogicalResult checkFixed(llvm::StringRef name, mlir::Value value,
                               ErrorEmitter error);

/// `value` has the shape of `model`.
mlir::LogicalResult checkSameShape(llvm::StringRef name, mlir::Value value,
                                   llvm::StringRef modelName, mlir::Value model,
                                   ErrorEmitter error);

/// `values` has `count` entries, each from `least` to kMaxExtent.
mlir::LogicalResult checkList(llvm::StringRef name,
                              llvm::ArrayRef<int64_t> values, size_t count,
                              int64_t least, ErrorEmitter error);
mlir::LogicalResult checkList(llvm::StringRef name, ShapeRef values,
                              size_t count, int64_t least, ErrorEmitter error);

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
                                          mlir::Value parameter,
                                          const Extent &length,
                                          mlir::Type element,
                                          ErrorEmitter error);

/// An integer `element` type holds `value` exactly.
mlir::LogicalResult checkBorderValue(Literal value, mlir::Type element,
                                     ErrorEmitter error);

/// `value` is `[H, W]`, `[H, W, C]` or `[N, H, W, C]`, and is not empty.
mlir::LogicalResult checkImage(llvm::StringRef name, mlir::Value value,
                               ErrorEmitter error);

/// NumPy's broadcasting, in which only a constant 1 stretches.
mlir::FailureOr<Shape> broadcastShapes(ShapeRef a, ShapeRef b,
                                       ErrorEmitter error);

InferredType inferBroadcastType(mlir::Value lhs, mlir::Value rhs,
                                ErrorEmitter error);

/// `zero` has the element type of `levels`, and broadcasts to `shape`.
mlir::LogicalResult checkZeroPoint(llvm::StringRef name, mlir::Value zero,
                                   mlir::Value levels, ShapeRef shape,
                                   ErrorEmitter error);

/// The integer type that sums products of `lhs` and `rhs`. `bias`, if given,
/// has one such element for each of `channels`.
mlir::FailureOr<mlir::Type> inferSumType(mlir::Value lhs, mlir::Value rhs,
                                         mlir::Value bias,
                                         const Extent &channels,
                                         ErrorEmitter error);

/// A resource's bytes follow the operators in a file, so only the verifier can
/// check them.
mlir::LogicalResult verifyResource(ConstantOp op);

} // namespace weft

#endif // WEFT_DIALECT_WEFT_OPERATORS_RULES_H
