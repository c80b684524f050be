#ifndef WEFT_DIALECT_WEFT_OPERATORS_WINDOW_TD
#define WEFT_DIALECT_WEFT_OPERATORS_WINDOW_TD

include "weft/Dialect/Weft/OperatorBase.td"

defvar Weft_WindowAttributes = (ins
  DefaultValuedAttr<Weft_SizeAttr, "{1, 1}">:$stride,
  DefaultValuedAttr<Weft_SizeAttr, "{1, 1}">:$dilation,
  DefaultValuedAttr<Weft_PaddingAttr, "{0, 0, 0, 0}">:$pad);
defvar Weft_SizeRoundingAttribute = (ins
  DefaultValuedAttr<Weft_SizeRoundingAttr,
                    "::weft::SizeRounding::Floor">:$size_rounding);

class Weft_LayoutOr<string name>
    : DefaultValuedAttr<Weft_LayoutAttr, "::weft::Layout::" # name>;

// An operator that slides a window over the H and W axes of a tensor.
class Weft_WindowOperator<string mnemonic, dag operands, dag attributes,
                          string operandSyntax, string attributeSyntax,
                          dag layouts = (ins)>
    : Weft_Operator<mnemonic> {
  let arguments = !con(operands, Weft_WindowAttributes, attributes,
                       Weft_SizeRoundingAttribute,
                       (ins Weft_LayoutOr<"NHWC">:$input_layout), layouts);
  let assemblyFormat = operandSyntax # [{
    oilist(`stride` $stride | `dilation` $dilation | `pad` $pad |
  }] # attributeSyntax # [{
    | `size_rounding` custom<Keyword>($size_rounding)
    | `input_layout` custom<Keyword>($input_layout))
  }] # signature;
  let declarations = "::weft::Window getWindow();";
  let hasCanonicalizer = 1;
}

class Weft_ConvolutionOperator<string mnemonic, bit depthwise, Type tensor,
                               Type sums = tensor, dag zeros = (ins),
                               string zeroSyntax = "">
    : Weft_WindowOperator<mnemonic,
          !con((ins tensor:$input, tensor:$filter), zeros,
               (ins Optional<sums>:$bias)),
          !if(depthwise,
              (ins DefaultValuedAttr<Weft_IntAttr, "1">:$depth_multiplier),
              (ins DefaultValuedAttr<Weft_IntAttr, "1">:$groups)),
          "$input `,` $filter " # zeroSyntax # " (`,` $bias^)?",
          !if(depthwise, "`depth_multiplier` $depth_multiplier", "`groups` $groups")
              # " | `filter_layout` custom<Keyword>($filter_layout)",
          (ins Weft_LayoutOr<!if(depthwise, "HWC", "KHWC")>:$filter_layout)>;

def Weft_Conv2DOp
    : Weft_ConvolutionOperator<"conv2d", /*depthwise=*/0, Weft_FloatTensor> {
  let summary = "Two-dimensional convolution";
  let description = [{
    The input is `[N, H, W, C]`, the filter `[K, height, width, C / groups]` and
    the bias `[K]`. Tap `(i, j)` of output `(y, x)` reads row
    `y * stride[0] - top + i * dilation[0]` and the like column; outside the
    input it reads 0. The filter is not flipped. Sums are in f32.

    Along each axis, let `q` be the padded extent less the dilated window's.
    The result's extent is `q / stride + 1`, rounded as `size_rounding` says:
    `floor`, `ceil`, or `ceil_inside`, which drops a last window that starts
    beyond the input.

    `input_layout` and `filter_layout` give those operands another order of axes.
    The result has the input's layout. `HWC` and `CHW` hold a single image.

    ```mlir
    %y = weft.conv2d %x, %w, %b stride [2, 2] pad [1, 1, 1, 1]
       : tensor<1x8x8x3xf32>, tensor<16x3x3x3xf32>, tensor<16xf32> -> tensor<1x4x4x16xf32>
    ```

    - C1: the input and filter have their layouts' axes and one element type, and
      only `N` may be 0. Only the filter's layout has a `K`.
    - C2: `stride` and `dilation` are two positive numbers, and `pad` is four
      that are not negative: top, bottom, left, right.
    - C3: the result has at least one pixel.
    - C4: `groups` divides `C` and `K`, and the filter has `C / groups` channels.
    - C5: the bias is `[K]`, of the input's element type or f32.
  }];
}

