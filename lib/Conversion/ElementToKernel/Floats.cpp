// Float arithmetic in the order written. Vulkan lets a driver rearrange it
// unless each operation forbids that, which also forbids contraction. So
// products are contracted here.

#include "Shader.h"
#include "weft/Dialect/Element/Notes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;

namespace weft {

template <typename Op>
constexpr StringLiteral kName = Op::getOperationName();

Value Shader::emitExact(StringRef name, ValueRange operands) {
  Type type = operands[0].getType();
  if (!type.isF32())
    return emit(name, type, operands, {});
  // Whatever a module asks, lavapipe takes `x * 0` for 0 and `x / 0` for
  // anything. It cannot know that every workgroup's third coordinate is zero.
  // It may also find that a computed operand is always zero.
  bool hidesAll =
      target.machine.quirks.foldsZeroOperands &&
      (name == kName<spirv::FMulOp> || name == kName<spirv::FDivOp>);
  Values hidden(operands);
  for (Value &operand : MutableArrayRef(hidden).take_front(2))
    if (matchPattern(operand, m_PosZeroFloat()))
      operand = bitcast(builtin(Builtin::GroupZ), type);
    else if (hidesAll && !matchPattern(operand, m_Constant()))
      operand = bitcast(apply(IntOp::Or, bitcast(operand, getWordsType(1)),
                              builtin(Builtin::GroupZ)),
                        type);
  return emit(name, type, hidden,
              NamedAttribute("no_contraction", builder.getUnitAttr()));
}

Value Shader::addContracting(Value lhs, Value rhs, bool subtracts) {
  auto negateIf = [&](bool negates, Value value) {
    return negates ? emit<spirv::FNegateOp>(value.getType(), value) : value;
  };
  auto contract = [&](Value product, bool negated, Value addend) {
    Operation *factors = product.getDefiningOp();
    return emitExact(kName<spirv::GLFmaOp>,
                     {negateIf(negated, factors->getOperand(0)),
                      factors->getOperand(1), addend});
  };
  if (contractible.contains(rhs))
    return contract(rhs, subtracts, lhs);
  if (contractible.contains(lhs))
    return contract(lhs, false, negateIf(subtracts, rhs));
  return emitExact(subtracts ? kName<spirv::FSubOp> : kName<spirv::FAddOp>,
                   {lhs, rhs});
}

Value Shader::apply(FloatOp op, Value lhs, Value rhs) {
  switch (op) {
  case FloatOp::Add:
  case FloatOp::Sub:
    return addContracting(lhs, rhs, op == FloatOp::Sub);
  case FloatOp::Mul: {
    Value product = emitExact(kName<spirv::FMulOp>, {lhs, rhs});
    if (product.getType().isF32())
      contractible.insert(product);
    return product;
  }
  case FloatOp::Div:
    return emitExact(kName<spirv::FDivOp>, {lhs, rhs});
  case FloatOp::MaxNum:
    return emit<spirv::GLFMaxOp>(lhs.getType(), {lhs, rhs});
  }
  llvm_unreachable("unknown float operation");
}

Value Shader::exp(Value value) {
  return emitExact(kName<spirv::GLExpOp>, value);
}

static bool isNumber(Value value) {
  APFloat number(0.0F);
  return matchPattern(value, m_ConstantFloat(&number)) && !number.isNaN();
}

// SPIR-V's own minimum and maximum may drop a NaN. Of equal numbers, which may
// be zeros of either sign, this takes `rhs`.
Value Shader::chooseExtreme(Value lhs, Value rhs, bool greatest) {
  Type flag = builder.getI1Type();
  Values rising = greatest ? Values{rhs, lhs} : Values{lhs, rhs};
  if (isNumber(rhs))
    return select(emit<spirv::FOrdGreaterThanEqualOp>(flag, rising), rhs, lhs);
  Value wins = emit<spirv::FOrdLessThanOp>(flag, rising);
  if (!isNumber(lhs))
    wins =
        emit<spirv::LogicalOrOp>(flag, {wins, emit<spirv::IsNanOp>(flag, lhs)});
  return select(wins, lhs, rhs);
}

static bool mayContract(arith::ArithFastMathInterface op) {
  return !op->hasAttr(note::kRounded) &&
         bitEnumContainsAll(op.getFastMathFlagsAttr().getValue(),
                            arith::FastMathFlags::contract);
}

Value Shader::translateFloat(Operation *op, ValueRange operands) {
  Type flag = builder.getI1Type();
  auto arithmetic = [&](FloatOp contracting, StringRef alone) {
    return mayContract(cast<arith::ArithFastMathInterface>(op))
               ? apply(contracting, operands[0], operands[1])
               : emitExact(alone, operands);
  };
  // SPIR-V leaves these functions undefined below zero.
  auto nanIfNegative = [&](Value result) {
    return select(emit<spirv::FOrdLessThanOp>(flag, {operands[0], real(0)}),
                  real(NAN), result);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::AddFOp) {
        return arithmetic(FloatOp::Add, kName<spirv::FAddOp>);
      })
      .Case([&](arith::SubFOp) {
        return arithmetic(FloatOp::Sub, kName<spirv::FSubOp>);
      })
      .Case([&](arith::MulFOp) {
        return arithmetic(FloatOp::Mul, kName<spirv::FMulOp>);
      })
      .Case([&](arith::DivFOp) {
        return apply(FloatOp::Div, operands[0], operands[1]);
      })
      .Case<arith::MaximumFOp, arith::MinimumFOp>([&](Operation *) {
        return chooseExtreme(operands[0], operands[1],
                             isa<arith::MaximumFOp>(op));
      })
      .Case([&](math::ExpOp) { return exp(operands[0]); })
      .Case([&](math::SqrtOp) {
        return nanIfNegative(emitExact(kName<spirv::GLSqrtOp>, operands));
      })
      .Case([&](math::LogOp) {
        Value isZero = emit<spirv::FOrdEqualOp>(flag, {operands[0], real(0)});
        return select(
            isZero, real(-INFINITY),
            nanIfNegative(emitExact(kName<spirv::GLLogOp>, operands)));
      })
      .Case([&](arith::CmpFOp compare) -> Value {
        // NaN's bits hold even where the device's float controls are off.
        if (compare.getPredicate() == arith::CmpFPredicate::UNE &&
            operands[0] == operands[1])
          return apply(IntOp::ULess, integer(0x7F800000),
                       apply(IntOp::And,
                             bitcast(operands[0], builder.getI32Type()),
                             INT32_MAX));
        switch (compare.getPredicate()) {
        case arith::CmpFPredicate::OEQ:
          return emit<spirv::FOrdEqualOp>(flag, operands);
        case arith::CmpFPredicate::UNE:
          return emit<spirv::FUnordNotEqualOp>(flag, operands);
        case arith::CmpFPredicate::OLT:
          return emit<spirv::FOrdLessThanOp>(flag, operands);
        default:
          return {};
        }
      })
      .Default(Value());
}

