// The kernel that shows which lane holds which element of a fragment.

#ifndef WEFT_RUNTIME_VULKAN_LANEKERNEL_H
#define WEFT_RUNTIME_VULKAN_LANEKERNEL_H

#include "Format/LaneLayouts.h"

namespace weft::runtime {

/// The kernel's work on one shape, and where its data lie, in words from the
/// start of a workgroup's part of the one buffer. A matrix is row-major, in the
/// fragment's own type. A list has a whole number in a word for each slot.
struct LaneTrial {
  struct Places {
    /// The lanes load this matrix, and list what they hold.
    uint32_t loaded, extracted;
    /// They fill a fragment from this list, and store it as a matrix.
    uint32_t inserted, stored;
    /// For each lane, the fragment's length.
    uint32_t lengths;
  };

  format::MatrixShape shape;
  /// By Use.
  std::array<Places, kUses.size()> places;
  /// The list of `inserted lhs * loaded rhs + loaded lhs * inserted rhs +
  /// inserted accumulator`.
  uint32_t product;
};

/// A workgroup is one subgroup, and its part of the buffer has `groupWords`.
std::vector<uint32_t> assembleLaneKernel(std::span<const LaneTrial> trials,
                                         uint32_t subgroupSize,
                                         uint32_t groupWords);

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_LANEKERNEL_H
