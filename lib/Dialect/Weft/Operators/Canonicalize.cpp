// Rewrites to the forms for which the generator has its best kernels.

#include "Rules.h"

#include "weft/Dialect/Weft/Layouts.h"
#include "weft/Support/Constants.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace weft;

static ExtentsAttr getExtentsAttr(Builder &builder, ShapeRef shape) {
  return ExtentsAttr::get(builder.getContext(), shape);
}

static std::optional<double> getUniformValue(Value tensor) {
  ElementsAttr constant;
  if (!matchPattern(tensor, m_Constant(&constant)))
    return std::nullopt;
  return getSplatNumber(constant);
}

/// A convolution with one input channel a group is depthwise.
template <typename Convolution, typename Depthwise>
static LogicalResult useDepthwise(Convolution op, PatternRewriter &rewriter) {
  ArrayRef<int64_t> shape = op.getFilter().getType().getShape();
  if (!hasKnownShapes(op) || op.getGroups() == 1 || shape[3] != 1 ||
      !hasDefaultLayouts(op))
    return failure();
  Value planes = ReshapeOp::create(rewriter, op.getLoc(), op.getFilter(),
                                   shape.drop_back());
  SmallVector<Value> operands(op->getOperands());
  operands[1] = TransposeOp::create(rewriter, op.getLoc(), planes,
                                    ArrayRef<int64_t>{1, 2, 0});
  NamedAttrList attributes(op->getAttrDictionary());
  attributes.erase(op.getGroupsAttrName());
  attributes.erase(op.getFilterLayoutAttrName());
  attributes.set("depth_multiplier",
                 rewriter.getI64IntegerAttr(shape[0] / op.getGroups()));
  rewriter.replaceOpWithNewOp<Depthwise>(op, op->getResultTypes(), operands,
                                         attributes.getAttrs());
  return success();
}

/// A convolution reads zeros, or its zero point, outside its input anyway.
template <typename Convolution>
static LogicalResult absorbZeroPad(Convolution op, PatternRewriter &rewriter) {
  auto pad = getProducer<PadOp>(op.getInput());
  std::optional<double> zero = 0;
  if constexpr (requires { op.getInputZero(); })
    zero = getUniformValue(op.getInputZero());
  // Under ceil_inside, the result's size depends on where the input ends.
  if (!pad || !hasKnownShapes(op) || pad.getBorder() != Border::Constant ||
      pad.getBorderValue() != zero || !hasDefaultLayouts(op) ||
      isEmpty(shapeOf(pad.getInput())) || op->hasAttr(kRowTermsAttribute) ||
      op.getSizeRounding() == SizeRounding::CeilInside)
    return failure();
  ArrayRef<int64_t> before = pad.getBefore(), after = pad.getAfter();
  if (ShapedType::isDynamicShape(before) || ShapedType::isDynamicShape(after) ||
      before[0] || after[0] || before[3] || after[3])
    return failure();
  ArrayRef<int64_t> own = op.getPad();
  rewriter.modifyOpInPlace(op, [&] {
    op.getInputMutable().assign(pad.getInput());
    op.setPad({own[0] + before[1], own[1] + after[1], own[2] + before[2],
               own[3] + after[2]});
  });
  return success();
}

/// As a bias, a constant vector joins the zero points' constant term.
template <typename Product>
static LogicalResult absorbBias(Product op, PatternRewriter &rewriter) {
  auto add = op->hasOneUse() ? dyn_cast<AddOp>(*op->user_begin()) : nullptr;
  if (!add || !hasKnownShapes(op) || !hasKnownShapes(add) || op.getBias() ||
      !hasDefaultLayouts(op))
    return failure();
  Value bias = add.getLhs() == op ? add.getRhs() : add.getLhs();
  if (!matchPattern(bias, m_Constant()) ||
      shapeOf(bias) != Shape{shapeOf(op.getType()).back()})
    return failure();
  rewriter.setInsertionPoint(add);
  auto biased = cast<Product>(rewriter.clone(*op));
  rewriter.modifyOpInPlace(biased,
                           [&] { biased.getBiasMutable().assign(bias); });
  rewriter.replaceOp(add, biased);
  return success();
}

