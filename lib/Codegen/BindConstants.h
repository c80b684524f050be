#ifndef WEFT_CODEGEN_BINDCONSTANTS_H
#define WEFT_CODEGEN_BINDCONSTANTS_H

#include "weft/Support/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace weft::codegen {

/// Arranges that a constant need be stored only once. A kernel's constants lie
/// side by side in one binding, its pool. One that other kernels read too, or
/// that is large, gets a binding of its own. Kernels that have no bindings to
/// spare for that get one pool in common instead.
void bindConstants(mlir::func::FuncOp function, const Target &target);

} // namespace weft::codegen

#endif // WEFT_CODEGEN_BINDCONSTANTS_H
