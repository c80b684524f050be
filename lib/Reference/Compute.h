// One function an operator. Each fills `out`, a new tensor of the result's
// type that has at least one element, from the operands `in`.

#ifndef WEFT_LIB_REFERENCE_COMPUTE_H
#define WEFT_LIB_REFERENCE_COMPUTE_H

#include "Indexing.h"
#include "weft/Dialect/Operators.h"
#include "weft/Reference/Tensor.h"

#include <cmath>

namespace weft::reference {

using Operands = llvm::ArrayRef<Tensor>;

// Arithmetic.cpp
void compute(AddOp op, Operands in, Tensor &out);
void compute(SubOp op, Operands in, Tensor &out);
void compute(MulOp op, Operands in, Tensor &out);
void compute(DivOp op, Operands in, Tensor &out);
void compute(PowOp op, Operands in, Tensor &out);
void compute(MaximumOp op, Operands in, Tensor &out);
void compute(MinimumOp op, Operands in, Tensor &out);
void compute(NegOp op, Operands in, Tensor &out);
void compute(AbsOp op, Operands in, Tensor &out);
void compute(ExpOp op, Operands in, Tensor &out);
void compute(LogOp op, Operands in, Tensor &out);
void compute(SqrtOp op, Operands in, Tensor &out);
void compute(ReciprocalOp op, Operands in, Tensor &out);
void compute(ErfOp op, Operands in, Tensor &out);
void compute(FloorOp op, Operands in, Tensor &out);
void compute(CeilOp op, Operands in, Tensor &out);
void compute(RoundOp op, Operands in, Tensor &out);
void compute(MathOp op, Operands in, Tensor &out);
void compute(Atan2Op op, Operands in, Tensor &out);
void compute(RemainderOp op, Operands in, Tensor &out);
void compute(CastOp op, Operands in, Tensor &out);
void compute(CompareOp op, Operands in, Tensor &out);
void compute(WhereOp op, Operands in, Tensor &out);
void compute(BitwiseAndOp op, Operands in, Tensor &out);
void compute(BitwiseOrOp op, Operands in, Tensor &out);
void compute(BitwiseXorOp op, Operands in, Tensor &out);
void compute(ShiftLeftOp op, Operands in, Tensor &out);
void compute(ShiftRightOp op, Operands in, Tensor &out);

// Activations.cpp
void compute(ReluOp op, Operands in, Tensor &out);
void compute(LeakyReluOp op, Operands in, Tensor &out);
void compute(ClampOp op, Operands in, Tensor &out);
void compute(SigmoidOp op, Operands in, Tensor &out);
void compute(HardSigmoidOp op, Operands in, Tensor &out);
void compute(TanhOp op, Operands in, Tensor &out);
void compute(GeluOp op, Operands in, Tensor &out);
void compute(SiluOp op, Operands in, Tensor &out);
void compute(HardSwishOp op, Operands in, Tensor &out);

// Windows.cpp
void compute(Conv2DOp op, Operands in, Tensor &out);
void compute(DepthwiseConv2DOp op, Operands in, Tensor &out);
void compute(IntegerConv2DOp op, Operands in, Tensor &out);
void compute(IntegerDepthwiseConv2DOp op, Operands in, Tensor &out);
void compute(Pool2DOp op, Operands in, Tensor &out);
void compute(ConvertLayoutOp op, Operands in, Tensor &out);

// Quantized.cpp
void compute(IntegerMatmulOp op, Operands in, Tensor &out);
void compute(RescaleOp op, Operands in, Tensor &out);
void compute(RequantizeOp op, Operands in, Tensor &out);
void compute(QuantizeOp op, Operands in, Tensor &out);
void compute(DequantizeOp op, Operands in, Tensor &out);
void compute(CountLeadingZerosOp op, Operands in, Tensor &out);

// Reductions.cpp
void compute(MatmulOp op, Operands in, Tensor &out);
void compute(ReduceOp op, Operands in, Tensor &out);
void compute(SoftmaxOp op, Operands in, Tensor &out);
void compute(BatchNormOp op, Operands in, Tensor &out);

// Views.cpp
void compute(RangeOp op, Operands in, Tensor &out);
void compute(TransposeOp op, Operands in, Tensor &out);
void compute(SliceOp op, Operands in, Tensor &out);
void compute(BroadcastOp op, Operands in, Tensor &out);
void compute(PadOp op, Operands in, Tensor &out);
void compute(ConcatOp op, Operands in, Tensor &out);
void compute(GatherOp op, Operands in, Tensor &out);

// Convolutions.cpp
void compute(Conv3DOp op, Operands in, Tensor &out);
void compute(ConvTransposeOp op, Operands in, Tensor &out);

// Sampling.cpp
void compute(GridSampleOp op, Operands in, Tensor &out);
void compute(RoiAlignOp op, Operands in, Tensor &out);

// Selection.cpp
void compute(ArgReduceOp op, Operands in, Tensor &out);
void compute(ArgSortOp op, Operands in, Tensor &out);
void compute(GatherElementsOp op, Operands in, Tensor &out);
void compute(ScatterOp op, Operands in, Tensor &out);
void compute(NmsOp op, Operands in, Tensor &out);

// Geometry.cpp
void compute(ResizeOp op, Operands in, Tensor &out);
void compute(RemapOp op, Operands in, Tensor &out);
void compute(WarpOp op, Operands in, Tensor &out);

// Pixels.cpp
void compute(AccumulateOp op, Operands in, Tensor &out);
void compute(AccumulateWeightedOp op, Operands in, Tensor &out);
void compute(AccumulateSquaredOp op, Operands in, Tensor &out);
void compute(AbsDiffOp op, Operands in, Tensor &out);
void compute(ThresholdOp op, Operands in, Tensor &out);
void compute(MagnitudeOp op, Operands in, Tensor &out);
void compute(PhaseOp op, Operands in, Tensor &out);
void compute(YuvToRgbOp op, Operands in, Tensor &out);
void compute(RgbToYuvOp op, Operands in, Tensor &out);

// Stencils.cpp
void compute(DilateOp op, Operands in, Tensor &out);
void compute(ErodeOp op, Operands in, Tensor &out);
void compute(MedianOp op, Operands in, Tensor &out);
void compute(FilterOp op, Operands in, Tensor &out);

// Statistics.cpp
void compute(CumsumOp op, Operands in, Tensor &out);
void compute(HistogramOp op, Operands in, Tensor &out);
void compute(MeanStdDevOp op, Operands in, Tensor &out);

/// Fills `out` with a function of each element, taken as a real number.
template <typename Function>
void mapReals(const Tensor &in, Tensor &out, Function function) {
  for (int64_t i = 0; i < out.size(); ++i)
    out.setReal(i, function(in.getReal(i)));
}

/// Like mapReals, but integers stay exact, and wrap.
template <typename OnReal, typename OnInteger>
void mapNumbers(const Tensor &in, Tensor &out, OnReal onReal,
                OnInteger onInteger) {
  if (out.isFloat())
    return mapReals(in, out, onReal);
  for (int64_t i = 0; i < out.size(); ++i)
    out.setInteger(i, onInteger(in.getInteger(i)));
}

/// Converts once the elements that a contraction reads many times.
std::vector<double> getReals(const Tensor &tensor);

/// NaN wins, as in NumPy.
inline double maximum(double a, double b) {
  return a > b || std::isnan(a) ? a : b;
}
inline double minimum(double a, double b) {
  return a < b || std::isnan(a) ? a : b;
}

/// A quotient truncated toward zero, or rounded with ties up.
inline int64_t divide(int64_t sum, int64_t divisor, Rounding rounding) {
  if (rounding == Rounding::Truncate)
    return sum / divisor;
  return llvm::divideFloorSigned(2 * sum + divisor, 2 * divisor);
}

/// The coordinate that stands in for `at` on an axis of `extent` elements, or
/// none where the border's constant does.
std::optional<int64_t> applyBorder(Border border, int64_t at, int64_t extent);

} // namespace weft::reference

#endif // WEFT_LIB_REFERENCE_COMPUTE_H
