#ifndef WEFT_FUSION_PASSES_TD
#define WEFT_FUSION_PASSES_TD

include "weft/Target/TargetOption.td"

def MergeRowReductions : Pass<"weft-merge-row-folds", "::mlir::func::FuncOp"> {
  let summary = "Join reductions of rows with the map that uses them";
  let description = [{
    Where the results of reductions along rows are needed only to map those
    rows, as in a decomposed normalization or softmax, the reductions become
    reductions of the map. A team of threads then takes a row through all of it.
  }];
  let options = [Weft_TargetOption];
}

def SplitReductions : Pass<"weft-split-folds", "::mlir::func::FuncOp"> {
  let summary = "Spread long sums with few results over more workgroups";
  let description = [{
    A deep product on the matrix units, or a pool over a large image, becomes a
    reduction over each part of its terms and a reduction over those parts, where a cost
    model or the tuner finds that faster.
  }];
  let options = [Weft_TargetOption];
}

def FindBands : Pass<"weft-find-bands", "::mlir::func::FuncOp"> {
  let summary = "Turn an attention's causal or windowed mask into a test of positions";
  let description = [{
    A mask may be stored or computed, and added or selected. If it hides all keys
    outside a band of diagonals, the logits say so by their coordinates. The kernel then
    skips the blocks of keys outside the band, and a mask that does nothing else goes.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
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
