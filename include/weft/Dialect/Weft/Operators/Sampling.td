#ifndef WEFT_DIALECT_WEFT_OPERATORS_SAMPLING_TD
#define WEFT_DIALECT_WEFT_OPERATORS_SAMPLING_TD

include "weft/Dialect/Weft/OperatorBase.td"

def Weft_GridSampleOp : Weft_Operator<"grid_sample"> {
  let summary = "Resampling at normalized positions that a tensor gives";
  let description = [{
    ONNX's GridSample. The input is `[N, ..., C]` with one to three spatial axes.
    `grid` is `[N, ..., axes]`, and gives for each pixel of the result a position,
    last axis first. -1 and 1 are the input's outer edges, or with
    `align_corners true` the centres of its outermost pixels. A position is
    clamped to 2^22 pixels from the origin, and NaN counts as the least.

    `nearest` rounds with ties to even, and `cubic` is Keys's kernel with
    `a = -0.75`. Pixels outside are 0 (`zeros`), those at the edge (`border`), or
    the mirror image about -1 and 1 (`reflection`). As in PyTorch and ONNX
    Runtime, that applies to each pixel of a sample, not to its position.

    ```mlir
    %y = weft.grid_sample %x, %grid interpolation cubic padding border
       : tensor<1x8x8x3xf32>, tensor<1x4x6x2xf32> -> tensor<1x4x6x3xf32>
    ```

    - C1: the input has a rank from 3 to 5. Only `N` may be 0.
    - C2: `grid` has that rank and `N`, and one coordinate for each spatial axis.
  }];
  let arguments = (ins
    Weft_FloatTensor:$input, Weft_FloatTensor:$grid,
    DefaultValuedAttr<Weft_InterpolationAttr,
                      "::weft::Interpolation::Linear">:$interpolation,
    DefaultValuedAttr<Weft_GridPaddingAttr, "::weft::GridPadding::Zeros">:$padding,
    DefaultValuedAttr<BoolAttr, "false">:$align_corners);
  let assemblyFormat = [{
    $input `,` $grid
    oilist(`interpolation` custom<Keyword>($interpolation)
         | `padding` custom<Keyword>($padding)
         | `align_corners` $align_corners)
  }] # signature;
}

def Weft_RoiAlignOp : Weft_Operator<"roi_align"> {
  let summary = "Pooling of bilinear samples in regions of interest";
  let description = [{
    ONNX's RoiAlign. The input is `[N, H, W, C]`, and the result
    `[R, height, width, C]`. Each of `R` regions in `boxes` is `(x1, y1, x2, y2)`
    times `spatial_scale`, in the image that `images` names, clamped to the batch.
    It is moved by -1/2, or with `half_pixel false` made at least one pixel wide
    and high.

    A region is cut into `size` bins. A bin has `sampling_ratio` evenly spaced
    samples on each axis, or if that is 0, its length rounded up. A sample before
    -1 or beyond the extent is 0, and others are clamped to the image. `avg` is the
    samples' mean. `max` is the greatest product of a pixel and its weight.

    ```mlir
    %y = weft.roi_align %x, %boxes, %images size [7, 7] sampling_ratio 2
       : tensor<1x32x32x8xf32>, tensor<5x4xf32>, tensor<5xi32> -> tensor<5x7x7x8xf32>
    ```

    - C1: the input has rank 4, is not empty, and is at most 16,000 high and wide.
    - C2: `boxes` is `[R, 4]` and `images` is `[R]`.
    - C3: `size` is two positive numbers, and `sampling_ratio` is from 0 to 16,000.
    - C4: `pooling` is `avg` or `max`.
  }];
  let arguments = (ins
    Weft_FloatTensor:$input, Weft_FloatTensor:$boxes, Weft_IntegerTensor:$images,
    Weft_SizeAttr:$size,
    DefaultValuedAttr<Weft_PoolingKindAttr, "::weft::PoolingKind::Avg">:$pooling,
    DefaultValuedAttr<Weft_IntAttr, "0">:$sampling_ratio,
    DefaultValuedAttr<Weft_NumberAttr, "1.0">:$spatial_scale,
    DefaultValuedAttr<BoolAttr, "true">:$half_pixel);
  let assemblyFormat = [{
    $input `,` $boxes `,` $images `size` $size
    oilist(`pooling` custom<Keyword>($pooling)
         | `sampling_ratio` $sampling_ratio
         | `spatial_scale` custom<Number>($spatial_scale)
         | `half_pixel` $half_pixel)
  }] # signature;
}

#endif // WEFT_DIALECT_WEFT_OPERATORS_SAMPLING_TD
