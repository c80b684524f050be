// Abstract interpretation of an attention's logits. Causal and windowed masks
// depend only on the diagonal, which is a key's number less its query's,
// whether they are stored or are computed from positions.

#ifndef WEFT_FUSION_DIAGONALS_H
#define WEFT_FUSION_DIAGONALS_H

#include "weft/Analysis/Attention.h"
#include "weft/Support/Sizes.h"

#include <cmath>
#include <map>

namespace weft::fusion {

/// What is known of a value on some neighbouring diagonals.
struct Fact {
  bool operator==(const Fact &) const = default;

  /// Null unless it is one constant.
  mlir::TypedAttr constant = {};
  double low = -HUGE_VAL, high = HUGE_VAL;
};

struct Diagonals {
  static constexpr int64_t kFirst = INT64_MIN;

  /// Each holds from the diagonal `base` plus its key, up to the next.
  std::map<int64_t, Fact> facts = {{kFirst, Fact()}};
  Extent base = 0;
  /// Set instead for an integer that is linear in the coordinates.
  std::optional<Index> linear = {};
};

class DiagonalAnalysis {
public:
  explicit DiagonalAnalysis(const Attention &attention);

  /// For a value in one of the tensors from the scores to the logits.
  Diagonals get(mlir::Value value) { return evaluate(value, point, 0); }

private:
  Diagonals evaluate(mlir::Value value, const Point &at, int depth);
  Diagonals evaluateRead(ReadOp read, const Point &at, int depth);
  Diagonals readConstant(mlir::ElementsAttr elements, const Index &offset,
                         mlir::Type held) const;
  std::optional<Diagonals> applyToLinear(mlir::Operation *op,
                                         llvm::ArrayRef<Diagonals> operands);

  const Attention &attention;
  Shape shape;
  IndexContext indices;
  Point point;
  Index query, key;
  llvm::DenseMap<mlir::Value, std::map<Point, Diagonals>> known;
};

} // namespace weft::fusion

#endif // WEFT_FUSION_DIAGONALS_H
