#include "Unflatten.h"
#include "weft/Dialect/GraphInterfaces.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace weft::transforms {
namespace {

constexpr size_t kMaxMembers = 32, kMaxRank = 8;

/// The axes that the last of `op`'s result stands for, of which the first may
/// be a part of one of the input's.
Shape findFlattenedAxes(ReshapeOp op) {
  if (!isOperator(op) || op.getShape().empty() || isEmpty(op))
    return {};
  Shape axes, input = shapeOf(op.getInput());
  Extent left = shapeOf(op.getType()).back();
  while (left != 1) {
    if (input.empty())
      return {};
    Extent extent = input.pop_back_val();
    std::optional<Extent> rest = left.divideExactly(extent);
    if (!rest && !extent.divideExactly(left))
      return {};
    axes.insert(axes.begin(), rest ? extent : left);
    left = rest.value_or(1);
  }
  return axes;
}

bool keepsRows(Operation *op, const SetVector<Value> &rows) {
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return reduce.getKeepDims() &&
           reduce.getAxes() == ArrayRef(reduce.getType().getRank() - 1);
  return op->hasTrait<trait::Pointwise>() && isa<LayoutOpInterface>(op) &&
         isOperator(op) &&
         getTensorType(op->getResult(0)).getRank() ==
             getTensorType(rows.front()).getRank();
}

/// The operators between `flatten` and the reshapes that undo it, in order.
/// None, unless they reduce its rows and nothing else sees the rows.
SmallVector<Operation *> findMembers(ReshapeOp flatten) {
  SetVector<Value> rows;
  rows.insert(flatten);
  for (size_t next = 0; next < rows.size(); ++next)
    for (Operation *user : rows[next].getUsers()) {
      auto back = dyn_cast<ReshapeOp>(user);
      if (back &&
          back.getShapeAttr().getExtents() == shapeOf(flatten.getInput()))
        continue;
      if (!keepsRows(user, rows) || rows.size() > kMaxMembers)
        return {};
      rows.insert(user->getResult(0));
    }
  auto members =
      llvm::map_to_vector(rows.getArrayRef().drop_front(),
                          [](Value row) { return row.getDefiningOp(); });
  auto isSameAlongRows = [&](Value operand) {
    ArrayRef<int64_t> shape = getTensorType(operand).getShape();
    return rows.contains(operand) || shape.empty() || shape.back() == 1;
  };
  if (llvm::none_of(members, llvm::IsaPred<ReduceOp>) ||
      !llvm::all_of(members, [&](Operation *member) {
        return llvm::all_of(member->getOperands(), isSameAlongRows);
      }))
    return {};
  llvm::sort(members, std::mem_fn(&Operation::isBeforeInBlock));
  return members;
}

void unflatten(ReshapeOp flatten) {
  Shape axes = findFlattenedAxes(flatten);
  if (axes.size() < 2 || flatten.getShape().size() + axes.size() > kMaxRank)
    return;
  auto refine = [&](Value tensor) {
    Shape shape = shapeOf(tensor);
    if (shape.empty())
      return shape;
    if (shape.pop_back_val() == 1)
      shape.append(axes.size(), 1);
    else
      shape.append(axes);
    return shape;
  };
  for (Operation *member : findMembers(flatten)) {
    ImplicitLocOpBuilder b(member->getLoc(), member);
    Operation *refined = b.clone(*member);
    b.setInsertionPoint(refined);
    for (OpOperand &operand : refined->getOpOperands())
      operand.set(reshape(b, operand.get(), refine(operand.get())));
    Value flat = member->getResult(0);
    setShape(refined->getResult(0), refine(flat));
    if (auto reduce = dyn_cast<ReduceOp>(refined)) {
      int64_t rank = reduce.getType().getRank();
      reduce.setAxes(llvm::to_vector(llvm::seq(rank - std::ssize(axes), rank)));
    }
    flat.replaceUsesWithIf(refined->getResult(0), [](OpOperand &use) {
      return isa<ReshapeOp>(use.getOwner());
    });
    b.setInsertionPoint(member);
    flat.replaceAllUsesWith(ReshapeOp::create(
        b, refined->getResult(0), getExtentsAttr(b, shapeOf(flat))));
    member->erase();
  }
}

} // namespace

void unflattenGroups(func::FuncOp function) {
  for (ReshapeOp op : llvm::to_vector(function.getOps<ReshapeOp>()))
    unflatten(op);
}

} // namespace weft::transforms
