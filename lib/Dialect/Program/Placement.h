#ifndef WEFT_DIALECT_PROGRAM_PLACEMENT_H
#define WEFT_DIALECT_PROGRAM_PLACEMENT_H

#include "Expressions.h"
#include "weft/Dialect/Program/States.h"

namespace weft {

/// A binding whose range may vary.
struct Place {
  format::Space space;
  uint32_t index;
  ExpressionId offset, size;
};

/// Where a run finds each tensor of a planned program and of its bodies, but
/// for the constants.
class Placement {
public:
  Placement(mlir::func::FuncOp program, llvm::ArrayRef<State> states,
            ExpressionTable &table);

  Place find(mlir::Value tensor) const;

  /// The numbers of the arguments and results that are no states or faults.
  llvm::SmallVector<unsigned> inputs, outputs;
  ExpressionId arenaBytes = 0;
  int64_t peakLiveBytes = 0;
  uint64_t launchBytes = 0;

private:
  /// The first place that a tensor's memory is given is the one that it keeps.
  void put(mlir::Value tensor, format::Space space, uint32_t index,
           ExpressionId offset);
  void placePorts(mlir::func::FuncOp program, llvm::ArrayRef<State> states);
  /// Its arguments and results have their places. The arena is free from
  /// `base` on, and `liveBytes` are alive below.
  void placeInside(mlir::func::FuncOp function, ExpressionId base,
                   int64_t liveBytes);
  void connect(mlir::Operation *caller, mlir::func::FuncOp body);

  ExpressionTable &table;
  llvm::DenseMap<mlir::Value, Place> places;
};

} // namespace weft

#endif // WEFT_DIALECT_PROGRAM_PLACEMENT_H
