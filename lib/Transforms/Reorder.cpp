#include "Reorder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Builders.h"

using namespace mlir;

namespace weft::transforms {

using List = SmallVector<int64_t>;

static Value transpose(ImplicitLocOpBuilder &b, Value value, List permutation) {
  if (auto inner = value.getDefiningOp<TransposeOp>()) {
    permutation = applyPermutation(inner.getPermutation(), permutation);
    value = inner.getInput();
  }
  if (llvm::is_sorted(permutation))
    return value;
  return TransposeOp::create(b, value, permutation);
}

static Value reshape(ImplicitLocOpBuilder &b, Value value,
                     ArrayRef<int64_t> shape) {
  return b.createOrFold<ReshapeOp>(value, shape);
}

static Value skipReshapes(Value value) {
  while (auto inner = value.getDefiningOp<ReshapeOp>())
    value = inner.getInput();
  return value;
}

AxisOrder getOrder(Value value) {
  if (auto op = value.getDefiningOp<TransposeOp>())
    return invertPermutationVector(op.getPermutation());
  return llvm::to_vector(llvm::seq(getTensorType(value).getRank()));
}

Value reorder(LayoutOpInterface op, const AxisOrder &order) {
  if (llvm::is_sorted(order))
    return {};
  ImplicitLocOpBuilder b(op->getLoc(), op);
  SmallVector<Value> operands(op->getOperands());
  for (auto [i, operand] : llvm::enumerate(op.getPermutableOperands())) {
    ArrayRef<int64_t> own = getTensorType(operand).getShape();
    if (own.empty())
      continue;
    List shape(order.size() - own.size(), 1);
    llvm::append_range(shape, own);
    operands[i] = transpose(b, reshape(b, operand, shape), order);
  }
  auto moved = cast<LayoutOpInterface>(b.clone(*op));
  moved->setOperands(operands);
  AxisOrder resultOrder = moved.permuteAxes(order);
  Value result = moved->getResult(0);
  RankedTensorType type = getTensorType(result);
  result.setType(type.clone(applyPermutation(type.getShape(), resultOrder)));
  return transpose(b, result, invertPermutationVector(resultOrder));
}

Value mergeTransposes(TransposeOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  return transpose(b, op.getInput(), List(op.getPermutation()));
}

namespace {
/// Axes of a reshape's input, and those of its result that hold the same
/// elements.
struct AxisGroup {
  List from, to;
};
} // namespace

/// Splits a reshape into as many independent ones as possible. Leading axes of
/// extent 1, usually the batch, make up the first. Others join the next group.
static SmallVector<AxisGroup> groupAxes(ArrayRef<int64_t> from,
                                        ArrayRef<int64_t> to) {
  SmallVector<AxisGroup> groups(1);
  int64_t i = 0, j = 0;
  auto takeUnitAxes = [&] {
    while (i < std::ssize(from) && from[i] == 1)
      groups.back().from.push_back(i++);
    while (j < std::ssize(to) && to[j] == 1)
      groups.back().to.push_back(j++);
  };
  takeUnitAxes();
  while (computeProduct(from.drop_front(i)) > 1) {
    AxisGroup &group = groups.emplace_back();
    for (int64_t left = 1, right = 1; left == 1 || left != right;) {
      if (left <= right) {
        left *= from[i];
        group.from.push_back(i++);
      } else {
        right *= to[j];
        group.to.push_back(j++);
      }
    }
  }
  takeUnitAxes();
  return groups;
}

Value reshapeInStoredOrder(ReshapeOp op) {
  Value input = skipReshapes(op);
  if (!input.getDefiningOp<TransposeOp>() || op.getType().getNumElements() == 0)
    return {};
  ArrayRef<int64_t> from = getTensorType(input).getShape();
  List position = invertPermutationVector(getOrder(input));
  // A group lies where its longest axis does, as a pixel shuffle's rows do.
  auto locate = [&](const AxisGroup &group) {
    return position[*llvm::max_element(group.from, [&](int64_t a, int64_t b) {
      return std::pair(from[a], position[a]) < std::pair(from[b], position[b]);
    })];
  };
  SmallVector<AxisGroup> groups = groupAxes(from, op.getShape());
  llvm::sort(llvm::drop_begin(groups),
             [&](const AxisGroup &a, const AxisGroup &b) {
               return locate(a) < locate(b);
             });
  AxisOrder before, after;
  for (const AxisGroup &group : groups) {
    before.append(group.from);
    after.append(group.to);
  }
  if (llvm::is_sorted(after))
    return {};
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value stored = reshape(b, transpose(b, input, before),
                         applyPermutation(op.getShape(), after));
  return transpose(b, stored, invertPermutationVector(after));
}

Value reorderWeights(MatmulOp op) {
  auto flattened = skipReshapes(op.getLhs()).getDefiningOp<TransposeOp>();
  ArrayRef<int64_t> weights = op.getRhs().getType().getShape();
  if (!flattened || weights.size() != 2)
    return {};
  // The transpose must move only axes that make up the summed one.
  AxisOrder order = getOrder(flattened);
  int64_t kept = 0;
  while (kept < std::ssize(order) && order[kept] == kept)
    ++kept;
  List shape(flattened.getType().getShape().drop_front(kept));
  if (shape.empty() || llvm::is_contained(shape, 0) ||
      computeProduct(shape) != weights[0])
    return {};

  List rows;
  for (int64_t axis : llvm::drop_begin(order, kept))
    rows.push_back(axis - kept);
  rows.push_back(std::ssize(shape));
  shape.push_back(weights[1]);
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value lhs =
      reshape(b, flattened.getInput(), op.getLhs().getType().getShape());
  Value rhs = transpose(b, reshape(b, op.getRhs(), shape), rows);
  return MatmulOp::create(b, lhs, reshape(b, rhs, weights), op.getToAttr());
}

} // namespace weft::transforms
