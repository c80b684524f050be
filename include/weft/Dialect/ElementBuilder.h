// The vocabulary in which operators say how they compute one element.

#ifndef WEFT_DIALECT_ELEMENTBUILDER_H
#define WEFT_DIALECT_ELEMENTBUILDER_H

#include "weft/Dialect/Element/Ops.h"
#include "weft/Dialect/ElementInterface.h"
#include "weft/Dialect/Weft/Literal.h"

#include "mlir/IR/Builders.h"

namespace weft {

/// Coordinates are affine in those of the element and of the enclosing
/// reductions.
using Coord = mlir::AffineExpr;
using Coords = llvm::ArrayRef<Coord>;

/// A value in element code: an f32, an integer of 32 or 64 bits, or a boolean.
/// Plain numbers convert to the other operand's type.
class Scalar {
public:
  Scalar(ElementBuilder &builder, mlir::Value value, bool isUnsigned = false)
      : builder(&builder), value(value), isUnsigned(isUnsigned) {}

  operator mlir::Value() const { return value; }
  bool isFloat() const { return value.getType().isF32(); }
  /// A constant of this value's type.
  Scalar like(double number) const;

  Scalar operator+(Scalar other) const;
  Scalar operator-(Scalar other) const;
  Scalar operator*(Scalar other) const;
  /// Truncates integers, and needs a divisor that is not zero.
  Scalar operator/(Scalar other) const;
  Scalar operator-() const;
  Scalar operator<(Scalar other) const;
  Scalar operator==(Scalar other) const;
  /// True for NaN.
  Scalar operator!=(Scalar other) const;
  Scalar operator&(Scalar other) const;
  Scalar operator|(Scalar other) const;
  Scalar operator^(Scalar other) const;
  /// A shift is by less than the width, as a value of the same width.
  Scalar operator<<(Scalar bits) const;
  Scalar operator>>(Scalar bits) const;
  Scalar operator<<(int64_t bits) const;
  Scalar operator>>(int64_t bits) const;
  /// NaN wins, as in NumPy.
  Scalar min(Scalar other) const;
  Scalar max(Scalar other) const;
  /// Cheaper, for floats whose NaN cannot occur or does not matter.
  Scalar minNum(Scalar other) const;
  Scalar maxNum(Scalar other) const;

  Scalar operator+(double number) const { return *this + like(number); }
  Scalar operator-(double number) const { return *this - like(number); }
  Scalar operator*(double number) const { return *this * like(number); }
  Scalar operator<(double number) const { return *this < like(number); }
  Scalar operator==(double number) const { return *this == like(number); }
  Scalar operator!=(double number) const { return *this != like(number); }
  Scalar min(double number) const { return min(like(number)); }
  Scalar max(double number) const { return max(like(number)); }
  Scalar clamp(double low, double high) const { return max(low).min(high); }
  Scalar clampNum(double low, double high) const {
    return maxNum(like(low)).minNum(like(high));
  }
  /// The point that lies `fraction` of the way from this float to `other`.
  Scalar interpolate(Scalar other, Scalar fraction) const;
  /// If this is a product of floats, no addition may contract with it.
  Scalar roundProduct() const;

  /// Wraps for the least integer.
  Scalar abs() const;

  /// This boolean's choice.
  Scalar select(Scalar ifTrue, Scalar ifFalse) const;
  /// An operation of the math dialect.
  template <typename Op>
  Scalar apply() const;

  /// To an f32, from any type.
  Scalar toFloat() const;
  /// The whole part of a float that an i32 is known to hold.
  Scalar truncate() const;
  /// The same bits as an f32 if this is an i32, and the reverse.
  Scalar bitcast() const;
  /// To the nearest value of the tensor element type `type`: a float's fraction
  /// is dropped for an integer type, and NaN becomes zero.
  Scalar saturate(mlir::Type type) const;
  /// An integer's low bits, as the element type `type` keeps them. Floats pass.
  Scalar wrap(mlir::Type type) const;

private:
  template <typename FloatOp, typename SignedOp, typename UnsignedOp = SignedOp>
  Scalar combine(Scalar other) const;
  /// To the width in which an integer element type is held.
  Scalar resize(mlir::Type type) const;
  Scalar floatToInteger(mlir::IntegerType type) const;

  ElementBuilder *builder;
  mlir::Value value;
  /// Only ui32 needs this: narrower unsigned values fit a signed word.
  bool isUnsigned;
};

enum class Combiner : uint8_t { Add, Multiply, Min, Max };

Scalar combine(Combiner combiner, Scalar a, Scalar b);

/// The first stage of a reduction with too many terms for one group of threads.
struct Chunking {
  /// The axes that are reduced. Their elements are taken in row-major order.
  llvm::ArrayRef<int64_t> axes;
  /// How many of them make a chunk, and what fills up the last one.
  int64_t length;
  double padding;
  /// How many reductions each chunk has. Zero means one, without an axis for
  /// it.
  int64_t variants = 0;
};

/// Builds element code in front of an operator.
class ElementBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ElementFn = llvm::function_ref<Scalar(Coords)>;

