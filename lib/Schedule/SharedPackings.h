#ifndef WEFT_SCHEDULE_SHAREDPACKINGS_H
#define WEFT_SCHEDULE_SHAREDPACKINGS_H

#include "Candidates.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringSet.h"

namespace weft {

/// Lets the variants of one file share their weights, by having a later variant
/// pack them as an earlier one did. Does nothing unless the function has
/// `note::kPackings`.
class SharedPackings {
public:
  SharedPackings(mlir::func::FuncOp function, const Target &target);

  /// The candidates, for a kernel or for stages, that pack the most weights in
  /// a way that the file already holds. None if it holds nothing.
  Candidates narrow(llvm::ArrayRef<KernelOp> stages,
                    const Candidates &candidates) const;
  /// Adds the packings of a chosen schedule to the function's note.
  void record(llvm::ArrayRef<KernelOp> stages, mlir::Attribute schedule);
  /// Writes that note.
  void finish();

private:
  mlir::func::FuncOp function;
  const Target &target;
  mlir::DictionaryAttr earlier;
  llvm::StringSet<> added;
};

} // namespace weft

#endif // WEFT_SCHEDULE_SHAREDPACKINGS_H
