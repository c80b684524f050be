#ifndef WEFT_CONVERSION_ELEMENTTOKERNEL_INDEXER_H
#define WEFT_CONVERSION_ELEMENTTOKERNEL_INDEXER_H

#include "Shader.h"
#include "weft/Support/Index.h"

namespace weft {

/// Where indices meet generated code: it makes them from the shader's values,
/// and computes them when they are needed.
class Indexer {
public:
  explicit Indexer(Shader &shader) : shader(shader) {}

  /// `bounds` must hold wherever `value` can be computed, not just under the
  /// guards in hand: they keep loads inside their buffers, and loads move.
  Index makeIndex(mlir::Value value, Bounds bounds) {
    return context.makeVariable(bounds, value);
  }
  mlir::Value compute(const Index &index);

  /// Whether `index` is in [0, extent): null if it always is.
  mlir::Value isWithin(const Index &index, int64_t extent);
  mlir::Value isWithin(llvm::ArrayRef<Index> point,
                       llvm::ArrayRef<int64_t> shape);

  /// This thread's number in its workgroup. With `bySubgroup`, each run of the
  /// target's subgroup size is one subgroup.
  Index getThread(bool bySubgroup);

  using IndexFn = llvm::function_ref<void(const Index &)>;
  /// Runs `body` only where `index` is in [0, extent), and lets it know so.
  void whenWithin(const Index &index, int64_t extent, IndexFn body);
  /// Runs `body` in `count` workgroups, and returns the grid to launch.
  std::array<int64_t, 3> forEachGroup(int64_t count, IndexFn body);

  using LoopBody =
      llvm::function_ref<Values(const Index &step, Values carried)>;
  Values loop(int64_t count, llvm::ArrayRef<mlir::Value> initial, LoopBody body,
              Shader::LoopTest proceeds = nullptr);

private:
  mlir::Value compute(const Atom &atom);
  /// For an index that is never negative.
  mlir::Value divide(const Index &index, int64_t divisor);

  Shader &shader;
  IndexContext context;
};

} // namespace weft

#endif // WEFT_CONVERSION_ELEMENTTOKERNEL_INDEXER_H
