// Turns scalar element code into the middle level, for many elements at a time.
// Wide accesses and reuse between neighbours then need no vectorizer: the
// memory layer sees every lane's offset at once, and lanes share equal values.

#ifndef WEFT_CONVERSION_ELEMENTTOKERNEL_EVALUATOR_H
#define WEFT_CONVERSION_ELEMENTTOKERNEL_EVALUATOR_H

#include "Memory.h"
#include "weft/Analysis/Staging.h"
#include "weft/Target/Target.h"

namespace weft {

/// What is known of element code's values, for each of several lanes.
struct Frame {
  explicit Frame(size_t lanes) : lanes(lanes) {}

  /// Lane `i` gets the coordinates `points[i]` for the arguments of `block`.
  void bind(mlir::Block &block, llvm::ArrayRef<Point> points);
  /// A frame in which each of this one's lanes appears `times` times running.
  Frame repeat(size_t times) const;

  size_t lanes;
  llvm::DenseMap<mlir::Value, Values> values;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<Index, 0>> coordinates;
};

/// The points of a box in row-major order, each added to `origin`.
Points enumerateBox(llvm::ArrayRef<Index> origin,
                    llvm::ArrayRef<int64_t> extents);

/// Where a kernel finds each operand, and every place that each result goes to.
struct Buffers {
  llvm::SmallVector<Buffer, 0> operands;
  llvm::SmallVector<llvm::SmallVector<Buffer, 1>, 0> results;
};

class Evaluator {
public:
  Evaluator(const Domain &domain, Point origin, Buffers buffers,
            KernelBuilder &builder, Indexer &indexer, const Target &target);

  /// Runs `body` for each tile: side by side, or in a stage in turn.
  void forEachTile(ShapeRef counts, ShapeRef shape, Indexer::TileFn body);

  /// Emits what `value` needs and `frame` does not have yet.
  Values evaluate(Frame &frame, mlir::Value value);

  Values readTensor(mlir::Value tensor, llvm::ArrayRef<Point> points);
  /// Tells what `reduction` gives at these points of its compute, an inlined
  /// one, so that reading that there does not run the reduction.
  void provideReduction(ReductionOp reduction, llvm::ArrayRef<Point> points,
                        const Values &results);

  /// Tells what `read` gives from now on, wherever it is.
  void provideRead(ReadOp read, mlir::Value element) {
    provided[read] = element;
  }

  /// Each of the kernel's results at these points of its root, whose element
  /// `root` gives.
  llvm::SmallVector<Values> evaluateResults(Frame &root,
                                            llvm::ArrayRef<Point> points);
  /// The same, stored where each point's guard holds.
  void storeResults(Frame &root, llvm::ArrayRef<Point> points,
                    llvm::ArrayRef<mlir::Value> guards);
  /// Issues the loads that the epilogue will need at `points`, such as a bias,
  /// so that they overlap with the work before it.
  void prefetchEpilogue(llvm::ArrayRef<Point> points);
  /// The same for an inlined tensor's reads outside reductions, such as a
  /// mask's.
  void prefetchInlined(mlir::Value tensor, llvm::ArrayRef<Point> points);

  const Buffer &getOperandBuffer(mlir::Value argument) const {
    return buffers.operands[cast<mlir::BlockArgument>(argument).getArgNumber()];
  }
  llvm::ArrayRef<Buffer> getResultBuffers(unsigned result) const {
    return buffers.results[result];
  }

  const Domain &domain;
  /// Where the domain starts in the root.
  Point origin;
  KernelOp kernel;
  KernelBuilder &builder;
  Indexer &indexer;
  const Target &target;
  Memory memory;

private:
  Points locate(Frame &frame, mlir::ValueRange dims, mlir::AffineMap map);
  void prefetch(mlir::Value tensor, llvm::ArrayRef<Point> points);
  Values evaluateRead(Frame &frame, ReadOp read);
  Values evaluateScalar(Frame &frame, mlir::Operation *op);

  Buffers buffers;
  llvm::DenseMap<mlir::Value, mlir::Value> provided;
  /// The placed tensors' elements at the points in hand.
  llvm::DenseMap<mlir::Value, Values> placed;
  /// Inlined tensors' elements.
  llvm::DenseMap<mlir::Value, std::map<Point, mlir::Value>> inlined;
  llvm::DenseMap<mlir::Value, Index> dataIndices;
};

} // namespace weft

#endif // WEFT_CONVERSION_ELEMENTTOKERNEL_EVALUATOR_H