def Weft_DepthwiseConv2DOp : Weft_ConvolutionOperator<"depthwise_conv2d",
    /*depthwise=*/1, Weft_FloatTensor> {
  let summary = "Convolution of each channel by itself";
  let description = [{
    With `M` the depth multiplier, the input is `[N, H, W, C]`, the filter
    `[height, width, C * M]` and the bias `[C * M]`. Output channel `c * M + m`
    reads input channel `c`. Windows and `input_layout` are those of `weft.conv2d`.

    In a `filter_layout` of four axes, the planes are counted along `K` and, within
    each step, along `C`. That fits TensorFlow's `HWKC`, TFLite's `CHWK` and ONNX's
    `KCHW`.

    ```mlir
    %y = weft.depthwise_conv2d %x, %w pad [1, 1, 1, 1] depth_multiplier 2
       : tensor<1x8x8x4xf16>, tensor<3x3x8xf16> -> tensor<1x8x8x8xf16>
    ```

    - C1: the input and filter have their layouts' axes and one element type, and
      only `N` may be 0. The filter's layout is `HWC` or has a `K`.
    - C2, C3: as for `weft.conv2d`.
    - C4: the filter has `C * M` planes.
    - C5: the bias is `[C * M]`, of the input's element type or f32.
  }];
}

def Weft_Pool2DOp : Weft_WindowOperator<"pool2d",
    (ins Weft_NumericTensor:$input, Weft_PoolingKindAttr:$pooling,
         Weft_SizeAttr:$size),
    (ins DefaultValuedAttr<BoolAttr, "true">:$exclude_padding,
         DefaultValuedAttr<BoolAttr, "true">:$mixed_precision),
    "custom<Keyword>($pooling) $input `size` $size",
    "`exclude_padding` $exclude_padding | `mixed_precision` $mixed_precision"> {
  let summary = "Maximum, mean, root mean square or sum of each window";
  let description = [{
    The input is `[N, H, W, C]`, with the windows and layouts of `weft.conv2d`.
    `max` and `sum` look at real pixels only. `avg` is `sum / n` and `l2` is
    `sqrt(sum of squares / n)`, where `n` counts the window's real pixels. With
    `exclude_padding false` it also counts those in `pad`, but never the
    overhang that rounding up adds. Sums are in f32; `mixed_precision false`
    permits f16 sums of f16. A mean of integers is rounded to nearest, ties away
    from zero, and a `sum` wraps.

    ```mlir
    %y = weft.pool2d max %x size [3, 3] stride [2, 2] pad [1, 1, 1, 1]
       : tensor<1x8x8x4xf32> -> tensor<1x4x4x4xf32>
    ```

    - C1: the input has its layout's axes, only `N` may be 0, and `size` is two
      positive numbers.
    - C2, C3: as for `weft.conv2d`.
    - C4: every window holds a real pixel.
    - C5: `l2` takes floats, `avg` floats and integers of 8 or 16 bits, and `sum`
      integers.
  }];
}

def Weft_ConvertLayoutOp : Weft_Operator<"convert_layout", [Weft_View]> {
  let summary = "Reordering of named axes";
  let description = [{
    A layout's letters name its axes, outermost first: `N` images, `H` rows, `W`
    columns, `C` channels and, in weights, `K` output channels.

    ```mlir
    %y = weft.convert_layout %w from KCHW to KHWC : tensor<16x3x5x5xf32> -> tensor<16x5x5x3xf32>
    ```

    - C1: the layouts have the same letters.
    - C2: the input has one axis for each.
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_LayoutAttr:$input_layout,
                       Weft_LayoutAttr:$result_layout);
  let assemblyFormat = [{
    $input `from` custom<Keyword>($input_layout) `to` custom<Keyword>($result_layout)
  }] # signature;
}

#endif // WEFT_DIALECT_WEFT_OPERATORS_WINDOW_TD
