#include "weft/Dialect/Kernel/Passes.h"

#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_ELIMINATEDEADCODE
#include "weft/Dialect/Kernel/Passes.h.inc"

namespace {

struct EliminateDeadCodePass
    : impl::EliminateDeadCodeBase<EliminateDeadCodePass> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    if (failed(runRegionDCE(rewriter, getOperation()->getRegions())))
      markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace weft
