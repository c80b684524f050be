// In element code, each end of a band is `position >= 0 ? logit : -infinity`.

#include "weft/Analysis/Access.h"
#include "weft/Analysis/Attention.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace weft {

static Index getDiagonal(ArrayRef<Index> at) {
  return at.back() - at[at.size() - 2];
}

Band Band::of(ComputeOp logits) {
  IndexContext indices;
  Point at = indices.makePoint(logits.getExtents());
  Band band;
  for (auto choice = logits.getElement().getDefiningOp<arith::SelectOp>();
       choice && matchPattern(choice.getFalseValue(), m_NegInfFloat());
       choice = choice.getTrueValue().getDefiningOp<arith::SelectOp>()) {
    auto test = choice.getCondition().getDefiningOp<arith::CmpIOp>();
    auto position = test ? test.getLhs().getDefiningOp<PositionOp>() : nullptr;
    if (!position || test.getPredicate() != arith::CmpIPredicate::sge ||
        !matchPattern(test.getRhs(), m_Zero()))
      break;
    Index margin = locatePosition(position, at);
    if (Index first = getDiagonal(at) - margin; first.isUniform())
      band.first = first.getOffset();
    else if (Index last = getDiagonal(at) + margin; last.isUniform())
      band.last = last.getOffset();
  }
  return band;
}

void Band::applyTo(ComputeOp logits) const {
  IndexContext indices;
  Point at = indices.makePoint(logits.getExtents());
  OpOperand &element = logits.getBody()->back().getOpOperand(0);
  ImplicitLocOpBuilder b(logits.getLoc(), element.getOwner());
  auto hideUnless = [&](const Index &margin) {
    auto position = PositionOp::create(b, b.getI32Type(), ValueRange(),
                                       b.getConstantAffineMap(0));
    setCoordinates(position, margin, at,
                   llvm::to_vector_of<Value>(logits.getBody()->getArguments()));
    Value zero = arith::ConstantOp::create(b, b.getI32IntegerAttr(0));
    Value isSeen =
        arith::CmpIOp::create(b, arith::CmpIPredicate::sge, position, zero);
    Value hidden = arith::ConstantOp::create(b, b.getF32FloatAttr(-INFINITY));
    element.set(arith::SelectOp::create(b, isSeen, element.get(), hidden));
  };
  if (first)
    hideUnless(getDiagonal(at) - *first);
  if (last)
    hideUnless(Index(*last) - getDiagonal(at));
}

} // namespace weft
