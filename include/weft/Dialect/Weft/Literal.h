#ifndef WEFT_DIALECT_WEFT_LITERAL_H
#define WEFT_DIALECT_WEFT_LITERAL_H

#include "mlir/IR/Builders.h"

#include <optional>

namespace weft {

/// An attribute that stands for one element of a tensor. It may be an integer,
/// since a double does not hold every i64.
class Literal {
public:
  Literal(double real) : real(real) {}
  explicit Literal(mlir::TypedAttr attribute) {
    if (auto whole = llvm::dyn_cast<mlir::IntegerAttr>(attribute))
      integer = whole.getInt();
    real = integer ? static_cast<double>(*integer)
                   : llvm::cast<mlir::FloatAttr>(attribute).getValueAsDouble();
  }

  mlir::TypedAttr toAttribute(mlir::Builder builder) const {
    if (integer)
      return builder.getI64IntegerAttr(*integer);
    return builder.getF64FloatAttr(real);
  }

  /// The nearest double.
  operator double() const { return real; }
  std::optional<int64_t> getInteger() const { return integer; }

private:
  double real;
  std::optional<int64_t> integer;
};

} // namespace weft

#endif // WEFT_DIALECT_WEFT_LITERAL_H
