// Extents in the IR. A tensor's type has `?` for each that varies, and its
// encoding says what they are.

#ifndef WEFT_DIALECT_WEFT_SHAPES_H
#define WEFT_DIALECT_WEFT_SHAPES_H

#include "weft/Support/Extent.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"

namespace weft {

/// `lhs == rhs`, or else `lhs >= rhs`.
struct Requirement {
  bool operator==(const Requirement &) const = default;

  Extent lhs, rhs;
  bool isEquality = false;
};

/// A function's list of `#weft.requirement`: what its operators need of their
/// extents, and what could not be proved. The runtime checks it for each size.
inline constexpr llvm::StringLiteral kRequiresAttribute = "weft.requires";

inline llvm::hash_code hash_value(const Dim &dim) {
  return llvm::hash_combine(dim.name, dim.min, dim.max, dim.multiple,
                            dim.typical);
}
inline llvm::hash_code hash_value(const Requirement &requirement) {
  return llvm::hash_combine(requirement.lhs, requirement.rhs,
                            requirement.isEquality);
}

namespace detail {
struct ShapeAttrStorage;
} // namespace detail

} // namespace weft

#define GET_ATTRDEF_CLASSES
#include "weft/Dialect/Weft/Shapes.h.inc"

namespace weft {

/// Sizes, with kDynamic for each that varies. Unlike an ArrayRef, it cannot be
/// made from an attribute, so a builder may take either.
struct SizeList : llvm::ArrayRef<int64_t> {
  SizeList(const std::initializer_list<int64_t> &sizes) : ArrayRef(sizes) {}
  template <std::convertible_to<llvm::ArrayRef<int64_t>> List>
    requires(!std::derived_from<List, mlir::Attribute>)
  SizeList(const List &sizes) : ArrayRef(sizes) {}
};

/// A dense array if all its extents are constant, and otherwise a ShapeAttr.
class ExtentsAttr : public mlir::Attribute {
public:
  using Attribute::Attribute;
  ExtentsAttr(mlir::DenseI64ArrayAttr sizes) : Attribute(sizes) {}
  static ExtentsAttr get(mlir::MLIRContext *context, ShapeRef extents);
  static bool classof(mlir::Attribute attribute) {
    return llvm::isa<mlir::DenseI64ArrayAttr, ShapeAttr>(attribute);
  }

  Shape getExtents() const;
  /// Has kDynamic for each extent that varies.
  llvm::ArrayRef<int64_t> asArrayRef() const;
  operator llvm::ArrayRef<int64_t>() const { return asArrayRef(); }
  /// For constant extents.
  operator mlir::DenseI64ArrayAttr() const {
    return llvm::cast<mlir::DenseI64ArrayAttr>(*this);
  }

  static mlir::Attribute parse(mlir::AsmParser &parser, mlir::Type type);
  void print(mlir::AsmPrinter &printer) const;
};

/// Whether `type` is a ranked tensor each of whose `?` has an expression.
bool hasKnownShape(mlir::Type type);
/// For such a tensor.
Shape shapeOf(mlir::Type tensor);
inline Shape shapeOf(mlir::Value tensor) { return shapeOf(tensor.getType()); }
Extent extentOf(mlir::Value tensor, int64_t axis);
/// Use this and not `clone(shape)`, which would keep the old encoding.
mlir::RankedTensorType getTensorType(ShapeRef shape, mlir::Type element);

/// A type or an attribute, with something else for each dimension.
using DimReplacement = llvm::function_ref<Extent(const Dim &)>;
mlir::Type substitute(mlir::Type type, DimReplacement replacement);
mlir::Attribute substitute(mlir::Attribute attribute,
                           DimReplacement replacement);

inline mlir::Diagnostic &operator<<(mlir::Diagnostic &diagnostic,
                                    const Extent &extent) {
  return diagnostic << extent.str();
}

} // namespace weft

#endif // WEFT_DIALECT_WEFT_SHAPES_H
