// Instructions that compute. Narrow types are widened for it, and narrowed
// again.

#include "Decode/Decoder.h"
#include "Execute/Arithmetic.h"

namespace weft::simulator {

constexpr uint32_t kWordBits = 32, kHalfBits = 16;

Register Decoder::apply(Op op, Registers operands) {
  return emit(compute(*findOperation(op)), std::move(operands), 1).front();
}

Registers Decoder::widen(const Operand &operand, bool isSigned) {
  const Type &scalar = operand.type->getScalar();
  Registers wide = operand.scalars;
  if (scalar.bits == kWordBits || scalar.kind == Op::TypeBool)
    return wide;
  for (Register &each : wide)
    if (scalar.isFloat())
      each = apply(Op::HalfToFloat, {each});
    else if (isSigned)
      each = apply(Op::BitFieldSExtract,
                   {each, getConstant(0), getConstant(scalar.bits)});
  return wide;
}

Registers Decoder::narrow(Registers wide, const Type &type) {
  const Type &scalar = type.getScalar();
  if (scalar.bits == kWordBits || scalar.kind == Op::TypeBool)
    return wide;
  // Unless the module asks, a device may round either way.
  Op rounding = module.roundsHalvesToNearest ? Op::FloatToNearestHalf
                                             : Op::FloatToHalfTowardZero;
  for (Register &each : wide)
    each = scalar.isFloat()
               ? apply(rounding, {each})
               : apply(Op::BitwiseAnd,
                       {each, getConstant(getLowMask(scalar.bits))});
  return wide;
}

Registers Decoder::bitcast(const Operand &operand, const Type &to) {
  uint32_t fromBits = operand.type->getScalar().bits,
           toBits = to.getScalar().bits;
  if (std::min(fromBits, toBits) < 8)
    malformed("a bitcast is not between numbers");
  if (fromBits == toBits)
    return operand.scalars;
  Registers scalars;
  uint32_t filled = 0;
  for (Register from : operand.scalars) {
    if (fromBits > toBits)
      for (uint32_t first = 0; first < fromBits; first += toBits)
        scalars.push_back(apply(Op::BitFieldUExtract, {from, getConstant(first),
                                                       getConstant(toBits)}));
    else if (filled == 0)
      scalars.push_back(from);
    else
      scalars.back() =
          apply(Op::BitFieldInsert, {scalars.back(), from, getConstant(filled),
                                     getConstant(fromBits)});
    filled = (filled + fromBits) % toBits;
  }
  return scalars;
}

bool Decoder::decodeElementwise(const Instruction &instruction, Op op) {
  const Operation *operation = findOperation(op);
  if (!operation)
    return false;
  const Type &type = getResultType(instruction);
  bool movesBits = op == Op::Select;
  // Such an operation is undefined for other operands at each width.
  if (operation->isPartial() && !type.isFloat() &&
      type.getScalar().bits != kWordBits)
    unsupported(instruction.getName(), " for narrow integers");

  std::vector<Registers> operands;
  for (size_t i = 0; i < operation->arity; ++i) {
    const Operand &operand = get(instruction[2 + i]);
    operands.push_back(movesBits ? operand.scalars
                                 : widen(operand, operation->isSigned));
    if (operands.back().size() != 1 && operands.back().size() != type.scalars)
      malformed("the operands of %", instruction[1], " differ in size");
  }
  Registers results;
  for (size_t i = 0; i < type.scalars && i < UINT16_MAX; ++i) {
    Registers scalars;
    for (const Registers &operand : operands)
      scalars.push_back(operand[i % operand.size()]);
    results.push_back(apply(op, std::move(scalars)));
  }
  define(instruction, movesBits ? results : narrow(results, type));
  return true;
}

bool Decoder::decodeArithmetic(const Instruction &instruction) {
  static const Type kHalf{.kind = Op::TypeFloat, .bits = kHalfBits},
      kWord{.kind = Op::TypeInt, .bits = kWordBits};
  // Results of two members: the low words, and then the high ones.
  auto extend = [&](Op low, auto getHigh) {
    const Operand &a = get(instruction[2]), &b = get(instruction[3]);
    if (a.type != b.type || a.type->getScalar().bits != kWordBits)
      unsupported(instruction.getName(), " for narrow integers");
    Registers lows, highs;
    for (size_t i = 0; i < a.scalars.size(); ++i) {
      lows.push_back(apply(low, {a.scalars[i], b.scalars[i]}));
      highs.push_back(getHigh(a.scalars[i], b.scalars[i], lows.back()));
    }
    return join(lows, highs);
  };

  Registers scalars;
  switch (Op op = instruction.op) {
  case Op::UConvert:
  case Op::SConvert:
  case Op::FConvert:
    scalars = narrow(widen(get(instruction[2]), op == Op::SConvert),
                     getResultType(instruction));
    break;
  case Op::Bitcast:
    scalars = bitcast(get(instruction[2]), getResultType(instruction));
    break;
  case Op::PackHalf2x16:
    scalars =
        bitcast({&kHalf, narrow(get(instruction[2]).scalars, kHalf)}, kWord);
    break;
  case Op::UnpackHalf2x16:
    scalars = widen({&kHalf, bitcast(get(instruction[2]), kHalf)}, false);
    break;
  case Op::IAddCarry:
    scalars = extend(Op::IAdd, [&](Register a, Register, Register sum) {
      return apply(Op::ULessThan, {sum, a});
    });
    break;
  case Op::ISubBorrow:
    scalars = extend(Op::ISub, [&](Register a, Register b, Register) {
      return apply(Op::ULessThan, {a, b});
    });
    break;
  case Op::UMulExtended:
  case Op::SMulExtended:
    scalars = extend(Op::IMul, [&](Register a, Register b, Register) {
      return apply(op == Op::UMulExtended ? Op::UMulHigh : Op::SMulHigh,
                   {a, b});
    });
    break;
  case Op::SDot:
  case Op::UDot:
  case Op::SUDot: {
    auto pack = [&](Id id) {
      const Operand &operand = get(id);
      Registers words = bitcast(operand, kWord);
      if (words.size() != 1 || operand.type->getScalar().bits == kHalfBits)
        unsupported("a dot product of anything but four bytes");
      return words.front();
    };
    scalars = narrow({apply(op, {pack(instruction[2]), pack(instruction[3])})},
                     getResultType(instruction));
    break;
  }
  case Op::VectorTimesScalar:
  case Op::MatrixTimesScalar:
    return decodeElementwise(instruction, getResultType(instruction).isFloat()
                                              ? Op::FMul
                                              : Op::IMul);
  default:
    return decodeElementwise(instruction, op);
  }
  define(instruction, std::move(scalars));
  return true;
}

} // namespace weft::simulator