/// A window that is exactly the image is a reduction.
static LogicalResult reduceWholeImage(Pool2DOp op, PatternRewriter &rewriter) {
  if (!hasKnownShapes(op) || !hasDefaultLayouts(op))
    return failure();
  Window window = op.getWindow();
  Shape image = shapeOf(op.getInput());
  for (int axis : {0, 1})
    if (window.size[axis] != image[1 + axis] ||
        window.span(axis) != image[1 + axis] || window.padBefore(axis) ||
        window.padAfter(axis))
      return failure();
  PoolingKind pooling = op.getPooling();
  if (pooling == PoolingKind::L2 || (pooling == PoolingKind::Avg &&
                                     op.getType().getElementType().isInteger()))
    return failure();
  ReductionKind kind = pooling == PoolingKind::Max   ? ReductionKind::Max
                       : pooling == PoolingKind::Sum ? ReductionKind::Sum
                                                     : ReductionKind::Mean;
  rewriter.replaceOpWithNewOp<ReduceOp>(
      op, op.getInput(), kind, ArrayRef<int64_t>{1, 2}, /*keep_dims=*/true);
  return success();
}

/// Moving only axes of extent 1 leaves the elements in order.
static LogicalResult reshapeUnitAxes(TransposeOp op,
                                     PatternRewriter &rewriter) {
  if (!hasKnownShapes(op))
    return failure();
  auto longAxes =
      llvm::filter_to_vector(op.getPermutation(), [&](int64_t axis) {
        return extentOf(op.getInput(), axis) != 1;
      });
  if (!llvm::is_sorted(longAxes))
    return failure();
  rewriter.replaceOpWithNewOp<ReshapeOp>(
      op, op.getInput(), getExtentsAttr(rewriter, shapeOf(op.getType())));
  return success();
}

/// In a dense block, each concatenation adds a part to the one before. Saying
/// so lets fusion store one and read it in place of all its parts.
static LogicalResult extendShorter(ConcatOp op, PatternRewriter &rewriter) {
  if (!hasKnownShapes(op))
    return failure();
  OperandRange parts = op.getInputs();
  for (Operation *user : parts.front().getUsers()) {
    auto other = dyn_cast<ConcatOp>(user);
    size_t count = user->getNumOperands();
    if (!other || !hasKnownShapes(other) || count < 2 ||
        count >= parts.size() || other.getAxis() != op.getAxis() ||
        other->getBlock() != op->getBlock() ||
        !llvm::equal(other.getInputs(), parts.take_front(count)) ||
        !other->isBeforeInBlock(op))
      continue;
    rewriter.modifyOpInPlace(op, [&] {
      op.getInputsMutable().slice(0, count).assign(other.getResult());
    });
    return success();
  }
  return failure();
}

/// Whether `slice` takes all of its input but for a run along `axis`.
static bool cutsOnly(SliceOp slice, int64_t axis) {
  Shape whole = shapeOf(slice.getInput()), size = shapeOf(slice.getType());
  whole[axis] = size[axis];
  return size == whole && llvm::count(slice.getStep(), 1) == std::ssize(whole);
}

