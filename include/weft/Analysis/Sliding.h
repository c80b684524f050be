// A window's taps read the same elements as its neighbours' other taps do. With
// the rows numbered in a grid that leaves gaps for the halo, a tap is the same
// distance away for every row. One patch of the operand in shared memory then
// serves all taps, and a fragment is a run of its lines.

#ifndef WEFT_ANALYSIS_SLIDING_H
#define WEFT_ANALYSIS_SLIDING_H

#include "weft/Support/Sizes.h"

namespace weft {

struct Contraction;

/// An axis of taps. `period` taps further on, the left operand is what it is
/// `shift` places further along the root's `axis`.
struct Slide {
  /// Taps that are no whole periods apart share nothing, as with a stride.
  int64_t countPlanes() const { return std::min(period, taps); }
  int64_t getHalo() const { return (taps - 1) / period * shift; }

  size_t axis = 0;
  int64_t taps = 1, period = 1, shift = 0;
  /// Less than the halo, where one border can serve the ends of two rows.
  int64_t leastGap = 0;
};

/// For the leading axes of the depth. None unless some of them slide, and the
/// rest have enough channels.
llvm::SmallVector<Slide, 2> findSlides(const Contraction &contraction);

/// The grid of a contraction's rows, whose innermost axis is cut into strips.
class RowGrid {
public:
  RowGrid(const Contraction &contraction, int64_t strip);

  /// Sets the rows' axes of `point`. In a gap they lie past their ends.
  void scatter(const Index &row, Point &point) const;
  /// The indices that must be within these extents for `row` to be no gap.
  llvm::SmallVector<std::pair<Index, Extent>, 4>
  listLimits(const Index &row) const;
  /// The plane that a tap reads, and how many rows further on.
  std::pair<int64_t, int64_t> locateTap(int64_t tap) const;
  /// The first tap that reads `plane`.
  Point getFirstTap(const Index &plane) const;

  /// Up to the last row that is no gap.
  Extent rows = 0;
  int64_t planes = 1, halo = 0;

private:
  int64_t getStride(size_t axis) const;

  llvm::SmallVector<Slide, 2> slides;
  llvm::SmallVector<size_t, 4> axes;
  /// These start with the strips, which `axes` does not have.
  Shape sizes, pitches;
  Extent width = 1;
};

} // namespace weft

#endif // WEFT_ANALYSIS_SLIDING_H
