#include "FixedPoint.h"
#include "IntegerProduct.h"
#include "weft/Dialect/Operators.h"
#include "weft/Dialect/Weft/Layouts.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace weft {

/// The input's row (axis 0) or column under a tap of an output's window.
static Coord locateTap(const Window &window, int axis, Coord output,
                       Coord tap) {
  return output * window.stride[axis] + tap * window.dilation[axis] -
         window.padBefore(axis);
}

static SmallVector<Coord> locateTap(const Window &window, Coords at, Coords tap,
                                    Coord channel) {
  return {at[0], locateTap(window, 0, at[1], tap[0]),
          locateTap(window, 1, at[2], tap[1]), channel};
}

static bool refusesLayouts(Operation *op) {
  if (hasDefaultLayouts(op))
    return false;
  op->emitOpError("needs its default layouts here: run --weft-expand-layouts");
  return true;
}

/// A view of the input, with each window's row of `terms` as its channels.
static Value unfoldRows(ElementBuilder &b, Conv2DOp op, int64_t terms) {
  Shape shape = shapeOf(op.getType());
  int64_t channels = extentOf(op.getInput(), 3).getConstant();
  shape[1] = extentOf(op.getInput(), 1);
  shape[3] = terms;
  return b.compute(
      getTensorType(shape, op.getType().getElementType()), [&](Coords at) {
        Coord column =
            locateTap(op.getWindow(), 1, at[2], at[3].floorDiv(channels));
        return b.read(op.getInput(), {at[0], at[1], column, at[3] % channels});
      });
}

Value Conv2DOp::buildElements(ElementBuilder &b) {
  if (refusesLayouts(*this))
    return {};
  Window window = getWindow();
  ArrayRef<int64_t> taps = getFilter().getType().getShape().drop_front();
  // The group is an axis of its own, so that each group is a matrix product.
  Shape shape = shapeOf(getType());
  int64_t filtersPerGroup = shape.back().getConstant() / getGroups();
  shape.back() = filtersPerGroup;
  bool grouped = getGroups() > 1;
  if (grouped)
    shape.insert(shape.begin() + 3, getGroups());

  Value rows;
  if (auto terms = (*this)->getAttrOfType<IntegerAttr>(kRowTermsAttribute))
    rows = unfoldRows(b, *this, terms.getInt());

  RankedTensorType type = getTensorType(shape, getType().getElementType());
  Value result = b.compute(type, [&](Coords at) {
    Coord group = grouped ? at[3] : b.coord(0);
    Coord filter = group * filtersPerGroup + at.back();
    Scalar sum = b.sum(taps, [&](Coords tap) {
      SmallVector<Coord> source =
          locateTap(window, at, tap, group * taps[2] + tap[2]);
      if (rows)
        source = {at[0], source[1], at[2], tap[1] * taps[2] + tap[2]};
      Scalar pixel = b.read(rows ? rows : getInput(), source, Border::Constant);
      return pixel * b.read(getFilter(), {filter, tap[0], tap[1], tap[2]});
    });
    return getBias() ? sum + b.read(getBias(), filter) : sum;
  });
  return grouped ? b.reshape(result, getType()) : result;
}

Value DepthwiseConv2DOp::buildElements(ElementBuilder &b) {
  if (refusesLayouts(*this))
    return {};
  Window window = getWindow();
  return b.compute([&](Coords at) {
    Coord channel = at[3].floorDiv(getDepthMultiplier());
    Scalar sum = b.sum(window.size, [&](Coords tap) {
      Scalar pixel = b.read(getInput(), locateTap(window, at, tap, channel),
                            Border::Constant);
      return pixel * b.read(getFilter(), {tap[0], tap[1], at[3]});
    });
    return getBias() ? sum + b.read(getBias(), at[3]) : sum;
  });
}

