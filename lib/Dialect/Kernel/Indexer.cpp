#include "weft/Dialect/Kernel/Indexer.h"
#include "weft/Dialect/Weft/Counts.h"

#include <numeric>

using namespace mlir;

namespace weft {

Value Indexer::apply(IntOp op, Value lhs, Value rhs) {
  return builder.reuse(computed, {op, lhs, rhs},
                       [&] { return builder.apply(op, lhs, rhs); });
}

Value Indexer::compute(const Atom &atom) {
  if (atom.kind == Atom::Kind::Variable)
    return atom.value;
  if (atom.kind == Atom::Kind::Min) {
    // The negative of an index from data may be one more than 32 bits hold.
    int64_t excess = atom.operand.getBounds().max == -int64_t{INT32_MIN};
    Value least = apply(IntOp::SMin, compute(atom.operand - excess),
                        atom.extent - excess);
    return apply(IntOp::Add, least, excess);
  }

  bool divides = atom.kind == Atom::Kind::FloorDiv;
  Bounds bounds = atom.operand.getBounds();
  int64_t divisor = atom.extent.asConstant().value_or(0);
  if (llvm::isPowerOf2_64(divisor)) {
    Value operand = compute(atom.operand);
    if (!divides)
      return apply(IntOp::And, operand, divisor - 1);
    return apply(bounds.min < 0 ? IntOp::ShiftRightSigned : IntOp::ShiftRight,
                 operand, llvm::Log2_64(divisor));
  }
  if (!divisor ||
      (bounds.min < 0 && !atom.operand.getSpan().min.isConstant()) ||
      bounds.min < INT32_MIN) {
    Value quotient = divideFloor(atom.operand, atom.extent);
    return divides
               ? quotient
               : apply(IntOp::Sub, compute(atom.operand),
                       apply(IntOp::Mul, quotient,
                             dependsOnCounts(atom.extent) ? atom.extent.max(1)
                                                          : atom.extent));
  }
  // Unsigned division rounds down, once whole divisors make the operand
  // positive.
  int64_t lift =
      llvm::divideCeilSigned(std::max<int64_t>(-bounds.min, 0), divisor);
  Index lifted = atom.operand + lift * divisor;
  Value quotient = divide(lifted, divisor);
  if (divides)
    return apply(IntOp::Add, quotient, -lift);
  return apply(IntOp::Add, compute(lifted),
               apply(IntOp::Mul, quotient, -divisor));
}

Value Indexer::divide(Value number, const Extent &divisor) {
  if (divisor.isConstant() || dependsOnCounts(divisor))
    return apply(IntOp::UDiv, number, divisor.max(1));
  kernel::DivisorOp magic = builder.divisor(divisor);
  Value high = apply(IntOp::MulHigh, apply(IntOp::ShiftLeft, number, 1),
                     magic.getMultiplier());
  return apply(IntOp::ShiftRight, high, magic.getShift());
}

// The quotient of a negative number is the complement of its complement's.
Value Indexer::divideFloor(const Index &index, const Extent &divisor) {
  Value number = compute(index);
  if (index.getSpan().min.isAtLeast(0))
    return divide(number, divisor);
  Value sign = apply(IntOp::ShiftRightSigned, number, 31);
  return apply(IntOp::Xor, divide(apply(IntOp::Xor, number, sign), divisor),
               sign);
}

// A driver does not know the range, and so takes a product of 64 bits or more.
Value Indexer::divide(const Index &index, int64_t divisor) {
  int64_t most = index.getBounds().max;
  for (int64_t shift = 1; shift < 32 && most <= INT32_MAX; ++shift) {
    int64_t one = int64_t{1} << shift,
            factor = llvm::divideCeilSigned(one, divisor);
    if (most * factor <= UINT32_MAX && most * (factor * divisor - one) < one)
      return apply(IntOp::ShiftRight, apply(IntOp::Mul, compute(index), factor),
                   shift);
  }
  return apply(IntOp::UDiv, compute(index), divisor);
}

// Terms are added oldest first and the constant last, so that loops and lanes
// share the partial sums.
Value Indexer::compute(const Index &index) {
  Value sum;
  for (const auto &[atom, factor] : index.getTerms()) {
    Value term = apply(IntOp::Mul, compute(*atom), factor);
    sum = sum ? apply(IntOp::Add, sum, term) : term;
  }
  if (!sum)
    return builder.integer(index.getOffset());
  if (!index.getOffset().isConstant())
    sum = apply(IntOp::Add, sum, index.getOffset() - index.getConstant());
  return apply(IntOp::Add, sum, index.getConstant());
}

Value Indexer::isWithin(const Index &index, const Extent &extent) {
  if (index.isWithin(extent))
    return {};
  // The lanes of an aligned word then ask the very same question.
  int64_t grain = std::gcd(index.getAlignment(), extent.getAlignment());
  return apply(IntOp::ULess, compute(index.floorDiv(grain)),
               extent.floorDiv(grain));
}

Value Indexer::isWithin(ArrayRef<Index> point, ShapeRef shape) {
  Value all;
  for (auto [coordinate, extent] : llvm::zip_equal(point, shape))
    all = both(all, isWithin(coordinate, extent));
  return all;
}

Value Indexer::isEqual(const Index &index, const Extent &value) {
  return apply(IntOp::Equal, compute(index - index.getOffset()),
               value - index.getOffset());
}

Value Indexer::both(Value lhs, Value rhs) {
  if (!lhs || !rhs)
    return lhs ? lhs : rhs;
  return apply(IntOp::And, lhs, rhs);
}

Index Indexer::getThread(bool bySubgroup) {
  int64_t threads = builder.getThreads();
  if (!bySubgroup)
    return makeIndex(builder.id(kernel::Id::Thread), {0, threads - 1});
  int64_t size = builder.getSubgroupSize();
  Index subgroup =
      makeIndex(builder.id(kernel::Id::Subgroup), {0, threads / size - 1});
  return subgroup * size +
         makeIndex(builder.id(kernel::Id::Lane), {0, size - 1});
}

void Indexer::whenWithin(const Index &index, const Extent &extent,
                         IndexFn body) {
  Value within = isWithin(index, extent);
  if (!within)
    return body(index);
  // The minimum keeps the bounds true for a load that is hoisted from `body`.
  builder.when(within, [&] {
    Value bounded = apply(IntOp::UMin, compute(index), extent - 1);
    body(makeIndex(bounded, {0, extent - 1}));
  });
}

void Indexer::shareOut(const Extent &count, const Index &thread, IndexFn body) {
  int64_t threads = builder.getThreads();
  loop(count.ceilDiv(threads), {}, [&](const Index &turn, const Values &) {
    whenWithin(turn * threads + thread, count, body);
    return Values();
  });
}

kernel::TilesOp Indexer::forEachTile(ShapeRef counts, ShapeRef shape,
                                     TileFn body) {
  auto tiles = kernel::TilesOp::create(builder, Shape(counts), Shape(shape));
  OpBuilder::InsertionGuard outside(builder);
  Block *block = builder.createBlock(&tiles.getRegion());
  Point tile;
  for (const Extent &count : counts)
    tile.push_back(
        makeIndex(block->addArgument(builder.getI32Type(), builder.getLoc()),
                  {0, count - 1}));
  body(tile);
  return tiles;
}

Values Indexer::loop(const Extent &count, ArrayRef<Value> initial,
                     LoopBody body, KernelBuilder::LoopTest proceeds) {
  auto takeStep = [&](Value step, Values carried) {
    return body(makeIndex(step, {0, count - 1}), std::move(carried));
  };
  return proceeds ? builder.loopWhile(count, initial, takeStep, proceeds)
                  : builder.loop(count, initial, takeStep);
}

} // namespace weft