/// A tensor's end and then its start, as a shifted window has them, are a slice
/// of the tensor repeated. That takes one read, and no choice between two.
static LogicalResult sliceRepetition(ConcatOp op, PatternRewriter &rewriter) {
  constexpr int64_t kMaxRank = 8, kMaxElements = int64_t{1} << 28;
  if (!hasKnownShapes(op) || op.getInputs().size() != 2)
    return failure();
  auto end = getProducer<SliceOp>(op.getInputs()[0]);
  auto start = getProducer<SliceOp>(op.getInputs()[1]);
  int64_t axis = op.getAxis();
  RankedTensorType type = op.getType();
  if (!end || !start || end.getInput() != start.getInput() ||
      end.getInput().getType() != type || !cutsOnly(end, axis) ||
      !cutsOnly(start, axis) || start.getStartAttr().getExtents()[axis] != 0 ||
      end.getStartAttr().getExtents()[axis] != extentOf(start, axis) ||
      type.getRank() > kMaxRank ||
      !product(shapeOf(type)).isAtMost(kMaxElements))
    return failure();
  Location loc = op.getLoc();
  Shape apart = shapeOf(type), joined = apart;
  apart.insert(apart.begin() + axis, 1);
  Value twice = ReshapeOp::create(rewriter, loc, end.getInput(),
                                  getExtentsAttr(rewriter, apart));
  apart[axis] = 2;
  twice = BroadcastOp::create(rewriter, loc, twice,
                              getExtentsAttr(rewriter, apart));
  joined[axis] *= 2;
  twice =
      ReshapeOp::create(rewriter, loc, twice, getExtentsAttr(rewriter, joined));
  rewriter.replaceOpWithNewOp<SliceOp>(op, twice, end.getStartAttr(),
                                       getExtentsAttr(rewriter, shapeOf(type)),
                                       end.getStepAttr());
  return success();
}

/// A tensor that is reshaped only to have another added, as a window's scores
/// are for their mask, keeps its shape. The other takes that shape instead.
static LogicalResult addInFirstShape(ReshapeOp op, PatternRewriter &rewriter) {
  auto add = getProducer<AddOp>(op.getInput());
  auto first = add ? getProducer<ReshapeOp>(add.getLhs()) : nullptr;
  if (!first || !add->hasOneUse() || first.getType() != add.getType() ||
      first.getInput().getType() != op.getType() ||
      product(shapeOf(add.getRhs())).getTypical() >=
          product(shapeOf(op.getType())).getTypical())
    return failure();
  Value other =
      BroadcastOp::create(rewriter, add.getLoc(), add.getRhs(),
                          getExtentsAttr(rewriter, shapeOf(add.getType())));
  other = ReshapeOp::create(rewriter, add.getLoc(), other, op.getShapeAttr());
  rewriter.replaceOp(op, AddOp::create(rewriter, add.getLoc(), op.getType(),
                                       ValueRange{first.getInput(), other},
                                       add->getAttrs()));
  return success();
}

void ConcatOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                           MLIRContext *) {
  patterns.add(extendShorter);
  patterns.add(sliceRepetition);
}

void Conv2DOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                           MLIRContext *) {
  patterns.add(useDepthwise<Conv2DOp, DepthwiseConv2DOp>);
  patterns.add(absorbZeroPad<Conv2DOp>);
}

void DepthwiseConv2DOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                                    MLIRContext *) {
  patterns.add(absorbZeroPad<DepthwiseConv2DOp>);
}

void IntegerConv2DOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                                  MLIRContext *) {
  patterns.add(useDepthwise<IntegerConv2DOp, IntegerDepthwiseConv2DOp>);
  patterns.add(absorbZeroPad<IntegerConv2DOp>);
  patterns.add(absorbBias<IntegerConv2DOp>);
}

void IntegerDepthwiseConv2DOp::getCanonicalizationPatterns(
    RewritePatternSet &patterns, MLIRContext *) {
  patterns.add(absorbZeroPad<IntegerDepthwiseConv2DOp>);
  patterns.add(absorbBias<IntegerDepthwiseConv2DOp>);
}

void IntegerMatmulOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                                  MLIRContext *) {
  patterns.add(absorbBias<IntegerMatmulOp>);
}

void Pool2DOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                           MLIRContext *) {
  patterns.add(reduceWholeImage);
}

void ReshapeOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                            MLIRContext *) {
  patterns.add(addInFirstShape);
}

void TransposeOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                              MLIRContext *) {
  patterns.add(reshapeUnitAxes);
}
