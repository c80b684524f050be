#ifndef WEFT_CONVERSION_WEFTTOELEMENT_PASSES_TD
#define WEFT_CONVERSION_WEFTTOELEMENT_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerChecks : Pass<"weft-lower-checks", "::mlir::ModuleOp"> {
  let summary = "Have each check report to the run's status word";
  let description = [{
    The users of a `check_index` read its input, and the function gains a result
    that holds the fault's number wherever an index is out of range. Indices
    that cannot be, such as those of a sort, are not checked. The room for an
    `append` is checked likewise, as is what a body requires of counts.
  }];
  let dependentDialects = ["::weft::WeftDialect"];
}

def ExpandElements : Pass<"weft-expand-elements", "::mlir::func::FuncOp"> {
  let summary = "Replace each operator by its element code";
  let description = [{
    Every operator with the element interface becomes one or more
    `weft.compute`, which say how one element follows from the elements of other
    tensors. Later passes see only these. Loops, branches and `append` stay,
    and get a copy of each operand that they may not overwrite. Any other operator
    on tensors is refused.
  }];
  let dependentDialects = ["::weft::WeftDialect"];
}

#endif // WEFT_CONVERSION_WEFTTOELEMENT_PASSES_TD
