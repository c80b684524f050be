// Rewrites to the forms for which the generator has its best kernels.

#include "weft/Dialect/Operators.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace weft;

/// A convolution with one input channel a group is depthwise.
static LogicalResult useDepthwise(Conv2DOp op, PatternRewriter &rewriter) {
  ArrayRef<int64_t> shape = op.getFilter().getType().getShape();
  if (op.getGroups() == 1 || shape[3] != 1)
    return failure();
  Value planes = ReshapeOp::create(rewriter, op.getLoc(), op.getFilter(),
                                   shape.drop_back());
  Value filter = TransposeOp::create(rewriter, op.getLoc(), planes,
                                     ArrayRef<int64_t>{1, 2, 0});
  rewriter.replaceOpWithNewOp<DepthwiseConv2DOp>(
      op, op.getInput(), filter, op.getBias(), op.getStride(), op.getDilation(),
      op.getPad(), shape[0] / op.getGroups(), op.getSizeRounding());
  return success();
}

/// A convolution reads zeros outside its input anyway.
template <typename Convolution>
static LogicalResult absorbZeroPad(Convolution op, PatternRewriter &rewriter) {
  auto pad = op.getInput().template getDefiningOp<PadOp>();
  // Under ceil_inside, the result's size depends on where the input ends.
  if (!pad || pad.getBorder() != Border::Constant ||
      pad.getBorderValue() != 0 ||
      pad.getInput().getType().getNumElements() == 0 ||
      op.getSizeRounding() == SizeRounding::CeilInside)
    return failure();
  ArrayRef<int64_t> before = pad.getBefore(), after = pad.getAfter();
  if (before[0] || after[0] || before[3] || after[3])
    return failure();
  ArrayRef<int64_t> own = op.getPad();
  rewriter.modifyOpInPlace(op, [&] {
    op.getInputMutable().assign(pad.getInput());
    op.setPad({own[0] + before[1], own[1] + after[1], own[2] + before[2],
               own[3] + after[2]});
  });
  return success();
}

/// A window that is exactly the image is a reduction.
static LogicalResult reduceWholeImage(Pool2DOp op, PatternRewriter &rewriter) {
  Window window = op.getWindow();
  ArrayRef<int64_t> image = op.getInput().getType().getShape().slice(1, 2);
  for (int axis : {0, 1})
    if (window.size[axis] != image[axis] || window.span(axis) != image[axis] ||
        window.padBefore(axis) || window.padAfter(axis))
      return failure();
  if (op.getPooling() == PoolingKind::L2)
    return failure();
  ReductionKind kind = op.getPooling() == PoolingKind::Max
                           ? ReductionKind::Max
                           : ReductionKind::Mean;
  rewriter.replaceOpWithNewOp<ReduceOp>(
      op, op.getInput(), kind, ArrayRef<int64_t>{1, 2}, /*keep_dims=*/true);
  return success();
}

/// Moving only axes of extent 1 leaves the elements in order.
static LogicalResult reshapeUnitAxes(TransposeOp op,
                                     PatternRewriter &rewriter) {
  auto longAxes =
      llvm::filter_to_vector(op.getPermutation(), [&](int64_t axis) {
        return op.getInput().getType().getDimSize(axis) != 1;
      });
  if (!llvm::is_sorted(longAxes))
    return failure();
  rewriter.replaceOpWithNewOp<ReshapeOp>(op, op.getInput(),
                                         op.getType().getShape());
  return success();
}

void Conv2DOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                           MLIRContext *) {
  patterns.add(useDepthwise);
  patterns.add(absorbZeroPad<Conv2DOp>);
}

void DepthwiseConv2DOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                                    MLIRContext *) {
  patterns.add(absorbZeroPad<DepthwiseConv2DOp>);
}

void Pool2DOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                           MLIRContext *) {
  patterns.add(reduceWholeImage);
}

void TransposeOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                              MLIRContext *) {
  patterns.add(reshapeUnitAxes);
}
