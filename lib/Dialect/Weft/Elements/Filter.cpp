#include "FixedPoint.h"
#include "Stencil.h"

#include <map>
#include <numeric>

using namespace mlir;

namespace weft {
namespace {

using Weights = SmallVector<int64_t>;

/// The whole column and row whose product is `weights`, if there are any.
std::optional<std::pair<Weights, Weights>> separate(ArrayRef<int64_t> weights,
                                                    int64_t width) {
  int64_t first = llvm::find_if(weights, [](int64_t w) { return w != 0; }) -
                  weights.begin();
  if (first == std::ssize(weights))
    return std::nullopt;
  Weights row(weights.slice(first / width * width, width)), column;
  int64_t common = std::reduce(row.begin(), row.end(), int64_t{0},
                               std::gcd<int64_t, int64_t>);
  // A row that mostly adds has no negative sums.
  if (llvm::sum_of(row) < 0)
    common = -common;
  for (int64_t &weight : row)
    weight /= common;
  for (auto [tap, weight] : llvm::enumerate(weights)) {
    if (tap % width == 0)
      column.push_back(weights[tap + first % width] / row[first % width]);
    if (weight != column.back() * row[tap % width])
      return std::nullopt;
  }
  return std::pair(column, row);
}

int64_t countTerms(ArrayRef<int64_t> weights) {
  return std::ssize(weights) - llvm::count(weights, 0);
}

/// The weighted sum of a stencil's pixels, as an i32 or an f32.
class WeightedSum {
public:
  WeightedSum(ElementBuilder &b, Stencil stencil, ArrayRef<int64_t> weights)
      : b(b), stencil(stencil), weights(weights),
        type(getValueType(getTensorType(stencil.image).getElementType())),
        loops(countTerms(weights) > kMaxUnrolledTaps) {
    if (loops && !llvm::all_equal(weights))
      table = b.table(ArrayRef(llvm::to_vector_of<int32_t>(weights)),
                      b.getI32Type());
  }

  Scalar build(Coords at) const { return loops ? loop(at) : unroll(at); }

private:
  Scalar scale(Scalar x, int64_t factor) const {
    return factor == 1 ? x : x * static_cast<double>(factor);
  }

  Scalar loop(Coords at) const {
    Scalar sum = b.fold(
        Combiner::Add, type, {stencil.height, stencil.width}, [&](Coords tap) {
          Scalar pixel = stencil.read(b, at, tap[0], tap[1]);
          if (!table)
            return pixel;
          return weigh(
              pixel,
              b.read(table, tap[0] * stencil.width + tap[1]).saturate(type));
        });
    return table ? sum : scale(sum, weights[0]);
  }

  /// Pixels whose weights have one size share a multiplication.
  Scalar unroll(Coords at) const {
    // A term is kept with its sign apart, since a subtraction is free.
    using Term = std::pair<Scalar, bool>;
    auto add = [](std::optional<Term> &sum, Term term) {
      if (!sum)
        sum = term;
      else if (sum->second == term.second)
        sum->first = sum->first + term.first;
      else
        sum = {term.second ? sum->first - term.first : term.first - sum->first,
               false};
    };
    std::map<int64_t, std::optional<Term>> bySize;
    for (auto [tap, weight] : llvm::enumerate(weights))
      if (weight != 0)
        add(bySize[std::abs(weight)],
            {stencil.read(b, at, static_cast<int64_t>(tap)), weight < 0});
    std::optional<Term> sum;
    for (auto &[size, group] : bySize)
      if (group)
        add(sum, {scale(group->first, size), group->second});
    if (!sum)
      return b.constant(0, type);
    return sum->second ? -sum->first : sum->first;
  }

  ElementBuilder &b;
  Stencil stencil;
  ArrayRef<int64_t> weights;
  Type type;
  bool loops;
  Value table;
};

/// The least type that holds a row's sums, in case they are stored.
Type getRowType(ElementBuilder &b, Type pixel, ArrayRef<int64_t> row) {
  if (!pixel.isInteger())
    return b.getF32Type();
  Bounds sums = getBounds(getBounds(pixel), row);
  for (Type type : {b.getIntegerType(16, false), b.getIntegerType(16)})
    if (sums.min >= getBounds(type).min && sums.max <= getBounds(type).max)
      return type;
  return b.getI32Type();
}

} // namespace

Value FilterOp::buildElements(ElementBuilder &b) {
  Type pixel = getSrc().getType().getElementType();
  Stencil stencil = Stencil::of(*this);
  Weights weights(getWeights());
  if (auto factors = separate(weights, stencil.width);
      factors && countTerms(factors->first) > 1 &&
      countTerms(factors->second) > 1) {
    auto &[column, row] = *factors;
    WeightedSum alongRow(b, stencil.getRow(), row);
    Value rows = b.compute(getType().clone(getRowType(b, pixel, row)),
                           [&](Coords at) { return alongRow.build(at); });
    stencil = stencil.getColumn(
        rows, getBorderValue() * static_cast<double>(llvm::sum_of(row)));
    weights = column;
  }
  WeightedSum weighted(b, stencil, weights);
  return b.compute([&](Coords at) {
    Scalar sum = weighted.build(at);
    if (!sum.isFloat())
      return divideExactly(b, sum, getBounds(getBounds(pixel), getWeights()),
                           getDivisor(), getRounding(), getTo());
    return getDivisor() == 1 ? sum
                             : sum * (1 / static_cast<double>(getDivisor()));
  });
}

} // namespace weft
