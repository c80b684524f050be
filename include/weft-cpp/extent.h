// Extents that are known only when a program runs. Include weft-cpp/graph.h.

#ifndef WEFT_CPP_EXTENT_H
#define WEFT_CPP_EXTENT_H

#include "weft-cpp/status.h"

#include <cstdint>
#include <memory>
#include <vector>

namespace weft::graph {

/// The length of an axis: a constant, or an expression in named dimensions. If
/// making it failed, so does all that is made of it, for the same reason.
class Extent {
public:
  Extent(int64_t constant)
      : Extent(make(weft_extent_create_constant, constant)) {}

  /// A multiple of `multiple` from `min` to `max`. Kernels are chosen for
  /// `typical`, or else for half of `max`.
  static Extent dim(const std::string &name, int64_t min, int64_t max,
                    int64_t multiple = 1, int64_t typical = 0) {
    weft_extent_dim described{name.c_str(), min, max, multiple, typical};
    return make(weft_extent_create_dim, &described);
  }

  friend Extent operator+(const Extent &a, const Extent &b) {
    return combine(WEFT_EXTENT_ADD, a, b);
  }
  friend Extent operator-(const Extent &a, const Extent &b) {
    return combine(WEFT_EXTENT_SUBTRACT, a, b);
  }
  friend Extent operator*(const Extent &a, const Extent &b) {
    return combine(WEFT_EXTENT_MULTIPLY, a, b);
  }
  /// Rounds down. The divisor must be positive.
  friend Extent operator/(const Extent &a, const Extent &b) {
    return combine(WEFT_EXTENT_FLOOR_DIVIDE, a, b);
  }
  friend Extent min(const Extent &a, const Extent &b) {
    return combine(WEFT_EXTENT_MIN, a, b);
  }
  friend Extent max(const Extent &a, const Extent &b) {
    return combine(WEFT_EXTENT_MAX, a, b);
  }

  std::string text() const { return weft_extent_text(handle()); }
  const Status &status() const { return outcome; }
  /// For the rest of the C API.
  const weft_extent *handle() const { return extent.get(); }

private:
  friend class Graph;
  friend class Tensor;

  Extent(Status outcome, weft_extent *made)
      : outcome(std::move(outcome)), extent(made, weft_extent_destroy) {}

  template <typename Function, typename... Arguments>
  static Extent make(Function create, Arguments... arguments) {
    weft_extent *made = nullptr;
    Status outcome(create(arguments..., &made));
    return {std::move(outcome), made};
  }

  static Extent combine(int32_t operation, const Extent &a, const Extent &b) {
    if (!a.outcome || !b.outcome)
      return a.outcome ? b : a;
    return make(weft_extent_combine, operation, a.handle(), b.handle());
  }

  Status outcome;
  std::shared_ptr<weft_extent> extent;
};

using Extents = std::vector<Extent>;

} // namespace weft::graph

#endif // WEFT_CPP_EXTENT_H
