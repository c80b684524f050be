#ifndef WEFT_DIALECT_WEFT_OPERATORS_GEOMETRY_TD
#define WEFT_DIALECT_WEFT_OPERATORS_GEOMETRY_TD

include "weft/Dialect/Weft/OperatorBase.td"

def Weft_ResizeOp : Weft_Operator<"resize"> {
  let summary = "Resampling to another height and width";
  let description = [{
    The input is `[N, H, W, C]`. Along each axis, let `r` be the exact ratio of
    the input's extent to the result's, or the one that `step` gives as
    `[y numerator, y denominator, x numerator, x denominator]`. Output `o` lies
    at this position of the input:

    | `coordinates` | Position |
    |---|---|
    | `half_pixel` | `(o + 1/2) * r - 1/2` |
    | `asymmetric` | `o * r` |
    | `align_corners` | `o * r`, where `r` defaults to `(in - 1) / (out - 1)`, or 0 if `out` is 1 |

    Method `nearest` rounds the position as the attribute `nearest` says, and
    `bilinear` weighs the pixels on either side. Indices clamp to the edge.
    Neither is antialiased. `area` averages the pixels that an output pixel
    covers, each by how much of it is covered; along an axis that grows it is
    `nearest`. An integer result is the exact value, truncated or, with
    `rounding nearest`, rounded with ties up.

    ```mlir
    %y = weft.resize %x size [8, 8] method nearest coordinates asymmetric nearest floor
       : tensor<1x4x4x3xf32> -> tensor<1x8x8x3xf32>
    ```

    - C1: the input has rank 4. Only `N` may be 0.
    - C2: `size` is two positive numbers, and `step` four.
    - C3: only `nearest` takes `i1` and integers of more than 16 bits.
    - C4: `area` takes neither `step` nor other `coordinates` than `half_pixel`.
    - C5: for `area`, and `bilinear` on integers, heights, widths and `step` are
      at most 32,000.
  }];
  let arguments = (ins
    Weft_Tensor:$input,
    Weft_ResultSizeAttr:$size,
    DefaultValuedAttr<Weft_ResizeMethodAttr,
                      "::weft::ResizeMethod::Bilinear">:$method,
    DefaultValuedAttr<Weft_ResizeCoordinatesAttr,
                      "::weft::ResizeCoordinates::HalfPixel">:$coordinates,
    DefaultValuedAttr<Weft_NearestRoundingAttr,
                      "::weft::NearestRounding::HalfUp">:$nearest,
    OptionalAttr<DenseI64ArrayAttr>:$step,
    DefaultValuedAttr<Weft_RoundingAttr, "::weft::Rounding::Truncate">:$rounding);
  let assemblyFormat = [{
    $input `size` $size
    oilist(`method` custom<Keyword>($method)
         | `coordinates` custom<Keyword>($coordinates)
         | `nearest` custom<Keyword>($nearest)
         | `rounding` custom<Keyword>($rounding))
    (`step` $step^)?
  }] # signature;
  let hasFolder = 1;
}

class Weft_SamplingOperator<string mnemonic, dag own, string syntax>
    : Weft_Operator<mnemonic, [Weft_Image]> {
  let arguments = !con((ins Weft_PixelTensor:$src), own, (ins
      DefaultValuedAttr<Weft_ResizeMethodAttr,
                        "::weft::ResizeMethod::Bilinear">:$method),
      Weft_BorderAttributes, Weft_RoundingAttribute);
  let assemblyFormat = "$src `,` " # syntax #
      " oilist(`method` custom<Keyword>($method) | " # borderSyntax #
      " | " # roundingSyntax # ")" # signature;
}

def Weft_RemapOp : Weft_SamplingOperator<"remap",
    (ins Weft_TensorOf<[F32]>:$positions), "$positions"> {
  let summary = "Resampling at positions that a tensor gives";
  let description = [{
    `positions` holds, for each pixel of the result, the `(x, y)` at which to
    sample the source. Pixel centres are at whole numbers, and pixels outside
    the source follow `border`. A position is clamped to +-65,536, and NaN counts
    as -65,536.

    `nearest` rounds a position with ties to even. `bilinear` weighs the four
    pixels around it. For an integer image it first rounds the position to a
    multiple of 1/2048, and the exact value there is truncated or, with
    `rounding nearest`, rounded with ties up.

    ```mlir
    %y = weft.remap %x, %positions border constant
       : tensor<8x8x3xui8>, tensor<4x6x2xf32> -> tensor<4x6x3xui8>
    ```

    - C1: the image is `[H, W]`, `[H, W, C]` or `[N, H, W, C]`, and is not empty.
    - C2: for integers, `border_value` is a value of the element type.
    - C3: the image's height and width are at most 32,000.
    - C4: `method` is not `area`.
    - C5: `positions` is `[height, width, 2]`, or that for each image of a batch.
  }];
}

def Weft_WarpOp : Weft_SamplingOperator<"warp",
    (ins Weft_TensorOf<[F32]>:$matrix, Weft_ResultSizeAttr:$size),
    "$matrix `size` $size"> {
  let summary = "Affine or perspective transform";
  let description = [{
    `weft.remap` at the positions to which `matrix` takes the result's pixels.
    Each row `(a, b, c)` gives `a * x + (b * y + c)`, with every step rounded to
    f32. Two rows give the position. A third gives `w`, and the other two are
    multiplied by its reciprocal; unless `2^-60 < |w| < 2^60`, the position is NaN.

    Devices divide differently, so the reciprocal of `|w|` is defined as four
    steps of `r + r * (1 - |w| * r)`, from the float whose bits are `0x7EF311C7`
    less those of `|w|`.

    ```mlir
    %y = weft.warp %x, %matrix size [4, 6] rounding nearest
       : tensor<8x8xui8>, tensor<2x3xf32> -> tensor<4x6xui8>
    ```

    - C1 to C4: as for `weft.remap`.
    - C5: `matrix` is `[2, 3]` or `[3, 3]`, or that for each image of a batch.
    - C6: `size` is two positive numbers.
  }];
}

#endif // WEFT_DIALECT_WEFT_OPERATORS_GEOMETRY_TD
