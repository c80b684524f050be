// Builds random extents and indices, and checks at many sizes and points that
// simplification kept their values, and that what is proved of them holds.

#include "weft/Support/Index.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <random>

using namespace weft;
using llvm::divideFloorSigned;

namespace {

constexpr size_t kSamples = 100;
using Values = std::array<int64_t, kSamples>;

/// An extent or an index, and its true value in each sample.
template <typename T>
struct Checked {
  T expression;
  Values values;
};

template <typename T, typename A, typename B, typename Function>
Checked<T> derive(T expression, const Checked<A> &a, const Checked<B> &b,
                  Function function) {
  Checked<T> result{std::move(expression), {}};
  std::ranges::transform(a.values, b.values, result.values.begin(), function);
  return result;
}

int64_t least(int64_t a, int64_t b) { return std::min(a, b); }
int64_t greatest(int64_t a, int64_t b) { return std::max(a, b); }
int64_t divide(int64_t a, int64_t b) { return divideFloorSigned(a, b); }
int64_t modulo(int64_t a, int64_t b) { return llvm::mod(a, b); }

class Trial {
public:
  /// With an even seed, all extents are constants.
  explicit Trial(uint64_t seed) : random(seed) {
    for (Dim dim :
         {Dim{"a", 1, 5, 1, 3}, Dim{"b", 4, 12, 4, 8}, Dim{"c", 2, 9, 1, 6}}) {
      if (seed % 2 == 0)
        dim.min = dim.max = dim.typical;
      Checked<Extent> extent{Extent(dim), {}};
      Checked<Index> variable{context.makePoint(extent.expression)[0], {}};
      for (size_t sample : llvm::seq(kSamples)) {
        int64_t steps = (dim.max - dim.min) / dim.multiple + 1;
        extent.values[sample] = dim.min + draw(steps) * dim.multiple;
        variable.values[sample] = draw(extent.values[sample]);
      }
      extents.push_back(extent);
      indices.push_back(variable);
    }
    for (int64_t number : {1, 2, 3, 4, 5, 6, 8, 12, 16, 48})
      extents.emplace_back(number).values.fill(number);
  }

  bool run() {
    for (int step = 0; step < 4; ++step) {
      Checked<Extent> made = makeExtent();
      if (!holds(made))
        return false;
      if (*std::ranges::min_element(made.values) > 0 &&
          *std::ranges::max_element(made.values) < 64)
        extents.insert(extents.begin() + 3, made);
    }
    for (int step = 0; step < 8; ++step) {
      indices.push_back(makeIndex());
      if (!holds(indices.back()))
        return false;
    }
    return true;
  }

private:
  int64_t draw(uint64_t count) {
    return static_cast<int64_t>(random() % count);
  }
  const Checked<Extent> &drawExtent() {
    return extents[draw(draw(2) ? 5 : extents.size())];
  }

  Checked<Extent> makeExtent() {
    const Checked<Extent> &a = drawExtent(), &b = drawExtent();
    const Extent &x = a.expression, &y = b.expression;
    switch (draw(7)) {
    case 0:
      return derive(x + y, a, b, std::plus());
    case 1:
      return derive(x - y, a, b, std::minus());
    case 2:
      return derive(x * y, a, b, std::multiplies());
    case 3:
      return derive(x.ceilDiv(y), a, b,
                    [](int64_t p, int64_t q) { return (p + q - 1) / q; });
    case 4:
      return derive(x.mod(y) + 1, a, b,
                    [](int64_t p, int64_t q) { return p % q + 1; });
    case 5:
      return derive(x.min(y), a, b, least);
    default:
      return derive(x.max(y), a, b, greatest);
    }
  }

