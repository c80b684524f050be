// Vulkan's 64-bit integers are optional, and slow on most GPUs that have them.
// A kernel holds one as two words, the low one first.

#include "Shader.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace weft {
namespace {

struct Wide {
  Value low, high;
};

class WideArithmetic {
public:
  explicit WideArithmetic(Shader &shader) : shader(shader) {}

  Wide split(Value words) {
    return {shader.extract(words, 0), shader.extract(words, 1)};
  }
  Value join(Wide x) { return shader.construct({x.low, x.high}); }

  Wide add(Wide a, Wide b) {
    Value low = op(IntOp::Add, a.low, b.low);
    return {low, op(IntOp::Add, op(IntOp::Add, a.high, b.high),
                    toBit(op(IntOp::ULess, low, a.low)))};
  }

  Wide negate(Wide x) {
    return add({op(IntOp::Xor, x.low, -1), op(IntOp::Xor, x.high, -1)},
               {shader.integer(1), shader.integer(0)});
  }

  Wide multiply(Wide a, Wide b) {
    Value cross = op(IntOp::Add, op(IntOp::Mul, a.low, b.high),
                     op(IntOp::Mul, a.high, b.low));
    return {op(IntOp::Mul, a.low, b.low),
            op(IntOp::Add, shader.multiplyHigh(a.low, b.low), cross)};
  }

  /// Keeps the sign. `count` is from 0 to 63.
  Wide shiftRight(Wide x, Value count) {
    Value sign = op(IntOp::ShiftRightSigned, x.high, 31);
    if (count == shader.integer(32))
      return {x.high, sign};
    Value inWord = op(IntOp::And, count, 31);
    Value high = op(IntOp::ShiftRightSigned, x.high, inWord);
    Value spilt = op(IntOp::ShiftLeft, op(IntOp::ShiftLeft, x.high, 1),
                     op(IntOp::Xor, inWord, 31));
    Value low = op(IntOp::Or, op(IntOp::ShiftRight, x.low, inWord), spilt);
    return select(op(IntOp::ULess, count, 32), {low, high}, {high, sign});
  }

  Value isLess(Wide a, Wide b, IntOp order = IntOp::SLess) {
    return shader.select(op(IntOp::NotEqual, a.high, b.high),
                         op(order, a.high, b.high),
                         op(IntOp::ULess, a.low, b.low));
  }

  Value compare(arith::CmpIPredicate predicate, Wide a, Wide b) {
    if (predicate == arith::CmpIPredicate::slt)
      return isLess(a, b);
    Value differing = op(IntOp::Or, op(IntOp::Xor, a.low, b.low),
                         op(IntOp::Xor, a.high, b.high));
    if (predicate == arith::CmpIPredicate::eq)
      return op(IntOp::Equal, differing, 0);
    return predicate == arith::CmpIPredicate::ne
               ? op(IntOp::NotEqual, differing, 0)
               : Value();
  }

  Wide select(Value condition, Wide a, Wide b) {
    return split(shader.select(condition, join(a), join(b)));
  }

  Wide combineBits(IntOp operation, Wide a, Wide b) {
    return {op(operation, a.low, b.low), op(operation, a.high, b.high)};
  }

  /// Shifts are by 0 to 63. Bits cross between the words in two steps, since a
  /// shift by 32 is undefined.
  Wide shiftLeft(Wide x, Value count) {
    Value inWord = op(IntOp::And, count, 31);
    Value low = op(IntOp::ShiftLeft, x.low, inWord);
    Value crossing = op(IntOp::ShiftRight, op(IntOp::ShiftRight, x.low, 1),
                        op(IntOp::Xor, inWord, 31));
    Value high = op(IntOp::Or, op(IntOp::ShiftLeft, x.high, inWord), crossing);
    return select(op(IntOp::ULess, count, 32), {low, high},
                  {shader.integer(0), low});
  }

  /// Long division, which shifts the dividend out as the quotient comes in.
  Wide divide(Wide a, Wide b) {
    Wide divisor = abs(b);
    Value zero = shader.integer(0);
    Values done = shader.loop(
        64, {join(abs(a)), join({zero, zero})}, [&](Value, Values carried) {
          Wide bits = split(carried[0]);
          Wide rest = shiftIn(split(carried[1]), getTopBit(bits.high));
          Value tooSmall = isLess(rest, divisor, IntOp::ULess);
          return Values{
              join(shiftIn(bits, op(IntOp::Xor, toBit(tooSmall), 1))),
              join(select(tooSmall, rest, add(rest, negate(divisor))))};
        });
    return withSignOf(op(IntOp::Xor, a.high, b.high), split(done[0]));
  }

  /// Keeps the leading 32 bits, and one for whether any other is set, so that
  /// the result is rounded once.
  Value toFloat(Wide x) {
    Wide size = abs(x);
    Value isLarge = op(IntOp::NotEqual, size.high, 0);
    Value top = shader.findTopBit(op(IntOp::Or, size.high, 1));
    Value spare = op(IntOp::Xor, top, 31);
    Value leading =
        op(IntOp::Or, op(IntOp::ShiftLeft, size.high, spare),
           op(IntOp::ShiftRight, op(IntOp::ShiftRight, size.low, 1), top));
    Value lost = op(IntOp::NotEqual, op(IntOp::ShiftLeft, size.low, spare), 0);
    Value bits = toBits(shader.convertUnsigned(
        shader.select(isLarge, op(IntOp::Or, leading, toBit(lost)), size.low)));
    Value scale = op(IntOp::ShiftLeft, op(IntOp::Add, top, 1), kFractionBits);
    bits =
        op(IntOp::Add, bits, shader.select(isLarge, scale, shader.integer(0)));
    return shader.bitcast(
        op(IntOp::Or, bits, op(IntOp::And, x.high, INT32_MIN)),
        shader.types().getF32Type());
  }

