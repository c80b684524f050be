#ifndef WEFT_DIALECT_WEFT_OPERATORS_PIXEL_TD
#define WEFT_DIALECT_WEFT_OPERATORS_PIXEL_TD

include "weft/Dialect/Weft/OperatorBase.td"

class Weft_AccumulateOperator<string mnemonic, list<Type> accumulators,
                              dag attributes = (ins), string syntax = "">
    : Weft_Operator<mnemonic, [Weft_Image, Weft_Pointwise]> {
  let arguments = !con((ins Weft_TensorOf<accumulators>:$acc,
                            Weft_TensorOf<[UI8]>:$src), attributes);
  let assemblyFormat = "$acc `,` $src " # syntax # signature;
}

def Weft_AccumulateOp : Weft_AccumulateOperator<"accumulate", [I16]> {
  let summary = "Running sum of images";
  let description = [{
    `acc + src`, saturated.

    ```mlir
    %y = weft.accumulate %acc, %src : tensor<4x4xi16>, tensor<4x4xui8> -> tensor<4x4xi16>
    ```

    - C1: `acc` and `src` have one shape.
  }];
}

def Weft_AccumulateWeightedOp : Weft_AccumulateOperator<"accumulate_weighted",
    [UI8, F32],
    !con((ins Optional<Weft_TensorOf<[F32]>>:$variable_alpha,
              OptionalAttr<Weft_NumberAttr>:$alpha), Weft_RoundingAttribute),
    [{(`,` $variable_alpha^)? (`alpha` custom<Number>($alpha)^)?
      oilist(`rounding` custom<Keyword>($rounding))}]> {
  let summary = "Running average of images";
  let description = [{
    `(1 - alpha) * acc + alpha * src`, where `1 - alpha`, each product and the
    sum are each rounded to f32. A `ui8` result is then truncated, or rounded to
    nearest with ties to even. Truncation loses half a level on every frame,
    which darkens a running background: prefer `nearest` for one.

    A third operand of rank 0 may stand for `alpha`, so that it can change from
    run to run. It is clamped to [0, 1], and NaN counts as 0.

    ```mlir
    %y = weft.accumulate_weighted %acc, %src alpha 0.05 rounding nearest
       : tensor<4x4xui8>, tensor<4x4xui8> -> tensor<4x4xui8>
    ```

    - C1: `acc` and `src` have one shape.
    - C2: `0 <= alpha <= 1`.
    - C3: alpha is given once, as the attribute or as an operand of rank 0.
  }];
}

def Weft_AccumulateSquaredOp : Weft_AccumulateOperator<"accumulate_squared",
    [I16], (ins Weft_IntAttr:$shift), "`shift` $shift"> {
  let summary = "Running sum of squared images";
  let description = [{
    `acc + ((src * src) >> shift)`, saturated. The accumulator is signed.

    ```mlir
    %y = weft.accumulate_squared %acc, %src shift 4
       : tensor<4x4xi16>, tensor<4x4xui8> -> tensor<4x4xi16>
    ```

    - C1: `acc` and `src` have one shape.
    - C2: `0 <= shift <= 15`.
  }];
}

def Weft_AbsDiffOp : Weft_Operator<"absdiff", [Weft_Image, Weft_Pointwise]> {
  let summary = "Absolute difference";
  let description = [{
    `|a - b|`, saturated.

    ```mlir
    %y = weft.absdiff %a, %b : tensor<4x4xui8>, tensor<4x4xui8> -> tensor<4x4xui8>
    ```

    - C1: the operands have one element type.
    - C2: `b` has the shape of `a`, or rank 0.
  }];
  let arguments = (ins Weft_PixelTensor:$a, Weft_PixelTensor:$b);
  let assemblyFormat = "$a `,` $b" # signature;
}

def Weft_ThresholdOp : Weft_Operator<"threshold", [Weft_Image, Weft_Pointwise]> {
  let summary = "Mask of the pixels above a level, or between two";
  let description = [{
    A `ui8` image of `true_value` where `src > threshold`, and of `false_value`
    elsewhere. With `upper`, the test is `threshold <= src <= upper`. The bounds
    may have any type: an integer image is compared with them exactly, and a
    float image with the nearest f32.

    ```mlir
    %y = weft.threshold %x, %level : tensor<4x4xui8>, tensor<i32> -> tensor<4x4xui8>
    ```

    - C1: each bound has rank 0, or the shape of `src`.
    - C2: `true_value` and `false_value` are from 0 to 255.
  }];
  let arguments = (ins
    Weft_TensorOf<Weft_Levels # [UI32, I32, F32, F16]>:$src,
    Weft_NumericTensor:$threshold,
    Optional<Weft_NumericTensor>:$upper,
    DefaultValuedAttr<Weft_IntAttr, "255">:$true_value,
    DefaultValuedAttr<Weft_IntAttr, "0">:$false_value);
  let assemblyFormat = [{
    $src `,` $threshold (`,` $upper^)?
    oilist(`true_value` $true_value | `false_value` $false_value)
  }] # signature;
}

