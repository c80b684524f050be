#ifndef WEFT_SCHEDULE_CATALOG_H
#define WEFT_SCHEDULE_CATALOG_H

#include "Candidates.h"

#include "llvm/ADT/StringMap.h"

namespace weft {

/// The schedules for a kernel, or for kernels as the stages of one.
struct Listing {
  /// Names the kernel, whatever model it is in.
  std::string key;
  /// The fastest comes first.
  Candidates candidates;
  /// What its dispatch takes.
  double cycles = INFINITY;
};

/// Lists equal kernels once.
class Catalog {
public:
  explicit Catalog(const Target &target) : target(target) {}

  const Listing &list(KernelOp kernel);
  /// It has no candidates if the kernels cannot, or should never, be stages.
  const Listing &list(llvm::ArrayRef<KernelOp> stages);

private:
  void rank(Listing &listing, llvm::ArrayRef<KernelOp> kernels) const;

  const Target &target;
  llvm::StringMap<Listing> listings;
  llvm::DenseMap<mlir::Operation *, const Listing *> ofKernel;
  std::map<mlir::Operation *, Workload> workloads;
};

/// Runs of kernels, each in order, that are better off as the stages of one.
/// Notes the choice in every kernel that it concerns.
llvm::SmallVector<llvm::SmallVector<KernelOp>>
chooseStages(llvm::ArrayRef<KernelOp> kernels, Catalog &catalog,
             const Target &target);

} // namespace weft

#endif // WEFT_SCHEDULE_CATALOG_H
