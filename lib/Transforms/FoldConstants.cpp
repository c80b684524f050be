#include "Graph.h"
#include "weft/Reference/Interpreter.h"
#include "weft/Support/Constants.h"
#include "weft/Transforms/Passes.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_FOLDCONSTANTS
#include "weft/Transforms/Passes.h.inc"
} // namespace weft

namespace weft::transforms {
namespace {

/// A reshaped resource needs no bytes of its own.
ElementsAttr shareResource(Value value) {
  auto reshape = value.getDefiningOp<ReshapeOp>();
  auto source =
      reshape ? reshape.getInput().getDefiningOp<ConstantOp>() : nullptr;
  if (!source)
    return {};
  auto resource = dyn_cast<DenseResourceElementsAttr>(source.getValue());
  if (!resource)
    return {};
  return DenseResourceElementsAttr::get(reshape.getType(),
                                        resource.getRawHandle());
}

FailureOr<ElementsAttr> evaluate(Value value) {
  if (ElementsAttr shared = shareResource(value))
    return shared;
  FailureOr<reference::Tensor> tensor = reference::evaluateConstant(value);
  if (failed(tensor))
    return failure();
  RankedTensorType type = tensor->getType();
  ArrayRef<char> bytes = tensor->getBytes();
  int64_t width = getByteWidth(type.getElementType());
  if (bytes.empty() || bytes.drop_front(width) != bytes.drop_back(width))
    return makeConstant(type, bytes);
  ElementsAttr element =
      makeConstant(type.clone(ArrayRef<int64_t>()), bytes.take_front(width));
  return ElementsAttr(cast<DenseElementsAttr>(element).resizeSplat(type));
}

struct FoldConstants : impl::FoldConstantsBase<FoldConstants> {
  void runOnOperation() override {
    eraseUnusedOperators(getOperation());
    FoldableValues foldable(getOperation());
    auto staysInGraph = [&](Operation *user) {
      return user->getNumResults() != 1 ||
             !foldable.contains(user->getResult(0));
    };
    for (Operation *op : getOperators(getOperation())) {
      Value value = op->getResult(0);
      if (isa<ConstantOp>(op) || !foldable.contains(value) ||
          llvm::none_of(value.getUsers(), staysInGraph))
        continue;
      FailureOr<ElementsAttr> elements = evaluate(value);
      if (failed(elements))
        return signalPassFailure();
      OpBuilder builder(op);
      value.replaceAllUsesWith(
          ConstantOp::create(builder, op->getLoc(), *elements));
    }
    eraseUnusedOperators(getOperation());
  }
};

} // namespace
} // namespace weft::transforms
