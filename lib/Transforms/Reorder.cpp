#include "Reorder.h"
#include "Graph.h"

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
    Shape own = shapeOf(operand);
    if (own.empty())
      continue;
    Shape shape(order.size() - own.size(), 1);
    llvm::append_range(shape, own);
    operands[i] = transpose(b, reshape(b, operand, shape), order);
  }
  auto moved = cast<LayoutOpInterface>(b.clone(*op));
  moved->setOperands(operands);
  AxisOrder resultOrder = moved.permuteAxes(order);
  Value result = moved->getResult(0);
  setShape(result, applyPermutation(shapeOf(result), resultOrder));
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

/// How many leading axes of each shape hold the same elements, and more than
/// one. It is all of them if no fewer are known to.
static std::pair<int64_t, int64_t> matchLeadingAxes(ShapeRef from,
                                                    ShapeRef to) {
  Extent left = 1;
  for (int64_t i : llvm::seq(std::ssize(from))) {
    left *= from[i];
    Extent right = 1;
    for (int64_t j = 0; left != 1 && j < std::ssize(to); ++j)
      if (right *= to[j]; right == left)
        return {i + 1, j + 1};
  }
  return {from.size(), to.size()};
}

/// Splits a reshape into as many independent ones as possible. Leading axes of
/// extent 1, usually the batch, make up the first. Others join the next group.
static SmallVector<AxisGroup> groupAxes(ShapeRef from, ShapeRef to) {
  SmallVector<AxisGroup> groups(1);
  int64_t i = 0, j = 0;
  auto takeUpTo = [&](int64_t fromEnd, int64_t toEnd) {
    llvm::append_range(groups.back().from,
                       llvm::seq(std::exchange(i, fromEnd), fromEnd));
    llvm::append_range(groups.back().to,
                       llvm::seq(std::exchange(j, toEnd), toEnd));
  };
  auto countUnitAxes = [](ShapeRef shape) {
    return std::ssize(shape.take_while([](const Extent &x) { return x == 1; }));
  };
  takeUpTo(countUnitAxes(from), countUnitAxes(to));
  while (product(from.drop_front(i)) != 1) {
    auto [left, right] = matchLeadingAxes(from.drop_front(i), to.drop_front(j));
    groups.emplace_back();
    takeUpTo(i + left, j + right);
  }
  takeUpTo(std::ssize(from), std::ssize(to));
  return groups;
}

Value reshapeInStoredOrder(ReshapeOp op) {
  Value input = skipReshapes(op);
  if (!input.getDefiningOp<TransposeOp>() || isEmpty(op))
    return {};
  Shape from = shapeOf(input), to = shapeOf(op.getType());
  auto sizes = getTypical(from);
  List position = invertPermutationVector(getOrder(input));
  // A group lies where its longest axis does, as a pixel shuffle's rows do.
  auto locate = [&](const AxisGroup &group) {
    return position[*llvm::max_element(group.from, [&](int64_t a, int64_t b) {
      return std::pair(sizes[a], position[a]) <
             std::pair(sizes[b], position[b]);
    })];
  };
  SmallVector<AxisGroup> groups = groupAxes(from, to);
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
  Value stored =
      reshape(b, transpose(b, input, before), applyPermutation(to, after));
  return transpose(b, stored, invertPermutationVector(after));
}

Value reorderWeights(MatmulOp op) {
  auto flattened = skipReshapes(op.getLhs()).getDefiningOp<TransposeOp>();
  Shape weights = shapeOf(op.getRhs());
  if (!flattened || weights.size() != 2)
    return {};
  // The transpose must move only axes that make up the summed one.
  AxisOrder order = getOrder(flattened);
  int64_t kept = 0;
  while (kept < std::ssize(order) && order[kept] == kept)
    ++kept;
  Shape shape = shapeOf(flattened.getType());
  shape.erase(shape.begin(), shape.begin() + kept);
  if (shape.empty() || llvm::is_contained(shape, 0) ||
      product(shape) != weights[0])
    return {};

  List rows;
  for (int64_t axis : llvm::drop_begin(order, kept))
    rows.push_back(axis - kept);
  rows.push_back(std::ssize(shape));
  shape.push_back(weights[1]);
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value lhs = reshape(b, flattened.getInput(), shapeOf(op.getLhs()));
  Value rhs = transpose(b, reshape(b, op.getRhs(), shape), rows);
  return MatmulOp::create(b, lhs, reshape(b, rhs, weights), op.getToAttr());
}

} // namespace weft::transforms