def Weft_MagnitudeOp : Weft_Operator<"magnitude", [Weft_Image, Weft_Pointwise]> {
  let summary = "Length of a gradient";
  let description = [{
    `sqrt(gx * gx + gy * gy)`, or `|gx| + |gy|` with `norm l1`. An integer result
    is the exact value rounded to nearest, and saturated.

    ```mlir
    %y = weft.magnitude %gx, %gy norm l1 : tensor<4x4xi16>, tensor<4x4xi16> -> tensor<4x4xi16>
    ```

    - C1: the operands have one shape and one element type.
  }];
  let arguments = (ins
    Weft_TensorOf<[I16, F32, F16]>:$gx, Weft_TensorOf<[I16, F32, F16]>:$gy,
    DefaultValuedAttr<Weft_NormAttr, "::weft::Norm::L2">:$norm);
  let assemblyFormat =
      "$gx `,` $gy oilist(`norm` custom<Keyword>($norm))" # signature;
}

def Weft_PhaseOp : Weft_Operator<"phase", [Weft_Image, Weft_Pointwise]> {
  let summary = "Direction of a gradient";
  let description = [{
    The exact `atan2(gy, gx)` as a `ui8`. `signed` angles count 256 to a turn,
    and are rounded to nearest and wrapped. `unsigned` ones are degrees, plus
    180 if negative, and are truncated. No gradient gives 0.

    ```mlir
    %y = weft.phase %gx, %gy : tensor<4x4xi16>, tensor<4x4xi16> -> tensor<4x4xui8>
    ```

    - C1: the operands have one shape.
  }];
  let arguments = (ins
    Weft_TensorOf<[I16]>:$gx, Weft_TensorOf<[I16]>:$gy,
    DefaultValuedAttr<Weft_AnglesAttr, "::weft::Angles::Signed">:$angles);
  let assemblyFormat =
      "$gx `,` $gy oilist(`angles` custom<Keyword>($angles))" # signature;
}

class Weft_ColorOperator<string mnemonic, dag planes, string syntax>
    : Weft_Operator<mnemonic, [Weft_Image]> {
  let arguments = !con(planes, (ins
      DefaultValuedAttr<Weft_ColorMatrixAttr,
                        "::weft::ColorMatrix::BT709">:$matrix,
      DefaultValuedAttr<Weft_ColorRangeAttr, "::weft::ColorRange::Full">:$range),
      Weft_RoundingAttribute);
  let assemblyFormat = syntax # [{
    oilist(`matrix` custom<Keyword>($matrix) | `range` custom<Keyword>($range) |
  }] # roundingSyntax # ")" # signature;
  let declarations = "::weft::ColorTransform getTransform();";
}

def Weft_YuvToRgbOp : Weft_ColorOperator<"yuv_to_rgb",
    (ins Weft_TensorOf<[UI8]>:$y, Weft_TensorOf<[UI8]>:$u,
         Weft_TensorOf<[UI8]>:$v), "$y `,` $u `,` $v"> {
  let summary = "Three planes of YUV to one RGB image";
  let description = [{
    Along an axis where the chroma planes have half the extent, one sample
    serves two pixels. In the `limited` range, `y` below 16 counts as 16. The
    arithmetic is in fixed point; see [the coefficients](images.md#colour).

    ```mlir
    %rgb = weft.yuv_to_rgb %y, %u, %v matrix bt601 range limited
       : tensor<4x6x1xui8>, tensor<2x3x1xui8>, tensor<2x3x1xui8> -> tensor<4x6x3xui8>
    ```

    - C1: `y` is `[H, W, 1]` or `[N, H, W, 1]`, and is not empty.
    - C2: `u` and `v` have one shape: that of `y`, where the height, the width or
      both may be halved and rounded up.
  }];
}

def Weft_RgbToYuvOp : Weft_ColorOperator<"rgb_to_yuv",
    (ins Weft_TensorOf<[UI8]>:$src), "$src"> {
  let summary = "An RGB image to Y, U and V at every pixel";
  let description = [{
    The first channel of the result is the grey image. The arithmetic is in
    fixed point; see [the coefficients](images.md#colour).

    ```mlir
    %yuv = weft.rgb_to_yuv %rgb rounding nearest : tensor<4x6x3xui8> -> tensor<4x6x3xui8>
    ```

    - C1: the image is `[H, W, 3]` or `[N, H, W, 3]`, and is not empty.
  }];
}

#endif // WEFT_DIALECT_WEFT_OPERATORS_PIXEL_TD
