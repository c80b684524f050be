// Kernels that one workgroup runs in turn. It takes a tile of the last one's
// root, and of each earlier one the box that the later ones read, which stays
// in shared memory. Boxes may overlap, as a window's halo does, or be the same
// for many workgroups; then their elements are computed more than once.

#ifndef WEFT_ANALYSIS_STAGING_H
#define WEFT_ANALYSIS_STAGING_H

#include "weft/Dialect/Element/Ops.h"
#include "weft/Support/Sizes.h"

#include "llvm/ADT/SmallBitVector.h"

namespace weft {

/// A box in shared memory that has at least half this many rows has room for a
/// multiple, since the matrix units store whole fragments.
inline constexpr int64_t kSharedRowMultiple = 16;

/// The part of a kernel's root that a skeleton covers: all of it, with as many
/// workgroups as that takes, or a stage's box, with one.
struct Domain {
  explicit Domain(KernelOp kernel);

  /// Where the box starts, for the tile with this number on each axis.
  Point getOrigin(llvm::ArrayRef<Index> tile) const;
  /// The box as it lies in shared memory. Rows are an odd number of 16-byte
  /// vectors, which spreads them over the banks.
  mlir::RankedTensorType getSharedType(unsigned result) const;
  int64_t getSharedBytes(unsigned result) const;

  mutable KernelOp kernel;
  bool isStage = false;
  /// Constants, in a stage.
  Shape extents;
  /// On each axis, the origin is `offset` plus a multiple of the tile's number
  /// on each of its axes.
  struct Start {
    Sizes steps;
    int64_t offset = 0;
  };
  llvm::SmallVector<Start, 4> starts;
  /// How many tiles there are on each axis.
  Shape tiles;
  /// A result is in shared memory, or in a buffer, or in both.
  llvm::SmallBitVector sharedOperands, sharedResults, storedResults;
};

/// What a dispatch of `kernels`, which are in order, binds.
struct Interface {
  explicit Interface(llvm::ArrayRef<KernelOp> kernels);

  llvm::SmallVector<mlir::Value> inputs, results;
};

/// One domain for each of `kernels`, or none if this tile cannot serve.
llvm::SmallVector<Domain, 0> planStages(llvm::ArrayRef<KernelOp> kernels,
                                        llvm::ArrayRef<int64_t> tile);

} // namespace weft

#endif // WEFT_ANALYSIS_STAGING_H
