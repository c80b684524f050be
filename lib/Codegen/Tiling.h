// What follows from a schedule. The cost models and the skeletons share these,
// so that a schedule which fits in one fits in the other.

#ifndef WEFT_CODEGEN_TILING_H
#define WEFT_CODEGEN_TILING_H

#include "Contraction.h"
#include "weft/Dialect/Schedules.h"
#include "weft/Fusion/Attention.h"

namespace weft::codegen {

using Extents = llvm::SmallVector<int64_t, 6>;

inline int64_t ceilDiv(int64_t a, int64_t b) {
  return llvm::divideCeilSigned(a, b);
}
inline int64_t product(llvm::ArrayRef<int64_t> extents) {
  return mlir::ShapedType::getNumElements(extents);
}

/// The axes of `root` that none of its folds depends on, such as a softmax's.
/// A team folds once, and then sweeps along these.
llvm::SmallBitVector findSweptAxes(ComputeOp root);

struct ThreadTiling {
  ThreadTiling(ComputeOp root, const llvm::SmallBitVector &swept,
               ThreadTilesAttr schedule, const Target &target);

  /// A tile's extents, and the number of tiles, on the axes that folds depend
  /// on and on the swept ones. Each is 1 on the other kind of axis.
  Extents foldTile, foldTiles, sweepTile, sweepTiles;
  int64_t teamsPerGroup, groups;
  /// How far apart the threads of a team are.
  int64_t spacing;
  bool shuffles;
  int64_t scratchWords = 0;
};

/// Sizes in shared memory count 16-byte words.
struct MatrixTiling {
  static constexpr int64_t kHalvesPerWord = 8, kSumsPerWord = 4;

  /// A slice of an operand in shared memory. Lines are padded by a word, which
  /// spreads a fragment's lines over the banks.
  struct Panel {
    int64_t getStride() const { return wordsPerLine + 1; }
    int64_t getWords() const { return lines * getStride(); }

    bool alongDepth = true;
    int64_t lines = 0, wordsPerLine = 0, offset = 0;
  };

  MatrixTiling(const Contraction &contraction, MatrixTilesAttr schedule,
               const Target &target, bool lhsAlongDepth, bool rhsAlongDepth);

  /// What a workgroup covers in one step.
  int64_t rows, columns, depth;
  int64_t rowTiles, columnTiles, steps, groups, threads;
  Panel lhs, rhs;
  /// The sums pass through shared memory in rounds, each with this many rows of
  /// fragments from every subgroup.
  int64_t fragmentRowsPerRound, rowsPerRound, sumStride;
  /// The neighbouring results that a thread finishes at once.
  int64_t run;
  int64_t sharedWords;
};

struct AttentionTiling {
  AttentionTiling(const Attention &attention, AttentionTilesAttr schedule,
                  const Target &target);

  int64_t threads, rowTiles, groups, steps;
  /// The weights replace the keys. The queries, the scores and the final sums
  /// take one place in turn.
  MatrixTiling::Panel keys, weights, values, factors, queries, scores, sums;
  int64_t sharedWords;
};

/// Packed weights are `[batch][columns / c][depth / d][c][d]`, for these `c,
/// d`.
std::array<int64_t, 2> getWeightBlock(const Contraction &contraction,
                                      mlir::Attribute schedule);
Extents getPackedShape(const Contraction &contraction,
                       mlir::Attribute schedule);

} // namespace weft::codegen

#endif // WEFT_CODEGEN_TILING_H
