// How undefined bits spread through arithmetic.

#include "Execute/Arithmetic.h"
#include "Execute/Workgroup.h"

#include <algorithm>
#include <bit>

namespace weft::simulator {

static Operation::Arrays pointTo(const Operands &operands) {
  return {&operands[0].bits, &operands[1].bits, &operands[2].bits,
          &operands[3].bits};
}

uint32_t Operation::apply(const Operands &operands) const {
  uint32_t result = 0;
  loop(pointTo(operands), &result, 1);
  return result;
}

Value Operation::evaluate(const Operands &operands, const Origin &blame) const {
  Value result;
  bool isUndefined = loop(pointTo(operands), &result.bits, 1);
  // A choice that is defined leaves out the operand that it does not take.
  size_t first = rule == rule::selection && !operands[0].undefined
                     ? (operands[0].bits ? 1 : 2)
                     : 0;
  auto culprit = std::find_if(operands.begin() + first, operands.end(),
                              std::mem_fn(&Value::undefined));
  if (culprit != operands.end()) {
    result.origin = culprit->origin;
    result.undefined = isUndefined ? kAllBits : rule(*this, operands);
  } else if (isUndefined) {
    result.origin = blame;
    result.undefined = kAllBits;
  }
  result.undefined &= resultMask;
  return result;
}

Action compute(const Operation &operation) {
  return [&operation](Workgroup &workgroup, const Step &step) {
    std::span<const uint32_t> threads = workgroup.getActiveThreads();
    uint32_t first = threads.front();
    Operation::Arrays arrays = {};
    std::array<const Lanes *, kMaxArity> lanes = {};
    bool areDefined = true;
    for (size_t i = 0; i < operation.arity; ++i) {
      lanes[i] = &workgroup[step.operands[i]];
      arrays[i] = lanes[i]->bits.data() + first;
      areDefined &= lanes[i]->isDefined();
    }
    Lanes &result = workgroup[step.results.front()];
    result.markDefined();
    bool anyUndefined = operation.loop(arrays, result.bits.data() + first,
                                       threads.back() + 1 - first);
    if (areDefined && !anyUndefined)
      return;

    for (uint32_t thread : threads) {
      bool needsCare = anyUndefined;
      for (size_t i = 0; i < operation.arity; ++i)
        needsCare |= lanes[i]->getUndefined(thread) != 0;
      if (!needsCare)
        continue;
      Operands operands;
      for (size_t i = 0; i < operation.arity; ++i)
        operands[i] = lanes[i]->get(thread);
      result.set(thread, operation.evaluate(operands,
                                            workgroup.blame(operation.cause)));
    }
  };
}

namespace rule {

uint32_t mixing(const Operation &, const Operands &) { return kAllBits; }

uint32_t floating(const Operation &, const Operands &x) {
  return std::ranges::any_of(x, isDefinedNaN) ? 0 : kAllBits;
}

uint32_t bitwise(const Operation &, const Operands &x) {
  return x[0].undefined | x[1].undefined;
}

uint32_t conjunction(const Operation &operation, const Operands &x) {
  return bitwise(operation, x) & (x[0].bits | x[0].undefined) &
         (x[1].bits | x[1].undefined);
}

uint32_t disjunction(const Operation &operation, const Operands &x) {
  return bitwise(operation, x) & (~x[0].bits | x[0].undefined) &
         (~x[1].bits | x[1].undefined);
}

uint32_t sum(const Operation &operation, const Operands &x) {
  uint32_t undefined = bitwise(operation, x);
  return undefined | -undefined;
}

uint32_t product(const Operation &operation, const Operands &x) {
  return isDefinedZero(x[0]) || isDefinedZero(x[1]) ? 0 : sum(operation, x);
}

uint32_t dotProduct(const Operation &operation, const Operands &x) {
  for (uint32_t byte = 0xFF; byte; byte <<= 8)
    if (product(operation, {Value{x[0].bits & byte, x[0].undefined & byte},
                            Value{x[1].bits & byte, x[1].undefined & byte}}))
      return kAllBits;
  return 0;
}

static uint32_t moveBits(const Operation &operation, Operands x, size_t moved) {
  for (size_t i = 0; i < x.size(); ++i)
    if (i < moved)
      x[i].bits = x[i].undefined;
    else if (x[i].undefined)
      return kAllBits;
  return operation.apply(x);
}

uint32_t shift(const Operation &operation, const Operands &x) {
  return moveBits(operation, x, 1);
}

uint32_t insertion(const Operation &operation, const Operands &x) {
  return moveBits(operation, x, 2);
}

uint32_t equality(const Operation &operation, const Operands &x) {
  return (x[0].bits ^ x[1].bits) & ~bitwise(operation, x) ? 0 : kAllBits;
}

static Value getBound(const Operation &operation, const Value &value,
                      bool isUpper) {
  uint32_t lowest = operation.isSigned ? 1U << 31 : 0;
  return {(value.bits & ~value.undefined) |
          (value.undefined & (isUpper ? ~lowest : lowest))};
}

uint32_t comparison(const Operation &operation, const Operands &x) {
  auto compare = [&](bool isUpper) {
    return operation.apply({getBound(operation, x[0], isUpper),
                            getBound(operation, x[1], !isUpper)});
  };
  return compare(false) ^ compare(true);
}

uint32_t monotonic(const Operation &operation, const Operands &x) {
  auto bound = [&](bool isUpper) {
    return operation.apply({getBound(operation, x[0], isUpper),
                            getBound(operation, x[1], isUpper),
                            getBound(operation, x[2], isUpper)});
  };
  return getLowMask(std::bit_width(bound(false) ^ bound(true)));
}

uint32_t selection(const Operation &, const Operands &x) {
  if (!x[0].undefined)
    return x[x[0].bits ? 1 : 2].undefined;
  return x[1].undefined | x[2].undefined | (x[1].bits ^ x[2].bits);
}

} // namespace rule
} // namespace weft::simulator
