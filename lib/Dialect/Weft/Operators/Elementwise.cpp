#include "Rules.h"

#include "weft/Support/Constants.h"

#include <cmath>

using namespace mlir;
using namespace weft;

/// `value`, if `constant` is everywhere `identity` and does not broadcast it.
/// The sign of a float's zero counts: `-0.0 + 0.0` is `0.0`.
static Value foldIdentity(Value value, Attribute constant, double identity,
                          RankedTensorType result) {
  auto elements = dyn_cast_or_null<ElementsAttr>(constant);
  std::optional<double> number =
      elements ? getSplatNumber(elements) : std::nullopt;
  if (!number || number != identity || value.getType() != result ||
      !hasKnownShape(result))
    return {};
  bool signsAgree = std::signbit(*number) == std::signbit(identity);
  return signsAgree || result.getElementType().isInteger() ? value : Value();
}

template <typename Op>
static OpFoldResult foldEitherIdentity(Op op, typename Op::FoldAdaptor adaptor,
                                       double identity) {
  if (Value lhs =
          foldIdentity(op.getLhs(), adaptor.getRhs(), identity, op.getType()))
    return lhs;
  return foldIdentity(op.getRhs(), adaptor.getLhs(), identity, op.getType());
}

OpFoldResult AddOp::fold(FoldAdaptor adaptor) {
  return foldEitherIdentity(*this, adaptor, -0.0);
}

OpFoldResult SubOp::fold(FoldAdaptor adaptor) {
  return foldIdentity(getLhs(), adaptor.getRhs(), 0, getType());
}

OpFoldResult MulOp::fold(FoldAdaptor adaptor) {
  return foldEitherIdentity(*this, adaptor, 1);
}

OpFoldResult DivOp::fold(FoldAdaptor adaptor) {
  return foldIdentity(getLhs(), adaptor.getRhs(), 1, getType());
}

OpFoldResult PowOp::fold(FoldAdaptor adaptor) {
  return foldIdentity(getLhs(), adaptor.getRhs(), 1, getType());
}

InferredType ClampOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType type = getTensorType(op.getInput());
  Literal min = op.getMin(), max = op.getMax();
  bool areIntegers = min.getInteger() && max.getInteger();
  if (areIntegers ? min.getInteger() > max.getInteger() : !(min <= max))
    return error() << "expects min <= max, got " << formatNumber(min) << " and "
                   << formatNumber(max);
  if (type.getElementType().isInteger() &&
      (min != std::trunc(min) || max != std::trunc(max)))
    return error() << "expects whole bounds for " << type.getElementType()
                   << ", got " << formatNumber(min) << " and "
                   << formatNumber(max);
  return type;
}

OpFoldResult ClampOp::fold(FoldAdaptor) {
  if (hasKnownShapes(*this) && getMin() == -HUGE_VAL && getMax() == HUGE_VAL)
    return getInput();
  return {};
}

InferredType CastOp::inferType(Adaptor op, ErrorEmitter) {
  return getTensorType(op.getInput()).clone(op.getTo());
}

OpFoldResult CastOp::fold(FoldAdaptor) {
  if (!hasKnownShapes(*this))
    return {};
  if (getInput().getType() == getType())
    return getInput();
  // f32 holds every f16, so the way there and back changes nothing.
  auto inner = getProducer<CastOp>(getInput());
  if (inner && inner.getInput().getType() == getType() && getTo().isF16() &&
      inner.getTo().isF32())
    return inner.getInput();
  return {};
}

InferredType MathOp::inferType(Adaptor op, ErrorEmitter) {
  return getTensorType(op.getInput());
}

InferredType CompareOp::inferType(Adaptor op, ErrorEmitter error) {
  InferredType type = inferBroadcastType(op.getLhs(), op.getRhs(), error);
  if (failed(type))
    return failure();
  return type->clone(IntegerType::get(type->getContext(), 1));
}

InferredType WhereOp::inferType(Adaptor op, ErrorEmitter error) {
  InferredType type =
      inferBroadcastType(op.getIfTrue(), op.getIfFalse(), error);
  if (failed(type))
    return failure();
  auto shape =
      broadcastShapes(shapeOf(op.getCondition()), shapeOf(*type), error);
  if (failed(shape))
    return failure();
  return makeTensorType(*shape, type->getElementType(), error);
}

InferredType BatchNormOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType type = getTensorType(op.getInput());
  if (failed(checkAxis(op.getAxis(), type, error)))
    return failure();
  for (auto [name, parameter] :
       {std::pair{"scale", op.getScale()}, std::pair{"bias", op.getBias()},
        std::pair{"mean", op.getMean()},
        std::pair{"variance", op.getVariance()}})
    if (failed(checkChannelParameter(name, parameter,
                                     extentOf(op.getInput(), op.getAxis()),
                                     type.getElementType(), error)))
      return failure();
  if (!(op.getEpsilon() >= 0))
    return error() << "expects epsilon >= 0, got "
                   << formatNumber(op.getEpsilon());
  return type;
}
