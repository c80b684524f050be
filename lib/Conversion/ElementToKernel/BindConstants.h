#ifndef WEFT_CONVERSION_ELEMENTTOKERNEL_BINDCONSTANTS_H
#define WEFT_CONVERSION_ELEMENTTOKERNEL_BINDCONSTANTS_H

#include "weft/Target/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace weft {

/// Arranges that a constant need be stored only once. A kernel's constants lie
/// side by side in one binding, its pool. One that other kernels read too, or
/// that is large, gets a binding of its own. Kernels that have no bindings to
/// spare for that get one pool in common instead.
void bindConstants(mlir::func::FuncOp function, const Target &target);

} // namespace weft

#endif // WEFT_CONVERSION_ELEMENTTOKERNEL_BINDCONSTANTS_H
