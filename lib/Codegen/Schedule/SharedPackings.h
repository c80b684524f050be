#ifndef WEFT_CODEGEN_SCHEDULE_SHAREDPACKINGS_H
#define WEFT_CODEGEN_SCHEDULE_SHAREDPACKINGS_H

#include "Schedule/Candidates.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace weft::codegen {

/// Lets the variants of one file share their weights, by having a later variant
/// pack them as an earlier one did. Does nothing unless the function has
/// `note::kPackings`.
class SharedPackings {
public:
  explicit SharedPackings(mlir::func::FuncOp function);

  /// The candidates that pack the kernel's weights in a way that the file
  /// already holds, or all of them if none does.
  std::vector<Candidate> narrow(KernelOp kernel,
                                llvm::ArrayRef<Candidate> candidates) const;
  /// Adds the packings of the scheduled kernels to the function's note.
  void record();

private:
  mlir::func::FuncOp function;
  mlir::DictionaryAttr earlier;
};

} // namespace weft::codegen

#endif // WEFT_CODEGEN_SCHEDULE_SHAREDPACKINGS_H
