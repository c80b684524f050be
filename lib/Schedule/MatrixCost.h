#ifndef WEFT_SCHEDULE_MATRIXCOST_H
#define WEFT_SCHEDULE_MATRIXCOST_H

#include "Cost.h"

namespace weft {

/// Estimates the schedules of one contraction on the matrix units.
class MatrixCost {
public:
  MatrixCost(const Domain &domain, const Contraction &contraction,
             const Target &target, bool knowsLanes);

  /// The instructions with which a thread fetches its share of the left panel.
  double countFetchCode(const MatrixTiling &tiling,
                        MatrixTilesAttr schedule) const;
  int64_t countRegisters(const MatrixTiling &tiling,
                         MatrixTilesAttr schedule) const;
  /// The code has so many `copies` of a step.
  Cost estimate(const MatrixTiling &tiling, MatrixTilesAttr schedule,
                int64_t registers, int64_t copies) const;

  /// Cycles that no schedule with such a tile beats, if the rows are so many.
  double findFloor(int64_t rows, int64_t columns, int64_t allRows,
                   bool hasPatch) const;

  struct Weights;

private:
  /// The cycles for which a part of a tile keeps its unit busy, those of its
  /// latencies, and a thread's instructions in it.
  struct Part {
    double work, wait, instructions;
  };

  double estimateFetch(mlir::Value operand, bool alongDepth) const;
  Part estimateStep(const MatrixTiling &tiling, MatrixTilesAttr schedule) const;
  Part estimateFinish(const MatrixTiling &tiling,
                      MatrixTilesAttr schedule) const;

  const Contraction &contraction;
  const Target &target;
  const MachineModel &machine;
  const Weights &weights;
  bool knowsLanes, readsShared, storesResults, hasWeights, isCrowdedStage;
  /// The instructions for a vector of each operand, and for a result.
  double lhsFetch, rhsFetch, epilogue = 0;
};

} // namespace weft

#endif // WEFT_SCHEDULE_MATRIXCOST_H
