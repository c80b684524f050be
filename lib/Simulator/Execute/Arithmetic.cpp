// The table of operations. Each is a function of scalars, whose parameters'
// types say how it reads its operands' bits.

#include "Execute/Arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>
#include <utility>

namespace weft::simulator {
namespace {

using U = uint32_t;
using S = int32_t;
using F = float;

template <typename T>
U toBits(T value) {
  if constexpr (std::is_floating_point_v<T>)
    return std::bit_cast<U>(value);
  else
    return value;
}

struct Never {
  constexpr bool operator()(auto...) const { return false; }
};

template <typename Function, typename IsUndefined, typename Result,
          typename... Parameters>
Operation define(Result (Function::*)(Parameters...) const,
                 Operation::Rule rule, Cause cause) {
  auto loop = [](const Operation::Arrays &arrays, U *results, size_t count) {
    return []<size_t... I>(Operation::Arrays operands, U *__restrict results,
                           size_t count, std::index_sequence<I...>) {
      U anyUndefined = 0;
      for (size_t i = 0; i < count; ++i) {
        bool isUndefined =
            IsUndefined()(std::bit_cast<Parameters>(operands[I][i])...);
        anyUndefined |= isUndefined;
        results[i] = isUndefined ? kPoison
                                 : toBits(Function()(std::bit_cast<Parameters>(
                                       operands[I][i])...));
      }
      return anyUndefined != 0;
    }(arrays, results, count, std::index_sequence_for<Parameters...>());
  };
  return {loop,
          rule,
          sizeof...(Parameters),
          (std::is_same_v<Parameters, S> || ...),
          getLowMask(std::is_same_v<Result, bool> ? 1 : 8 * sizeof(Result)),
          cause};
}

template <typename Function>
Operation total(Operation::Rule rule, Function) {
  return define<Function, Never>(&Function::operator(), rule, Cause::None);
}

/// `Function` is not called where `IsUndefined` holds.
template <typename Function, typename IsUndefined>
Operation partial(Operation::Rule rule, Function, Cause cause, IsUndefined) {
  return define<Function, IsUndefined>(&Function::operator(), rule, cause);
}

F halfToFloat(U half) {
  U shifted = (half & 0x7FFF) << 13;
  U magnitude = (half & 0x7C00) == 0x7C00
                    ? shifted | 0x7F800000
                    : toBits(std::bit_cast<F>(shifted) * 0x1p112F);
  return std::bit_cast<F>(magnitude | (half & 0x8000) << 16);
}

uint16_t floatToHalf(F value, bool toNearest) {
  U sign = toBits(value) >> 16 & 0x8000, bits = toBits(value) & INT32_MAX;
  if (!std::isfinite(value))
    return sign | (std::isnan(value) ? 0x7E00 : 0x7C00);
  if (std::abs(value) < 0x1p-14F) {
    F units = std::abs(value) * 0x1p24F;
    return sign | static_cast<U>(toNearest ? std::rint(units) : units);
  }
  bits -= (127 - 15) << 23;
  if (toNearest)
    bits += 0xFFF + (bits >> 13 & 1);
  return sign | std::min<U>(bits >> 13, toNearest ? 0x7C00 : 0x7BFF);
}

template <typename A, typename B>
U dot(U a, U b) {
  S sum = 0;
  for (U shift = 0; shift < 32; shift += 8)
    sum += static_cast<A>(a >> shift) * static_cast<B>(b >> shift);
  return sum;
}

using Table = std::unordered_map<Op, Operation>;

Table defineIntegers() {
  using namespace rule;
  auto byZero = [](U, U b) { return b == 0; };
  auto overflows = [](S a, S b) {
    return b == 0 || (a == INT32_MIN && b == -1);
  };
  // Vulkan promises no remainder of a negative number.
  auto anyNegative = [](S a, S b) { return a < 0 || b <= 0; };
  auto tooFar = [](auto, U count) { return count >= 32; };
  auto outside = [](auto, U first, U count) {
    return first > 32 || count > 32 - first;
  };
  auto crossed = [](auto, auto low, auto high) { return low > high; };
  Operation remainder = partial(
      mixing, [](S a, S b) { return a % b; }, Cause::Remainder, anyNegative);
  // clang-format off
  return {
    {Op::IAdd, total(sum, [](U a, U b) { return a + b; })},
    {Op::ISub, total(sum, [](U a, U b) { return a - b; })},
    {Op::SNegate, total(sum, [](U a) { return -a; })},
    {Op::IMul, total(product, [](U a, U b) { return a * b; })},
    {Op::UMulHigh, total(mixing, [](U a, U b) { return U(uint64_t{a} * b >> 32); })},
    {Op::SMulHigh, total(mixing, [](S a, S b) { return U(int64_t{a} * b >> 32); })},
    {Op::UDiv, partial(mixing, [](U a, U b) { return a / b; }, Cause::Division, byZero)},
    {Op::UMod, partial(mixing, [](U a, U b) { return a % b; }, Cause::Division, byZero)},
    {Op::SDiv, partial(mixing, [](S a, S b) { return a / b; }, Cause::Division, overflows)},
    {Op::SRem, remainder},
    {Op::SMod, remainder},
    {Op::SAbs, total(mixing, [](S a) { return a < 0 ? -U(a) : U(a); })},
    {Op::UMin, total(monotonic, [](U a, U b) { return std::min(a, b); })},
    {Op::SMin, total(monotonic, [](S a, S b) { return std::min(a, b); })},
    {Op::UMax, total(monotonic, [](U a, U b) { return std::max(a, b); })},
    {Op::SMax, total(monotonic, [](S a, S b) { return std::max(a, b); })},
    {Op::UClamp, partial(monotonic, [](U a, U b, U c) { return std::clamp(a, b, c); }, Cause::Domain, crossed)},
    {Op::SClamp, partial(monotonic, [](S a, S b, S c) { return std::clamp(a, b, c); }, Cause::Domain, crossed)},
    {Op::SDot, total(dotProduct, [](U a, U b) { return dot<int8_t, int8_t>(a, b); })},
    {Op::UDot, total(dotProduct, [](U a, U b) { return dot<uint8_t, uint8_t>(a, b); })},
    {Op::SUDot, total(dotProduct, [](U a, U b) { return dot<int8_t, uint8_t>(a, b); })},

    {Op::BitwiseAnd, total(conjunction, [](U a, U b) { return a & b; })},
    {Op::BitwiseOr, total(disjunction, [](U a, U b) { return a | b; })},
    {Op::BitwiseXor, total(bitwise, [](U a, U b) { return a ^ b; })},
    {Op::Not, total(bitwise, [](U a) { return ~a; })},
    {Op::BitCount, total(mixing, [](U a) { return std::popcount(a); })},
    {Op::FindUMsb, total(mixing, [](U a) { return 31 - std::countl_zero(a); })},
    {Op::ShiftLeftLogical, partial(shift, [](U a, U b) { return a << b; }, Cause::Shift, tooFar)},
    {Op::ShiftRightLogical, partial(shift, [](U a, U b) { return a >> b; }, Cause::Shift, tooFar)},
    {Op::ShiftRightArithmetic, partial(shift, [](S a, U b) { return a >> b; }, Cause::Shift, tooFar)},
    {Op::BitFieldUExtract, partial(shift, [](U a, U first, U count) {
       return a >> (first & 31) & getLowMask(count);
     }, Cause::Shift, outside)},
    {Op::BitFieldSExtract, partial(shift, [](U a, U first, U count) {
       return count ? S(a << (32 - first - count)) >> (32 - count) : 0;
     }, Cause::Shift, outside)},
    {Op::BitFieldInsert, partial(insertion, [](U a, U field, U first, U count) {
       U mask = getLowMask(count) << (first & 31);
       return (a & ~mask) | (field << (first & 31) & mask);
     }, Cause::Shift, [](U, U, U first, U count) { return first > 32 || count > 32 - first; })},

    {Op::IEqual, total(equality, [](U a, U b) { return a == b; })},
    {Op::INotEqual, total(equality, [](U a, U b) { return a != b; })},
    {Op::ULessThan, total(comparison, [](U a, U b) { return a < b; })},
    {Op::SLessThan, total(comparison, [](S a, S b) { return a < b; })},
    {Op::ULessThanEqual, total(comparison, [](U a, U b) { return a <= b; })},
    {Op::SLessThanEqual, total(comparison, [](S a, S b) { return a <= b; })},
    {Op::UGreaterThan, total(comparison, [](U a, U b) { return a > b; })},
    {Op::SGreaterThan, total(comparison, [](S a, S b) { return a > b; })},
    {Op::UGreaterThanEqual, total(comparison, [](U a, U b) { return a >= b; })},
    {Op::SGreaterThanEqual, total(comparison, [](S a, S b) { return a >= b; })},

    {Op::LogicalAnd, total(conjunction, [](U a, U b) { return (a & b) != 0; })},
    {Op::LogicalOr, total(disjunction, [](U a, U b) { return (a | b) != 0; })},
    {Op::LogicalNot, total(mixing, [](U a) { return a == 0; })},
    {Op::LogicalEqual, total(mixing, [](U a, U b) { return a == b; })},
    {Op::LogicalNotEqual, total(mixing, [](U a, U b) { return a != b; })},
    {Op::Select, total(selection, [](U condition, U a, U b) { return condition ? a : b; })},
  };
  // clang-format on
}

Table defineFloats() {
  using namespace rule;
  auto oneIsNaN = [](F a, F b) { return std::isnan(a) != std::isnan(b); };
  auto isNegative = [](F a) { return a < 0; };
  auto isNotPositive = [](F a) { return a <= 0; };
  // clang-format off
  return {
    {Op::FAdd, total(floating, [](F a, F b) { return a + b; })},
    {Op::FSub, total(floating, [](F a, F b) { return a - b; })},
    {Op::FMul, total(floating, [](F a, F b) { return a * b; })},
    {Op::FDiv, total(floating, [](F a, F b) { return a / b; })},
    // The product is exact. Vulkan allows the sum's two roundings, and they
    // vectorize on every processor.
    {Op::Fma, total(floating, [](F a, F b, F c) { return F(double{a} * b + c); })},
    {Op::FRem, partial(mixing, [](F a, F b) { return std::fmod(a, b); }, Cause::Domain, [](F, F b) { return b == 0; })},
    {Op::FNegate, total(bitwise, [](F a) { return -a; })},
    {Op::FAbs, total(bitwise, [](F a) { return std::abs(a); })},
    {Op::FMin, partial(mixing, [](F a, F b) { return b < a ? b : a; }, Cause::ExtremeOfNaN, oneIsNaN)},
    {Op::FMax, partial(mixing, [](F a, F b) { return a < b ? b : a; }, Cause::ExtremeOfNaN, oneIsNaN)},
    {Op::FClamp, partial(mixing, [](F a, F b, F c) { return std::clamp(a, b, c); },
                         Cause::Domain, [](F a, F b, F c) { return std::isnan(a) || !(b <= c); })},
    {Op::NMin, total(mixing, [](F a, F b) { return std::fmin(a, b); })},
    {Op::NMax, total(mixing, [](F a, F b) { return std::fmax(a, b); })},
    {Op::RoundEven, total(mixing, [](F a) { return std::rint(a); })},
    {Op::Trunc, total(mixing, [](F a) { return std::trunc(a); })},
    {Op::Floor, total(mixing, [](F a) { return std::floor(a); })},
    {Op::Ceil, total(mixing, [](F a) { return std::ceil(a); })},
    {Op::Sin, total(mixing, [](F a) { return std::sin(a); })},
    {Op::Cos, total(mixing, [](F a) { return std::cos(a); })},
    {Op::Tanh, total(mixing, [](F a) { return std::tanh(a); })},
    {Op::Exp, total(mixing, [](F a) { return std::exp(a); })},
    {Op::Exp2, total(mixing, [](F a) { return std::exp2(a); })},
    {Op::Log, partial(mixing, [](F a) { return std::log(a); }, Cause::Domain, isNotPositive)},
    {Op::Log2, partial(mixing, [](F a) { return std::log2(a); }, Cause::Domain, isNotPositive)},
    {Op::Sqrt, partial(mixing, [](F a) { return std::sqrt(a); }, Cause::Domain, isNegative)},
    {Op::InverseSqrt, partial(mixing, [](F a) { return 1 / std::sqrt(a); }, Cause::Domain, isNotPositive)},
    {Op::Pow, partial(mixing, [](F a, F b) { return std::pow(a, b); },
                      Cause::Domain, [](F a, F b) { return a < 0 || (a == 0 && b <= 0); })},

    {Op::IsNan, total(mixing, [](F a) { return std::isnan(a); })},
    {Op::IsInf, total(mixing, [](F a) { return std::isinf(a); })},
    {Op::FOrdEqual, total(floating, [](F a, F b) { return a == b; })},
    {Op::FOrdNotEqual, total(floating, [](F a, F b) { return a < b || a > b; })},
    {Op::FOrdLessThan, total(floating, [](F a, F b) { return a < b; })},
    {Op::FOrdLessThanEqual, total(floating, [](F a, F b) { return a <= b; })},
    {Op::FOrdGreaterThan, total(floating, [](F a, F b) { return a > b; })},
    {Op::FOrdGreaterThanEqual, total(floating, [](F a, F b) { return a >= b; })},
    {Op::FUnordEqual, total(floating, [](F a, F b) { return !(a < b || a > b); })},
    {Op::FUnordNotEqual, total(floating, [](F a, F b) { return a != b; })},
    {Op::FUnordLessThan, total(floating, [](F a, F b) { return !(a >= b); })},
    {Op::FUnordLessThanEqual, total(floating, [](F a, F b) { return !(a > b); })},
    {Op::FUnordGreaterThan, total(floating, [](F a, F b) { return !(a <= b); })},
    {Op::FUnordGreaterThanEqual, total(floating, [](F a, F b) { return !(a < b); })},

    {Op::ConvertUToF, total(mixing, [](U a) { return F(a); })},
    {Op::ConvertSToF, total(mixing, [](S a) { return F(a); })},
    {Op::ConvertFToU, partial(mixing, [](F a) { return U(a); },
                              Cause::Conversion, [](F a) { return !(a > -1 && a < 0x1p32F); })},
    {Op::ConvertFToS, partial(mixing, [](F a) { return S(a); },
                              Cause::Conversion, [](F a) { return !(a >= -0x1p31F && a < 0x1p31F); })},
    {Op::HalfToFloat, total(mixing, [](U a) { return halfToFloat(a); })},
    {Op::FloatToNearestHalf, total(mixing, [](F a) { return floatToHalf(a, true); })},
    {Op::FloatToHalfTowardZero, total(mixing, [](F a) { return floatToHalf(a, false); })},
  };
  // clang-format on
}

} // namespace

const Operation *findOperation(Op op) {
  // Never destroyed, since a thread may still be simulating at exit.
  static const Table &kTable = *[] {
    auto *table = new Table(defineIntegers());
    table->merge(defineFloats());
    return table;
  }();
  auto found = kTable.find(op);
  return found == kTable.end() ? nullptr : &found->second;
}

} // namespace weft::simulator
