// The shader's arithmetic on integers and vectors, and the SPIR-V for each
// operation of element code.

#include "Shader.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;

namespace weft {

template <typename Op>
constexpr StringLiteral kName = Op::getOperationName();

Value Shader::integer(int64_t value) {
  return constant(builder.getI32IntegerAttr(static_cast<int32_t>(value)));
}

Value Shader::real(float value) {
  return constant(builder.getF32FloatAttr(value));
}

static StringRef getInstruction(IntOp op) {
  switch (op) {
  case IntOp::Add:
    return kName<spirv::IAddOp>;
  case IntOp::Mul:
    return kName<spirv::IMulOp>;
  case IntOp::UDiv:
    return kName<spirv::UDivOp>;
  case IntOp::SMin:
    return kName<spirv::GLSMinOp>;
  case IntOp::UMin:
    return kName<spirv::GLUMinOp>;
  case IntOp::And:
    return kName<spirv::BitwiseAndOp>;
  case IntOp::Or:
    return kName<spirv::BitwiseOrOp>;
  case IntOp::Xor:
    return kName<spirv::BitwiseXorOp>;
  case IntOp::ShiftLeft:
    return kName<spirv::ShiftLeftLogicalOp>;
  case IntOp::ShiftRight:
    return kName<spirv::ShiftRightLogicalOp>;
  case IntOp::ShiftRightSigned:
    return kName<spirv::ShiftRightArithmeticOp>;
  case IntOp::ULess:
    return kName<spirv::ULessThanOp>;
  case IntOp::SLess:
    return kName<spirv::SLessThanOp>;
  case IntOp::Equal:
    return kName<spirv::IEqualOp>;
  case IntOp::NotEqual:
    return kName<spirv::INotEqualOp>;
  }
  llvm_unreachable("unknown integer operation");
}

Value Shader::apply(IntOp op, Value lhs, Value rhs) {
  bool zeroIsNeutral = llvm::is_contained(
      {IntOp::Add, IntOp::Or, IntOp::ShiftLeft, IntOp::ShiftRight}, op);
  if ((zeroIsNeutral && rhs == integer(0)) ||
      (op == IntOp::Mul && rhs == integer(1)))
    return lhs;
  bool compares = op >= IntOp::ULess;
  return emit(getInstruction(op),
              compares ? builder.getI1Type() : lhs.getType(), {lhs, rhs}, {});
}

Value Shader::multiplyHigh(Value lhs, Value rhs) {
  Type word = builder.getI32Type();
  return emit<spirv::CompositeExtractOp>(
      word,
      emit<spirv::UMulExtendedOp>(spirv::StructType::get({word, word}),
                                  {lhs, rhs}),
      NamedAttribute("indices", builder.getI32ArrayAttr(1)));
}

Value Shader::findTopBit(Value word) {
  return emit<spirv::GLFindUMsbOp>(word.getType(), word);
}

Value Shader::convertUnsigned(Value word) {
  return emit<spirv::ConvertUToFOp>(builder.getF32Type(), word);
}

Value Shader::dot(Value lhs, Value rhs, bool isUnsigned) {
  features.insert(feature::kDotProduct);
  auto packed = spirv::PackedVectorFormatAttr::get(
      builder.getContext(),
      spirv::PackedVectorFormat::PackedVectorFormat4x8Bit);
  return emit(isUnsigned ? kName<spirv::UDotOp> : kName<spirv::SDotOp>,
              lhs.getType(), {lhs, rhs}, NamedAttribute("format", packed));
}

Value Shader::insertBits(Value word, Value field, int64_t first, int64_t bits) {
  return emit<spirv::BitFieldInsertOp>(
      word.getType(), {word, field, integer(first), integer(bits)});
}

Value Shader::both(Value lhs, Value rhs) {
  if (!lhs || !rhs)
    return lhs ? lhs : rhs;
  return emit<spirv::LogicalAndOp>(lhs.getType(), {lhs, rhs});
}

Value Shader::select(Value condition, Value ifTrue, Value ifFalse) {
  if (!condition || ifTrue == ifFalse)
    return ifTrue;
  // Before SPIR-V 1.4, each component takes a condition of its own.
  if (auto vector = dyn_cast<VectorType>(ifTrue.getType()))
    condition = construct(Values(vector.getNumElements(), condition));
  Value chosen =
      emit<spirv::SelectOp>(ifTrue.getType(), {condition, ifTrue, ifFalse});
  auto getLevel = [&](Value value) {
    auto literal = value.getDefiningOp<spirv::ConstantOp>();
    auto number = literal ? dyn_cast<IntegerAttr>(literal.getValue()) : nullptr;
    return number && number.getValue().isStrictlyPositive()
               ? value
               : maskLevels.lookup(value);
  };
  if (Value level = getLevel(ifTrue);
      level && (ifFalse == integer(0) || level == getLevel(ifFalse)))
    maskLevels[chosen] = level;
  return chosen;
}

ValueRange Shader::matchSelect(Value value) {
  auto op = value.getDefiningOp<spirv::SelectOp>();
  return op ? ValueRange(op->getOperands()) : ValueRange();
}

Value Shader::bitcast(Value value, Type type) {
  if (auto earlier = value.getDefiningOp<spirv::BitcastOp>())
    value = earlier.getOperand();
  return value.getType() == type ? value : emit<spirv::BitcastOp>(type, value);
}

Value Shader::extract(Value vector, int64_t position) {
  auto type = dyn_cast<VectorType>(vector.getType());
  if (!type)
    return vector;
  if (auto parts = vector.getDefiningOp<spirv::CompositeConstructOp>())
    return parts.getOperand(position);
  return emit<spirv::CompositeExtractOp>(
      type.getElementType(), vector,
      NamedAttribute("indices",
                     builder.getI32ArrayAttr(static_cast<int32_t>(position))));
}

Value Shader::construct(ArrayRef<Value> parts) {
  if (parts.size() == 1)
    return parts[0];
  return emit<spirv::CompositeConstructOp>(
      VectorType::get(std::ssize(parts), parts[0].getType()), parts);
}

template <typename From, typename To>
constexpr std::pair<StringRef, StringRef> kBecomes = {kName<From>, kName<To>};

static StringRef findInstruction(arith::CmpIPredicate predicate) {
  switch (predicate) {
  case arith::CmpIPredicate::eq:
    return kName<spirv::IEqualOp>;
  case arith::CmpIPredicate::ne:
    return kName<spirv::INotEqualOp>;
  case arith::CmpIPredicate::slt:
    return kName<spirv::SLessThanOp>;
  case arith::CmpIPredicate::ult:
    return kName<spirv::ULessThanOp>;
  default:
    return {};
  }
}

static StringRef findInstruction(Operation *op) {
  static const llvm::StringMap<StringRef> onBooleans = {
      kBecomes<arith::AndIOp, spirv::LogicalAndOp>,
      kBecomes<arith::OrIOp, spirv::LogicalOrOp>,
      kBecomes<arith::XOrIOp, spirv::LogicalNotEqualOp>};
  static const llvm::StringMap<StringRef> onNumbers = {
      kBecomes<arith::NegFOp, spirv::FNegateOp>,
      kBecomes<arith::MinNumFOp, spirv::GLFMinOp>,
      kBecomes<arith::MaxNumFOp, spirv::GLFMaxOp>,
      kBecomes<arith::AddIOp, spirv::IAddOp>,
      kBecomes<arith::SubIOp, spirv::ISubOp>,
      kBecomes<arith::MulIOp, spirv::IMulOp>,
      kBecomes<arith::DivSIOp, spirv::SDivOp>,
      kBecomes<arith::DivUIOp, spirv::UDivOp>,
      kBecomes<arith::MinSIOp, spirv::GLSMinOp>,
      kBecomes<arith::MinUIOp, spirv::GLUMinOp>,
      kBecomes<arith::MaxSIOp, spirv::GLSMaxOp>,
      kBecomes<arith::MaxUIOp, spirv::GLUMaxOp>,
      kBecomes<arith::AndIOp, spirv::BitwiseAndOp>,
      kBecomes<arith::OrIOp, spirv::BitwiseOrOp>,
      kBecomes<arith::XOrIOp, spirv::BitwiseXorOp>,
      kBecomes<arith::ShLIOp, spirv::ShiftLeftLogicalOp>,
      kBecomes<arith::ShRUIOp, spirv::ShiftRightLogicalOp>,
      kBecomes<arith::ShRSIOp, spirv::ShiftRightArithmeticOp>,
      kBecomes<arith::SIToFPOp, spirv::ConvertSToFOp>,
      kBecomes<arith::UIToFPOp, spirv::ConvertUToFOp>,
      kBecomes<arith::FPToSIOp, spirv::ConvertFToSOp>,
      kBecomes<arith::FPToUIOp, spirv::ConvertFToUOp>,
      kBecomes<arith::BitcastOp, spirv::BitcastOp>,
      kBecomes<math::AbsFOp, spirv::GLFAbsOp>,
      kBecomes<math::AbsIOp, spirv::GLSAbsOp>,
      kBecomes<math::CeilOp, spirv::GLCeilOp>,
      kBecomes<math::FloorOp, spirv::GLFloorOp>,
      kBecomes<math::RoundEvenOp, spirv::GLRoundEvenOp>};

  if (op->getNumOperands() == 0)
    return {};
  if (op->getOperand(0).getType().isInteger(1))
    return onBooleans.lookup(op->getName().getStringRef());
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return findInstruction(compare.getPredicate());
  return onNumbers.lookup(op->getName().getStringRef());
}

Value Shader::translate(Operation *op, ValueRange operands) {
  Type type = op->getResult(0).getType();
  if (type.isInteger(64) ||
      (!operands.empty() && op->getOperand(0).getType().isInteger(64)))
    return translateWide(op, operands);
  if (!type.isF32() && !type.isSignlessInteger(32) &&
      !type.isSignlessInteger(1))
    return {};
  if (auto literal = dyn_cast<arith::ConstantOp>(op))
    return constant(literal.getValue());
  // Between masks these are bitwise, which GPUs do for three operands at once.
  if (isa<arith::MinSIOp, arith::MaxSIOp>(op))
    if (Value level = maskLevels.lookup(operands[0]);
        level && level == maskLevels.lookup(operands[1])) {
      Value mask = apply(isa<arith::MinSIOp>(op) ? IntOp::And : IntOp::Or,
                         operands[0], operands[1]);
      maskLevels[mask] = level;
      return mask;
    }
  if (isa<arith::SelectOp>(op))
    return select(operands[0], operands[1], operands[2]);
  StringRef instruction = findInstruction(op);
  return instruction.empty() ? translateFloat(op, operands)
                             : emit(instruction, type, operands, {});
}

} // namespace weft
