#ifndef WEFT_DIALECT_OPERATORS_IMAGE_TD
#define WEFT_DIALECT_OPERATORS_IMAGE_TD

include "weft/Dialect/OperatorBase.td"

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

    - C1: the operands have one shape.
  }];
}

def Weft_AccumulateWeightedOp : Weft_AccumulateOperator<"accumulate_weighted",
    [UI8, F32],
    (ins Weft_NumberAttr:$alpha,
         DefaultValuedAttr<Weft_RoundingAttr,
                           "::weft::Rounding::Truncate">:$rounding),
    [{`alpha` custom<Number>($alpha)
      oilist(`rounding` custom<Keyword>($rounding))}]> {
  let summary = "Running average of images";
  let description = [{
    `(1 - alpha) * acc + alpha * src`, where `1 - alpha`, each product and the
    sum are each rounded to f32. A `ui8` result is then truncated, or rounded to
    nearest with ties to even. Truncation loses half a level on every frame,
    which darkens a running background: prefer `nearest` for one.

    ```mlir
    %y = weft.accumulate_weighted %acc, %src alpha 0.05 rounding nearest
       : tensor<4x4xui8>, tensor<4x4xui8> -> tensor<4x4xui8>
    ```

    - C1: the operands have one shape.
    - C2: `0 <= alpha <= 1`.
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

    - C1: the operands have one shape.
    - C2: `0 <= shift <= 15`.
  }];
}

def Weft_DilateOp : Weft_Operator<"dilate", [Weft_Image]> {
  let summary = "Maximum of each 3x3 neighbourhood";
  let description = [{
    Pixels outside the image follow `border`, as for `weft.pad`. `undefined`
    promises nothing about the result's outermost pixels, and is computed as
    `replicate`.

    ```mlir
    %y = weft.dilate %x border constant border_value 255.0 : tensor<4x4xui8>
    ```

    - C1: the image is `[H, W]`, `[H, W, C]` or `[N, H, W, C]`, and is not empty.
    - C2: for integers, `border_value` is a value of the element type.
  }];
  let arguments = (ins
    Weft_NumericTensor:$src,
    DefaultValuedAttr<Weft_BorderAttr, "::weft::Border::Replicate">:$border,
    DefaultValuedAttr<Weft_NumberAttr, "0.0">:$border_value);
  let assemblyFormat = [{
    $src oilist(`border` custom<Keyword>($border)
              | `border_value` custom<Number>($border_value))
    attr-dict `:` type($src)
  }];
}

#endif // WEFT_DIALECT_OPERATORS_IMAGE_TD
