// Applies the rules to a module, and converts its constants and types.
//
// MLIR's conversion driver stops at the first operator that it cannot convert,
// and keeps the reason only in debug builds. This reports them all.

#include "Lowering.h"
#include "weft/Conversion/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ScopedPrinter.h"

#include <cmath>
#include <map>

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_CONVERTTOSATOWEFT
#include "weft/Conversion/Passes.h.inc"

void registerTosaDialects(DialectRegistry &registry) {
  registry
      .insert<arith::ArithDialect, quant::QuantDialect, tosa::TosaDialect>();
}
} // namespace weft

namespace weft::conversion {
namespace {

/// Null unless Weft can hold a tensor of this type, once its shape is known.
ShapedType convertType(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  Type element = tensor ? convertElementType(tensor.getElementType()) : Type();
  if (!element)
    return {};
  return tensor.clone(element);
}

/// Beyond Weft's limits, within which the rules' arithmetic cannot overflow.
bool isHuge(ShapedType type) {
  double elements = 1;
  for (int64_t extent : type.getShape())
    elements *= extent > INT32_MAX ? HUGE_VAL : static_cast<double>(extent);
  return elements > 0x1p40;
}

bool isTosa(Operation *op) {
  return isa_and_present<tosa::TosaDialect>(op->getDialect());
}

bool isTensorConstant(Operation *op) {
  return isa_and_present<tosa::ConstOp, arith::ConstantOp>(op) &&
         isa<TensorType>(op->getResult(0).getType());
}

/// Converters put these around a model whose types have a sign or a scale.
bool isBitCast(Operation *op) {
  if (!isa<quant::StorageCastOp, UnrealizedConversionCastOp>(op) ||
      op->getNumOperands() != 1 || op->getNumResults() != 1)
    return false;
  ShapedType from = convertType(op->getOperand(0).getType());
  ShapedType to = convertType(op->getResult(0).getType());
  return from && to && from.getElementType().isInteger() &&
         to.getElementType().isInteger(from.getElementTypeBitWidth());
}

Value convertConstant(Lowering &b, Operation *op, Type element) {
  ElementsAttr value;
  if (!matchPattern(op, m_Constant(&value)))
    return b.refuse("its elements are not a tensor");
  Type own = value.getElementType(), held = convertElementType(own);
  if (auto narrow = dyn_cast<DenseIntElementsAttr>(value);
      narrow && held && held != own)
    value = narrow.mapValues(held, [&](const APInt &bits) {
      unsigned width = held.getIntOrFloatBitWidth();
      return element.isUnsignedInteger() ? bits.zext(width) : bits.sext(width);
    });
  Value constant = b.make<ConstantOp>(value);
  return constant ? b.cast(constant, element) : constant;
}

std::string describePlace(Location loc) {
  if (auto name = loc->findInstanceOf<NameLoc>())
    return "node '" + name.getName().str() + "'";
  if (auto file = loc->findInstanceOf<FileLineColLoc>())
    return "line " + std::to_string(file.getLine());
  return "an unknown place";
}

class Converter {
public:
  explicit Converter(bool partial) : partial(partial) {
    addElementwiseRules(rules);
    addShapeRules(rules);
    addWindowRules(rules);
  }

  LogicalResult run(ModuleOp module) {
    SmallVector<Operation *> operators;
    SmallVector<func::FuncOp> entries;
    module->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isTensorConstant(op) || isa<tosa::ConstShapeOp>(op))
        helpers.push_back(op);
      else if (isBitCast(op) || (isTosa(op) && !isa<tosa::YieldOp>(op)))
        operators.push_back(op);
      else if (auto function = dyn_cast<func::FuncOp>(op);
               function && !partial && function.getBody().hasOneBlock() &&
               function.symbolKnownUseEmpty(module))
        entries.push_back(function);
    });
    for (func::FuncOp function : entries)
      convertArguments(function);
    for (Operation *op : operators)
      convert(op);
    if (!partial && refused.empty())
      for (Operation *op : SmallVector<Operation *>(helpers))
        if (isTensorConstant(op) && !op->use_empty())
          convert(op);
    for (func::FuncOp function : entries)
      convertResults(function);
    for (Operation *op : llvm::reverse(helpers))
      if (op->use_empty())
        op->erase();
    return partial || refused.empty() ? success() : report();
  }

