#include "Hoisting.h"
#include "weft/Dialect/Kernel/Ops.h"

using namespace mlir;

namespace weft::kernel {

Operation *findFirstEffect(Block &block) {
  auto found = llvm::find_if(block, [](Operation &op) {
    return op.getNumRegions() > 0 || op.getNumResults() == 0;
  });
  return found == block.end() ? nullptr : &*found;
}

bool Hoister::isEarly(Value value) const {
  Operation *source = value.getDefiningOp();
  if (!source)
    return value.getParentRegion()->isAncestor(place->getParentRegion());
  Operation *outermost = place->getBlock()->findAncestorOpInBlock(*source);
  return !outermost || outermost->isBeforeInBlock(place);
}

bool Hoister::canMove(Operation *op) {
  return llvm::all_of(op->getOperands(),
                      [&](Value operand) { return canMove(operand); });
}

bool Hoister::canMove(Value value) {
  if (isEarly(value))
    return true;
  Operation *source = value.getDefiningOp();
  if (!source)
    return false;
  if (auto known = movable.find(source); known != movable.end())
    return known->second;
  bool result =
      source->getNumRegions() == 0 && isPure(source) && canMove(source);
  return movable[source] = result;
}

void Hoister::move(Value value) {
  if (isEarly(value))
    return;
  Operation *source = value.getDefiningOp();
  for (Value operand : source->getOperands())
    move(operand);
  source->moveBefore(place);
}

} // namespace weft::kernel
