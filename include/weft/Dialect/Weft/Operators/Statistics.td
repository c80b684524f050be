#ifndef WEFT_DIALECT_WEFT_OPERATORS_STATISTICS_TD
#define WEFT_DIALECT_WEFT_OPERATORS_STATISTICS_TD

include "weft/Dialect/Weft/OperatorBase.td"

def Weft_HistogramOp : Weft_Operator<"histogram", [Weft_Image]> {
  let summary = "Counts of the pixels in equal intervals";
  let description = [{
    A pixel `s` with `offset <= s < offset + range` counts for the bin
    `floor((s - offset) * bins / range)`. Others are ignored. The `ui32` result
    has the image's shape without its height and width, and then the bins.

    ```mlir
    %y = weft.histogram %x bins 16 offset 0 range 256 : tensor<4x6x3xui8> -> tensor<3x16xui32>
    ```

    - C1: the image is `[H, W]`, `[H, W, C]` or `[N, H, W, C]`, and is not empty.
    - C2: `1 <= bins <= range <= 65536`, and `bins <= 4096`.
    - C3: `offset` is a value of the element type.
  }];
  let arguments = (ins Weft_TensorOf<Weft_Levels>:$src, Weft_IntAttr:$bins,
                       Weft_IntAttr:$offset, Weft_IntAttr:$range);
  let assemblyFormat =
      "$src `bins` $bins `offset` $offset `range` $range" # signature;
}

def Weft_MeanStdDevOp : Weft_Operator<"mean_stddev", [Weft_Image]> {
  let summary = "Mean and standard deviation of an image";
  let description = [{
    Both come from exact integer sums, and the variance divides by the number of
    pixels. The f32 result has the image's shape without its height and width,
    and then an axis for the two values.

    ```mlir
    %y = weft.mean_stddev %x : tensor<4x6x3xui8> -> tensor<3x2xf32>
    ```

    - C1: the image is `[H, W]`, `[H, W, C]` or `[N, H, W, C]`, and is not empty.
  }];
  let arguments = (ins Weft_TensorOf<Weft_Levels>:$src);
  let assemblyFormat = "$src" # signature;
}

#endif // WEFT_DIALECT_WEFT_OPERATORS_STATISTICS_TD
