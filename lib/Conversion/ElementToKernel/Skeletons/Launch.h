#ifndef WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_LAUNCH_H
#define WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_LAUNCH_H

#include "Skeletons/Skeletons.h"

namespace weft {

/// All that one dispatch runs: a kernel's skeleton, or one for each stage.
class Launch {
public:
  /// Null unless the kernel has a schedule that suits it and the target.
  static std::optional<Launch> match(KernelOp kernel, const Target &target);

  int64_t getThreads() const { return skeletons.front().threads; }
  bool usesMatrixUnits() const;
  /// The grid to launch. Fails, with a report, on element code that has no
  /// SPIR-V.
  mlir::FailureOr<Grid> emit(Shader &shader) const;

private:
  mlir::FailureOr<Grid> emitBody(Shader &shader, bool hoists) const;
  mlir::LogicalResult emitStages(Shader &shader, Indexer &indexer,
                                 llvm::ArrayRef<Index> tile) const;
  Buffer declareShared(Shader &shader, size_t stage, unsigned result) const;

  mutable KernelOp kernel;
  llvm::SmallVector<Domain, 0> domains;
  llvm::SmallVector<Skeleton, 1> skeletons;
};

} // namespace weft

#endif // WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_LAUNCH_H
