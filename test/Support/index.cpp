// Builds random index expressions, and checks at every point of a small domain
// that simplification kept their values and that their bounds hold.

#include "weft/Support/Index.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <random>

using namespace weft;

namespace {

/// An index, and its true value at each point of the domain.
struct Expression {
  Index index;
  std::vector<int64_t> values;
};

constexpr std::array<int64_t, 3> kDomain = {5, 8, 6};
constexpr int64_t kPoints = kDomain[0] * kDomain[1] * kDomain[2];

int64_t getCoordinate(int64_t point, size_t axis) {
  for (size_t inner = axis + 1; inner < kDomain.size(); ++inner)
    point /= kDomain[inner];
  return point % kDomain[axis];
}

int64_t evaluate(const Index &index, int64_t point) {
  int64_t sum = index.getConstant();
  for (auto [atom, factor] : index.getTerms()) {
    if (atom->kind == Atom::Kind::Variable) {
      sum += factor * getCoordinate(point, atom->id);
      continue;
    }
    int64_t operand = evaluate(atom->operand, point);
    if (atom->kind == Atom::Kind::Min)
      sum += factor * std::min(operand, atom->constant);
    else if (atom->kind == Atom::Kind::Mod)
      sum += factor * llvm::mod(operand, atom->constant);
    else
      sum += factor * llvm::divideFloorSigned(operand, atom->constant);
  }
  return sum;
}

Expression combine(const Expression &a, const Expression &b, uint64_t choice,
                   int64_t n) {
  auto apply = [&](const Index &index, auto function) {
    Expression result{index, {}};
    for (auto [x, y] : llvm::zip_equal(a.values, b.values))
      result.values.push_back(function(x, y));
    return result;
  };
  switch (choice % 7) {
  case 0:
    return apply(a.index * n + b.index,
                 [=](auto x, auto y) { return x * n + y; });
  case 1:
    return apply(a.index - b.index + (n - 9),
                 [=](auto x, auto y) { return x - y + n - 9; });
  case 2:
    return apply(a.index.floorDiv(n),
                 [=](auto x, auto) { return llvm::divideFloorSigned(x, n); });
  case 3:
    return apply(a.index.mod(n), [=](auto x, auto) { return llvm::mod(x, n); });
  case 4:
    return apply(a.index.atMost(n),
                 [=](auto x, auto) { return std::min(x, n); });
  case 5:
    return apply(a.index.atLeast(n),
                 [=](auto x, auto) { return std::max(x, n); });
  default:
    std::array<int64_t, 3> shape = {7, n, 4};
    return apply(linearize(delinearize(a.index, shape), shape),
                 [](auto x, auto) { return x; });
  }
}

bool holds(const Expression &expression) {
  Bounds bounds = expression.index.getBounds();
  return llvm::all_of(llvm::seq(kPoints), [&](int64_t point) {
    int64_t value = expression.values[point];
    return evaluate(expression.index, point) == value && bounds.min <= value &&
           value <= bounds.max;
  });
}

} // namespace

int main() {
  constexpr std::array<int64_t, 10> kNumbers = {1, 2, 3,  4,  5,
                                                6, 8, 12, 16, 48};
  for (uint64_t seed = 0; seed < 5000; ++seed) {
    std::mt19937_64 random(seed);
    IndexContext context;
    std::vector<Expression> pool;
    for (auto [axis, variable] : llvm::enumerate(context.makePoint(kDomain))) {
      Expression &expression = pool.emplace_back(Expression{variable, {}});
      for (int64_t point : llvm::seq(kPoints))
        expression.values.push_back(getCoordinate(point, axis));
    }
    for (int step = 0; step < 8; ++step) {
      const Expression &a = pool[pool.size() - 1 - random() % 2];
      const Expression &b = pool[random() % pool.size()];
      uint64_t choice = random();
      pool.push_back(
          combine(a, b, choice, kNumbers[random() % kNumbers.size()]));
      if (!holds(pool.back())) {
        llvm::errs() << "wrong at step " << step << " of seed " << seed << "\n";
        return 1;
      }
    }
  }
}