  explicit ElementBuilder(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {
    if (op->getNumResults() > 0)
      resultType = cast<mlir::RankedTensorType>(op->getResult(0).getType());
  }

  /// The tensor whose element at some coordinates is what `element` gives.
  ComputeOp compute(mlir::RankedTensorType type, ElementFn element);
  /// The same, of the type of the operator's result.
  ComputeOp compute(ElementFn element) { return compute(resultType, element); }
  /// The result of an operator that maps each element, or each broadcast pair.
  /// Integers wrap.
  ComputeOp map(mlir::Value input, llvm::function_ref<Scalar(Scalar)> function);
  ComputeOp map(mlir::Value lhs, mlir::Value rhs,
                llvm::function_ref<Scalar(Scalar, Scalar)> function);
  /// `tensor`'s elements, in the same order, in another shape.
  ComputeOp reshape(mlir::Value tensor, mlir::RankedTensorType type);

  /// A constant vector, to be made before the compute that reads it.
  template <typename T>
  mlir::Value table(llvm::ArrayRef<T> values, mlir::Type elementType) {
    return createTable({reinterpret_cast<const char *>(values.data()),
                        values.size() * sizeof(T)},
                       elementType);
  }

  Scalar read(mlir::Value tensor, Coords at, Outside outside = Outside::Never);
  /// Reads through an operator's border; `value` is that of a constant one.
  Scalar read(mlir::Value tensor, Coords at, Border border, Literal value = 0);
  /// Gives `fallback` outside the tensor.
  Scalar readOr(mlir::Value tensor, Coords at, Scalar fallback);
  /// Reads as NumPy broadcasts: `at` may have more axes, and longer ones.
  Scalar readBroadcast(mlir::Value tensor, Coords at);

  /// Combines what `term` gives at every point of a box.
  Scalar fold(Combiner combiner, mlir::Type elementType, const Box &box,
              ElementFn term);
  Scalar sum(const Box &box, ElementFn term) {
    return fold(Combiner::Add, getF32Type(), box, term);
  }

  /// A reduction of several values together, none of which is a ui32.
  using Scalars = llvm::SmallVector<Scalar, 2>;
  Scalars reduceTogether(
      const Scalars &identities, const Box &box,
      llvm::function_ref<Scalars(Coords)> terms,
      llvm::function_ref<Scalars(const Scalars &, const Scalars &)> combiner);

  /// Reduces each chunk of `tensor`, over what `term` makes of an element for a
  /// variant. The result's axes are the kept ones, the chunks, and the
  /// variants.
  ComputeOp
  reduceChunks(Combiner combiner, mlir::Type elementType, mlir::Value tensor,
               const Chunking &chunking,
               llvm::function_ref<Scalar(Scalar element, Coord variant)> term);
  /// The running sums of `tensor` along an axis, as elements of `elementType`.
  ComputeOp scan(mlir::Value tensor, int64_t axis, mlir::Type elementType);

  /// `number` as an element of type `elementType`; infinities saturate.
  Scalar constant(Literal number, mlir::Type elementType);
  Scalar integer(int64_t number, mlir::Type elementType);
  Scalar word(int64_t number) { return integer(number, getI32Type()); }
  Scalar real(double number) { return constant(number, getF32Type()); }
  /// The value that `combiner` ignores.
  Scalar identity(Combiner combiner, mlir::Type elementType);

  Coord coord(int64_t constant) { return getAffineConstantExpr(constant); }
  /// Coordinates may be multiplied and divided by such an extent.
  Coord coord(const Extent &extent);
  /// A coordinate taken from data. Read it with a border, never `Never`.
  Coord coord(Scalar integer);
  Scalar position(Coord coordinate);
  /// The extent's value, as an i32 and as an f32.
  Scalar word(const Extent &extent);
  Scalar toReal(const Extent &extent);

  /// From here on each float operation rounds on its own, as written.
  void requireExactRounding() { exact = true; }
  bool isExact() const { return exact; }

private:
  llvm::SmallVector<Coord> enterRegion(mlir::Region &region, ShapeRef extents);
  /// The map that gives `at`, and the dimensions and symbols that it uses.
  std::pair<mlir::AffineMap, llvm::SmallVector<mlir::Value>> bind(Coords at);
  mlir::Value createTable(llvm::ArrayRef<char> bytes, mlir::Type elementType);
  Scalar createRead(mlir::Value tensor, Coords at, Outside outside,
                    mlir::Value fallback);

  mlir::RankedTensorType resultType;
  llvm::SmallVector<mlir::Value> dims;
  Shape symbols;
  bool exact = false;
};

template <typename Op>
Scalar Scalar::apply() const {
  return {*builder, Op::create(*builder, value), isUnsigned};
}

/// The least and the greatest value of an element type.
std::pair<double, double> getRange(mlir::Type elementType);

/// The number that `combiner` ignores.
double getIdentity(Combiner combiner);

/// The type in which to store partial sums of an element type.
mlir::Type getAccumulatorType(mlir::Type elementType);

} // namespace weft

#endif // WEFT_DIALECT_ELEMENTBUILDER_H