  /// Truncates a float that is in range.
  Wide fromFloat(Value real) {
    Value bits = toBits(real);
    Value exponent =
        op(IntOp::And, op(IntOp::ShiftRight, bits, kFractionBits), 255);
    // The leading bit is in place for an exponent of 63, and moves down.
    Value leading = op(IntOp::Or, op(IntOp::ShiftLeft, bits, 8), INT32_MIN);
    Value distance = op(IntOp::Add, op(IntOp::Mul, exponent, -1), 127 + 63);
    Value inWord = op(IntOp::And, distance, 31), zero = shader.integer(0);
    Value kept = op(IntOp::ShiftRight, leading, inWord);
    Value spilt = op(IntOp::ShiftLeft, op(IntOp::ShiftLeft, leading, 1),
                     op(IntOp::Xor, inWord, 31));
    Wide small = {shader.select(op(IntOp::ULess, distance, 64), kept, zero),
                  zero};
    return withSignOf(
        bits, select(op(IntOp::ULess, distance, 32), {spilt, kept}, small));
  }

private:
  static constexpr int64_t kFractionBits = 23;

  template <typename Rhs>
  Value op(IntOp operation, Value lhs, Rhs rhs) {
    return shader.apply(operation, lhs, rhs);
  }
  Value toBit(Value condition) {
    return shader.select(condition, shader.integer(1), shader.integer(0));
  }
  Value toBits(Value real) {
    return shader.bitcast(real, shader.getWordsType(1));
  }
  Value getTopBit(Value word) { return op(IntOp::ShiftRight, word, 31); }
  Wide withSignOf(Value word, Wide x) {
    return select(op(IntOp::SLess, word, 0), negate(x), x);
  }
  Wide abs(Wide x) { return withSignOf(x.high, x); }
  Wide shiftIn(Wide x, Value bit) {
    return {op(IntOp::Or, op(IntOp::ShiftLeft, x.low, 1), bit),
            op(IntOp::Or, op(IntOp::ShiftLeft, x.high, 1), getTopBit(x.low))};
  }

  Shader &shader;
};

} // namespace

Value Shader::translateWide(Operation *op, ValueRange operands) {
  WideArithmetic wide(*this);
  auto get = [&](size_t operand) { return wide.split(operands[operand]); };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::ConstantOp literal) {
        int64_t value = cast<IntegerAttr>(literal.getValue()).getInt();
        return wide.join({integer(value), integer(value >> 32)});
      })
      .Case([&](arith::AddIOp) { return wide.join(wide.add(get(0), get(1))); })
      .Case([&](arith::SubIOp) {
        return wide.join(wide.add(get(0), wide.negate(get(1))));
      })
      .Case([&](arith::MulIOp) {
        return wide.join(wide.multiply(get(0), get(1)));
      })
      .Case([&](arith::DivSIOp) {
        return wide.join(wide.divide(get(0), get(1)));
      })
      .Case([&](arith::AndIOp) {
        return wide.join(wide.combineBits(IntOp::And, get(0), get(1)));
      })
      .Case([&](arith::OrIOp) {
        return wide.join(wide.combineBits(IntOp::Or, get(0), get(1)));
      })
      .Case([&](arith::XOrIOp) {
        return wide.join(wide.combineBits(IntOp::Xor, get(0), get(1)));
      })
      .Case([&](arith::ShLIOp) {
        return wide.join(wide.shiftLeft(get(0), get(1).low));
      })
      .Case([&](arith::ShRSIOp) {
        return wide.join(wide.shiftRight(get(0), get(1).low));
      })
      .Case([&](arith::MinSIOp) {
        return select(wide.isLess(get(0), get(1)), operands[0], operands[1]);
      })
      .Case([&](arith::MaxSIOp) {
        return select(wide.isLess(get(0), get(1)), operands[1], operands[0]);
      })
      .Case([&](arith::CmpIOp compare) {
        return wide.compare(compare.getPredicate(), get(0), get(1));
      })
      .Case([&](arith::SelectOp) {
        return select(operands[0], operands[1], operands[2]);
      })
      .Case([&](arith::ExtSIOp) {
        return wide.join(
            {operands[0], apply(IntOp::ShiftRightSigned, operands[0], 31)});
      })
      .Case(
          [&](arith::ExtUIOp) { return wide.join({operands[0], integer(0)}); })
      .Case([&](arith::TruncIOp) { return get(0).low; })
      .Case([&](arith::SIToFPOp) { return wide.toFloat(get(0)); })
      .Case([&](arith::FPToSIOp) {
        return wide.join(wide.fromFloat(operands[0]));
      })
      .Default(Value());
}

} // namespace weft
