// The code that ODS generates for the named operators, and the glue it calls.

#include "Rules.h"

#include "weft/Dialect/Weft/Limits.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include <limits>

using namespace mlir;

namespace weft {
namespace {

/// How many operands an operator declares, and how many of them are of each
/// special kind.
struct Arity {
  size_t declared, optional, variadic;
};

/// Whether `type` has a `?` that --weft-infer-shapes is yet to explain.
bool awaitsShape(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.hasStaticShape() && !tensor.getEncoding();
}

/// Whether `written` is `inferred`, but for extents that it leaves open.
bool isCompatible(RankedTensorType inferred, RankedTensorType written) {
  auto agree = [](int64_t size, int64_t given) {
    return given == size || ShapedType::isDynamic(given);
  };
  return inferred == written ||
         (awaitsShape(written) &&
          inferred.getElementType() == written.getElementType() &&
          llvm::all_of_zip(inferred.getShape(), written.getShape(), agree));
}

LogicalResult checkOperands(ValueRange operands, Arity arity,
                            ErrorEmitter error) {
  size_t least = arity.declared - arity.optional - arity.variadic;
  if (operands.size() < least ||
      (!arity.variadic && operands.size() > arity.declared)) {
    InFlightDiagnostic diagnostic = error() << "expects " << least;
    if (arity.optional)
      diagnostic << " or " << arity.declared;
    return diagnostic << " operands, got " << operands.size();
  }
  return success(llvm::all_of(operands.getTypes(), [&](Type type) {
    return succeeded(checkTensor(type, error));
  }));
}

/// Inference precedes verification, so it can assume nothing of its arguments.
template <typename Op>
LogicalResult inferOperator(MLIRContext *context,
                            std::optional<Location> location,
                            ValueRange operands, DictionaryAttr attributes,
                            OpaqueProperties given, Arity arity, bool keepsType,
                            SmallVectorImpl<Type> &types) {
  Location loc = location.value_or(UnknownLoc::get(context));
  auto error = [&]() -> InFlightDiagnostic {
    if (!location)
      return {};
    return emitError(loc) << "'" << Op::getOperationName() << "' op ";
  };
  if (keepsType && operands.size() == 1 && awaitsShape(operands[0].getType())) {
    types.push_back(operands[0].getType());
    return success();
  }
  if (failed(checkOperands(operands, arity, error)))
    return failure();

  typename Op::Adaptor::Properties properties;
  if constexpr (Op::hasProperties()) {
    OperationName name(Op::getOperationName(), context);
    if (given)
      properties = *given.as<decltype(properties) *>();
    if (attributes && !attributes.empty()) {
      NamedAttrList list(attributes);
      if (failed(Op::verifyInherentAttrs(name, list, error)))
        return failure();
      for (NamedAttribute attribute : list)
        Op::setInherentAttr(properties, attribute.getName(),
                            attribute.getValue());
    }
    Op::populateDefaultProperties(name, properties);
  }
  typename Op::Adaptor adaptor(operands, attributes, properties);
  if (failed(adaptor.verify(loc)))
    return failure();
  InferredType type = Op::inferType(adaptor, error);
  if (failed(type))
    return failure();
  types.push_back(*type);
  return success();
}

template <typename Op>
LogicalResult verifyOperator(Op op) {
  if (llvm::any_of(op->getOperandTypes(), awaitsShape))
    return success();
  SmallVector<Type, 1> types;
  if (failed(Op::inferReturnTypes(op.getContext(), op.getLoc(),
                                  op->getOperands(), DictionaryAttr(),
                                  op->getPropertiesStorage(), {}, types)))
    return failure();
  if (!isCompatible(cast<RankedTensorType>(types.front()), op.getType()))
    return op.emitOpError() << "expects result type " << types.front()
                            << ", got " << op.getType();
  if constexpr (std::is_same_v<Op, ConstantOp>)
    return verifyResource(op);
  return success();
}

/// Upstream's default would insist on the inferred type, which `verifyOperator`
/// has compared already.
template <typename Op>
LogicalResult refineOperator(MLIRContext *context,
                             std::optional<Location> location,
                             ValueRange operands, DictionaryAttr attributes,
                             OpaqueProperties properties, RegionRange regions,
                             SmallVectorImpl<Type> &types) {
  if (llvm::any_of(operands.getTypes(), awaitsShape))
    return success();
  types.clear();
  return Op::inferReturnTypes(context, location, operands, attributes,
                              properties, regions, types);
}

/// Runs the rule of `op`, if it is one of `Ops`.
template <typename... Ops>
bool runRule(Operation *op, ErrorEmitter error) {
  return ((isa<Ops>(op) && succeeded(Ops::inferType(cast<Ops>(op), error))) ||
          ...);
}

/// `custom<Keyword>`: an enum's case as a bare word.
template <typename Attr>
ParseResult parseKeyword(OpAsmParser &parser, Attr &attr) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef word;
  if (parser.parseKeyword(&word))
    return failure();
  auto value = symbolizeEnum<decltype(attr.getValue())>(word);
  if (!value)
    return parser.emitError(loc)
           << "unknown " << Attr::getMnemonic() << " '" << word << "'";
  attr = Attr::get(parser.getContext(), *value);
  return success();
}

template <typename Attr>
void printKeyword(OpAsmPrinter &printer, Operation *, Attr attr) {
  printer << stringifyEnum(attr.getValue());
}

ParseResult parseAfterSign(OpAsmParser &parser, bool negative,
                           FloatAttr &attr) {
  double value = 0;
  if (succeeded(parser.parseOptionalKeyword("inf")))
    value = std::numeric_limits<double>::infinity();
  else if (succeeded(parser.parseOptionalKeyword("nan")))
    value = std::numeric_limits<double>::quiet_NaN();
  else if (parser.parseFloat(value))
    return failure();
  attr = parser.getBuilder().getF64FloatAttr(negative ? -value : value);
  return success();
}

/// `custom<Number>`: a float in its shortest form, `inf` or `nan`.
ParseResult parseNumber(OpAsmParser &parser, FloatAttr &attr) {
  return parseAfterSign(parser, succeeded(parser.parseOptionalMinus()), attr);
}

void printNumber(OpAsmPrinter &printer, Operation *, FloatAttr attr) {
  printer << formatNumber(attr.getValueAsDouble());
}

/// `custom<Literal>`: the same, or an integer.
ParseResult parseLiteral(OpAsmParser &parser, TypedAttr &attr) {
  SMLoc loc = parser.getCurrentLocation();
  bool negative = succeeded(parser.parseOptionalMinus());
  APInt digits;
  OptionalParseResult isInteger = parser.parseOptionalDecimalInteger(digits);
  if (!isInteger.has_value()) {
    FloatAttr real;
    if (parseAfterSign(parser, negative, real))
      return failure();
    attr = real;
    return success();
  }
  std::optional<int64_t> integer = (negative ? -digits : digits).trySExtValue();
  if (failed(*isInteger) || !integer)
    return parser.emitError(loc, "expected an integer of at most 64 bits");
  attr = parser.getBuilder().getI64IntegerAttr(*integer);
  return success();
}

void printLiteral(OpAsmPrinter &printer, Operation *, TypedAttr attr) {
  printer << formatNumber(Literal(attr));
}

} // namespace
} // namespace weft

#define GET_OP_CLASSES
#include "weft/Dialect/Weft/Operators.cpp.inc"

void weft::WeftDialect::registerOperators() {
  addOperations<
#define GET_OP_LIST
#include "weft/Dialect/Weft/Operators.cpp.inc"
      >();
}

void weft::collectRequirements(Operation *op,
                               ErrorEmitter::RequirementFn require) {
  auto emit = [&] { return op->emitOpError(); };
  ErrorEmitter error(emit, require);
  if (!hasKnownShapes(op))
    return;
  // No rule gives an argument its type, so its users answer for it.
  for (Value operand : op->getOperands())
    if (isa<BlockArgument>(operand))
      (void)checkShape(shapeOf(operand), error);
  runRule<
#define GET_OP_LIST
#include "weft/Dialect/Weft/Operators.cpp.inc"
      >(op, error);
}

Operation *weft::WeftDialect::materializeConstant(OpBuilder &builder,
                                                  Attribute value, Type type,
                                                  Location loc) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements || elements.getType() != type)
    return nullptr;
  return ConstantOp::create(builder, loc, elements);
}
