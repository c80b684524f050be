// A kernel's kind is checked only for the shape that later passes take apart.

#include "weft/Dialect/Element/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;

namespace weft {

ReductionOp ComputeOp::getSoleReduction() {
  auto reductions = getOps<ReductionOp>();
  if (!llvm::hasSingleElement(reductions))
    return {};
  ReductionOp reduction = *reductions.begin();
  return reduction.getNumResults() == 1 ? reduction : nullptr;
}

Operation *ComputeOp::getSummedProduct() {
  ReductionOp sum = getSoleReduction();
  Operation *term = sum ? sum.getTerm().getDefiningOp() : nullptr;
  return isa_and_nonnull<arith::MulFOp, arith::MulIOp>(term) && sum.isSum()
             ? term
             : nullptr;
}

ComputeOp KernelOp::getCompute(int64_t number) {
  for (ComputeOp compute : getOps<ComputeOp>())
    if (number-- == 0)
      return compute;
  return {};
}

static bool suits(ContractionAttr kind, ComputeOp root) {
  Shape shape = root.getExtents();
  llvm::SmallBitVector listed(shape.size());
  for (DenseI64ArrayAttr axes : {kind.getBatch(), kind.getM(), kind.getN()})
    for (int64_t axis : axes.asArrayRef()) {
      if (axis < 0 || axis >= std::ssize(shape) || listed[axis])
        return false;
      listed.set(axis);
    }
  return root.getSummedProduct() &&
         llvm::all_of(llvm::seq(shape.size()), [&](size_t axis) {
           return listed[axis] || shape[axis] == 1;
         });
}

static bool multipliesReads(ComputeOp compute) {
  Operation *product = compute ? compute.getSummedProduct() : nullptr;
  return product && compute.getRank() >= 2 &&
         llvm::all_of(product->getOperands(), [](Value factor) {
           return factor.getDefiningOp<ReadOp>() != nullptr;
         });
}

static bool suits(Attribute kind, KernelOp kernel, ComputeOp root) {
  if (auto contraction = dyn_cast<ContractionAttr>(kind))
    return suits(contraction, root);
  if (auto attention = dyn_cast<AttentionAttr>(kind))
    return multipliesReads(root) &&
           multipliesReads(kernel.getCompute(attention.getScores())) &&
           kernel.getCompute(attention.getLogits()) &&
           root.getExtents().back().isConstant() &&
           isConstant(kernel.getCompute(attention.getScores())
                          .getSoleReduction()
                          .getBox());
  ReductionOp reduction = root.getSoleReduction();
  if (!reduction || root.getRank() == 0)
    return false;
  if (isa<ChoiceAttr>(kind))
    return reduction.getTerm().getDefiningOp<ChooseOp>();
  auto term = reduction.getTerm().getDefiningOp<arith::SelectOp>();
  return term && term.getCondition().getDefiningOp<arith::CmpIOp>() &&
         root.getExtents().back().isConstant();
}

LogicalResult KernelOp::verifyRegions() {
  Attribute kind = getKindAttr();
  if (kind && (!getRoot() || !suits(kind, *this, getRoot())))
    return emitOpError("does not have the form of a ") << kind;
  return success();
}

} // namespace weft
