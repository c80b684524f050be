#include "Lowering.h"

#include "weft/Support/Constants.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/Verifier.h"

#include <cmath>

using namespace mlir;

namespace weft::conversion {

Type convertElementType(Type element) {
  if (element.isF32() || element.isF16() || element.isSignlessInteger(1))
    return element;
  bool isUnsigned = element.isUnsignedInteger();
  if (auto quantized = dyn_cast<quant::QuantizedType>(element)) {
    isUnsigned = !quantized.isSigned();
    element = quantized.getStorageType();
  }
  if (!element.isInteger())
    return {};
  unsigned bits = element.getIntOrFloatBitWidth();
  if (!llvm::is_contained({4U, 8U, 16U, 32U, 48U, 64U}, bits) ||
      (isUnsigned && bits > 32))
    return {};
  return IntegerType::get(
      element.getContext(), std::max(8U, llvm::bit_ceil(bits)),
      isUnsigned ? IntegerType::Unsigned : IntegerType::Signless);
}

std::optional<double> matchNumber(Value tensor) {
  ElementsAttr constant;
  if (!matchPattern(tensor, m_Constant(&constant)))
    return std::nullopt;
  return getSplatNumber(constant);
}

Value Lowering::finish(OperationState &state) {
  Value any = state.operands.empty() ? Value() : state.operands.front();
  if (refusal && any)
    return any;
  ScopedDiagnosticHandler listen(
      getContext(), [&](Diagnostic &diagnostic) { refuse(diagnostic.str()); });
  state.types.clear();
  if (failed(state.name.getInterface<InferTypeOpInterface>()->inferReturnTypes(
          getContext(), getLoc(), state.operands, DictionaryAttr(),
          state.getRawProperties(), /*regions=*/{}, state.types)))
    return any;
  Operation *op = built.emplace_back(OpBuilder::create(state));
  return succeeded(verify(op)) ? op->getResult(0) : any;
}

Value Lowering::refuse(const Twine &reason, Value any) {
  if (!refusal)
    refusal = reason.str();
  return any;
}

void Lowering::undo() {
  while (!built.empty())
    built.pop_back_val()->erase();
}

Value Lowering::number(double value, Type element) {
  auto type = RankedTensorType::get({}, element);
  if (element.isFloat())
    return make<ConstantOp>(ElementsAttr(
        DenseElementsAttr::get(type, Attribute(getFloatAttr(element, value)))));
  return make<ConstantOp>(makeIntegers(type, static_cast<int64_t>(value)));
}

Value Lowering::cast(Value tensor, Type element) {
  if (getElementType(tensor) == element)
    return tensor;
  bool narrows = !isFloat(tensor) && element.isInteger();
  return make<CastOp>(tensor, element,
                      narrows ? Overflow::Wrap : Overflow::Saturate);
}

Value Lowering::withSign(Value tensor, bool isSigned) {
  if (isFloat(tensor))
    return refuse("it takes integers", tensor);
  unsigned bits = getTensorType(tensor).getElementTypeBitWidth();
  return cast(tensor,
              isSigned ? getIntegerType(bits) : getIntegerType(bits, false));
}

Value Lowering::reshape(Value tensor, const List &shape) {
  return getShape(tensor) == shape ? tensor : make<ReshapeOp>(tensor, shape);
}

Value Lowering::scalar(Value tensor) {
  std::optional<double> value = matchNumber(tensor);
  // A double holds few of the 64-bit integers.
  if (value && getTensorType(tensor).getNumElements() == 1 &&
      std::abs(*value) < 0x1p53)
    return like(tensor, *value);
  return reshape(tensor, {});
}

Value Lowering::isNan(Value tensor) {
  return make<CompareOp>(tensor, tensor, Predicate::NotEqual);
}

Value Lowering::pad(Value tensor, const List &before, const List &after,
                    Value filling) {
  auto padWith = [&](Value inner, double value) {
    return make<PadOp>(inner, getDenseI64ArrayAttr(before),
                       getDenseI64ArrayAttr(after),
                       BorderAttr::get(getContext(), Border::Constant),
                       getF64FloatAttr(value));
  };
  filling = scalar(filling);
  // A double does not hold every i64.
  if (std::optional<double> value = matchNumber(filling);
      value && (isFloat(filling) || std::abs(*value) < 0x1p53))
    return padWith(tensor, *value);
  Value inside =
      padWith(make<BroadcastOp>(number(1, getI1Type()), getShape(tensor)), 0);
  return make<WhereOp>(inside, padWith(tensor, 0), filling);
}

Value Lowering::rescale(Value input, Value multiplier, Value shift,
                        Scaling scaling, Value zero) {
  Type to = getElementType(zero);
  if (std::optional<double> value = matchNumber(zero); value && to.isInteger())
    return make<RescaleOp>(input, multiplier, shift, scaling, to,
                           static_cast<int64_t>(*value));
  Value scaled =
      make<RescaleOp>(input, multiplier, shift, scaling, Type(getI32Type()));
  Value wide = cast(scaled, getI64Type());
  return make<CastOp>(make<AddOp>(wide, cast(scalar(zero), getI64Type())), to);
}

// A device's maximum may or may not keep a NaN, so flags decide.
Value Lowering::findExtremes(
    Value input, ReductionKind kind, bool ignoresNan,
    function_ref<Value(Value, ReductionKind)> combine) {
  if (!isFloat(input))
    return combine(input, kind);
  Value marks = make<CompareOp>(
      input, input, ignoresNan ? Predicate::Equal : Predicate::NotEqual);
  Value marked = combine(cast(marks, getI8Type()), ReductionKind::Max);
  marked = cast(marked, getI1Type());
  Value nan = like(input, NAN);
  if (!ignoresNan)
    return make<WhereOp>(marked, nan, combine(input, kind));
  Value loser = like(input, kind == ReductionKind::Max ? -INFINITY : INFINITY);
  Value extremes = combine(make<WhereOp>(marks, input, loser), kind);
  return make<WhereOp>(marked, extremes, nan);
}

List Lowering::getExtents(Value shape, size_t count) {
  DenseIntElementsAttr extents;
  if (!matchPattern(shape, m_Constant(&extents))) {
    refuse("it needs constant shapes");
    return List(count);
  }
  List list(extents.getValues<int64_t>());
  auto isHuge = [](int64_t n) { return n < -INT32_MAX || n > INT32_MAX; };
  if (list.size() == count && llvm::none_of(list, isHuge))
    return list;
  refuse("it needs a shape of " + Twine(count) + " extents below 2^31");
  return List(count);
}

} // namespace weft::conversion
