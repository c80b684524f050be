#include "Compute.h"

namespace weft::reference {

/// NaN is the greatest.
static bool isLess(const Tensor &tensor, int64_t a, int64_t b) {
  if (!tensor.isFloat())
    return tensor.getInteger(a) < tensor.getInteger(b);
  double x = tensor.getReal(a), y = tensor.getReal(b);
  return x < y || (std::isnan(y) && !std::isnan(x));
}

void compute(ArgReduceOp op, Operands in, Tensor &out) {
  const Tensor &input = in[0];
  AroundAxis shape(input.getShape(), op.getAxis());
  bool greatest = op.getReduction() == ReductionKind::Max, last = op.getLast();
  for (int64_t i = 0; i < out.size(); ++i) {
    auto beats = [&](int64_t first, int64_t second) {
      int64_t a = shape.at(i / shape.inner, first, i % shape.inner);
      int64_t b = shape.at(i / shape.inner, second, i % shape.inner);
      if (std::isnan(input.getReal(a)) || std::isnan(input.getReal(b)))
        return !std::isnan(input.getReal(b));
      return greatest ? isLess(input, b, a) : isLess(input, a, b);
    };
    int64_t best = 0;
    for (int64_t k = 1; k < shape.extent; ++k)
      if (last ? !beats(best, k) : beats(k, best))
        best = k;
    out.setInteger(i, best);
  }
}

/// The indices along one line, in stable order.
static Index sortLine(const Tensor &tensor, const AroundAxis &shape,
                      int64_t before, int64_t after, bool descending) {
  Index order = llvm::to_vector<6>(llvm::seq(shape.extent));
  llvm::stable_sort(order, [&](int64_t a, int64_t b) {
    return isLess(tensor, shape.at(before, descending ? b : a, after),
                  shape.at(before, descending ? a : b, after));
  });
  return order;
}

void compute(ArgSortOp op, Operands in, Tensor &out) {
  AroundAxis source(in[0].getShape(), op.getAxis());
  AroundAxis result(out.getShape(), op.getAxis());
  for (int64_t before = 0; before < source.outer; ++before)
    for (int64_t after = 0; after < source.inner; ++after) {
      Index order = sortLine(in[0], source, before, after, op.getDescending());
      for (int64_t k = 0; k < result.extent; ++k)
        out.setInteger(result.at(before, k, after), order[k]);
    }
}

/// Where the elements of `part` lie in `whole`, with 0 for their coordinate on
/// `axis`.
static Walk walkLines(Shape part, Shape whole, int64_t axis) {
  Index strides = getStrides(whole);
  strides[axis] = 0;
  return {part, strides};
}

void compute(GatherElementsOp op, Operands in, Tensor &out) {
  AroundAxis source(in[0].getShape(), op.getAxis());
  Walk lines = walkLines(out.getShape(), in[0].getShape(), op.getAxis());
  for (int64_t i = 0; i < out.size(); ++i) {
    int64_t index = in[1].getInteger(i);
    index = std::clamp<int64_t>(index < 0 ? index + source.extent : index, 0,
                                source.extent - 1);
    out.copyElement(i, in[0], lines.next() + index * source.inner);
  }
}

static double combine(Update update, double a, double b) {
  if (update == Update::Min || update == Update::Max)
    return update == Update::Min ? minimum(a, b) : maximum(a, b);
  return update == Update::Add ? a + b : a * b;
}

static int64_t combine(Update update, int64_t a, int64_t b) {
  if (update == Update::Min || update == Update::Max)
    return update == Update::Min ? std::min(a, b) : std::max(a, b);
  return update == Update::Add ? std::plus<uint64_t>()(a, b)
                               : std::multiplies<uint64_t>()(a, b);
}

void compute(ScatterOp op, Operands in, Tensor &out) {
  const Tensor &updates = in[2];
  for (int64_t i = 0; i < out.size(); ++i)
    out.copyElement(i, in[0], i);
  AroundAxis result(out.getShape(), op.getAxis());
  Walk lines = walkLines(updates.getShape(), out.getShape(), op.getAxis());
  Walk indices = Walk::broadcast(in[1].getShape(), updates.getShape());
  Update update = op.getUpdate();
  // Floats are rounded once, however many updates meet.
  std::vector<double> totals = getReals(in[0]);
  for (int64_t i = 0; i < updates.size(); ++i) {
    int64_t line = lines.next(), index = in[1].getInteger(indices.next());
    if (index < -result.extent || index >= result.extent)
      continue;
    int64_t at = line + llvm::mod(index, result.extent) * result.inner;
    if (update == Update::Replace) {
      out.copyElement(at, updates, i);
    } else if (out.isFloat()) {
      totals[at] = combine(update, totals[at], updates.getReal(i));
      out.setReal(at, totals[at]);
    } else {
      out.setInteger(
          at, combine(update, out.getInteger(at), updates.getInteger(i)));
    }
  }
}

namespace {
struct Box {
  Box(const Tensor &boxes, int64_t number) {
    for (int axis : {0, 1}) {
      auto a = static_cast<float>(boxes.getReal(4 * number + axis));
      auto b = static_cast<float>(boxes.getReal(4 * number + axis + 2));
      low[axis] = std::min(a, b);
      high[axis] = std::max(a, b);
    }
  }
  float getArea() const { return (high[0] - low[0]) * (high[1] - low[1]); }
  bool overlaps(const Box &other, double iou) const {
    float shared = 1;
    for (int axis : {0, 1})
      shared *= std::max(std::min(high[axis], other.high[axis]) -
                             std::max(low[axis], other.low[axis]),
                         0.0F);
    return shared > 0 && shared / (getArea() + other.getArea() - shared) > iou;
  }

  std::array<float, 2> low, high;
};
} // namespace

void compute(NmsOp op, Operands in, Tensor &out) {
  const Tensor &scores = in[1];
  AroundAxis rows(scores.getShape(), 2);
  int64_t classes = scores.getShape()[1], capacity = op.getCapacity();
  double iou = in[2].getReal(0), least = in[3].getReal(0);
  for (int64_t i = 0; i < out.size(); ++i)
    out.setInteger(i, -1);
  for (int64_t row = 0; row < rows.outer; ++row) {
    std::vector<Box> kept;
    for (int64_t index : sortLine(scores, rows, row, 0, /*descending=*/true)) {
      Box box(in[0], row / classes * rows.extent + index);
      if (std::ssize(kept) < capacity &&
          scores.getReal(rows.at(row, index, 0)) > least &&
          llvm::none_of(kept, [&](Box &k) { return k.overlaps(box, iou); })) {
        out.setInteger(row * capacity + std::ssize(kept), index);
        kept.push_back(box);
      }
    }
  }
}

} // namespace weft::reference
