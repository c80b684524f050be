// Code that knows which lane holds which element of a fragment needs no shared
// memory to get at them. A product does not care which column, or which place
// along the depth, a fragment's coordinate stands for. They are therefore dealt
// out so that each lane's own are neighbours in memory.

#ifndef WEFT_SCHEDULE_LANES_H
#define WEFT_SCHEDULE_LANES_H

#include "weft/Analysis/Attention.h"
#include "weft/Analysis/Contraction.h"
#include "weft/Dialect/Element/Schedules.h"

namespace weft {

/// Reorders the low digits of a number. By default there are none.
class Permutation {
public:
  /// Adds the next higher digit, which has `size` values and moves to `stride`.
  void append(int64_t size, int64_t stride);

  Index operator()(const Index &number) const;
  Index invert(const Index &number) const;

private:
  struct Digit {
    int64_t size, from, to;
  };
  llvm::SmallVector<Digit, 6> digits;
  int64_t period = 1;
};

class LaneLayout {
public:
  enum Axis : uint8_t { kRows, kColumns };

  LaneLayout(llvm::ArrayRef<int64_t> steps, int64_t rows, int64_t columns,
             int64_t lanes);

  /// The row and the column of one of a lane's elements.
  Point locate(const Index &lane, int64_t element) const;
  /// Where an element comes if they are listed lane by lane.
  Index findSlot(const Index &row, const Index &column) const;
  /// How many places along `axis` one lane has elements at.
  int64_t countOwn(Axis axis) const;
  /// The bits in which the numbers of lanes that share a row differ.
  Sizes listRowMasks() const;
  /// From places along `axis` in fragments that lie side by side, to an order
  /// in which a lane's own in each `group` of fragments are neighbours.
  Permutation gather(Axis axis, int64_t group) const;
  /// How many of `fragments` it takes for those to fill 16 bytes.
  int64_t findGroup(Axis axis, int64_t fragments, int64_t elementBytes) const;

  std::array<int64_t, 2> shape;
  /// The elements in each lane.
  int64_t count;

private:
  Sizes steps;
  Permutation toOffset;
  /// The bits of each coordinate that tell a lane's own elements apart.
  std::array<int64_t, 2> ownBits = {};
};

struct LaneLayouts {
  /// Whether they are known, and give each lane whole words.
  static bool areKnown(const MatrixShape *shape, const Target &target);
  /// Whether sums can also become the left operand of the next product.
  static bool suitAttention(const Target &target);

  LaneLayouts(const MatrixShape &shape, const Target &target);

  const MatrixShape &shape;
  LaneLayout lhs, rhs, sums;
};

/// The layouts of a contraction, and the orders that follow from its schedule.
struct MatrixLanes : LaneLayouts {
  /// Null unless the schedule relies on them.
  static std::optional<MatrixLanes> of(const Contraction &contraction,
                                       MatrixTilesAttr schedule,
                                       const Target &target);

  /// From a place in the fragments to the column or the depth that it has.
  Permutation columnOrder = {}, depthOrder = {};
  /// The fragments that those reorder together.
  int64_t columnGroup = 1, depthGroup = 1;
};

} // namespace weft

#endif // WEFT_SCHEDULE_LANES_H
