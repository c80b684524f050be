// Which lane of a subgroup holds which element of a fragment.

#ifndef WEFT_RUNTIME_FORMAT_LANELAYOUTS_H
#define WEFT_RUNTIME_FORMAT_LANELAYOUTS_H

#include "Format/ProgramFile.h"

namespace weft::runtime {

/// A fragment's part in a multiplication, as SPIR-V numbers it.
enum Use : uint8_t { kLhs, kRhs, kAccumulator };
inline constexpr std::array kUses = {kLhs, kRhs, kAccumulator};

struct FragmentType {
  FragmentType(const format::MatrixShape &shape, Use use)
      : rows(use == kRhs ? shape.k() : shape.m()),
        columns(use == kLhs ? shape.k() : shape.n()),
        element(use == kAccumulator ? shape.accumulator() : shape.operand()) {}

  uint32_t getSize() const { return rows * columns; }

  uint32_t rows, columns;
  format::ElementType element;
};

/// The lists of format::LaneLayouts. A slot is an element's number in its lane,
/// plus the lane's number times the fragment's length.
using LaneSteps = std::vector<uint32_t>;

/// The row-major offset of the element in a slot.
uint32_t locateSlot(const LaneSteps &steps, uint32_t slot);
/// Whether the steps give each of `size` elements exactly one slot.
bool isPermutation(const LaneSteps &steps, uint64_t size);

struct LaneLayouts {
  format::MatrixShape shape;
  uint32_t subgroupSize;
  /// By Use.
  std::array<LaneSteps, kUses.size()> steps;
};

std::vector<LaneLayouts> readLaneLayouts(const ProgramFile &file);
void checkLaneLayouts(const ProgramFile &file);
/// Null if the shape has none.
const LaneLayouts *findLaneLayouts(std::span<const LaneLayouts> all,
                                   const format::MatrixShape &shape);

/// An entry of "matrix_shapes", with its "lanes" if `known` has them.
Json describe(const format::MatrixShape &shape,
              std::span<const LaneLayouts> known);

} // namespace weft::runtime

#endif // WEFT_RUNTIME_FORMAT_LANELAYOUTS_H
