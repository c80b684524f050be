#include "Compute.h"

#include <numbers>

namespace weft::reference {

static double clamp(double x, double low, double high) {
  return minimum(maximum(x, low), high);
}

static double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

void compute(ReluOp, Operands in, Tensor &out) {
  mapNumbers(
      in[0], out, [](double x) { return maximum(x, 0); },
      [](int64_t x) { return std::max<int64_t>(x, 0); });
}

void compute(LeakyReluOp op, Operands in, Tensor &out) {
  double alpha = op.getAlpha();
  mapReals(in[0], out, [=](double x) { return x < 0 ? alpha * x : x; });
}

void compute(ClampOp op, Operands in, Tensor &out) {
  Literal low = op.getMin(), high = op.getMax();
  if (out.isFloat())
    return mapReals(in[0], out, [=](double x) { return clamp(x, low, high); });
  for (int64_t i = 0; i < out.size(); ++i) {
    // Storing each bound converts it to the element type.
    out.setLiteral(i, low);
    int64_t raised = std::max(in[0].getInteger(i), out.getInteger(i));
    out.setLiteral(i, high);
    out.setInteger(i, std::min(raised, out.getInteger(i)));
  }
}

void compute(SigmoidOp, Operands in, Tensor &out) {
  mapReals(in[0], out, sigmoid);
}

void compute(HardSigmoidOp op, Operands in, Tensor &out) {
  double alpha = op.getAlpha();
  double beta = op.getBeta();
  mapReals(in[0], out, [=](double x) { return clamp(alpha * x + beta, 0, 1); });
}

void compute(TanhOp, Operands in, Tensor &out) {
  mapReals(in[0], out, [](double x) { return std::tanh(x); });
}

void compute(GeluOp, Operands in, Tensor &out) {
  // 1 + erf(z) is erfc(-z), which does not cancel for negative z.
  mapReals(in[0], out, [](double x) {
    return x / 2 * std::erfc(-x / std::numbers::sqrt2);
  });
}

void compute(SiluOp, Operands in, Tensor &out) {
  mapReals(in[0], out, [](double x) { return x * sigmoid(x); });
}

void compute(HardSwishOp, Operands in, Tensor &out) {
  mapReals(in[0], out, [](double x) { return x * clamp(x / 6 + 0.5, 0, 1); });
}

} // namespace weft::reference
