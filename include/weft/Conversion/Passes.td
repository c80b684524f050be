#ifndef WEFT_CONVERSION_PASSES_TD
#define WEFT_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertTosaToWeft : Pass<"convert-tosa-to-weft", "::mlir::ModuleOp"> {
  let summary = "Replace TOSA's operators with Weft's";
  let description = [{
    If any cannot be converted, the pass fails with one message that lists them
    all, with their places and the reasons. [TOSA](tosa.md) has the operators and
    types.
  }];
  let options = [
    Option<"partial", "partial", "bool", "false",
           "Leave what Weft cannot take in place, and keep functions' types">];
  let dependentDialects = ["::weft::WeftDialect"];
}

#endif // WEFT_CONVERSION_PASSES_TD
