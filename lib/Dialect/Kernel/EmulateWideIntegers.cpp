#include "weft/Dialect/Kernel/Builder.h"
#include "weft/Dialect/Kernel/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_EMULATEWIDEINTEGERS
#include "weft/Dialect/Kernel/Passes.h.inc"

using namespace kernel;

namespace {

/// An i64 is held as a vector of these two.
struct Wide {
  Value low, high;
};

class WideArithmetic {
public:
  explicit WideArithmetic(KernelBuilder &builder) : builder(builder) {}

  Wide split(Value words) {
    return {builder.extract(words, 0), builder.extract(words, 1)};
  }
  Value join(Wide x) { return builder.construct({x.low, x.high}); }

  Wide add(Wide a, Wide b) {
    Value low = op(IntOp::Add, a.low, b.low);
    return {low, op(IntOp::Add, op(IntOp::Add, a.high, b.high),
                    toBit(op(IntOp::ULess, low, a.low)))};
  }

  Wide negate(Wide x) {
    return add({op(IntOp::Xor, x.low, -1), op(IntOp::Xor, x.high, -1)},
               {builder.integer(1), builder.integer(0)});
  }

  Wide multiply(Wide a, Wide b) {
    Value cross = op(IntOp::Add, op(IntOp::Mul, a.low, b.high),
                     op(IntOp::Mul, a.high, b.low));
    return {op(IntOp::Mul, a.low, b.low),
            op(IntOp::Add,
               arith::MulUIExtendedOp::create(builder, a.low, b.low).getHigh(),
               cross)};
  }

  /// Keeps the sign. `count` is from 0 to 63.
  Wide shiftRight(Wide x, Value count) {
    Value sign = op(IntOp::ShiftRightSigned, x.high, 31);
    if (isConstantIntValue(count, 32))
      return {x.high, sign};
    Value inWord = op(IntOp::And, count, 31);
    Value high = op(IntOp::ShiftRightSigned, x.high, inWord);
    Value spilt = op(IntOp::ShiftLeft, op(IntOp::ShiftLeft, x.high, 1),
                     op(IntOp::Xor, inWord, 31));
    Value low = op(IntOp::Or, op(IntOp::ShiftRight, x.low, inWord), spilt);
    return select(op(IntOp::ULess, count, 32), {low, high}, {high, sign});
  }

  Value isLess(Wide a, Wide b, IntOp order = IntOp::SLess) {
    return builder.select(op(IntOp::NotEqual, a.high, b.high),
                          op(order, a.high, b.high),
                          op(IntOp::ULess, a.low, b.low));
  }

  Value compare(arith::CmpIPredicate predicate, Wide a, Wide b) {
    using enum arith::CmpIPredicate;
    if (predicate == eq || predicate == ne)
      return op(predicate == eq ? IntOp::Equal : IntOp::NotEqual,
                op(IntOp::Or, op(IntOp::Xor, a.low, b.low),
                   op(IntOp::Xor, a.high, b.high)),
                0);
    if (llvm::is_contained({sgt, ugt, sle, ule}, predicate))
      std::swap(a, b);
    bool isSigned = llvm::is_contained({slt, sle, sgt, sge}, predicate);
    Value less = isLess(a, b, isSigned ? IntOp::SLess : IntOp::ULess);
    return llvm::is_contained({slt, ult, sgt, ugt}, predicate)
               ? less
               : op(IntOp::Xor, less,
                    builder.constant(builder.getBoolAttr(true)));
  }

  Wide select(Value condition, Wide a, Wide b) {
    return split(builder.select(condition, join(a), join(b)));
  }

  Wide combineBits(IntOp operation, Wide a, Wide b) {
    return {op(operation, a.low, b.low), op(operation, a.high, b.high)};
  }

  /// Shifts are by 0 to 63. Bits cross between the words in two steps, since a
  /// shift by 32 is undefined.
  Wide shiftLeft(Wide x, Value count) {
    if (isConstantIntValue(count, 32))
      return {builder.integer(0), x.low};
    Value inWord = op(IntOp::And, count, 31);
    Value low = op(IntOp::ShiftLeft, x.low, inWord);
    Value crossing = op(IntOp::ShiftRight, op(IntOp::ShiftRight, x.low, 1),
                        op(IntOp::Xor, inWord, 31));
    Value high = op(IntOp::Or, op(IntOp::ShiftLeft, x.high, inWord), crossing);
    return select(op(IntOp::ULess, count, 32), {low, high},
                  {builder.integer(0), low});
  }

