#include "weft/Dialect/Kernel/Ops.h"
#include "weft/Dialect/Kernel/Passes.h"
#include "weft/Dialect/Program/Bindings.h"
#include "weft/Dialect/Program/Ops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_BINDEXTENTS
#include "weft/Dialect/Kernel/Passes.h.inc"

using namespace kernel;

namespace {

/// What a kernel finds in its uniform buffer.
struct Uniforms {
  Shape parameters, divisors;
};

Uniforms bindExtents(ArrayRef<FuncOp> functions, unsigned binding) {
  Uniforms uniforms;
  SmallVector<Operation *> ops;
  for (FuncOp function : functions)
    function.walk([&](ExtentOp op) {
      uniforms.parameters.push_back(op.getExtent());
      ops.push_back(op);
    });
  for (FuncOp function : functions)
    function.walk([&](DivisorOp op) {
      uniforms.divisors.push_back(op.getExtent());
      ops.push_back(op);
    });
  size_t count = uniforms.parameters.size() + 2 * uniforms.divisors.size();
  unsigned number = 0;
  for (Operation *op : ops) {
    OpBuilder builder(op);
    for (Value word : op->getResults())
      word.replaceAllUsesWith(ParameterOp::create(
          builder, op->getLoc(), word.getType(), binding, number++, count));
    op->erase();
  }
  return uniforms;
}

struct BindExtentsPass : impl::BindExtentsBase<BindExtentsPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    DenseMap<FuncOp, Uniforms> bound;
    for (auto program : getOperation().getOps<func::FuncOp>())
      for (DispatchOp dispatch : program.getOps<DispatchOp>()) {
        auto function = symbols.lookup<FuncOp>(dispatch.getKernel());
        if (!function)
          continue;
        auto [known, isNew] = bound.try_emplace(function);
        if (isNew) {
          SmallVector<FuncOp> functions = {function};
          for (const DispatchOp::Variant &variant : dispatch.listVariants())
            if (auto other = symbols.lookup<FuncOp>(variant.kernel.getAttr()))
              functions.push_back(other);
          known->second = bindExtents(functions, BindingLayout(dispatch).count);
        }
        if (!known->second.parameters.empty())
          dispatch.setParameters(known->second.parameters);
        if (!known->second.divisors.empty())
          dispatch.setDivisors(known->second.divisors);
      }
  }
};

} // namespace
} // namespace weft
