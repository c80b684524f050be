// Estimates of how large values are, to tell which of them f16 can hold. True
// bounds grow without limit through a deep network, so these are not bounds:
// they follow the operators and constants that make a value unusual.

#ifndef WEFT_DIALECT_RANGEESTIMATE_H
#define WEFT_DIALECT_RANGEESTIMATE_H

#include "mlir/IR/Value.h"

#include <algorithm>
#include <optional>

namespace weft {

struct RangeEstimate {
  /// Estimates stop here, which keeps their products finite.
  static constexpr double kHuge = 1e38;
  /// A computed tensor whose estimate lies below this has few digits left in
  /// f16, since most values lie far below their estimate.
  static constexpr double kMinComputed = 0x1p-5;

  static RangeEstimate around(double magnitude) {
    return {-magnitude, magnitude};
  }
  /// Pixels, and the activations of a trained network. Their squares overflow.
  static RangeEstimate ordinary() { return around(256); }
  static RangeEstimate unknown() { return around(kHuge); }
  /// What is assumed of a function's input with such elements.
  static RangeEstimate ofInput(mlir::Type element);

  double magnitude() const { return std::max(-low, high); }
  /// Whether f16 neither overflows nor loses the values to underflow.
  bool fitsHalf(double minMagnitude = kMinComputed) const;

  /// The least range that holds both.
  RangeEstimate hull(RangeEstimate other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  RangeEstimate clamp(double min, double max) const {
    return {std::clamp(low, min, max), std::clamp(high, min, max)};
  }
  RangeEstimate operator-() const { return {-high, -low}; }
  RangeEstimate operator+(RangeEstimate other) const {
    return {low + other.low, high + other.high};
  }
  RangeEstimate operator*(RangeEstimate other) const;

  double low, high;
};

/// What an operator may ask about its operands.
class RangeQuery {
public:
  virtual ~RangeQuery() = default;

  virtual RangeEstimate get(mlir::Value value) = 0;
  virtual bool fitsHalf(mlir::Value value) = 0;
  /// Whether the compiler knows the elements, so that the range is exact.
  virtual bool isConstant(mlir::Value value) = 0;
  /// False for constants, and for what is made of them but too large to fold,
  /// such as dequantized weights.
  virtual bool dependsOnInputs(mlir::Value value) = 0;
  /// The most by which one output channel of constant weights amplifies its
  /// input. `axis` numbers the channels. Nothing if they cannot be evaluated.
  virtual std::optional<double> measureGain(mlir::Value weights,
                                            int64_t axis) = 0;
};

} // namespace weft

#endif // WEFT_DIALECT_RANGEESTIMATE_H