  Checked<Index> makeIndex() {
    const Checked<Index> &a = indices[indices.size() - 1 - draw(2)],
                         &b = indices[draw(indices.size())];
    const Checked<Extent> &n = drawExtent();
    const Index &x = a.expression;
    const Extent &y = n.expression;
    switch (draw(7)) {
    case 0:
      return derive(x * y + b.expression, derive(0, a, n, std::multiplies()), b,
                    std::plus());
    case 1:
      return derive(x - b.expression + (y - 9), derive(0, a, b, std::minus()),
                    n, [](int64_t p, int64_t q) { return p + q - 9; });
    case 2:
      return derive(x.floorDiv(y), a, n, divide);
    case 3:
      return derive(x.mod(y), a, n, modulo);
    case 4:
      return derive(x.atMost(y), a, n, least);
    case 5:
      return derive(x.atLeast(y), a, n, greatest);
    default:
      Shape shape = {7, y, drawExtent().expression};
      return {linearize(delinearize(x, shape), shape), a.values};
    }
  }

  int64_t evaluate(const Extent &extent, size_t sample) const {
    return extent
        .substitute([&](const Dim &dim) {
          return Extent(extents[dim.name[0] - 'a'].values[sample]);
        })
        .getConstant();
  }

  int64_t evaluate(const Index &index, size_t sample) const {
    int64_t sum = evaluate(index.getOffset(), sample);
    for (const auto &[atom, factor] : index.getTerms()) {
      int64_t operand = evaluate(atom->operand, sample),
              extent = evaluate(atom->extent, sample);
      sum +=
          evaluate(factor, sample) *
          (atom->kind == Atom::Kind::Variable ? indices[atom->id].values[sample]
           : atom->kind == Atom::Kind::Min    ? least(operand, extent)
           : atom->kind == Atom::Kind::Mod    ? modulo(operand, extent)
                                              : divide(operand, extent));
    }
    return sum;
  }

  bool holds(const Checked<Extent> &made) const {
    const Extent &extent = made.expression;
    Bounds bounds = extent.getBounds();
    for (auto [sample, value] : llvm::enumerate(made.values))
      if (evaluate(extent, sample) != value || value < bounds.min ||
          value > bounds.max ||
          value % std::max<int64_t>(extent.getAlignment(), 1))
        return false;
    return llvm::all_of(extents, [&](const Checked<Extent> &other) {
      auto always = [&](auto relation) {
        return std::ranges::equal(made.values, other.values, relation);
      };
      return (!extent.isAtLeast(other.expression) ||
              always(std::greater_equal())) &&
             (!extent.isAtMost(other.expression) ||
              always(std::less_equal())) &&
             (!extent.differsFrom(other.expression) ||
              always(std::not_equal_to()));
    });
  }

  bool holds(const Checked<Index> &made) const {
    Span span = made.expression.getSpan();
    return llvm::all_of(llvm::seq(kSamples), [&](size_t sample) {
      int64_t value = made.values[sample];
      return evaluate(made.expression, sample) == value &&
             evaluate(span.min, sample) <= value &&
             value <= evaluate(span.max, sample);
    });
  }

  std::mt19937_64 random;
  IndexContext context;
  /// The first three are the dimensions, and the variables below them.
  std::vector<Checked<Extent>> extents;
  std::vector<Checked<Index>> indices;
};

} // namespace

/// A proof about this grid multiplies factors past 64 bits.
static bool gridCoversItsTiles() {
  Extent a(Dim{"a", 1, 16384, 1, 1});
  Extent cut = (a - 2).max(0);
  Extent rows = a * 4 - cut * 2 - (a * 2 - cut - 3).max(0);
  Extent tiles = (rows * a * a.ceilDiv(512)).ceilDiv(128);
  Extent columns = tiles.ceilDiv(tiles.ceilDiv(65535));
  // At 12, there are 17 * 12 elements.
  return columns.substitute([](const Dim &) { return Extent(12); }) == 2;
}

int main() {
  if (!gridCoversItsTiles()) {
    llvm::errs() << "a grid lacks workgroups\n";
    return 1;
  }
  for (uint64_t seed = 0; seed < 6000; ++seed)
    if (!Trial(seed).run()) {
      llvm::errs() << "wrong with seed " << seed << "\n";
      return 1;
    }
}
