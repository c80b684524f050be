#include "weft/Analysis/Attention.h"
#include "weft/Analysis/Access.h"
#include "weft/Support/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace weft {
namespace {

/// A subgroup holds its rows of queries and of the output in registers.
constexpr int64_t kMaxHeadSize = 128;
constexpr size_t kMaxInnerTensors = 8;

/// Whether `read`, in a reduction of one axis, lands at its compute's
/// coordinates with the reduction's in place of the last.
bool readsAlongRow(ReadOp read) {
  auto reduction = dyn_cast<ReductionOp>(read->getParentOp());
  auto reader = dyn_cast<ComputeOp>(read->getParentOp()->getParentOp());
  if (!reduction || !reader || reduction.getExtents().size() != 1 ||
      read.getOutside() != Outside::Never)
    return false;
  SmallVector<int64_t> shape(reader.getShape());
  shape.back() = reduction.getExtents()[0];
  IndexContext indices;
  Point at = indices.makePoint(reader.getShape()), row = at, dims;
  row.back() = indices.makeVariable({0, shape.back() - 1});
  for (Value dim : read.getDims()) {
    auto coordinate = dyn_cast<BlockArgument>(dim);
    if (!coordinate)
      return false;
    dims.push_back(coordinate.getOwner() == reader.getBody()
                       ? at[coordinate.getArgNumber()]
                       : row.back());
  }
  return read.getTensor().getType().getShape() == ArrayRef(shape) &&
         applyMap(read.getMap(), dims) == row;
}

/// For `exp(read - shift)`: the read and the shift.
std::pair<ReadOp, Value> matchExponential(Value value) {
  auto exp = value.getDefiningOp<math::ExpOp>();
  auto difference =
      exp ? exp.getOperand().getDefiningOp<arith::SubFOp>() : nullptr;
  if (!difference)
    return {};
  return {difference.getLhs().getDefiningOp<ReadOp>(), difference.getRhs()};
}

/// The tensor of which `compute` is the softmax along the last axis, or null.
/// Any shift that a row shares cancels, so it need not be the maximum.
Value matchSoftmax(ComputeOp compute) {
  auto quotient = compute.getElement().getDefiningOp<arith::DivFOp>();
  auto sum =
      quotient ? quotient.getRhs().getDefiningOp<ReductionOp>() : nullptr;
  if (!sum || !sum.isSum())
    return {};
  auto [own, shift] = matchExponential(quotient.getLhs());
  auto [summed, summedShift] = matchExponential(sum.getTerm());
  if (!own || !summed || shift != summedShift ||
      own.getTensor() != summed.getTensor() || !isIdentity(own) ||
      !readsAlongRow(summed) ||
      getAxesUsed(shift, compute.getBody())[compute.getShape().size() - 1])
    return {};
  return own.getTensor();
}

/// The tensor that `value` reads at its own coordinates, perhaps rounding it.
ComputeOp getCopied(Value value) {
  while (isa_and_nonnull<arith::ExtFOp, arith::TruncFOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  auto read = value.getDefiningOp<ReadOp>();
  return read && isIdentity(read) ? read.getTensor().getDefiningOp<ComputeOp>()
                                  : nullptr;
}

bool isZero(Value value) {
  auto read = value.getDefiningOp<ReadOp>();
  ElementsAttr elements;
  if (!read || read.getOutside() != Outside::Never ||
      !isConstantTensor(read.getTensor()))
    return matchPattern(value, m_AnyZeroFloat());
  Value tensor = read.getTensor();
  if (auto argument = dyn_cast<BlockArgument>(tensor))
    tensor =
        argument.getOwner()->getParentOp()->getOperand(argument.getArgNumber());
  std::vector<char> storage;
  return matchPattern(tensor, m_Constant(&elements)) &&
         llvm::all_of(getBytes(elements, storage),
                      [](char byte) { return byte == 0; });
}

/// For `x != x ? 0 : x`: the test, and `x`.
std::pair<ComputeOp, ComputeOp> matchNanGuard(ComputeOp compute) {
  auto choice = compute.getElement().getDefiningOp<arith::SelectOp>();
  ComputeOp test = choice ? getCopied(choice.getCondition()) : nullptr;
  auto differs =
      test ? test.getElement().getDefiningOp<arith::CmpFOp>() : nullptr;
  if (!differs || differs.getPredicate() != arith::CmpFPredicate::UNE ||
      !isZero(choice.getTrueValue()))
    return {};
  ComputeOp guarded = getCopied(choice.getFalseValue());
  if (getCopied(differs.getLhs()) != guarded ||
      getCopied(differs.getRhs()) != guarded)
    return {};
  return {test, guarded};
}

/// Collects the path of elementwise tensors from `tensor` back to a product.
std::optional<MatrixProduct>
traceScores(Value tensor, SetVector<ComputeOp> &path, size_t depth) {
  auto compute = tensor.getDefiningOp<ComputeOp>();
  if (!compute || depth > kMaxInnerTensors)
    return std::nullopt;
  std::optional<MatrixProduct> scores = MatrixProduct::match(compute);
  if (!hasReductions(compute))
    for (ReadOp read : getReads(compute))
      if (!scores && isIdentity(read))
        scores = traceScores(read.getTensor(), path, depth + 1);
  if (scores)
    path.insert(compute);
  return scores;
}

/// Whether the lanes of a subgroup can share out the rows of a fragment.
bool suitsTarget(const Target &target) {
  const MatrixShape *shape = target.findMatrixShape("f16", "f32");
  if (!shape || target.subgroupSize % shape->m != 0 || shape->n != shape->k)
    return false;
  int64_t lanesPerRow = target.subgroupSize / shape->m;
  return shape->n % (8 * lanesPerRow) == 0 &&
         (lanesPerRow == 1 || target.has(feature::kSubgroupShuffle));
}

} // namespace

std::optional<MatrixProduct> MatrixProduct::match(ComputeOp compute) {
  size_t rank = compute.getShape().size();
  if (rank < 2 || !llvm::hasSingleElement(compute.getOps<ReductionOp>()))
    return std::nullopt;
  ReductionOp reduction = *compute.getOps<ReductionOp>().begin();
  auto product = reduction.getTerm().getDefiningOp<arith::MulFOp>();
  if (!product || !reduction.isSum() || reduction.getExtents().size() != 1)
    return std::nullopt;
  auto matchOperand = [&](Value operand, size_t unusedAxis) {
    auto read = operand.getDefiningOp<ReadOp>();
    return read && read.getTensor().getType().getElementType().isF16() &&
                   !getAxesUsed(operand, compute.getBody())[unusedAxis]
               ? read
               : ReadOp();
  };
  MatrixProduct found{compute, reduction,
                      matchOperand(product.getLhs(), rank - 1),
                      matchOperand(product.getRhs(), rank - 2)};
  return found.lhs && found.rhs ? std::optional(found) : std::nullopt;
}

std::optional<Attention> Attention::match(ComputeOp root,
                                          const Target &target) {
  std::optional<MatrixProduct> output = MatrixProduct::match(root);
  if (!output || !suitsTarget(target) || !readsAlongRow(output->lhs))
    return std::nullopt;
  auto softmax = output->lhs.getTensor().getDefiningOp<ComputeOp>();
  SmallVector<ComputeOp> after;
  bool zeroesNan = false;
  while (softmax && !hasReductions(softmax) &&
         after.size() < kMaxInnerTensors) {
    after.push_back(softmax);
    auto [test, guarded] = matchNanGuard(softmax);
    if (guarded)
      after.push_back(test);
    zeroesNan |= guarded != nullptr;
    softmax = guarded ? guarded : getCopied(softmax.getElement());
  }
  Value logits = softmax ? matchSoftmax(softmax) : Value();
  SetVector<ComputeOp> inner;
  std::optional<MatrixProduct> scores =
      logits ? traceScores(logits, inner, 0) : std::nullopt;
  if (!scores ||
      std::max(scores->getDepth(), root.getShape().back()) > kMaxHeadSize)
    return std::nullopt;
  inner.insert(softmax);
  inner.insert_range(llvm::reverse(after));
  return Attention{*scores, *output, logits,
                   SmallVector<ComputeOp>(inner.getArrayRef()), zeroesNan};
}

} // namespace weft
