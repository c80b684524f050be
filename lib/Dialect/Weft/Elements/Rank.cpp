// Dilation, erosion and the median: filters that choose one of the pixels.

#include "Stencil.h"

using namespace mlir;

namespace weft {

using Scalars = SmallVector<Scalar>;

/// Empty for the whole box.
template <typename Op>
static ArrayRef<int64_t> getHoles(Op op) {
  ArrayRef<int64_t> mask = op.getMask().value_or(ArrayRef<int64_t>());
  return llvm::is_contained(mask, 0) ? mask : ArrayRef<int64_t>();
}

static Scalars readAll(ElementBuilder &b, Stencil stencil,
                       ArrayRef<int64_t> mask, Coords at) {
  Scalars pixels;
  for (int64_t tap : llvm::seq(stencil.countTaps()))
    if (mask.empty() || mask[tap])
      pixels.push_back(stencil.read(b, at, tap));
  return pixels;
}

static Scalar findExtreme(Combiner combiner, ArrayRef<Scalar> pixels) {
  Scalar extreme = pixels.front();
  for (Scalar pixel : pixels.drop_front())
    extreme =
        combiner == Combiner::Max ? extreme.max(pixel) : extreme.min(pixel);
  return extreme;
}

static Value computeExtreme(ElementBuilder &b, Combiner combiner,
                            Stencil stencil, ArrayRef<int64_t> mask) {
  if (stencil.countTaps() - llvm::count(mask, 0) <= kMaxUnrolledTaps)
    return b.compute([&](Coords at) {
      return findExtreme(combiner, readAll(b, stencil, mask, at));
    });
  Type element = getTensorType(stencil.image).getElementType();
  Value table;
  if (!mask.empty())
    table =
        b.table(ArrayRef(llvm::to_vector_of<int32_t>(mask)), b.getI32Type());
  return b.compute([&](Coords at) {
    return b.fold(
        combiner, element, {stencil.height, stencil.width}, [&](Coords tap) {
          Scalar pixel = stencil.read(b, at, tap[0], tap[1]);
          if (!table)
            return pixel;
          Scalar counts = b.read(table, tap[0] * stencil.width + tap[1]) != 0;
          return counts.select(pixel, b.identity(combiner, element));
        });
  });
}

template <typename Op>
static Value buildExtreme(ElementBuilder &b, Op op, Combiner combiner) {
  Stencil box = Stencil::of(op);
  ArrayRef<int64_t> mask = getHoles(op);
  if (mask.empty() && box.height > 1 && box.width > 1)
    box = box.getColumn(computeExtreme(b, combiner, box.getRow(), {}),
                        box.borderValue);
  return computeExtreme(b, combiner, box, mask);
}

Value DilateOp::buildElements(ElementBuilder &b) {
  return buildExtreme(b, *this, Combiner::Max);
}

Value ErodeOp::buildElements(ElementBuilder &b) {
  return buildExtreme(b, *this, Combiner::Min);
}

static Scalar findMedian(Scalar x, Scalar y, Scalar z) {
  Scalar low = x.min(y);
  return low.max(x.max(y).min(z));
}

/// Batcher's odd-even merge sort, less the steps that the median does not need.
static Scalar findMedian(Scalars pixels) {
  size_t count = pixels.size();
  SmallVector<std::pair<size_t, size_t>> exchanges;
  for (size_t run = 1; run < count; run *= 2)
    for (size_t gap = run; gap > 0; gap /= 2)
      for (size_t start = gap % run; start + gap < count; start += 2 * gap)
        for (size_t i = start; i < std::min(start + gap, count - gap); ++i)
          if (i / (2 * run) == (i + gap) / (2 * run))
            exchanges.emplace_back(i, i + gap);

  SmallVector<bool> needed(count);
  needed[count / 2] = true;
  SmallVector<std::pair<bool, bool>> uses;
  for (auto [low, high] : llvm::reverse(exchanges)) {
    uses.emplace_back(needed[low], needed[high]);
    needed[low] = needed[high] = needed[low] || needed[high];
  }
  for (auto [low, high] : exchanges) {
    auto [usesLow, usesHigh] = uses.pop_back_val();
    Scalar x = pixels[low], y = pixels[high];
    if (usesLow)
      pixels[low] = x.min(y);
    if (usesHigh)
      pixels[high] = x.max(y);
  }
  return pixels[count / 2];
}

Value MedianOp::buildElements(ElementBuilder &b) {
  Stencil box = Stencil::of(*this);
  ArrayRef<int64_t> mask = getHoles(*this);
  if (!mask.empty() || box.height != 3 || box.width != 3)
    return b.compute(
        [&](Coords at) { return findMedian(readAll(b, box, mask, at)); });

  // With each row of three sorted, the median of nine is that of the greatest
  // minimum, the middle median and the least maximum.
  auto sortRows = [&](function_ref<Scalar(const Scalars &)> choose) {
    Value rows = b.compute(
        [&](Coords at) { return choose(readAll(b, box.getRow(), {}, at)); });
    return box.getColumn(rows, box.borderValue);
  };
  auto least = [](const Scalars &x) { return findExtreme(Combiner::Min, x); };
  auto middle = [](const Scalars &x) { return findMedian(x[0], x[1], x[2]); };
  auto greatest = [](const Scalars &x) {
    return findExtreme(Combiner::Max, x);
  };
  Stencil lows = sortRows(least), middles = sortRows(middle),
          highs = sortRows(greatest);
  return b.compute([&](Coords at) {
    return middle({greatest(readAll(b, lows, {}, at)),
                   middle(readAll(b, middles, {}, at)),
                   least(readAll(b, highs, {}, at))});
  });
}

} // namespace weft
