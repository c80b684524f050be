#ifndef WEFT_DIALECT_WEFT_OPERATORS_CONVOLUTION_TD
#define WEFT_DIALECT_WEFT_OPERATORS_CONVOLUTION_TD

include "weft/Dialect/Weft/OperatorBase.td"

// A convolution whose lists have an entry, or a pair, for each spatial axis.
class Weft_SpatialOperator<string mnemonic> : Weft_Operator<mnemonic> {
  let arguments = (ins
    Weft_FloatTensor:$input, Weft_FloatTensor:$filter,
    Optional<Weft_FloatTensor>:$bias,
    DenseI64ArrayAttr:$stride, DenseI64ArrayAttr:$dilation, DenseI64ArrayAttr:$pad,
    DefaultValuedAttr<Weft_IntAttr, "1">:$groups);
  let assemblyFormat = [{
    $input `,` $filter (`,` $bias^)? `stride` $stride `dilation` $dilation
    `pad` $pad oilist(`groups` $groups)
  }] # signature;
}

def Weft_Conv3DOp : Weft_SpatialOperator<"conv3d"> {
  let summary = "Three-dimensional convolution";
  let description = [{
    `weft.conv2d` with one more axis, and sizes rounded down. The input is
    `[N, D, H, W, C]` and the filter `[K, depth, height, width, C / groups]`.

    ```mlir
    %y = weft.conv3d %x, %w stride [1, 2, 2] dilation [1, 1, 1] pad [1, 1, 0, 0, 0, 0]
       : tensor<1x4x8x8x3xf32>, tensor<16x3x2x2x3xf32> -> tensor<1x4x4x4x16xf32>
    ```

    - C1: the input and filter have rank 5 and one element type. Only `N` may be 0.
    - C2: `stride` and `dilation` have a positive number for each spatial axis.
      `pad` has two, before and after, which are not negative.
    - C3 to C5: as for `weft.conv2d`.
  }];
}

def Weft_ConvTransposeOp : Weft_SpatialOperator<"conv_transpose"> {
  let summary = "Transposed convolution";
  let description = [{
    The input is `[N, ..., C]` with one to three spatial axes, and the filter
    `[K, ..., C / groups]`. Along each axis, pixel `i` times tap `t` adds to
    output `i * stride + t * dilation - before`. The result's extent is
    `(in - 1) * stride + (taps - 1) * dilation + 1 - before - after`, so `pad`
    crops, and a negative one extends. Sums are in f32.

    Unless an axis has both a stride and a dilation, it becomes one convolution
    with a filter for each phase of the stride, padded with zeros. An infinite
    pixel can therefore reach a result just beside those that it adds to.

    ```mlir
    %y = weft.conv_transpose %x, %w stride [2, 2] dilation [1, 1] pad [1, 1, 1, 1]
       : tensor<1x8x8x3xf32>, tensor<16x4x4x3xf32> -> tensor<1x16x16x16xf32>
    ```

    - C1: the input and filter have one rank, from 3 to 5, and one element type.
      Only `N` may be 0.
    - C2: `stride` and `dilation` have a positive number for each spatial axis.
      `pad` has two, before and after.
    - C3 to C5: as for `weft.conv2d`.
  }];
  let hasCanonicalizer = 1;
}

#endif // WEFT_DIALECT_WEFT_OPERATORS_CONVOLUTION_TD
