#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/Operators.h"
#include "weft/Support/Constants.h"
#include "weft/Support/Index.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

#include "weft/Dialect/ElementInterface.cpp.inc"

namespace weft {

std::pair<double, double> getRange(Type elementType) {
  if (isa<FloatType>(elementType))
    return {-INFINITY, INFINITY};
  double count =
      std::ldexp(1, static_cast<int>(elementType.getIntOrFloatBitWidth()));
  if (elementType.isUnsignedInteger() || elementType.isInteger(1))
    return {0, count - 1};
  return {-count / 2, count / 2 - 1};
}

SmallVector<Coord> ElementBuilder::enterRegion(Region &region,
                                               ShapeRef extents) {
  Block *block = createBlock(&region);
  SmallVector<Coord> at;
  for (const Extent &extent : extents) {
    at.push_back(extent == 1 ? coord(0) : getAffineDimExpr(dims.size()));
    dims.push_back(block->addArgument(getIndexType(), getLoc()));
  }
  return at;
}

std::pair<AffineMap, SmallVector<Value>> ElementBuilder::bind(Coords at) {
  auto whole = AffineMap::get(dims.size(), symbols.size(), at, getContext());
  auto [map, operands] = dropUnusedDims(whole, dims);
  llvm::SmallBitVector unused = getUnusedSymbolsBitVector({map});
  for (auto [position, extent] : llvm::enumerate(symbols))
    if (!unused[position])
      operands.push_back(
          SymbolOp::create(*this, getIndexType(), Shape{extent}));
  return {unused.any() ? compressSymbols(map, unused) : map, operands};
}

ComputeOp ElementBuilder::compute(RankedTensorType type, ElementFn element) {
  auto op = ComputeOp::create(*this, type, StringAttr(), AffineMapAttr(),
                              ExtentsAttr());
  InsertionGuard guard(*this);
  dims.clear();
  Value value = element(enterRegion(op.getRegion(), shapeOf(type)));
  YieldOp::create(*this, value);
  return op;
}

ComputeOp ElementBuilder::map(Value input,
                              function_ref<Scalar(Scalar)> function) {
  return compute([&](Coords at) {
    return function(read(input, at)).wrap(resultType.getElementType());
  });
}

ComputeOp ElementBuilder::map(Value lhs, Value rhs,
                              function_ref<Scalar(Scalar, Scalar)> function) {
  return compute([&](Coords at) {
    Scalar left = readBroadcast(lhs, at);
    Scalar right = readBroadcast(rhs, at);
    return function(left, right).wrap(resultType.getElementType());
  });
}

ComputeOp ElementBuilder::reshape(Value tensor, RankedTensorType type) {
  Shape from = shapeOf(tensor), to = shapeOf(type);
  return compute(type, [&](Coords at) {
    Coord offset = coord(0);
    for (auto [coordinate, extent] : llvm::zip_equal(at, to))
      offset = offset * coord(extent) + coordinate;
    SmallVector<Coord> source;
    for (auto [axis, extent] : llvm::enumerate(from)) {
      bool outermost = product(ShapeRef(from).take_front(axis)) == 1;
      Coord digit =
          offset.floorDiv(coord(product(ShapeRef(from).drop_front(axis + 1))));
      source.push_back(outermost && extent != 1 ? digit
                                                : digit % coord(extent));
    }
    return read(tensor, source);
  });
}

Value ElementBuilder::createTable(ArrayRef<char> bytes, Type elementType) {
  auto type = RankedTensorType::get(
      std::ssize(bytes) / getByteWidth(elementType), elementType);
  return ConstantOp::create(*this, makeConstant(type, bytes.vec()));
}

Scalar ElementBuilder::createRead(Value tensor, Coords at, Outside outside,
                                  Value fallback) {
  Type stored = getElementTypeOrSelf(tensor);
  bool isUnsigned = stored.isUnsignedInteger(32);
  SplatElementsAttr splat;
  if (!fallback && matchPattern(tensor, m_Constant(&splat))) {
    if (isa<FloatType>(stored))
      return real(splat.getSplatValue<APFloat>().convertToDouble());
    APInt bits = splat.getSplatValue<APInt>();
    return integer(getRange(stored).first < 0
                       ? bits.getSExtValue()
                       : static_cast<int64_t>(bits.getZExtValue()),
                   stored);
  }
  auto [map, operands] = bind(at);
  return {*this,
          ReadOp::create(*this, getValueType(stored), tensor, operands,
                         fallback, map, outside),
          isUnsigned};
}

Scalar ElementBuilder::read(Value tensor, Coords at, Outside outside) {
  return createRead(tensor, at, outside, Value());
}

Scalar ElementBuilder::read(Value tensor, Coords at, Border border,
                            Literal value) {
  if (border == Border::Constant)
    return readOr(tensor, at, constant(value, getElementTypeOrSelf(tensor)));
  return read(tensor, at,
              border == Border::Reflect101 ? Outside::Reflect : Outside::Clamp);
}

Scalar ElementBuilder::readOr(Value tensor, Coords at, Scalar fallback) {
  return createRead(tensor, at, Outside::Fallback, fallback);
}

Scalar ElementBuilder::readBroadcast(Value tensor, Coords at) {
  ArrayRef<int64_t> shape = cast<RankedTensorType>(tensor.getType()).getShape();
  SmallVector<Coord> source(at.take_back(shape.size()));
  for (auto [coordinate, extent] : llvm::zip_equal(source, shape))
    if (extent == 1)
      coordinate = coord(0);
  return read(tensor, source);
}

Scalar combine(Combiner combiner, Scalar a, Scalar b) {
  switch (combiner) {
  case Combiner::Add:
    return a + b;
  case Combiner::Multiply:
    return a * b;
  case Combiner::Min:
    return a.min(b);
  case Combiner::Max:
    return a.max(b);
  }
  llvm_unreachable("unknown combiner");
}

double getIdentity(Combiner combiner) {
  if (combiner == Combiner::Min || combiner == Combiner::Max)
    return combiner == Combiner::Min ? INFINITY : -INFINITY;
  return combiner == Combiner::Multiply ? 1 : 0;
}

Scalar ElementBuilder::identity(Combiner combiner, Type elementType) {
  return constant(getIdentity(combiner), elementType);
}

Scalar ElementBuilder::fold(Combiner combiner, Type elementType, const Box &box,
                            ElementFn term) {
  const Shape &extents = box.extents;
  Value start = identity(combiner, elementType);
  auto op = ReductionOp::create(*this, start.getType(),
                                ExtentsAttr::get(getContext(), extents), start);
  bool isUnsigned = elementType.isUnsignedInteger(32);

  InsertionGuard guard(*this);
  Value value = term(enterRegion(op.getTerms(), extents));
  YieldOp::create(*this, value);

  Block *block = createBlock(&op.getCombiner());
  Scalar a(*this, block->addArgument(start.getType(), getLoc()), isUnsigned);
  Scalar b(*this, block->addArgument(start.getType(), getLoc()), isUnsigned);
  YieldOp::create(*this, Value(combine(combiner, a, b)));
  return {*this, op.getResult(0), isUnsigned};
}

ElementBuilder::Scalars ElementBuilder::reduceTogether(
    const Scalars &identities, const Box &box,
    function_ref<Scalars(Coords)> terms,
    function_ref<Scalars(const Scalars &, const Scalars &)> combiner) {
  auto toScalars = [&](ValueRange values) {
    return llvm::map_to_vector<2>(
        values, [&](Value value) { return Scalar(*this, value); });
  };
  auto starts = llvm::to_vector_of<Value>(identities);
  auto op =
      ReductionOp::create(*this, TypeRange(ValueRange(starts)),
                          ExtentsAttr::get(getContext(), box.extents), starts);

  InsertionGuard guard(*this);
  auto values =
      llvm::to_vector_of<Value>(terms(enterRegion(op.getTerms(), box.extents)));
  YieldOp::create(*this, values);

  Block *block = createBlock(&op.getCombiner());
  for (Value start : llvm::concat<Value>(starts, starts))
    block->addArgument(start.getType(), getLoc());
  ValueRange pair = block->getArguments();
  values = llvm::to_vector_of<Value>(
      combiner(toScalars(pair.take_front(starts.size())),
               toScalars(pair.drop_front(starts.size()))));
  YieldOp::create(*this, values);
  return toScalars(op.getResults());
}

Scalar ElementBuilder::constant(Literal number, Type elementType) {
  Type type = getValueType(elementType);
  if (type.isF32())
    return {*this,
            arith::ConstantOp::create(*this, getFloatAttr(type, number))};
  if (std::optional<int64_t> exact = number.getInteger();
      exact && type.isInteger(64))
    return integer(*exact, elementType);
  auto [low, high] = getRange(elementType);
  double held = std::clamp<double>(number, low, high);
  return integer(held < 0x1p63 ? static_cast<int64_t>(held) : INT64_MAX,
                 elementType);
}

Scalar ElementBuilder::integer(int64_t number, Type elementType) {
  Type type = getValueType(elementType);
  APInt bits = APInt(64, number, true).trunc(type.getIntOrFloatBitWidth());
  return {*this, arith::ConstantOp::create(*this, getIntegerAttr(type, bits)),
          elementType.isUnsignedInteger(32)};
}

Coord ElementBuilder::coord(const Extent &extent) {
  if (extent.isConstant())
    return coord(extent.getConstant());
  if (!llvm::is_contained(symbols, extent))
    symbols.push_back(extent);
  return getAffineSymbolExpr(llvm::find(symbols, extent) - symbols.begin());
}

Scalar ElementBuilder::word(const Extent &extent) {
  return extent.isConstant() ? word(extent.getConstant())
                             : position(coord(extent));
}

Scalar ElementBuilder::toReal(const Extent &extent) {
  return extent.isConstant() ? real(static_cast<double>(extent.getConstant()))
                             : word(extent).toFloat();
}

Coord ElementBuilder::coord(Scalar integer) {
  dims.push_back(arith::IndexCastOp::create(*this, getIndexType(),
                                            integer.wrap(getI32Type())));
  return getAffineDimExpr(dims.size() - 1);
}

Scalar ElementBuilder::position(Coord coordinate) {
  auto [map, operands] = bind(coordinate);
  return {*this, PositionOp::create(*this, getI32Type(), operands, map)};
}

} // namespace weft