private:
  Value addCast(OpBuilder &builder, Value value, Type type) {
    if (value.getType() == type)
      return value;
    auto cast = UnrealizedConversionCastOp::create(builder, value.getLoc(),
                                                   type, value);
    helpers.push_back(cast);
    return cast.getResult(0);
  }

  /// `value`, as a user that is not converted needs it.
  Value restore(OpBuilder &builder, Value value, Type type) {
    Value restored = addCast(builder, value, type);
    if (restored != value)
      converted[restored] = value;
    return restored;
  }

  /// `value`, as Weft's operators need it. A constant gets a copy, so that an
  /// operator that stays in place keeps its own.
  Value convertOperand(Lowering &b, Value value) {
    if (isa<tosa::shapeType>(value.getType()))
      return value;
    if (!isa<RankedTensorType>(value.getType()))
      return b.refuse("it needs operands of known rank");
    if (Value known = converted.lookup(value))
      return known;
    ShapedType type = convertType(value.getType());
    if (!type || !type.hasStaticShape())
      return refuseType(b, value.getType());
    if (isHuge(type))
      return b.refuse("it needs extents below 2^31, and at most 2^40 elements");
    Operation *source = value.getDefiningOp();
    if (!isTensorConstant(source)) {
      OpBuilder builder(b.getContext());
      builder.setInsertionPointAfterValue(value);
      return addCast(builder, value, type);
    }
    Lowering copy(source);
    Value constant = convertConstant(copy, source, type.getElementType());
    if (std::optional<std::string> reason = copy.getRefusal()) {
      copy.undo();
      return b.refuse(*reason);
    }
    if (Operation *op = constant.getDefiningOp(); isa<ConstantOp>(op))
      helpers.push_back(op);
    return converted[value] = constant;
  }

  static Value refuseType(Lowering &b, Type type) {
    auto tensor = dyn_cast<TensorType>(type);
    if (tensor && convertType(type))
      return b.refuse("it needs static shapes");
    return b.refuse("Weft has no type " +
                    llvm::to_string(tensor ? tensor.getElementType() : type));
  }

  Value build(Lowering &b, Operation *op) {
    if (isTensorConstant(op))
      return convertOperand(b, op->getResult(0));
    Rules::Rule rule = rules.find(op);
    if (!rule && isTosa(op))
      return b.refuse("Weft has no such operator");
    ShapedType type = convertType(op->getResult(0).getType());
    if (!type)
      return refuseType(b, op->getResult(0).getType());
    SmallVector<Value> operands;
    for (Value operand : op->getOperands())
      operands.push_back(convertOperand(b, operand));
    if (b.getRefusal())
      return {};
    Value result = rule ? rule(b, op, operands)
                        : b.cast(operands[0], type.getElementType());
    if (!b.getRefusal() &&
        (getElementType(result) != type.getElementType() ||
         failed(verifyCompatibleShape(result.getType(), type))))
      b.refuse("its operands give a " + llvm::to_string(result.getType()) +
               ", not a " + llvm::to_string(type));
    return result;
  }

  void convert(Operation *op) {
    Lowering b(op);
    Value result = build(b, op);
    if (std::optional<std::string> reason = b.getRefusal()) {
      b.undo();
      refused[{op->getName().getStringRef(), *reason}].push_back(op->getLoc());
      return;
    }
    Value old = op->getResult(0);
    old.replaceAllUsesWith(restore(b, result, old.getType()));
    if (!isTensorConstant(op))
      op->erase();
  }

  void convertArguments(func::FuncOp function) {
    auto builder = OpBuilder::atBlockBegin(&function.front());
    for (BlockArgument argument : function.getArguments()) {
      Type own = argument.getType();
      ShapedType type = convertType(own);
      if (!type || type == own || !type.hasStaticShape())
        continue;
      argument.setType(type);
      Value restored = restore(builder, argument, own);
      argument.replaceAllUsesExcept(restored, restored.getDefiningOp());
    }
  }

  void convertResults(func::FuncOp function) {
    Operation *last = function.front().getTerminator();
    if (!isa<func::ReturnOp>(last))
      return;
    for (OpOperand &result : last->getOpOperands())
      if (Value known = converted.lookup(result.get()))
        result.set(known);
    function.setType(FunctionType::get(function.getContext(),
                                       function.front().getArgumentTypes(),
                                       last->getOperandTypes()));
  }

  LogicalResult report() {
    constexpr size_t kMaxPlaces = 8;
    SmallVector<std::string> parts;
    for (auto &[kind, locations] : refused) {
      auto places = llvm::map_to_vector(
          ArrayRef(locations).take_front(kMaxPlaces), describePlace);
      if (locations.size() > kMaxPlaces)
        places.push_back(
            "and " + std::to_string(locations.size() - kMaxPlaces) + " more");
      parts.push_back(kind.first.str() + " at " + llvm::join(places, ", ") +
                      " (" + kind.second + ")");
    }
    return emitError(refused.front().second.front())
           << "unsupported TOSA operators: " << llvm::join(parts, "; ");
  }

  bool partial;
  Rules rules;
  /// Constants and casts, which are erased if they end up unused.
  SmallVector<Operation *> helpers;
  DenseMap<Value, Value> converted;
  /// The places of each operator's name and reason, in the order of the first.
  using Kind = std::pair<StringRef, std::string>;
  llvm::MapVector<Kind, SmallVector<Location>, std::map<Kind, unsigned>>
      refused;
};

struct ConvertTosaToWeft : impl::ConvertTosaToWeftBase<ConvertTosaToWeft> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(Converter(partial).run(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace weft::conversion
