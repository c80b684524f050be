#include "Footprints.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

#include <deque>

using namespace mlir;

namespace weft::kernel {
namespace {

/// Words are taken as signed.
constexpr Interval kAny = {INT32_MIN, INT32_MAX};
constexpr int64_t kWordBits = 32, kVectorBytes = 16;

/// One for each workgroup, or one for all.
using Intervals = std::vector<Interval>;
using Rule = Interval (*)(Interval, Interval);

Interval unite(Interval a, Interval b) {
  return {std::min(a.min, b.min), std::max(a.max, b.max)};
}
Interval add(Interval a, Interval b) { return {a.min + b.min, a.max + b.max}; }
Interval subtract(Interval a, Interval b) {
  return {a.min - b.max, a.max - b.min};
}
Interval multiply(Interval a, Interval b) {
  auto [min, max] =
      std::minmax({a.min * b.min, a.min * b.max, a.max * b.min, a.max * b.max});
  return {min, max};
}
Interval divide(Interval a, Interval b) {
  return a.min >= 0 && b.min > 0 ? Interval{a.min / b.max, a.max / b.min}
                                 : kAny;
}
bool isShift(Interval b) {
  return b.min == b.max && b.min >= 0 && b.min < kWordBits;
}
Interval shiftLeft(Interval a, Interval b) {
  return isShift(b) ? Interval{a.min << b.min, a.max << b.min} : kAny;
}
Interval shiftRightSigned(Interval a, Interval b) {
  return isShift(b) ? Interval{a.min >> b.min, a.max >> b.min} : kAny;
}
Interval shiftRight(Interval a, Interval b) {
  return a.min >= 0 ? shiftRightSigned(a, b) : kAny;
}
Interval mask(Interval a, Interval b) {
  if (b.min < 0)
    return kAny;
  bool staysInBlock = b.min == b.max && llvm::isMask_64(b.max) &&
                      (a.min & ~b.max) == (a.max & ~b.max);
  return staysInBlock ? Interval{a.min & b.max, a.max & b.max}
                      : Interval{0, b.max};
}
Interval least(Interval a, Interval b) {
  return {std::min(a.min, b.min), std::min(a.max, b.max)};
}
Interval greatest(Interval a, Interval b) {
  return {std::max(a.min, b.min), std::max(a.max, b.max)};
}
Interval leastUnsigned(Interval a, Interval b) {
  if (b.min < 0)
    return kAny;
  return a.min >= 0 ? least(a, b) : Interval{0, b.max};
}
Interval clampLoad(Interval a, Interval b) {
  return leastUnsigned(greatest(a, {0, 0}), b);
}

Rule findRule(Operation *op) {
  return TypeSwitch<Operation *, Rule>(op)
      .Case([](arith::AddIOp) { return add; })
      .Case([](arith::SubIOp) { return subtract; })
      .Case([](arith::MulIOp) { return multiply; })
      .Case([](arith::DivUIOp) { return divide; })
      .Case([](arith::ShLIOp) { return shiftLeft; })
      .Case([](arith::ShRUIOp) { return shiftRight; })
      .Case([](arith::ShRSIOp) { return shiftRightSigned; })
      .Case([](arith::AndIOp) { return mask; })
      .Case([](arith::MinSIOp) { return least; })
      .Case([](arith::MaxSIOp) { return greatest; })
      .Case([](arith::MinUIOp) { return leastUnsigned; })
      .Case([](arith::SelectOp) { return unite; })
      .Default(nullptr);
}

class IntervalArithmetic {
public:
  explicit IntervalArithmetic(FuncOp function)
      : function(function), groups(function.getGrid()[0].getConstant()) {}

  /// Widens `bytes` by an access of so many units of `width` bytes.
  void addAccess(Intervals &bytes, Value index, bool isLoad, int64_t width,
                 int64_t units = 1) {
    auto clamp = index.getDefiningOp<arith::MinUIOp>();
    Intervals places = isLoad && clamp ? apply(clampLoad, clamp) : get(index);
    bytes.resize(groups);
    for (auto [group, own] : llvm::enumerate(bytes)) {
      Interval place = places[group % places.size()];
      own = unite(own, {place.min * width, (place.max + units) * width - 1});
    }
  }

private:
  const Intervals &get(Value value) {
    if (const Intervals *found = known.lookup(value))
      return *found;
    const Intervals &made = storage.emplace_back(compute(value));
    known[value] = &made;
    return made;
  }

