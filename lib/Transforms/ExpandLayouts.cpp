#include "Graph.h"
#include "weft/Dialect/GraphInterfaces.h"
#include "weft/Transforms/Passes.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_EXPANDLAYOUTS
#include "weft/Transforms/Passes.h.inc"
} // namespace weft

namespace weft::transforms {
namespace {

struct ExpandLayouts : impl::ExpandLayoutsBase<ExpandLayouts> {
  void runOnOperation() override {
    for (Operation *op : getOperators(getOperation())) {
      auto layout = dyn_cast<LayoutOpInterface>(op);
      ImplicitLocOpBuilder b(op->getLoc(), op);
      if (Value expanded = layout ? layout.expandLayouts(b) : Value()) {
        op->getResult(0).replaceAllUsesWith(expanded);
        op->erase();
      }
    }
  }
};

} // namespace
} // namespace weft::transforms
