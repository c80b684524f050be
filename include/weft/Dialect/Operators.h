#ifndef WEFT_DIALECT_OPERATORS_H
#define WEFT_DIALECT_OPERATORS_H

#include "weft/Dialect/ElementInterface.h"
#include "weft/Dialect/Weft/Attributes.h"
#include "weft/Dialect/Weft/Literal.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include <array>

namespace weft {

/// Starts a diagnostic about the operator being checked, and takes note of what
/// can be checked only when the extents are known.
class ErrorEmitter {
public:
  using RequirementFn =
      llvm::function_ref<void(const Requirement &, const llvm::Twine &rule)>;

  template <std::invocable Emit>
    requires(!std::same_as<std::remove_cvref_t<Emit>, ErrorEmitter>)
  ErrorEmitter(Emit &&emit, RequirementFn require = nullptr)
      : emit(std::forward<Emit>(emit)), require(require) {}

  mlir::InFlightDiagnostic operator()() const { return emit(); }

  /// These are false if the relation can never hold. If it holds only for some
  /// sizes, each call checks it, and `rule` says what the operator expects.
  bool requireEqual(const Extent &lhs, const Extent &rhs,
                    const llvm::Twine &rule) const;
  bool requireAtLeast(const Extent &lhs, const Extent &rhs,
                      const llvm::Twine &rule) const;

private:
  llvm::function_ref<mlir::InFlightDiagnostic()> emit;
  RequirementFn require;
};

/// Tells `require` what a named operator needs of its extents and cannot prove.
void collectRequirements(mlir::Operation *op,
                         ErrorEmitter::RequirementFn require);

/// The geometry of a sliding window. Pairs are (height, width).
struct Window {
  int64_t padBefore(int axis) const { return pad[2 * axis]; }
  int64_t padAfter(int axis) const { return pad[2 * axis + 1]; }
  /// The distance from the first tap to the last, both included.
  int64_t span(int axis) const { return dilation[axis] * (size[axis] - 1) + 1; }

  std::array<int64_t, 2> size, stride, dilation;
  /// Top, bottom, left, right.
  std::array<int64_t, 4> pad;
};

/// A conversion between RGB and YUV in fixed point. Channel `c` of the result
/// is `(dot(weights[c], input) + offsets[c]) >> shift`, saturated.
struct ColorTransform {
  std::array<std::array<int32_t, 3>, 3> weights;
  std::array<int32_t, 3> offsets;
  int shift;
  /// The first channel of the input is raised to this level beforehand.
  int32_t black;
};

/// Where the rows of an `[H, W]`, `[H, W, C]` or `[N, H, W, C]` image are. Its
/// columns are the next axis.
inline int64_t getRowAxis(int64_t rank) { return rank == 4 ? 1 : 0; }

inline mlir::RankedTensorType getTensorType(mlir::Value value) {
  return llvm::cast<mlir::RankedTensorType>(value.getType());
}

/// Internal. Marks a cast that the model did not ask for. It decides how a
/// tensor is stored, and need not round what is never stored.
inline constexpr llvm::StringLiteral kForStorageAttribute = "weft.for_storage";

namespace trait {

/// Each element follows from the broadcast operands' elements at its index.
template <typename Op>
struct Pointwise : mlir::OpTrait::TraitBase<Op, Pointwise> {};

/// Moves elements without computing on them.
template <typename Op>
struct View : mlir::OpTrait::TraitBase<Op, View> {};

/// Has exactly specified pixels, so no pass may change its types.
template <typename Op>
struct Image : mlir::OpTrait::TraitBase<Op, Image> {};

} // namespace trait
} // namespace weft

#define GET_OP_CLASSES
#include "weft/Dialect/Weft/Operators.h.inc"

#endif // WEFT_DIALECT_OPERATORS_H
