#include "Compute.h"

namespace weft::reference {

/// Calls `visit(at, lhsAt, rhsAt)` for each element of a broadcast result.
template <typename Visit>
static void forEachPair(Operands in, const Tensor &out, Visit visit) {
  Walk lhs = Walk::broadcast(in[0].getShape(), out.getShape());
  Walk rhs = Walk::broadcast(in[1].getShape(), out.getShape());
  for (int64_t i = 0; i < out.size(); ++i)
    visit(i, lhs.next(), rhs.next());
}

template <typename Function>
static void combineReals(Operands in, Tensor &out, Function function) {
  forEachPair(in, out, [&](int64_t at, int64_t lhs, int64_t rhs) {
    out.setReal(at, function(in[0].getReal(lhs), in[1].getReal(rhs)));
  });
}

template <typename Function>
static void combineIntegers(Operands in, Tensor &out, Function function) {
  forEachPair(in, out, [&](int64_t at, int64_t lhs, int64_t rhs) {
    out.setInteger(at, function(in[0].getInteger(lhs), in[1].getInteger(rhs)));
  });
}

template <typename OnReals, typename OnIntegers>
static void combineNumbers(Operands in, Tensor &out, OnReals onReals,
                           OnIntegers onIntegers) {
  if (out.isFloat())
    return combineReals(in, out, onReals);
  combineIntegers(in, out, onIntegers);
}

/// Unsigned arithmetic wraps, where signed overflow is undefined.
static int64_t negate(int64_t x) { return -static_cast<uint64_t>(x); }

void compute(AddOp, Operands in, Tensor &out) {
  combineNumbers(in, out, std::plus<double>(), std::plus<uint64_t>());
}

void compute(SubOp, Operands in, Tensor &out) {
  combineNumbers(in, out, std::minus<double>(), std::minus<uint64_t>());
}

void compute(MulOp, Operands in, Tensor &out) {
  combineNumbers(in, out, std::multiplies<double>(),
                 std::multiplies<uint64_t>());
}

void compute(DivOp, Operands in, Tensor &out) {
  combineNumbers(in, out, std::divides<double>(),
                 [](int64_t a, int64_t b) -> int64_t {
                   if (b == 0)
                     return 0;
                   return b == -1 ? negate(a) : a / b;
                 });
}

void compute(PowOp, Operands in, Tensor &out) {
  combineReals(in, out, [](double a, double b) { return std::pow(a, b); });
}

void compute(MaximumOp, Operands in, Tensor &out) {
  combineNumbers(in, out, maximum,
                 [](int64_t a, int64_t b) { return std::max(a, b); });
}

void compute(MinimumOp, Operands in, Tensor &out) {
  combineNumbers(in, out, minimum,
                 [](int64_t a, int64_t b) { return std::min(a, b); });
}

void compute(NegOp, Operands in, Tensor &out) {
  mapNumbers(in[0], out, std::negate<double>(), negate);
}

void compute(AbsOp, Operands in, Tensor &out) {
  mapNumbers(
      in[0], out, [](double x) { return std::abs(x); },
      [](int64_t x) { return x < 0 ? negate(x) : x; });
}

void compute(ExpOp, Operands in, Tensor &out) {
  mapReals(in[0], out, [](double x) { return std::exp(x); });
}

void compute(LogOp, Operands in, Tensor &out) {
  mapReals(in[0], out, [](double x) { return std::log(x); });
}

void compute(SqrtOp, Operands in, Tensor &out) {
  mapReals(in[0], out, [](double x) { return std::sqrt(x); });
}

void compute(ReciprocalOp, Operands in, Tensor &out) {
  mapReals(in[0], out, [](double x) { return 1 / x; });
}

void compute(ErfOp, Operands in, Tensor &out) {
  mapReals(in[0], out, [](double x) { return std::erf(x); });
}

void compute(FloorOp, Operands in, Tensor &out) {
  mapReals(in[0], out, [](double x) { return std::floor(x); });
}

void compute(CeilOp, Operands in, Tensor &out) {
  mapReals(in[0], out, [](double x) { return std::ceil(x); });
}

void compute(RoundOp, Operands in, Tensor &out) {
  mapReals(in[0], out, [](double x) { return std::nearbyint(x); });
}

static double evaluate(MathFunction function, double x) {
  switch (function) {
  case MathFunction::Sin:
    return std::sin(x);
  case MathFunction::Cos:
    return std::cos(x);
  case MathFunction::Tan:
    return std::tan(x);
  case MathFunction::Asin:
    return std::asin(x);
  case MathFunction::Acos:
    return std::acos(x);
  case MathFunction::Atan:
    return std::atan(x);
  case MathFunction::Sinh:
    return std::sinh(x);
  case MathFunction::Cosh:
    return std::cosh(x);
  case MathFunction::Asinh:
    return std::asinh(x);
  case MathFunction::Acosh:
    return std::acosh(x);
  case MathFunction::Atanh:
    return std::atanh(x);
  case MathFunction::Expm1:
    return std::expm1(x);
  case MathFunction::Log1p:
    return std::log1p(x);
  }
  llvm_unreachable("unknown function");
}

void compute(MathOp op, Operands in, Tensor &out) {
  MathFunction function = op.getFunction();
  mapReals(in[0], out, [=](double x) { return evaluate(function, x); });
}

void compute(Atan2Op, Operands in, Tensor &out) {
  combineReals(in, out, [](double y, double x) { return std::atan2(y, x); });
}

void compute(RemainderOp op, Operands in, Tensor &out) {
  auto settle = [floored = op.getFloored()](auto rest, auto divisor) {
    return floored && rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor
                                                               : rest;
  };
  combineNumbers(
      in, out,
      [&](double a, double b) {
        return std::copysign(settle(std::fmod(a, b), b),
                             op.getFloored() ? b : a);
      },
      [&](int64_t a, int64_t b) {
        return b == 0 || b == -1 ? 0 : settle(a % b, b);
      });
}

void compute(CastOp op, Operands in, Tensor &out) {
  const Tensor &input = in[0];
  mlir::Type to = out.getType().getElementType();
  if (input.isFloat() || to.isF16() || to.isInteger(1))
    return mapReals(input, out, std::identity());
  bool wraps = op.getOverflow() == Overflow::Wrap;
  for (int64_t i = 0; i < out.size(); ++i) {
    int64_t value = input.getInteger(i);
    // By way of a double, a large i64 would be rounded twice.
    if (out.isFloat())
      out.setReal(i, static_cast<float>(value));
    else if (wraps)
      out.setInteger(i, value);
    else
      out.setSaturated(i, value);
  }
}

static bool satisfies(std::partial_ordering order, Predicate predicate) {
  switch (predicate) {
  case Predicate::Equal:
    return std::is_eq(order);
  case Predicate::NotEqual:
    return std::is_neq(order);
  case Predicate::Less:
    return std::is_lt(order);
  case Predicate::LessEqual:
    return std::is_lteq(order);
  case Predicate::Greater:
    return std::is_gt(order);
  case Predicate::GreaterEqual:
    return std::is_gteq(order);
  }
  llvm_unreachable("unknown predicate");
}

void compute(CompareOp op, Operands in, Tensor &out) {
  Predicate predicate = op.getPredicate();
  forEachPair(in, out, [&](int64_t at, int64_t lhs, int64_t rhs) {
    std::partial_ordering order =
        in[0].isFloat() ? in[0].getReal(lhs) <=> in[1].getReal(rhs)
                        : in[0].getInteger(lhs) <=> in[1].getInteger(rhs);
    out.setInteger(at, satisfies(order, predicate));
  });
}

void compute(WhereOp, Operands in, Tensor &out) {
  Walk condition = Walk::broadcast(in[0].getShape(), out.getShape());
  forEachPair(in.drop_front(), out, [&](int64_t at, int64_t lhs, int64_t rhs) {
    bool holds = in[0].getInteger(condition.next());
    out.copyElement(at, in[holds ? 1 : 2], holds ? lhs : rhs);
  });
}

void compute(BitwiseAndOp, Operands in, Tensor &out) {
  combineIntegers(in, out, std::bit_and<>());
}

void compute(BitwiseOrOp, Operands in, Tensor &out) {
  combineIntegers(in, out, std::bit_or<>());
}

void compute(BitwiseXorOp, Operands in, Tensor &out) {
  combineIntegers(in, out, std::bit_xor<>());
}

void compute(ShiftLeftOp, Operands in, Tensor &out) {
  combineIntegers(in, out,
                  [](uint64_t x, uint64_t n) { return n < 64 ? x << n : 0; });
}

void compute(ShiftRightOp, Operands in, Tensor &out) {
  combineIntegers(in, out, [](int64_t x, uint64_t n) {
    return x >> std::min<uint64_t>(n, 63);
  });
}

} // namespace weft::reference
