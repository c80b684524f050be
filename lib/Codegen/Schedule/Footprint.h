// How much memory a box of a read's coordinates touches.

#ifndef WEFT_CODEGEN_SCHEDULE_FOOTPRINT_H
#define WEFT_CODEGEN_SCHEDULE_FOOTPRINT_H

#include "Tiling.h"

namespace weft::codegen {

/// `count` elements, `stride` apart.
struct Progression {
  int64_t stride, count;
};

/// The aligned pieces of `granule` elements that hold all sums of one element
/// of each progression. Overlap, as of neighbouring windows, counts once.
int64_t countGranules(llvm::SmallVector<Progression, 8> progressions,
                      int64_t granule);

/// An access to memory, as far as it is linear in the coordinates of the root
/// and of the enclosing fold.
struct Stream {
  static Stream ofRead(ReadOp read, ComputeOp root);
  static Stream ofResult(ComputeOp stored, ComputeOp root);

  Extents rootStrides, foldStrides;
  int64_t elementBytes = 4;
  /// The elements that one instruction can move, given the alignment.
  int64_t wordElements = 1;
  bool bordered = false;
  /// The kernel's operand that a read ends at.
  std::optional<unsigned> operand;
};

} // namespace weft::codegen

#endif // WEFT_CODEGEN_SCHEDULE_FOOTPRINT_H
