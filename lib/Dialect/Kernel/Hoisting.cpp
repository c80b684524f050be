#include "Hoisting.h"
#include "weft/Dialect/Kernel/Ops.h"

using namespace mlir;

namespace weft::kernel {

int64_t countRegisters(Operation *load) {
  auto fragment = dyn_cast<FragmentLoadOp>(load);
  if (!fragment)
    return countBytes(load->getResult(0).getType()) / kWordBytes;
  FragmentType type = fragment.getType();
  int64_t words = type.getRows() * type.getColumns() *
                  countBytes(type.getElementType()) / kWordBytes;
  int64_t lanes = load->getParentOfType<FuncOp>().getSubgroupSize();
  // Without a stride every row is the same, and lanes hold fewer.
  return std::max<int64_t>(
      words / std::max<int64_t>(lanes, 1) / (fragment.getStride() ? 1 : 2), 1);
}

void setPinned(Operation *access, bool pinned) {
  if (auto words = dyn_cast<LoadOp>(access))
    words.setPinned(pinned);
  else if (auto fragment = dyn_cast<FragmentLoadOp>(access))
    fragment.setPinned(pinned);
}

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
