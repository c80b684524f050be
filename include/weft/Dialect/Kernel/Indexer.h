#ifndef WEFT_DIALECT_KERNEL_INDEXER_H
#define WEFT_DIALECT_KERNEL_INDEXER_H

#include "weft/Dialect/Kernel/Builder.h"
#include "weft/Support/Index.h"

namespace weft {

/// Where indices meet generated code: it makes them from values, and computes
/// them when they are needed. Equal indices and conditions are the same value,
/// which is how the elements that share a word or a branch are found.
class Indexer {
public:
  explicit Indexer(KernelBuilder &builder) : builder(builder) {}

  /// `span` must hold wherever `value` can be computed, not just under the
  /// guards in hand: it keeps loads inside their buffers, and loads move.
  Index makeIndex(mlir::Value value, const Span &span) {
    return context.makeVariable(span, value);
  }
  mlir::Value compute(const Index &index);

  /// Whether `index` is in [0, extent): null if it always is.
  mlir::Value isWithin(const Index &index, const Extent &extent);
  mlir::Value isWithin(llvm::ArrayRef<Index> point, ShapeRef shape);
  mlir::Value isEqual(const Index &index, const Extent &value);
  /// A null condition stands for true.
  mlir::Value both(mlir::Value lhs, mlir::Value rhs);

  /// This thread's number in its workgroup. With `bySubgroup`, each run of the
  /// subgroup size is one subgroup.
  Index getThread(bool bySubgroup);

  using IndexFn = llvm::function_ref<void(const Index &)>;
  /// Runs `body` only where `index` is in [0, extent), and lets it know so.
  void whenWithin(const Index &index, const Extent &extent, IndexFn body);
  /// Runs `body` once for each number below `count`, on the workgroup's
  /// threads.
  void shareOut(const Extent &count, const Index &thread, IndexFn body);

  using TileFn = llvm::function_ref<void(const Point &)>;
  /// Runs `body` in one workgroup for each tile.
  kernel::TilesOp forEachTile(ShapeRef counts, ShapeRef shape, TileFn body);

  using LoopBody =
      llvm::function_ref<Values(const Index &step, Values carried)>;
  Values loop(const Extent &count, llvm::ArrayRef<mlir::Value> initial,
              LoopBody body, KernelBuilder::LoopTest proceeds = nullptr);

private:
  mlir::Value apply(IntOp op, mlir::Value lhs, mlir::Value rhs);
  mlir::Value apply(IntOp op, mlir::Value lhs, const Extent &rhs) {
    return apply(op, lhs, builder.integer(rhs));
  }
  mlir::Value compute(const Atom &atom);
  /// These two are for a number that is never negative.
  mlir::Value divide(const Index &index, int64_t divisor);
  mlir::Value divide(mlir::Value number, const Extent &divisor);
  mlir::Value divideFloor(const Index &index, const Extent &divisor);

  KernelBuilder &builder;
  IndexContext context;
  llvm::DenseMap<std::tuple<IntOp, mlir::Value, mlir::Value>, mlir::Value>
      computed;
};

} // namespace weft

#endif // WEFT_DIALECT_KERNEL_INDEXER_H