Value IntegerConv2DOp::buildElements(ElementBuilder &b) {
  if (refusesLayouts(*this))
    return {};
  Window window = getWindow();
  Shape filter = shapeOf(getFilter());
  return buildIntegerProduct(
      b, *this,
      {.taps = ShapeRef(filter).drop_front(),
       .channels = filter.front(),
       .groups = getGroups(),
       .readInput =
           [&](Coords at, Coords tap, Scalar zero) {
             Coord channel =
                 getGroups() > 1 ? at[3] * b.coord(filter[3]) + tap[2] : tap[2];
             return b.readOr(getInput(), locateTap(window, at, tap, channel),
                             zero);
           },
       .readWeight =
           [&](Coords at, Coords tap) {
             return b.read(getFilter(), {at.back(), tap[0], tap[1], tap[2]});
           }});
}

Value IntegerDepthwiseConv2DOp::buildElements(ElementBuilder &b) {
  if (refusesLayouts(*this))
    return {};
  Window window = getWindow();
  Shape filter = shapeOf(getFilter());
  return buildIntegerProduct(
      b, *this,
      {.taps = ShapeRef(filter).drop_back(),
       .channels = filter.back(),
       .tapStride = filter.back(),
       .sharesInputs = false,
       .readInput =
           [&](Coords at, Coords tap, Scalar zero) {
             Coord channel = at[3].floorDiv(getDepthMultiplier());
             return b.readOr(getInput(), locateTap(window, at, tap, channel),
                             zero);
           },
       .readWeight =
           [&](Coords at, Coords tap) {
             return b.read(getFilter(), {tap[0], tap[1], at.back()});
           }});
}

/// How many taps of an output's window count toward its mean, along one axis.
static Scalar countTaps(ElementBuilder &b, Pool2DOp op, int axis, Coord output,
                        Type type) {
  Window window = op.getWindow();
  int64_t begin = 0;
  Extent end = extentOf(op.getInput(), axis + 1);
  if (!op.getExcludePadding()) {
    begin -= window.padBefore(axis);
    end += window.padAfter(axis);
  }
  auto size = static_cast<double>(window.size[axis]);
  Extent reach = (extentOf(op, axis + 1) - 1) * window.stride[axis] +
                 window.span(axis) - window.padBefore(axis);
  if (begin <= -window.padBefore(axis) && reach.isAtMost(end))
    return b.constant(size, type);
  Coord start = locateTap(window, axis, output, b.coord(0));
  auto tapsBefore = [&](const Extent &limit) {
    return b.position((-start + b.coord(limit)).ceilDiv(window.dilation[axis]))
        .clamp(0, size);
  };
  Scalar last = tapsBefore(end);
  return (last - tapsBefore(begin)).saturate(type);
}

Value Pool2DOp::buildElements(ElementBuilder &b) {
  if (refusesLayouts(*this))
    return {};
  Window window = getWindow();
  Type element = getType().getElementType(), sums = element;
  PoolingKind pooling = getPooling();
  bool squares = pooling == PoolingKind::L2;
  Combiner combiner =
      pooling == PoolingKind::Max ? Combiner::Max : Combiner::Add;
  if (pooling == PoolingKind::Avg && element.isInteger())
    sums = getSumType(b, getBounds(element), window.size[0] * window.size[1]);
  return b.compute([&](Coords at) {
    Scalar total = b.fold(combiner, sums, window.size, [&](Coords tap) {
      Scalar pixel = b.readOr(getInput(), locateTap(window, at, tap, at[3]),
                              b.identity(combiner, element));
      return squares           ? pixel * pixel
             : sums == element ? pixel
                               : pixel.wrap(sums);
    });
    if (pooling == PoolingKind::Max)
      return total;
    if (pooling == PoolingKind::Sum)
      return total.wrap(element);
    Type held = getValueType(sums);
    Scalar rows = countTaps(b, *this, 0, at[1], held);
    Scalar count = rows * countTaps(b, *this, 1, at[2], held);
    if (total.isFloat())
      return squares ? (total / count).apply<math::SqrtOp>() : total / count;
    Scalar size = (total.abs() + count / count.like(2)) / count;
    return (total < 0).select(-size, size).wrap(b.getI32Type());
  });
}

Value ConvertLayoutOp::buildElements(ElementBuilder &b) {
  return b.compute([&](Coords at) {
    return b.read(getInput(),
                  applyPermutation(
                      at, getPermutation(getResultLayout(), getInputLayout())));
  });
}

} // namespace weft
