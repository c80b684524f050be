#include "weft/Dialect/Kernel/Indexer.h"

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
                        atom.constant - excess);
    return apply(IntOp::Add, least, excess);
  }

  bool divides = atom.kind == Atom::Kind::FloorDiv;
  if (llvm::isPowerOf2_64(atom.constant)) {
    Value operand = compute(atom.operand);
    if (!divides)
      return apply(IntOp::And, operand, atom.constant - 1);
    bool negative = atom.operand.getBounds().min < 0;
    return apply(negative ? IntOp::ShiftRightSigned : IntOp::ShiftRight,
                 operand, llvm::Log2_64(atom.constant));
  }
  // Unsigned division rounds down, once whole divisors make the operand
  // positive.
  int64_t lift = llvm::divideCeilSigned(
      std::max<int64_t>(-atom.operand.getBounds().min, 0), atom.constant);
  Index lifted = atom.operand + lift * atom.constant;
  Value quotient = divide(lifted, atom.constant);
  if (divides)
    return apply(IntOp::Add, quotient, -lift);
  return apply(IntOp::Add, compute(lifted),
               apply(IntOp::Mul, quotient, -atom.constant));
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
  for (auto [atom, factor] : index.getTerms()) {
    Value term = apply(IntOp::Mul, compute(*atom), factor);
    sum = sum ? apply(IntOp::Add, sum, term) : term;
  }
  return sum ? apply(IntOp::Add, sum, index.getConstant())
             : builder.integer(index.getConstant());
}

Value Indexer::isWithin(const Index &index, int64_t extent) {
  if (index.getBounds().within(extent))
    return {};
  // The lanes of an aligned word then ask the very same question.
  int64_t grain = std::gcd(index.getAlignment(), extent);
  return apply(IntOp::ULess, compute(index.floorDiv(grain)), extent / grain);
}

Value Indexer::isWithin(ArrayRef<Index> point, ArrayRef<int64_t> shape) {
  Value all;
  for (auto [coordinate, extent] : llvm::zip_equal(point, shape))
    all = both(all, isWithin(coordinate, extent));
  return all;
}

Value Indexer::isEqual(const Index &index, int64_t value) {
  return apply(IntOp::Equal, compute(index.getVariablePart()),
               value - index.getConstant());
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

void Indexer::whenWithin(const Index &index, int64_t extent, IndexFn body) {
  Value within = isWithin(index, extent);
  if (!within)
    return body(index);
  // The minimum keeps the bounds true for a load that is hoisted from `body`.
  builder.when(within, [&] {
    Value bounded = apply(IntOp::UMin, compute(index), extent - 1);
    body(makeIndex(bounded, {0, extent - 1}));
  });
}

void Indexer::shareOut(int64_t count, const Index &thread, IndexFn body) {
  int64_t threads = builder.getThreads();
  loop(llvm::divideCeilSigned(count, threads), {},
       [&](const Index &turn, const Values &) {
         whenWithin(turn * threads + thread, count, body);
         return Values();
       });
}

kernel::TilesOp Indexer::forEachTile(ArrayRef<int64_t> counts,
                                     ArrayRef<int64_t> shape, TileFn body) {
  auto tiles = kernel::TilesOp::create(builder, counts, shape);
  OpBuilder::InsertionGuard outside(builder);
  Block *block = builder.createBlock(&tiles.getRegion());
  Point tile;
  for (int64_t count : counts)
    tile.push_back(
        makeIndex(block->addArgument(builder.getI32Type(), builder.getLoc()),
                  {0, count - 1}));
  body(tile);
  return tiles;
}

Values Indexer::loop(int64_t count, ArrayRef<Value> initial, LoopBody body,
                     KernelBuilder::LoopTest proceeds) {
  auto takeStep = [&](Value step, Values carried) {
    return body(makeIndex(step, {0, count - 1}), std::move(carried));
  };
  return proceeds ? builder.loopWhile(count, initial, takeStep, proceeds)
                  : builder.loop(count, initial, takeStep);
}

} // namespace weft