  /// Long division, which shifts the dividend out as the quotient comes in.
  Wide divide(Wide a, Wide b) {
    Wide divisor = abs(b);
    Value zero = builder.integer(0);
    Values done = builder.loop(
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
    Value top = builder.findTopBit(op(IntOp::Or, size.high, 1));
    Value spare = op(IntOp::Xor, top, 31);
    Value leading =
        op(IntOp::Or, op(IntOp::ShiftLeft, size.high, spare),
           op(IntOp::ShiftRight, op(IntOp::ShiftRight, size.low, 1), top));
    Value lost = op(IntOp::NotEqual, op(IntOp::ShiftLeft, size.low, spare), 0);
    Value bits = toBits(arith::UIToFPOp::create(
        builder, builder.getF32Type(),
        builder.select(isLarge, op(IntOp::Or, leading, toBit(lost)),
                       size.low)));
    Value scale = op(IntOp::ShiftLeft, op(IntOp::Add, top, 1), kFractionBits);
    bits = op(IntOp::Add, bits,
              builder.select(isLarge, scale, builder.integer(0)));
    return builder.bitcast(
        op(IntOp::Or, bits, op(IntOp::And, x.high, INT32_MIN)),
        builder.getF32Type());
  }

  /// Truncates a float that is in range.
  Wide fromFloat(Value real) {
    Value bits = toBits(real);
    Value exponent =
        op(IntOp::And, op(IntOp::ShiftRight, bits, kFractionBits), 255);
    // The leading bit is in place for an exponent of 63, and moves down.
    Value leading = op(IntOp::Or, op(IntOp::ShiftLeft, bits, 8), INT32_MIN);
    Value distance = op(IntOp::Add, op(IntOp::Mul, exponent, -1), 127 + 63);
    Value inWord = op(IntOp::And, distance, 31), zero = builder.integer(0);
    Value kept = op(IntOp::ShiftRight, leading, inWord);
    Value spilt = op(IntOp::ShiftLeft, op(IntOp::ShiftLeft, leading, 1),
                     op(IntOp::Xor, inWord, 31));
    Wide small = {builder.select(op(IntOp::ULess, distance, 64), kept, zero),
                  zero};
    return withSignOf(
        bits, select(op(IntOp::ULess, distance, 32), {spilt, kept}, small));
  }

private:
  static constexpr int64_t kFractionBits = 23;

  template <typename Rhs>
  Value op(IntOp operation, Value lhs, Rhs rhs) {
    return builder.apply(operation, lhs, rhs);
  }
  Value toBit(Value condition) {
    return builder.select(condition, builder.integer(1), builder.integer(0));
  }
  Value toBits(Value real) {
    return builder.bitcast(real, builder.getWordsType(1));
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

  KernelBuilder &builder;
};

/// What `op` gives, now that its operands are pairs of words. Null if unknown.
Value emulate(KernelBuilder &builder, Operation *op) {
  WideArithmetic wide(builder);
  ValueRange operands = op->getOperands();
  auto get = [&](size_t operand) { return wide.split(operands[operand]); };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::ConstantOp literal) {
        int64_t value = cast<IntegerAttr>(literal.getValue()).getInt();
        return wide.join(
            {builder.integer(value), builder.integer(value >> 32)});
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
        return builder.select(wide.isLess(get(0), get(1)), operands[0],
                              operands[1]);
      })
      .Case([&](arith::MaxSIOp) {
        return builder.select(wide.isLess(get(0), get(1)), operands[1],
                              operands[0]);
      })
      .Case([&](arith::CmpIOp compare) {
        return wide.compare(compare.getPredicate(), get(0), get(1));
      })
      .Case([&](arith::SelectOp) {
        return builder.select(operands[0], operands[1], operands[2]);
      })
      .Case([&](arith::ExtSIOp) {
        return wide.join({operands[0], builder.apply(IntOp::ShiftRightSigned,
                                                     operands[0], 31)});
      })
      .Case([&](arith::ExtUIOp) {
        return wide.join({operands[0], builder.integer(0)});
      })
      .Case([&](arith::TruncIOp) { return get(0).low; })
      .Case([&](arith::SIToFPOp) { return wide.toFloat(get(0)); })
      .Case([&](arith::FPToSIOp) {
        return wide.join(wide.fromFloat(operands[0]));
      })
      .Default(Value());
}

bool isWide(Type type) { return type.isInteger(64); }

struct EmulateWideIntegersPass
    : impl::EmulateWideIntegersBase<EmulateWideIntegersPass> {
  void runOnOperation() override {
    // Operands change their type on the way, so all are found first.
    SmallVector<Operation *> arithmetic;
    Values carriers;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<scf::SCFDialect, KernelDialect>(op->getDialect())) {
        llvm::append_range(carriers, op->getResults());
        for (Region &region : op->getRegions())
          llvm::append_range(carriers, region.getArguments());
      } else if (llvm::any_of(op->getResultTypes(), isWide) ||
                 llvm::any_of(op->getOperandTypes(), isWide)) {
        arithmetic.push_back(op);
      }
    });
    KernelBuilder builder(getOperation());
    for (Value carrier : carriers)
      if (isWide(carrier.getType()))
        carrier.setType(builder.getWordsType(2));
    for (Operation *op : arithmetic) {
      builder.moveTo(op);
      Value result = emulate(builder, op);
      if (!result) {
        op->emitOpError("is not supported on 64-bit integers");
        return signalPassFailure();
      }
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    }
  }
};

} // namespace
} // namespace weft
