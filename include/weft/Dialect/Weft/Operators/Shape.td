#ifndef WEFT_DIALECT_WEFT_OPERATORS_SHAPE_TD
#define WEFT_DIALECT_WEFT_OPERATORS_SHAPE_TD

include "weft/Dialect/Weft/OperatorBase.td"

def Weft_ConstantOp : Weft_Operator<"constant", [ConstantLike], []> {
  let summary = "A tensor known at compile time";
  let description = [{
    Weights are `dense_resource` blobs, which passes share instead of copying.

    ```mlir
    %c = weft.constant dense<[1.0, 2.0]> : tensor<2xf32>
    ```

    - C1: `value` is `dense` or `dense_resource`.
    - C2: a resource holds exactly the tensor's bytes.
  }];
  let arguments = (ins ElementsAttr:$value);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
}

def Weft_RangeOp : Weft_Operator<"range"> {
  let summary = "Evenly spaced integers";
  let description = [{
    Element `i` is the i32 `start + i * step`. Both `start` and `size` are lists of
    one extent, so this also turns an extent into a number to compute with.

    ```mlir
    %y = weft.range start [4] size [3] step 2 : tensor<3xi32>
    ```

    - C1: `start` and `size` have one entry each, and the size is not negative.
    - C2: every element fits an i32.
  }];
  let arguments = (ins Weft_ExtentsAttr:$start, Weft_ExtentsAttr:$size,
                       Weft_IntAttr:$step);
  let assemblyFormat = [{
    `start` $start `size` $size `step` $step attr-dict `:` type(results)
  }];
}

class Weft_ViewOperator<string mnemonic, string syntax>
    : Weft_Operator<mnemonic, [Weft_View]> {
  let assemblyFormat = syntax # signature;
  let hasFolder = 1;
}

def Weft_ReshapeOp : Weft_ViewOperator<"reshape", "$input `shape` $shape"> {
  let summary = "The same elements in another shape";
  let description = [{
    Row-major order is kept.

    ```mlir
    %y = weft.reshape %x shape [3, 2] : tensor<6xf32> -> tensor<3x2xf32>
    ```

    - C1: no extent is negative.
    - C2: the number of elements is unchanged.
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_ExtentsAttr:$shape);
  let hasCanonicalizer = 1;
}

def Weft_TransposeOp
    : Weft_ViewOperator<"transpose", "$input `permutation` $permutation"> {
  let summary = "Reordering of axes";
  let description = [{
    Axis `i` of the result is axis `permutation[i]` of the input.

    ```mlir
    %y = weft.transpose %x permutation [0, 2, 3, 1]
       : tensor<1x3x8x8xf32> -> tensor<1x8x8x3xf32>
    ```

    - C1: `permutation` names each axis of the input once.
  }];
  let arguments = (ins Weft_Tensor:$input, DenseI64ArrayAttr:$permutation);
  let hasCanonicalizer = 1;
}

def Weft_SliceOp : Weft_ViewOperator<"slice",
    "$input `start` $start `size` $size `step` $step"> {
  let summary = "Evenly spaced elements along each axis";
  let description = [{
    Along each axis, index `i` of the result is index `start + i * step` of the
    input. `size` is the result's shape. A step may be negative.

    ```mlir
    %y = weft.slice %x start [0, 7] size [2, 4] step [1, -2]
       : tensor<2x8xf32> -> tensor<2x4xf32>
    ```

    - C1: the three lists have one entry for each axis.
    - C2: no size is negative, and no step is 0.
    - C3: every index lies within the input.
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_ExtentsAttr:$start,
                       Weft_ExtentsAttr:$size, DenseI64ArrayAttr:$step);
}

def Weft_BroadcastOp : Weft_ViewOperator<"broadcast", "$input `shape` $shape"> {
  let summary = "Repetition along new axes and axes of extent 1";
  let description = [{
    As NumPy's `broadcast_to`.

    ```mlir
    %y = weft.broadcast %x shape [2, 4, 3] : tensor<4x1xf32> -> tensor<2x4x3xf32>
    ```

    - C1: each extent of the input is 1 or that of `shape`, counting from the
      last axis.
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_ExtentsAttr:$shape);
}

def Weft_PadOp : Weft_ViewOperator<"pad", [{
    $input `before` $before `after` $after
    oilist(`border` custom<Keyword>($border)
         | `border_value` custom<Literal>($border_value))}]> {
  let summary = "Extension by a border";
  let description = [{
    New elements are `border_value` (`constant`), the nearest edge element
    (`replicate`), or the mirror image about the edge element (`reflect101`).

    ```mlir
    %y = weft.pad %x before [0, 1] after [0, 2] border replicate
       : tensor<2x4xf32> -> tensor<2x7xf32>
    ```

    - C1: `before` and `after` have one entry for each axis, and none is negative.
    - C2: `border` is not `undefined`.
    - C3: `replicate` extends no empty axis, and `reflect101` adds to each side
      fewer elements than the axis has.
    - C4: for integers, `border_value` is a value of the element type.
  }];
  let arguments = (ins
    Weft_Tensor:$input, Weft_ExtentsAttr:$before, Weft_ExtentsAttr:$after,
    DefaultValuedAttr<Weft_BorderAttr, "::weft::Border::Constant">:$border,
    DefaultValuedAttr<Weft_LiteralAttr, "0.0">:$border_value);
}

def Weft_ConcatOp : Weft_ViewOperator<"concat", "$inputs `axis` $axis"> {
  let summary = "Tensors joined along an axis";
  let description = [{
    ```mlir
    %y = weft.concat %a, %b axis 1 : tensor<2x3xf32>, tensor<2x5xf32> -> tensor<2x8xf32>
    ```

    - C1: there is at least one input, and `axis` is one of its axes.
    - C2: the inputs' types differ along `axis` only.
  }];
  let arguments = (ins Variadic<Weft_Tensor>:$inputs, Weft_IntAttr:$axis);
  let hasCanonicalizer = 1;
}

def Weft_GatherOp
    : Weft_ViewOperator<"gather", "$input `,` $indices `axis` $axis"> {
  let summary = "Elements chosen by index along an axis";
  let description = [{
    As NumPy's `take`: the axes of `indices` replace `axis`. A negative index
    counts from the end. One that is still out of range clamps to the edge.

    ```mlir
    %y = weft.gather %x, %i axis 1 : tensor<2x8xf32>, tensor<3xi32> -> tensor<2x3xf32>
    ```

    - C1: `axis` is an axis of the input.
    - C2: it is empty only if `indices` is.
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_IntegerTensor:$indices,
                       Weft_IntAttr:$axis);
  let hasFolder = 0;
}

#endif // WEFT_DIALECT_WEFT_OPERATORS_SHAPE_TD
