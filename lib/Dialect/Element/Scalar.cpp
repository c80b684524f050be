#include "weft/Dialect/ElementBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace mlir::arith;

namespace weft {

template <typename FloatOp, typename SignedOp, typename UnsignedOp>
Scalar Scalar::combine(Scalar other) const {
  if (isFloat())
    return {*builder,
            FloatOp::create(*builder, value, other.value,
                            builder->isExact() ? FastMathFlags::none
                                               : FastMathFlags::contract)};
  if (isUnsigned)
    return {*builder, UnsignedOp::create(*builder, value, other.value), true};
  return {*builder, SignedOp::create(*builder, value, other.value)};
}

Scalar Scalar::like(double number) const {
  return builder->constant(number, isUnsigned
                                       ? builder->getIntegerType(32, false)
                                       : value.getType());
}

Scalar Scalar::operator+(Scalar other) const {
  return combine<AddFOp, AddIOp>(other);
}
Scalar Scalar::operator-(Scalar other) const {
  return combine<SubFOp, SubIOp>(other);
}
Scalar Scalar::operator*(Scalar other) const {
  return combine<MulFOp, MulIOp>(other);
}
Scalar Scalar::operator/(Scalar other) const {
  return combine<DivFOp, DivSIOp, DivUIOp>(other);
}
Scalar Scalar::min(Scalar other) const {
  if (value.getType().isInteger(1))
    return *this & other;
  return combine<MinimumFOp, MinSIOp, MinUIOp>(other);
}
Scalar Scalar::max(Scalar other) const {
  if (value.getType().isInteger(1))
    return *this | other;
  return combine<MaximumFOp, MaxSIOp, MaxUIOp>(other);
}
Scalar Scalar::minNum(Scalar other) const {
  return combine<MinNumFOp, MinSIOp, MinUIOp>(other);
}
Scalar Scalar::maxNum(Scalar other) const {
  return combine<MaxNumFOp, MaxSIOp, MaxUIOp>(other);
}

Scalar Scalar::interpolate(Scalar other, Scalar fraction) const {
  // The first form is exact between equal numbers, but turns infinity to NaN.
  Scalar distance = other - *this;
  Scalar stepped = *this + distance * fraction;
  Scalar own = *this * (like(1) - fraction);
  Scalar weighted = own + other * fraction;
  return (distance.abs() < INFINITY).select(stepped, weighted);
}

Scalar Scalar::roundProduct() const {
  if (auto product = value.getDefiningOp<MulFOp>())
    product.setFastmath(FastMathFlags::none);
  return *this;
}

Scalar Scalar::operator-() const {
  return isFloat() ? apply<NegFOp>() : like(0) - *this;
}

Scalar Scalar::operator<(Scalar other) const {
  if (isFloat())
    return {*builder,
            CmpFOp::create(*builder, CmpFPredicate::OLT, value, other)};
  auto less = isUnsigned ? CmpIPredicate::ult : CmpIPredicate::slt;
  return {*builder, CmpIOp::create(*builder, less, value, other)};
}

Scalar Scalar::operator==(Scalar other) const {
  if (isFloat())
    return {*builder,
            CmpFOp::create(*builder, CmpFPredicate::OEQ, value, other)};
  return {*builder, CmpIOp::create(*builder, CmpIPredicate::eq, value, other)};
}

Scalar Scalar::operator!=(Scalar other) const {
  if (isFloat())
    return {*builder,
            CmpFOp::create(*builder, CmpFPredicate::UNE, value, other)};
  return {*builder, CmpIOp::create(*builder, CmpIPredicate::ne, value, other)};
}

Scalar Scalar::operator&(Scalar other) const {
  return {*builder, AndIOp::create(*builder, value, other), isUnsigned};
}

Scalar Scalar::operator|(Scalar other) const {
  return {*builder, OrIOp::create(*builder, value, other), isUnsigned};
}

Scalar Scalar::operator^(Scalar other) const {
  return {*builder, XOrIOp::create(*builder, value, other), isUnsigned};
}

Scalar Scalar::operator<<(Scalar bits) const {
  return {*builder, ShLIOp::create(*builder, value, bits), isUnsigned};
}

Scalar Scalar::operator>>(Scalar bits) const {
  if (isUnsigned)
    return {*builder, ShRUIOp::create(*builder, value, bits), true};
  return {*builder, ShRSIOp::create(*builder, value, bits)};
}

Scalar Scalar::operator<<(int64_t bits) const {
  return bits == 0 ? *this : *this << builder->integer(bits, value.getType());
}

Scalar Scalar::operator>>(int64_t bits) const {
  return bits == 0 ? *this : *this >> builder->integer(bits, value.getType());
}

Scalar Scalar::abs() const {
  if (isFloat())
    return apply<math::AbsFOp>();
  if (value.getType().isInteger(64))
    return (*this < 0).select(-*this, *this);
  return isUnsigned ? *this : apply<math::AbsIOp>();
}

Scalar Scalar::select(Scalar ifTrue, Scalar ifFalse) const {
  return {*builder, SelectOp::create(*builder, value, ifTrue, ifFalse),
          ifTrue.isUnsigned};
}

Scalar Scalar::toFloat() const {
  if (isFloat())
    return *this;
  if (value.getType().isInteger(1))
    return select(builder->real(1), builder->real(0));
  if (isUnsigned)
    return {*builder, UIToFPOp::create(*builder, builder->getF32Type(), value)};
  return {*builder, SIToFPOp::create(*builder, builder->getF32Type(), value)};
}

Scalar Scalar::truncate() const {
  return {*builder, FPToSIOp::create(*builder, builder->getI32Type(), value)};
}

Scalar Scalar::bitcast() const {
  Type type = isFloat() ? Type(builder->getI32Type()) : builder->getF32Type();
  return {*builder, BitcastOp::create(*builder, type, value)};
}

Scalar Scalar::resize(Type type) const {
  Type held = getValueType(type);
  Value resized = value;
  if (held.isInteger(32) && value.getType() != held)
    resized = TruncIOp::create(*builder, held, value);
  else if (value.getType() != held)
    resized = isUnsigned ? Value(ExtUIOp::create(*builder, held, value))
                         : Value(ExtSIOp::create(*builder, held, value));
  return {*builder, resized, type.isUnsignedInteger(32)};
}

Scalar Scalar::floatToInteger(IntegerType type) const {
  auto [low, high] = getRange(type);
  Scalar inRange = (*this != *this).select(like(0), *this).maxNum(like(low));
  if (type.getWidth() < 32)
    return inRange.minNum(like(high)).truncate();
  // No f32 equals the type's greatest integer, so that one is chosen instead.
  Value below =
      inRange.minNum(like(std::nextafter(static_cast<float>(high), 0.0F)));
  Value converted =
      type.isUnsigned()
          ? Value(FPToUIOp::create(*builder, builder->getI32Type(), below))
          : Value(FPToSIOp::create(*builder, type, below));
  return (inRange < high)
      .select({*builder, converted, type.isUnsigned()},
              builder->constant(high, type));
}

Scalar Scalar::saturate(Type type) const {
  if (type.isF32())
    return toFloat();
  if (type.isF16()) {
    Value half = TruncFOp::create(*builder, type, toFloat());
    return {*builder, ExtFOp::create(*builder, builder->getF32Type(), half)};
  }
  if (value.getType().isInteger(1))
    return select(builder->constant(1, type), builder->constant(0, type));
  if (type.isInteger(1))
    return *this != 0;
  if (isFloat())
    return floatToInteger(cast<IntegerType>(type));

  auto [low, high] = getRange(type);
  auto [ownLow, ownHigh] = getRange(
      isUnsigned ? builder->getIntegerType(32, false) : value.getType());
  Scalar result = low > ownLow ? max(low) : *this;
  if (high < ownHigh)
    result = result.min(high);
  return result.resize(type);
}

Scalar Scalar::wrap(Type type) const {
  if (isFloat() || value.getType().isInteger(1))
    return *this;
  Scalar bits = resize(type);
  int64_t spare = 32 - int64_t{type.getIntOrFloatBitWidth()};
  if (spare <= 0)
    return bits;
  if (type.isUnsignedInteger())
    return bits & bits.like(getRange(type).second);
  return (bits << spare) >> spare;
}

} // namespace weft
