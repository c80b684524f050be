// Where loads from read-only buffers are issued. To save registers, a driver
// sinks each to its use, where a thread then waits for one after the other.

#include "Shader.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

namespace weft {
namespace {

class Hoister {
public:
  Hoister(Operation *place, const DenseMap<Operation *, int64_t> &loads)
      : place(place), loads(loads) {}

  bool isEarly(Operation *op) const {
    Operation *outermost = place->getBlock()->findAncestorOpInBlock(*op);
    return !outermost || outermost->isBeforeInBlock(place);
  }

  /// Whether `op` needs only early values, and arithmetic on those.
  bool canMove(Operation *op) {
    return llvm::all_of(op->getOperands(), [&](Value operand) {
      Operation *source = operand.getDefiningOp();
      if (isEarly(source))
        return true;
      if (auto known = movable.find(source); known != movable.end())
        return known->second;
      bool result =
          (isMemoryEffectFree(source) || loads.lookup_or(source, 1) == 0) &&
          canMove(source);
      return movable[source] = result;
    });
  }

  void move(Operation *op) {
    if (isEarly(op))
      return;
    for (Value operand : op->getOperands())
      move(operand.getDefiningOp());
    op->moveBefore(place);
  }

private:
  Operation *place;
  const DenseMap<Operation *, int64_t> &loads;
  DenseMap<Operation *, bool> movable;
};

} // namespace

void Shader::pinLoads(function_ref<void()> body) {
  Block *block = builder.getInsertionBlock();
  Block::iterator end = builder.getInsertionPoint();
  Operation *before = end == block->begin() ? nullptr : &*std::prev(end);
  body();
  for (Operation &op : llvm::make_range(
           before ? std::next(before->getIterator()) : block->begin(), end))
    if (safeLoads.lookup(&op) > 0)
      pin(&op);
}

void Shader::hoistLoads(int64_t registers) {
  // The first loads of all come before the first store, loop or barrier.
  Block *block = builder.getInsertionBlock();
  auto place = llvm::find_if(
      *block, [](Operation &op) { return op.getNumResults() == 0; });
  if (place == block->end())
    return;
  SmallVector<Operation *> loads;
  block->walk([&](Operation *op) {
    if (safeLoads.lookup(op) > 0 && !op->use_empty())
      loads.push_back(op);
  });
  Hoister hoister(&*place, safeLoads);
  for (Operation *load : loads)
    if (int64_t size = safeLoads.at(load);
        size <= registers && !hoister.isEarly(load) && hoister.canMove(load)) {
      hoister.move(load);
      pin(load);
      registers -= size;
    }
}

} // namespace weft
