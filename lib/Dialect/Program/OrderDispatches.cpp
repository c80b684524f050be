#include "weft/Dialect/Program/Ops.h"
#include "weft/Dialect/Program/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_ORDERDISPATCHES
#include "weft/Dialect/Program/Passes.h.inc"

namespace {
struct OrderDispatchesPass : impl::OrderDispatchesBase<OrderDispatchesPass> {
  void runOnOperation() override {
    auto dispatches = llvm::to_vector(getOperation().getOps<DispatchOp>());
    // The dispatches on the longest chain that ends at each, itself included.
    DenseMap<Operation *, unsigned> depths;
    for (DispatchOp dispatch : dispatches) {
      unsigned depth = 0;
      for (Value input : dispatch.getInputs())
        depth = std::max(depth, depths.lookup(input.getDefiningOp()));
      depths[dispatch] = depth + 1;
    }
    llvm::stable_sort(dispatches, [&](Operation *a, Operation *b) {
      return depths.at(a) < depths.at(b);
    });

    unsigned previous = 1;
    for (DispatchOp dispatch : dispatches) {
      dispatch->moveBefore(dispatch->getBlock()->getTerminator());
      unsigned depth = depths.at(dispatch);
      dispatch.setBarrier(depth != std::exchange(previous, depth));
    }
  }
};
} // namespace

} // namespace weft
