#ifndef WEFT_DIALECT_WEFT_OPERATORS_STENCIL_TD
#define WEFT_DIALECT_WEFT_OPERATORS_STENCIL_TD

include "weft/Dialect/Weft/OperatorBase.td"

class Weft_RankOperator<string mnemonic, string meaning, string limit>
    : Weft_Operator<mnemonic, [Weft_Image]> {
  let description = meaning # [{

A pixel's neighbourhood is a box of `size`, whose element `[height / 2, width / 2]`
lies on the pixel. `mask` lists the box row by row, and leaves out the pixels
where it is 0. Pixels outside the image follow `border`, as for `weft.pad`;
`undefined` shrinks the [valid region](images.md#borders).

```mlir
%y = weft.}] # mnemonic # [{ %x size [1, 3] mask [1, 0, 1] border constant border_value 255.0
   : tensor<4x4xui8>
```

- C1: the image is `[H, W]`, `[H, W, C]` or `[N, H, W, C]`, and is not empty.
- C2: for integers, `border_value` is a value of the element type.
- C3: `size` is two positive numbers, and the box has at most }] # limit # [{ pixels.
- C4: `mask` has a 0 or a 1 for each pixel of the box, and at least one 1.
}];
  let arguments = !con((ins Weft_NumericTensor:$src), Weft_BorderAttributes, (ins
      DefaultValuedAttr<Weft_SizeAttr, "{3, 3}">:$size,
      OptionalAttr<DenseI64ArrayAttr>:$mask));
  let assemblyFormat =
      "$src oilist(`size` $size) (`mask` $mask^)? oilist(" #
      borderSyntax # ") attr-dict `:` type($src)";
}

def Weft_DilateOp : Weft_RankOperator<"dilate",
    "The greatest pixel of each neighbourhood.", "65,536"> {
  let summary = "Local maximum";
}
def Weft_ErodeOp : Weft_RankOperator<"erode",
    "The least pixel of each neighbourhood.", "65,536"> {
  let summary = "Local minimum";
}
def Weft_MedianOp : Weft_RankOperator<"median",
    "Of the `n` pixels of each neighbourhood in rising order, the one at index `n / 2`.",
    "81"> {
  let summary = "Local median";
}

def Weft_FilterOp : Weft_Operator<"filter", [Weft_Image]> {
  let summary = "Weighted sum of each neighbourhood";
  let description = [{
    `weights` lists a box of `size` row by row, and is not flipped. The box and
    `border` are as for `weft.dilate`. The sum is divided by `divisor`. An integer
    result is the exact quotient, truncated toward zero or, with
    `rounding nearest`, rounded with ties up, and then saturated to the type `to`.

    Weights that are a column times a row are applied in two passes.

    ```mlir
    %y = weft.filter %x size [3, 3] weights [1, 2, 1, 2, 4, 2, 1, 2, 1] to ui8 divisor 16
       : tensor<4x4xui8> -> tensor<4x4xui8>
    ```

    - C1: the image is `[H, W]`, `[H, W, C]` or `[N, H, W, C]`, and is not empty.
    - C2: for integers, `border_value` is a value of the element type.
    - C3: `size` is two positive numbers, and the box has at most 65,536 pixels.
    - C4: there is one weight for each pixel of the box.
    - C5: `divisor` is from 1 to 2^24. The weights' absolute values sum to at most
      2^22, or 2^14 for an image of 16-bit integers.
    - C6: `to` is a float just when the image's type is.
  }];
  let arguments = !con((ins
      Weft_PixelTensor:$src,
      Weft_SizeAttr:$size,
      DenseI64ArrayAttr:$weights,
      Weft_TypeAttrOf<AnyTypeOf<Weft_Levels # [I32, F32, F16],
                                "ui8, i8, ui16, i16, i32, f32 or f16">>:$to,
      DefaultValuedAttr<Weft_IntAttr, "1">:$divisor),
      Weft_RoundingAttribute, Weft_BorderAttributes);
  let assemblyFormat =
      "$src `size` $size `weights` $weights `to` $to oilist(`divisor` $divisor | " #
      roundingSyntax # " | " # borderSyntax # ")" # signature;
}

#endif // WEFT_DIALECT_WEFT_OPERATORS_STENCIL_TD
