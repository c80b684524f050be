#include "Compute.h"

namespace weft::reference {

static void copyAlong(Walk source, const Tensor &input, Tensor &out) {
  for (int64_t i = 0; i < out.size(); ++i)
    out.copyElement(i, input, source.next());
}

void compute(RangeOp op, Operands, Tensor &out) {
  for (int64_t i = 0; i < out.size(); ++i)
    out.setInteger(i, op.getStart()[0] + i * op.getStep());
}

void compute(TransposeOp op, Operands in, Tensor &out) {
  Index inputStrides = getStrides(in[0].getShape()), strides;
  for (int64_t axis : op.getPermutation())
    strides.push_back(inputStrides[axis]);
  copyAlong(Walk(out.getShape(), strides), in[0], out);
}

void compute(SliceOp op, Operands in, Tensor &out) {
  Index strides = getStrides(in[0].getShape());
  int64_t first = 0;
  for (auto [stride, start, size, step] :
       llvm::zip_equal(strides, op.getStart(), op.getSize(), op.getStep())) {
    first += start * stride;
    // A step that is never taken may be large enough to overflow.
    stride *= size > 1 ? step : 0;
  }
  copyAlong(Walk(out.getShape(), strides, first), in[0], out);
}

void compute(BroadcastOp, Operands in, Tensor &out) {
  copyAlong(Walk::broadcast(in[0].getShape(), out.getShape()), in[0], out);
}

std::optional<int64_t> applyBorder(Border border, int64_t at, int64_t extent) {
  if (at >= 0 && at < extent)
    return at;
  if (border == Border::Constant)
    return std::nullopt;
  if (border != Border::Reflect101 || extent == 1)
    return at < 0 ? 0 : extent - 1;
  int64_t period = 2 * (extent - 1);
  int64_t phase = std::abs(at) % period;
  return phase < extent ? phase : period - phase;
}

void compute(PadOp op, Operands in, Tensor &out) {
  Shape shape = in[0].getShape(), before = op.getBefore();
  Border border = op.getBorder();
  Literal constant = op.getBorderValue();
  auto findSource = [&](Shape index) -> std::optional<int64_t> {
    int64_t position = 0;
    for (auto [at, added, extent] : llvm::zip_equal(index, before, shape)) {
      std::optional<int64_t> inside = applyBorder(border, at - added, extent);
      if (!inside)
        return std::nullopt;
      position = position * extent + *inside;
    }
    return position;
  };
  Walk result(out.getShape(), getStrides(out.getShape()));
  for (int64_t i = 0; i < out.size(); ++i, result.next()) {
    if (std::optional<int64_t> source = findSource(result.getIndex()))
      out.copyElement(i, in[0], *source);
    else
      out.setLiteral(i, constant);
  }
}

void compute(ConcatOp op, Operands in, Tensor &out) {
  Index strides = getStrides(out.getShape());
  int64_t axis = op.getAxis(), start = 0;
  for (const Tensor &part : in) {
    Walk destination(part.getShape(), strides, start * strides[axis]);
    for (int64_t i = 0; i < part.size(); ++i)
      out.copyElement(destination.next(), part, i);
    start += part.getShape()[axis];
  }
}

void compute(GatherOp op, Operands in, Tensor &out) {
  const Tensor &input = in[0], &indices = in[1];
  AroundAxis source(input.getShape(), op.getAxis());
  int64_t at = 0;
  for (int64_t before = 0; before < source.outer; ++before) {
    for (int64_t i = 0; i < indices.size(); ++i) {
      int64_t index = indices.getInteger(i);
      if (index < 0)
        index += source.extent;
      index = std::clamp<int64_t>(index, 0, source.extent - 1);
      for (int64_t after = 0; after < source.inner; ++after)
        out.copyElement(at++, input, source.at(before, index, after));
    }
  }
}

} // namespace weft::reference
