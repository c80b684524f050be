#include "Compute.h"

namespace weft::reference {

static Shape getSpatialShape(const Tensor &tensor) {
  return tensor.getShape().drop_front().drop_back();
}

/// Calls `visit(dense, tap, sparse)` with row-major numbers, for each tap and
/// each pixel of `dense`. `sparse` is the pixel that they meet, if any.
template <typename Op, typename Visit>
static void forEachMeeting(Op op, Shape dense, Shape window, Shape sparse,
                           Visit visit) {
  Shape stride = op.getStride(), dilation = op.getDilation(), pad = op.getPad();
  Walk pixels(dense, getStrides(dense)), taps(window, getStrides(window));
  for (int64_t pixel = 0; pixel < countElements(dense); ++pixel, pixels.next())
    for (int64_t tap = 0; tap < countElements(window); ++tap, taps.next()) {
      int64_t met = 0;
      bool inside = true;
      for (size_t axis = 0; axis < sparse.size() && inside; ++axis) {
        int64_t at = pixels.getIndex()[axis] * stride[axis] +
                     taps.getIndex()[axis] * dilation[axis] - pad[2 * axis];
        inside = at >= 0 && at < sparse[axis];
        met = met * sparse[axis] + at;
      }
      visit(pixel, tap, inside ? std::optional(met) : std::nullopt);
    }
}

template <typename Op>
static void convolve(Op op, Operands in, Tensor &out, bool transposed) {
  std::vector<double> input = getReals(in[0]), filter = getReals(in[1]);
  Shape from = getSpatialShape(in[0]), to = getSpatialShape(out);
  Shape window = getSpatialShape(in[1]);
  AroundAxis source(
      {in[0].getShape()[0], countElements(from), in[0].getShape().back()}, 1);
  AroundAxis result({source.outer, countElements(to), out.getShape().back()},
                    1);
  AroundAxis weights(
      {result.inner, countElements(window), in[1].getShape().back()}, 1);
  int64_t filtersPerGroup = result.inner / op.getGroups();

  std::vector<double> sums(out.size());
  const std::vector<double> padding(weights.inner);
  auto add = [&](std::optional<int64_t> pixel, int64_t tap,
                 std::optional<int64_t> output) {
    for (int64_t n = 0; output && n < result.outer; ++n)
      for (int64_t k = 0; k < result.inner; ++k) {
        int64_t channel = k / filtersPerGroup * weights.inner;
        const double *x =
            pixel ? &input[source.at(n, *pixel, channel)] : padding.data();
        sums[result.at(n, *output, k)] += std::inner_product(
            x, x + weights.inner, &filter[weights.at(k, tap, 0)], 0.0);
      }
  };
  if (transposed)
    forEachMeeting(op, from, window, to, add);
  else
    forEachMeeting(
        op, to, window, from,
        [&](int64_t output, int64_t tap, std::optional<int64_t> pixel) {
          add(pixel, tap, output);
        });
  for (int64_t i = 0; i < out.size(); ++i)
    out.setReal(i, sums[i] +
                       (in.size() > 2 ? in[2].getReal(i % result.inner) : 0));
}

void compute(Conv3DOp op, Operands in, Tensor &out) {
  convolve(op, in, out, /*transposed=*/false);
}

void compute(ConvTransposeOp op, Operands in, Tensor &out) {
  convolve(op, in, out, /*transposed=*/true);
}

} // namespace weft::reference
