#include "Compute.h"

#include <bit>

namespace weft::reference {

/// Each level less its zero point. Unsigned, so that sums of products wrap.
static std::vector<uint64_t> center(const Tensor &levels, const Tensor &zero) {
  std::vector<uint64_t> centered(levels.size());
  Walk zeros = Walk::broadcast(zero.getShape(), levels.getShape());
  for (int64_t i = 0; i < levels.size(); ++i)
    centered[i] = levels.getInteger(i) - zero.getInteger(zeros.next());
  return centered;
}

void compute(IntegerMatmulOp op, Operands in, Tensor &out) {
  Shape batch = out.getShape().drop_back(2);
  int64_t rows = out.getShape()[batch.size()], columns = out.getShape().back();
  int64_t depth = in[0].getShape().back();
  Walk lhsMatrices = Walk::broadcast(in[0].getShape().drop_back(2), batch);
  Walk rhsMatrices = Walk::broadcast(in[1].getShape().drop_back(2), batch);
  std::vector<uint64_t> lhs = center(in[0], in[2]), rhs = center(in[1], in[3]);
  for (int64_t at = 0; at < out.size();) {
    const uint64_t *left = &lhs[lhsMatrices.next() * rows * depth];
    const uint64_t *right = &rhs[rhsMatrices.next() * depth * columns];
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) {
        uint64_t sum = op.getBias() ? in[4].getInteger(j) : 0;
        for (int64_t k = 0; k < depth; ++k)
          sum += left[i * depth + k] * right[k * columns + j];
        out.setInteger(at++, static_cast<int64_t>(sum));
      }
    }
  }
}

/// Calls `visit(at, a, b, c)` with the positions of the operands' elements.
template <typename Visit>
static void forEachTriple(Operands in, const Tensor &out, Visit visit) {
  Walk a = Walk::broadcast(in[0].getShape(), out.getShape());
  Walk b = Walk::broadcast(in[1].getShape(), out.getShape());
  Walk c = Walk::broadcast(in[2].getShape(), out.getShape());
  for (int64_t i = 0; i < out.size(); ++i)
    visit(i, a.next(), b.next(), c.next());
}

static __int128 divideByPowerOfTwo(__int128 x, int64_t bits, bool tiesAway) {
  if (tiesAway && x < 0)
    return -divideByPowerOfTwo(-x, bits, tiesAway);
  return (2 * x + (__int128{1} << bits)) >> (bits + 1);
}

void compute(RescaleOp op, Operands in, Tensor &out) {
  Scaling scaling = op.getScaling();
  bool twice = scaling == Scaling::Double || scaling == Scaling::DoubleUp;
  bool away = scaling == Scaling::Double || scaling == Scaling::SingleAway;
  int64_t zero = op.getZeroPoint();
  forEachTriple(in, out, [&](int64_t at, int64_t x, int64_t m, int64_t s) {
    __int128 value = __int128{in[0].getInteger(x)} * in[1].getInteger(m);
    int64_t shift = std::clamp<int64_t>(in[2].getInteger(s), 1, 63);
    int64_t first = twice ? std::min<int64_t>(shift, 31) : 0;
    value = divideByPowerOfTwo(value, first, /*tiesAway=*/false);
    value = divideByPowerOfTwo(value, shift - first, away) + zero;
    out.setSaturated(at, static_cast<int64_t>(std::clamp<__int128>(
                             value, INT64_MIN, INT64_MAX)));
  });
}

static double chooseLevel(float steps, double zero, Ties ties) {
  if (std::isnan(steps))
    return zero;
  if (ties == Ties::OffsetAway)
    return std::round(steps + zero);
  return (ties == Ties::Even ? std::nearbyint(steps) : std::round(steps)) +
         zero;
}

void compute(QuantizeOp op, Operands in, Tensor &out) {
  Ties ties = op.getTies();
  forEachTriple(in, out, [&](int64_t at, int64_t x, int64_t scale, int64_t z) {
    float steps = static_cast<float>(in[0].getReal(x)) /
                  static_cast<float>(in[1].getReal(scale));
    out.setReal(at, chooseLevel(steps, in[2].getReal(z), ties));
  });
}

void compute(RequantizeOp op, Operands in, Tensor &out) {
  Ties ties = op.getTies();
  forEachTriple(in, out, [&](int64_t at, int64_t x, int64_t scale, int64_t z) {
    float steps = static_cast<float>(in[0].getInteger(x)) *
                  static_cast<float>(in[1].getReal(scale));
    out.setReal(at, chooseLevel(steps, in[2].getReal(z), ties));
  });
}

void compute(DequantizeOp, Operands in, Tensor &out) {
  forEachTriple(in, out, [&](int64_t at, int64_t x, int64_t scale, int64_t z) {
    auto steps =
        static_cast<int32_t>(in[0].getInteger(x) - in[2].getInteger(z));
    out.setReal(at, static_cast<float>(steps) * in[1].getReal(scale));
  });
}

void compute(CountLeadingZerosOp, Operands in, Tensor &out) {
  for (int64_t i = 0; i < out.size(); ++i)
    out.setInteger(
        i, std::countl_zero(static_cast<uint32_t>(in[0].getInteger(i))));
}

} // namespace weft::reference
