#ifndef WEFT_FUSION_PASSES_TD
#define WEFT_FUSION_PASSES_TD

include "weft/Support/TargetOption.td"

def LowerChecks : Pass<"weft-lower-checks", "::mlir::func::FuncOp"> {
  let summary = "Have each check report to the run's status word";
  let description = [{
    The users of a `check_index` read its input, and the function gains a result
    that holds the fault's number wherever an index is out of range. Indices
    that cannot be, such as those of a sort, are not checked.
  }];
  let dependentDialects = ["::weft::WeftDialect"];
}

def ExpandElements : Pass<"weft-expand-elements", "::mlir::func::FuncOp"> {
  let summary = "Replace each operator by its element code";
  let description = [{
    Every operator with the element interface becomes one or more
    `weft.compute`, which say how one element follows from the elements of other
    tensors. Later passes see only these. Any other operator on tensors is
    refused.
  }];
  let dependentDialects = ["::weft::WeftDialect"];
}

def MergeRowFolds : Pass<"weft-merge-row-folds", "::mlir::func::FuncOp"> {
  let summary = "Join reductions of rows with the map that uses them";
  let description = [{
    Where the results of reductions along rows are needed only to map those
    rows, as in a decomposed normalization or softmax, the reductions become
    folds of the map. A team of threads then takes a row through all of it.
  }];
  let options = [Weft_TargetOption];
}

def SplitFolds : Pass<"weft-split-folds", "::mlir::func::FuncOp"> {
  let summary = "Spread long sums with few results over more workgroups";
  let description = [{
    A deep product on the matrix units, or a pool over a large image, becomes a
    fold over each part of its terms and a fold over those parts, where a cost
    model or the tuner finds that faster.
  }];
  let options = [Weft_TargetOption];
}

def Fuse : Pass<"weft-fuse", "::mlir::func::FuncOp"> {
  let summary = "Group element code into kernels";
  let description = [{
    Views, and arithmetic that is cheaper to repeat than to store, are inlined
    into their readers. A tensor that reads a kernel's results one to one joins
    that kernel as its epilogue. On matrix units, the scores and softmax of an
    attention join its second product. No kernel needs more buffers than the target
    can bind.
  }];
  let options = [
    Weft_TargetOption,
    Option<"acrossOperators", "across-operators", "bool", "true",
           "Whether a kernel may hold more than one operator">];
  let dependentDialects = ["::weft::WeftDialect"];
}

#endif // WEFT_FUSION_PASSES_TD