  Intervals apply(Rule rule, Operation *op, int64_t most = INT32_MAX) {
    ValueRange operands = op->getOperands().take_back(2);
    return apply(rule, get(operands[0]), get(operands[1]), most);
  }

  static Intervals apply(Rule rule, const Intervals &lhs, const Intervals &rhs,
                         int64_t most = INT32_MAX) {
    Intervals results(std::max(lhs.size(), rhs.size()));
    for (auto [group, result] : llvm::enumerate(results)) {
      result = rule(lhs[lhs.size() > 1 ? group : 0],
                    rhs[rhs.size() > 1 ? group : 0]);
      if (result.min < kAny.min || result.max > most)
        result = kAny;
    }
    return results;
  }

  Intervals compute(Value value) {
    if (std::optional<int64_t> number = getConstantIntValue(value))
      return {{*number, *number}};
    if (auto id = value.getDefiningOp<IdOp>())
      return computeId(id.getKind());
    if (scf::ForOp loop = scf::getForInductionVarOwner(value);
        loop && isZeroInteger(loop.getLowerBound())) {
      Intervals steps = get(loop.getUpperBound());
      for (Interval &step : steps)
        step = {0, std::max<int64_t>(step.max - 1, 0)};
      return steps;
    }
    // The product in a division by a constant may take all 32 bits.
    if (auto shift = value.getDefiningOp<arith::ShRUIOp>())
      if (auto product = shift.getLhs().getDefiningOp<arith::MulIOp>())
        return apply(shiftRight, apply(multiply, product, UINT32_MAX),
                     get(shift.getRhs()));
    Operation *op = value.getDefiningOp();
    Rule rule = op ? findRule(op) : nullptr;
    return rule ? apply(rule, op) : Intervals{kAny};
  }

  Intervals computeId(Id kind) {
    int64_t threads = function.getThreads(), lanes = function.getSubgroupSize();
    if (kind == Id::GroupX) {
      Intervals numbers;
      for (int64_t group : llvm::seq(groups))
        numbers.push_back({group, group});
      return numbers;
    }
    int64_t count = kind <= Id::GroupZ             ? 1
                    : kind == Id::Thread || !lanes ? threads
                    : kind == Id::Lane ? lanes
                                       : llvm::divideCeilSigned(threads, lanes);
    return {{0, count - 1}};
  }

  FuncOp function;
  int64_t groups;
  std::deque<Intervals> storage;
  DenseMap<Value, const Intervals *> known;
};

/// The vectors from the start of a fragment to its end, whichever way it lies.
int64_t countVectors(FragmentType type, int64_t stride) {
  int64_t side = std::max(type.getRows(), type.getColumns());
  return side * (stride + countBytes(type.getElementType()));
}

} // namespace

Footprints findFootprints(FuncOp function,
                          function_ref<bool(unsigned)> wanted) {
  IntervalArithmetic intervals(function);
  Footprints footprints;
  for (BufferOp buffer : function.getOps<BufferOp>()) {
    if (!wanted(buffer.getBinding()))
      continue;
    auto add = [&](Value index, bool isLoad, int64_t width, int64_t units = 1) {
      intervals.addAccess(footprints[buffer.getBinding()], index, isLoad, width,
                          units);
    };
    for (Operation *user : buffer->getUsers())
      TypeSwitch<Operation *>(user)
          .Case([&](LoadOp load) {
            add(load.getIndex(), true, countBytes(load.getType()));
          })
          .Case<StoreOp, AtomicOp>([&](auto store) {
            add(store.getIndex(), false,
                countBytes(store.getValue().getType()));
          })
          .Case([&](FragmentLoadOp load) {
            add(load.getIndex(), false, kVectorBytes,
                countVectors(load.getType(), load.getStride()));
          })
          .Case([&](FragmentStoreOp store) {
            add(store.getIndex(), false, kVectorBytes,
                countVectors(store.getValue().getType(), store.getStride()));
          });
  }
  return footprints;
}

} // namespace weft::kernel
