#ifndef WEFT_DIALECT_WEFT_OPERATORS_SELECTION_TD
#define WEFT_DIALECT_WEFT_OPERATORS_SELECTION_TD

include "weft/Dialect/Weft/OperatorBase.td"

def Weft_ArgReduceOp : Weft_Operator<"arg_reduce"> {
  let summary = "Index of the greatest or least element along an axis";
  let description = [{
    An `i32`. Of equal elements it takes the first, or with `last true` the last.
    NaN wins, as in NumPy. The axis is dropped, or has extent 1 with
    `keep_dims true`.

    ```mlir
    %i = weft.arg_reduce max %x axis 1 : tensor<4x1000xf32> -> tensor<4xi32>
    ```

    - C1: `axis` is an axis of the input.
    - C2: it is not empty.
    - C3: `reduction` is `max` or `min`.
  }];
  let arguments = (ins
    Weft_Tensor:$input,
    Weft_ReductionKindAttr:$reduction,
    Weft_IntAttr:$axis,
    DefaultValuedAttr<BoolAttr, "false">:$last,
    DefaultValuedAttr<BoolAttr, "false">:$keep_dims);
  let assemblyFormat = [{
    custom<Keyword>($reduction) $input `axis` $axis
    oilist(`last` $last | `keep_dims` $keep_dims)
  }] # signature;
}

def Weft_ArgSortOp : Weft_Operator<"arg_sort"> {
  let summary = "Indices of the first elements in sorted order along an axis";
  let description = [{
    The first `count` indices, as `i32`, or all if `count` is -1. Equal elements keep their order, also
    with `descending true`. NaN is the greatest value, and the two zeros are
    equal. `weft.gather_elements` gives the elements themselves.

    ```mlir
    %i = weft.arg_sort %x axis 1 count 5 descending true
       : tensor<4x1000xf32> -> tensor<4x5xi32>
    ```

    - C1: `axis` is an axis of the input.
    - C2: `count` is -1, or from 0 to its extent.
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_IntAttr:$axis, Weft_IntAttr:$count,
                       DefaultValuedAttr<BoolAttr, "false">:$descending);
  let assemblyFormat =
      "$input `axis` $axis `count` $count oilist(`descending` $descending)" #
      signature;
}

def Weft_CheckIndexOp : Weft_Operator<"check_index", [], []> {
  let summary = "Indices that must be in range";
  let description = [{
    The result is the input. If an element is less than `min` or greater than
    `max`, the run ends in an error that names this operator's node, and its
    outputs mean nothing. A check whose result is unused is dropped.

    ```mlir
    %checked = weft.check_index %i min -3 max 2 : tensor<2xi64>
    ```
  }];
  let arguments = (ins Weft_IntegerTensor:$input, Weft_IntAttr:$min,
                       Weft_IntAttr:$max);
  let assemblyFormat = "$input `min` $min `max` $max attr-dict `:` type($input)";
  let declarations = [{
    /// What the error says, after the node's name.
    std::string describeFault();
  }];
}

def Weft_GatherElementsOp : Weft_Operator<"gather_elements", [Weft_View]> {
  let summary = "Elements chosen one by one along an axis";
  let description = [{
    As NumPy's `take_along_axis`: the result has the shape of `indices`, each of
    which replaces its own coordinate on `axis`. A negative index counts from
    the end. One that is still out of range clamps to the edge.

    ```mlir
    %y = weft.gather_elements %x, %i axis 1
       : tensor<2x8xf32>, tensor<2x3xi32> -> tensor<2x3xf32>
    ```

    - C1: `axis` is an axis of the input.
    - C2: `indices` has the input's rank, and is no longer on any other axis.
    - C3: the input is empty only if `indices` is.
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_IntegerTensor:$indices,
                       Weft_IntAttr:$axis);
  let assemblyFormat = "$input `,` $indices `axis` $axis" # signature;
}

def Weft_ScatterOp : Weft_Operator<"scatter"> {
  let summary = "A tensor with elements updated by index along an axis";
  let description = [{
    Each element of `updates` goes to its own coordinates in the input, but for
    that on `axis`, which `indices` gives. A negative index counts from the end.
    One that is still out of range is ignored.

    `update` says what becomes of the element there. Of several that `replace`
    it, the last wins. Floats are summed and multiplied in f32, in an order that
    is the same in every run. Integers wrap.

    ```mlir
    %y = weft.scatter %x, %i, %u axis 0 update add
       : tensor<8x4xf32>, tensor<3x1xi32>, tensor<3x4xf32> -> tensor<8x4xf32>
    ```

    - C1: `axis` is an axis of the input.
    - C2: `updates` has the input's element type and rank, and is no longer on
      any other axis.
    - C3: `indices` has the shape of `updates`, but may have extent 1 on other
      axes than `axis`.
    - C4: only `replace` takes `i1`.
  }];
  let arguments = (ins
    Weft_Tensor:$input, Weft_IntegerTensor:$indices, Weft_Tensor:$updates,
    Weft_IntAttr:$axis,
    DefaultValuedAttr<Weft_UpdateAttr, "::weft::Update::Replace">:$update);
  let assemblyFormat = [{
    $input `,` $indices `,` $updates `axis` $axis
    oilist(`update` custom<Keyword>($update))
  }] # signature;
}

def Weft_NmsOp : Weft_Operator<"nms"> {
  let summary = "Non-maximum suppression";
  let description = [{
    `boxes` is `[B, N, 4]`, two opposite corners each, and `scores` is
    `[B, C, N]`. For each image and class, the boxes that score above
    `least_score` are visited best first, and of equals the first. A box is kept
    unless it overlaps a kept one with an intersection over union above `iou`,
    computed in f32. The result is `[B, C, capacity]` of `i32`: the indices of
    the kept boxes, and then -1.

    The device remembers the kept boxes in shared memory. Every target has room
    for a `capacity` of 3,900, or else for 125,000 boxes, and most have more.

    ```mlir
    %i = weft.nms %boxes, %scores, %iou, %least capacity 10
       : tensor<1x99x4xf32>, tensor<1x2x99xf32>, tensor<f32>, tensor<f32> -> tensor<1x2x10xi32>
    ```

    - C1: `boxes` and `scores` have those shapes.
    - C2: `iou` and `least_score` are scalars.
    - C3: `capacity` is not negative.
  }];
  let arguments = (ins
    Weft_FloatTensor:$boxes, Weft_FloatTensor:$scores,
    Weft_TensorOf<[F32]>:$iou, Weft_TensorOf<[F32]>:$least_score,
    Weft_IntAttr:$capacity);
  let assemblyFormat =
      "$boxes `,` $scores `,` $iou `,` $least_score `capacity` $capacity" #
      signature;
}

#endif // WEFT_DIALECT_WEFT_OPERATORS_SELECTION_TD