Value Shader::roundForHalf(Value value) {
  Type f32 = builder.getF32Type(), i32 = builder.getI32Type();
  Value bits = bitcast(value, i32);
  // Adding 1.5 * 2^13 times the value's power of two pushes out the bits that
  // f16 lacks. Its exponents run from -14 to 15.
  Value exponent = emit<spirv::GLUClampOp>(
      i32, {apply(IntOp::And, bits, 0x7F800000), integer((127 - 14) << 23),
            integer((127 + 15) << 23)});
  Value pusher =
      bitcast(apply(IntOp::Add, exponent, (13 << 23) | (1 << 22)), f32);
  Value pushed = emitExact(kName<spirv::FAddOp>, {value, pusher});
  Value rounded = emitExact(kName<spirv::FSubOp>, {pushed, pusher});
  // What passes f16's range overflows. Scaling up and down again would be
  // shorter, but drivers merge the scales of two such factors into zero.
  Value fits = emit<spirv::FOrdLessThanOp>(
      builder.getI1Type(),
      {emit<spirv::GLFAbsOp>(f32, rounded), real(0x1p16F)});
  Value held =
      select(fits, rounded,
             emitExact(kName<spirv::FMulOp>, {rounded, real(0x1p112F)}));
  // The subtraction loses the sign of a zero.
  Value sign = apply(IntOp::And, bits, INT32_MIN);
  return bitcast(apply(IntOp::Or, bitcast(held, i32), sign), f32);
}

Value Shader::packHalves(Value low, Value high) {
  if (!target.has(feature::kFloat16) || !target.has(feature::kRoundFloat16))
    return emit<spirv::GLPackHalf2x16Op>(
        builder.getI32Type(),
        construct({roundForHalf(low), roundForHalf(high)}));
  features.insert_range(std::array{feature::kFloat16, feature::kRoundFloat16});
  auto pair = VectorType::get(2, builder.getF16Type());
  return bitcast(emit<spirv::FConvertOp>(pair, construct({low, high})),
                 builder.getI32Type());
}

Value Shader::unpackHalves(Value word) {
  return emit<spirv::GLUnpackHalf2x16Op>(
      VectorType::get(2, builder.getF32Type()), word);
}

} // namespace weft
