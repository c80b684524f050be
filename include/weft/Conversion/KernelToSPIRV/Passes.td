#ifndef WEFT_CONVERSION_KERNELTOSPIRV_PASSES_TD
#define WEFT_CONVERSION_KERNELTOSPIRV_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertKernelToSPIRV : Pass<"convert-kernel-to-spirv", "::mlir::ModuleOp"> {
  let summary = "Write each kernel as a SPIR-V module";
  let description = [{
    Each operation becomes its counterpart, and nothing is optimized. Arithmetic on
    floats is marked so that a driver may not rearrange it. The module declares the
    capabilities that its instructions need.
  }];
}

#endif // WEFT_CONVERSION_KERNELTOSPIRV_PASSES_TD
