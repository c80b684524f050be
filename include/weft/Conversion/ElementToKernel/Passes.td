#ifndef WEFT_CONVERSION_ELEMENTTOKERNEL_PASSES_TD
#define WEFT_CONVERSION_ELEMENTTOKERNEL_PASSES_TD

include "weft/Target/TargetOption.td"

def GenerateKernels : Pass<"weft-generate-kernels", "::mlir::ModuleOp"> {
  let summary = "Turn each kernel into SPIR-V";
  let description = [{
    Each scheduled kernel becomes a `weft.dispatch` of a `spirv.module`. Equal
    kernels share one module. A kernel that passes a limit of the target is
    refused.
  }];
  let options = [Weft_TargetOption];
}

#endif // WEFT_CONVERSION_ELEMENTTOKERNEL_PASSES_TD
