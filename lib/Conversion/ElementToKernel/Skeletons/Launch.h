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
  /// Fills `function`, and gives its tiles.
  kernel::TilesOp emit(kernel::FuncOp function, const Target &target) const;

private:
  void emitStages(KernelBuilder &builder, Indexer &indexer,
                  const Target &target, llvm::ArrayRef<Index> tile) const;
  Buffer declareShared(KernelBuilder &builder, size_t stage,
                       unsigned result) const;
  void offerRegisters(kernel::TilesOp tiles, const Target &target) const;

  mutable KernelOp kernel;
  llvm::SmallVector<Domain, 0> domains;
  llvm::SmallVector<Skeleton, 1> skeletons;
};

} // namespace weft

#endif // WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_LAUNCH_H
