#ifndef WEFT_DIALECT_WEFT_OPERATORS_QUANTIZED_TD
#define WEFT_DIALECT_WEFT_OPERATORS_QUANTIZED_TD

include "weft/Dialect/Weft/Operators/Window.td"

def Weft_LevelTensor : Weft_TensorOf<Weft_Levels>;
def Weft_SumTensor : Weft_TensorOf<[I32, I64]>;
def Weft_ScaledTensor : Weft_TensorOf<Weft_Levels # [I32, I64]>;

class Weft_IntegerConvolutionOperator<string mnemonic, bit depthwise>
    : Weft_ConvolutionOperator<mnemonic, depthwise, Weft_LevelTensor, Weft_SumTensor,
          (ins Weft_LevelTensor:$input_zero, Weft_LevelTensor:$filter_zero),
          "`,` $input_zero `,` $filter_zero">;

def Weft_IntegerConv2DOp
    : Weft_IntegerConvolutionOperator<"integer_conv2d", /*depthwise=*/0> {
  let summary = "Two-dimensional convolution of quantized tensors";
  let description = [{
    `weft.conv2d` of `input - input_zero` and `filter - filter_zero`, so padding
    reads the input's zero point. The sums and the result are i32 if both operands
    have 8 bits, else i64, and wrap.

    ```mlir
    %y = weft.integer_conv2d %x, %w, %x_zero, %w_zero, %b pad [1, 1, 1, 1]
       : tensor<1x8x8x3xui8>, tensor<16x3x3x3xi8>, tensor<ui8>, tensor<16xi8>, tensor<16xi32>
       -> tensor<1x8x8x16xi32>
    ```

    - C1 to C4: as for `weft.conv2d`, but the element types may differ.
    - C5: the bias is `[K]`, of the result's element type.
    - C6: each zero point has its operand's element type. `input_zero` broadcasts
      to `[1]`, and `filter_zero` to `[K]`.
  }];
}

def Weft_IntegerDepthwiseConv2DOp
    : Weft_IntegerConvolutionOperator<"integer_depthwise_conv2d", /*depthwise=*/1> {
  let summary = "Convolution of each quantized channel by itself";
  let description = [{
    `weft.depthwise_conv2d`, with the zero points and sums of `weft.integer_conv2d`.

    ```mlir
    %y = weft.integer_depthwise_conv2d %x, %w, %x_zero, %w_zero
       : tensor<1x8x8x4xi16>, tensor<3x3x4xi8>, tensor<i16>, tensor<i8> -> tensor<1x6x6x4xi64>
    ```

    - C1 to C4: as for `weft.depthwise_conv2d`, but the element types may differ.
    - C5, C6: as for `weft.integer_conv2d`, where `K` is `C * M`.
  }];
}

def Weft_IntegerMatmulOp : Weft_Operator<"integer_matmul"> {
  let summary = "Product of quantized matrices";
  let description = [{
    `weft.matmul` of `lhs - lhs_zero` and `rhs - rhs_zero`, plus the bias. The sums
    and the result are i32 if both operands have 8 bits, else i64, and wrap.

    ```mlir
    %y = weft.integer_matmul %a, %b, %a_zero, %b_zero
       : tensor<4x8xui8>, tensor<8x3xi8>, tensor<4x1xui8>, tensor<3xi8> -> tensor<4x3xi32>
    ```

    - C1: the operands are `[..., M, K]` and `[..., K, N]`, and `K` is not 0.
    - C2: their leading axes broadcast, as in NumPy.
    - C3: each zero point has its operand's element type. `lhs_zero` broadcasts to
      `[..., M, 1]`, and `rhs_zero` to `[..., 1, N]`.
    - C4: the bias is `[N]`, of the result's element type.
  }];
  let arguments = (ins Weft_LevelTensor:$lhs, Weft_LevelTensor:$rhs,
                       Weft_LevelTensor:$lhs_zero, Weft_LevelTensor:$rhs_zero,
                       Optional<Weft_SumTensor>:$bias);
  let assemblyFormat =
      "$lhs `,` $rhs `,` $lhs_zero `,` $rhs_zero (`,` $bias^)?" # signature;
  let hasCanonicalizer = 1;
}

