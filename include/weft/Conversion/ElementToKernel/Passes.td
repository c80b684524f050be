#ifndef WEFT_CONVERSION_ELEMENTTOKERNEL_PASSES_TD
#define WEFT_CONVERSION_ELEMENTTOKERNEL_PASSES_TD

include "weft/Target/TargetOption.td"

def ConvertElementToKernel : Pass<"convert-element-to-kernel", "::mlir::ModuleOp"> {
  let summary = "Write each scheduled kernel as tiles, loops and barriers";
  let description = [{
    Each becomes a `weft.dispatch` of a `weft_kernel.func`, which says what one
    thread does. Equal kernels share one function.

    A kernel whose rows vary, and need not be a multiple of four elements, gets a
    second function for the sizes at which they are. That one moves whole words and
    vectors.
  }];
  let options = [Weft_TargetOption];
  let dependentDialects = ["::weft::kernel::KernelDialect"];
}

#endif // WEFT_CONVERSION_ELEMENTTOKERNEL_PASSES_TD
