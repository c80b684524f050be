#include "Indexer.h"

#include <numeric>

using namespace mlir;

namespace weft {

Value Indexer::compute(const Atom &atom) {
  if (atom.kind == Atom::Kind::Variable)
    return atom.value;
  if (atom.kind == Atom::Kind::Min) {
    // The negative of an index from data may be one more than 32 bits hold.
    int64_t excess = atom.operand.getBounds().max == -int64_t{INT32_MIN};
    Value least = shader.apply(IntOp::SMin, compute(atom.operand - excess),
                               atom.constant - excess);
    return shader.apply(IntOp::Add, least, excess);
  }

  bool divides = atom.kind == Atom::Kind::FloorDiv;
  if (llvm::isPowerOf2_64(atom.constant)) {
    Value operand = compute(atom.operand);
    if (!divides)
      return shader.apply(IntOp::And, operand, atom.constant - 1);
    bool negative = atom.operand.getBounds().min < 0;
    return shader.apply(negative ? IntOp::ShiftRightSigned : IntOp::ShiftRight,
                        operand, llvm::Log2_64(atom.constant));
  }
  // Unsigned division rounds down, once whole divisors make the operand
  // positive.
  int64_t lift = llvm::divideCeilSigned(
      std::max<int64_t>(-atom.operand.getBounds().min, 0), atom.constant);
  Index lifted = atom.operand + lift * atom.constant;
  Value quotient = divide(lifted, atom.constant);
  if (divides)
    return shader.apply(IntOp::Add, quotient, -lift);
  return shader.apply(IntOp::Add, compute(lifted),
                      shader.apply(IntOp::Mul, quotient, -atom.constant));
}

// A driver does not know the range, and so takes a product of 64 bits or more.
Value Indexer::divide(const Index &index, int64_t divisor) {
  int64_t most = index.getBounds().max;
  for (int64_t shift = 1; shift < 32 && most <= INT32_MAX; ++shift) {
    int64_t one = int64_t{1} << shift,
            factor = llvm::divideCeilSigned(one, divisor);
    if (most * factor <= UINT32_MAX && most * (factor * divisor - one) < one)
      return shader.apply(IntOp::ShiftRight,
                          shader.apply(IntOp::Mul, compute(index), factor),
                          shift);
  }
  return shader.apply(IntOp::UDiv, compute(index), divisor);
}

// Terms are added oldest first and the constant last, so that loops and lanes
// share the partial sums.
Value Indexer::compute(const Index &index) {
  Value sum;
  for (auto [atom, factor] : index.getTerms()) {
    Value term = shader.apply(IntOp::Mul, compute(*atom), factor);
    sum = sum ? shader.apply(IntOp::Add, sum, term) : term;
  }
  return sum ? shader.apply(IntOp::Add, sum, index.getConstant())
             : shader.integer(index.getConstant());
}

Value Indexer::isWithin(const Index &index, int64_t extent) {
  if (index.getBounds().within(extent))
    return {};
  // The lanes of an aligned word then ask the very same question.
  int64_t grain = std::gcd(index.getAlignment(), extent);
  return shader.apply(IntOp::ULess, compute(index.floorDiv(grain)),
                      extent / grain);
}

Value Indexer::isWithin(ArrayRef<Index> point, ArrayRef<int64_t> shape) {
  Value all;
  for (auto [coordinate, extent] : llvm::zip_equal(point, shape))
    all = shader.both(all, isWithin(coordinate, extent));
  return all;
}

Index Indexer::getThread(bool bySubgroup) {
  int64_t threads = shader.getThreads();
  if (!bySubgroup)
    return makeIndex(shader.builtin(Builtin::Thread), {0, threads - 1});
  int64_t size = shader.getTarget().subgroupSize;
  Index subgroup =
      makeIndex(shader.builtin(Builtin::Subgroup), {0, threads / size - 1});
  return subgroup * size +
         makeIndex(shader.builtin(Builtin::Lane), {0, size - 1});
}

void Indexer::whenWithin(const Index &index, int64_t extent, IndexFn body) {
  Value within = isWithin(index, extent);
  if (!within)
    return body(index);
  // The minimum keeps the bounds true for a load that is hoisted from `body`.
  shader.when(within, [&] {
    Value bounded = shader.apply(IntOp::UMin, compute(index), extent - 1);
    body(makeIndex(bounded, {0, extent - 1}));
  });
}

std::array<int64_t, 3> Indexer::forEachGroup(int64_t count, IndexFn body) {
  int64_t rows = llvm::divideCeilSigned(count, shader.getTarget().maxGroups[0]);
  int64_t columns = llvm::divideCeilSigned(count, rows);
  Index group = makeIndex(shader.builtin(Builtin::GroupX), {0, columns - 1});
  group = group +
          makeIndex(shader.builtin(Builtin::GroupY), {0, rows - 1}) * columns;
  whenWithin(group, count, body);
  return {columns, rows, 1};
}

Values Indexer::loop(int64_t count, ArrayRef<Value> initial, LoopBody body,
                     Shader::LoopTest proceeds) {
  return shader.loop(
      count, initial,
      [&](Value step, Values carried) {
        return body(makeIndex(step, {0, count - 1}), std::move(carried));
      },
      proceeds);
}

} // namespace weft