def Weft_RescaleOp : Weft_Operator<"rescale", [Weft_Pointwise]> {
  let summary = "Multiplication by a fixed-point number";
  let description = [{
    `input * multiplier / 2^shift`, rounded, plus `zero_point`, saturated to the
    type `to`. A shift outside 1 to 63 counts as the nearer of the two. The product
    is exact if its size is below 2^63, and the result is unspecified otherwise.

    | `scaling` | Rounds to nearest | As in |
    |---|---|---|
    | `single` | once, ties up | TOSA's `SINGLE_ROUND`, TFLite's 16-bit kernels |
    | `single_away` | once, ties away from zero | |
    | `double` | after up to 31 bits of the shift, ties up, then after the rest, ties away from zero | TOSA's `DOUBLE_ROUND`, TFLite's reference kernels |
    | `double_up` | at the same two places, ties up | TFLite's optimized kernels |

    ```mlir
    %y = weft.rescale double %sums, %multiplier, %shift to i8 zero_point -3
       : tensor<4x16xi32>, tensor<16xi32>, tensor<16xi32> -> tensor<4x16xi8>
    ```

    - C1: the three shapes broadcast, as in NumPy.
    - C2: `to` can hold `zero_point`.
  }];
  let arguments = (ins
    Weft_ScaledTensor:$input, Weft_TensorOf<[I32]>:$multiplier,
    Weft_TensorOf<[I32]>:$shift, Weft_ScalingAttr:$scaling,
    Weft_TypeAttrOf<AnyTypeOf<Weft_Levels # [I32], "ui8, i8, ui16, i16 or i32">>:$to,
    DefaultValuedAttr<Weft_IntAttr, "0">:$zero_point);
  let assemblyFormat = [{
    custom<Keyword>($scaling) $input `,` $multiplier `,` $shift `to` $to
    oilist(`zero_point` $zero_point)
  }] # signature;
}

class Weft_QuantizingOperator<string mnemonic, Type tensor>
    : Weft_Operator<mnemonic, [Weft_Pointwise]> {
  let arguments = (ins
    tensor:$input, Weft_TensorOf<[F32]>:$scale, Weft_LevelTensor:$zero_point,
    DefaultValuedAttr<Weft_TiesAttr, "::weft::Ties::Even">:$ties);
  let assemblyFormat = [{
    $input `,` $scale `,` $zero_point oilist(`ties` custom<Keyword>($ties))
  }] # signature;
}

def Weft_QuantizeOp : Weft_QuantizingOperator<"quantize", Weft_FloatTensor> {
  let summary = "The levels nearest to real numbers";
  let description = [{
    The f32 nearest to `input / scale`, rounded to a whole number, plus
    `zero_point`, saturated to the zero point's type. A quotient that is NaN counts
    as 0. Every device gives the same result if the scale is 0 or its size is from
    2^-120 to 2^120. For a narrow range, clamp the result.

    A tie goes to the `even` number (ONNX), `away` from zero (TFLite), or away from
    zero once the zero point is added (`offset_away`, MindSpore).

    ```mlir
    %q = weft.quantize %x, %scale, %zero ties away
       : tensor<4x16xf32>, tensor<16xf32>, tensor<i8> -> tensor<4x16xi8>
    ```

    - C1: the three shapes broadcast, as in NumPy.
  }];
}

def Weft_RequantizeOp : Weft_QuantizingOperator<"requantize", Weft_ScaledTensor> {
  let summary = "Multiplication of integers by a float";
  let description = [{
    As `weft.quantize`, but of the f32 product of `input`, as an f32, and `scale`.
    This is the arithmetic of ONNX Runtime and XNNPACK.

    ```mlir
    %q = weft.requantize %sums, %scale, %zero
       : tensor<4x16xi32>, tensor<16xf32>, tensor<ui8> -> tensor<4x16xui8>
    ```

    - C1: the three shapes broadcast, as in NumPy.
  }];
}

def Weft_DequantizeOp : Weft_Operator<"dequantize", [Weft_Pointwise]> {
  let summary = "The real numbers that levels stand for";
  let description = [{
    `input - zero_point`, as an f32, times `scale`. A difference of i32 wraps.

    ```mlir
    %x = weft.dequantize %q, %scale, %zero
       : tensor<4x16xi8>, tensor<f32>, tensor<i8> -> tensor<4x16xf32>
    ```

    - C1: the three shapes broadcast, as in NumPy.
    - C2: `input` and `zero_point` have one element type.
  }];
  let arguments = (ins
    Weft_TensorOf<Weft_Levels # [I32]>:$input, Weft_TensorOf<[F32]>:$scale,
    Weft_TensorOf<Weft_Levels # [I32]>:$zero_point);
  let assemblyFormat = "$input `,` $scale `,` $zero_point" # signature;
}

def Weft_CountLeadingZerosOp
    : Weft_Operator<"count_leading_zeros", [Weft_Pointwise]> {
  let summary = "The number of bits above the highest one that is set";
  let description = [{
    From 0, for a negative number, to 32, for 0.

    ```mlir
    %y = weft.count_leading_zeros %x : tensor<4xi32>
    ```
  }];
  let arguments = (ins Weft_TensorOf<[I32]>:$input);
  let assemblyFormat = "$input attr-dict `:` type($input)";
}

#endif // WEFT_DIALECT_WEFT_OPERATORS_QUANTIZED_TD
