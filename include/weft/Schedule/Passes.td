#ifndef WEFT_SCHEDULE_PASSES_TD
#define WEFT_SCHEDULE_PASSES_TD

include "weft/Target/TargetOption.td"

def ScheduleKernels : Pass<"weft-schedule", "::mlir::func::FuncOp"> {
  let summary = "Choose how each kernel is spread over the device";
  let description = [{
    Lists the schedules that fit the kernel's access pattern and the target's
    limits, and takes the one that a cost model expects to be fastest. A kernel
    that has a schedule keeps it.

    Where that is faster, up to three kernels become the stages of one, and pass
    their tensors on in shared memory.
  }];
  let options = [
    Weft_TargetOption,
    Option<"stages", "stages", "bool", "true", "Whether kernels may become stages">];
}

def PackWeights : Pass<"weft-pack-weights", "::mlir::func::FuncOp"> {
  let summary = "Lay out weights in the order that their kernel reads them";
  let description = [{
    The constant operand of each contraction is rewritten in the blocks that its
    schedule loads, padded with zeros to whole blocks. The target tells which lane
    loads which element.
  }];
  let options = [Weft_TargetOption];
  let dependentDialects = ["::weft::WeftDialect"];
}

#endif // WEFT_SCHEDULE_PASSES_TD
