#include "Levels.h"
#include "weft/Support/Constants.h"
#include "weft/Transforms/Passes.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_MATCHSIGNS
#include "weft/Transforms/Passes.h.inc"
} // namespace weft

namespace weft::transforms {
namespace {

bool isUnsigned(Value bytes) {
  return getTensorType(bytes).getElementType().isUnsignedInteger();
}

/// Bytes of the other signedness, 128 higher or lower.
Value flipSign(ImplicitLocOpBuilder &b, Value bytes) {
  auto own = RankedTensorType::get({}, getTensorType(bytes).getElementType());
  Value sign = ConstantOp::create(b, makeIntegers(own, 0x80));
  Type other = isUnsigned(bytes) ? b.getI8Type()
                                 : b.getIntegerType(8, /*isSigned=*/false);
  return CastOp::create(b, BitwiseXorOp::create(b, bytes, sign), other,
                        Overflow::Wrap);
}

/// The operands are the input, the weights, and their two zero points.
void matchSigns(Operation *product, FoldableValues &foldable) {
  std::vector<double> zeros = readNumbers(foldable, product->getOperand(3));
  bool useUnsigned = isUnsigned(product->getOperand(0));
  if (!zeros.empty() && llvm::all_equal(zeros) &&
      static_cast<int>(zeros[0]) % 128 == 0)
    useUnsigned = isUnsigned(product->getOperand(1)) == (zeros[0] == 0);

  ImplicitLocOpBuilder b(product->getLoc(), product);
  for (unsigned i = 0; i < 4; ++i)
    if (Value bytes = product->getOperand(i); isUnsigned(bytes) != useUnsigned)
      product->setOperand(i, flipSign(b, bytes));
}

struct MatchSigns : impl::MatchSignsBase<MatchSigns> {
  void runOnOperation() override {
    FoldableValues foldable(getOperation());
    for (Operation *op : getOperators(getOperation()))
      if (isa<IntegerConv2DOp, IntegerMatmulOp>(op) &&
          getTensorType(op->getResult(0)).getElementType().isInteger(32))
        matchSigns(op, foldable);
  }
};

} // namespace
} // namespace weft::transforms
