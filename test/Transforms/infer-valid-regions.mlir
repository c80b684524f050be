// RUN: weft-opt %s --weft-infer-valid-regions | FileCheck %s

// CHECK-LABEL: @closing_example(
// CHECK-SAME: weft.valid_region = array<i64: 2, 8, 2, 18>
func.func @closing_example(%x: tensor<10x20xui8>) -> tensor<10x20xui8> {
  %0 = weft.dilate %x border undefined : tensor<10x20xui8>
  %1 = weft.erode %0 border undefined : tensor<10x20xui8>
  return %1 : tensor<10x20xui8>
}

!image = tensor<10x20xui8>

// Border sizes add up, and a pointwise operator keeps what all operands have.
// CHECK-LABEL: @chain(
// CHECK-SAME: -> (tensor<10x20xui8> {weft.valid_region = array<i64: 1, 9, 3, 17>},
// CHECK-SAME: tensor<10x20xui8> {weft.valid_region = array<i64: 2, 9, 3, 17>}, tensor<10x20xui8>)
func.func @chain(%x: !image) -> (!image, !image, !image) {
  %0 = weft.dilate %x border undefined : !image
  %1 = weft.erode %0 size [1, 5] border undefined : !image
  %2 = weft.median %x size [4, 1] border undefined : !image
  %3 = weft.absdiff %1, %2 : !image, !image -> !image
  %4 = weft.dilate %x : !image
  return %1, %3, %4 : !image, !image, !image
}

// A defined border protects only the sides that are valid up to the edge.
// CHECK-LABEL: @defined_after_undefined(
// CHECK-SAME: array<i64: 0, 10, 2, 18>
func.func @defined_after_undefined(%x: !image) -> !image {
  %0 = weft.dilate %x size [1, 3] border undefined : !image
  %1 = weft.dilate %0 : !image
  return %1 : !image
}

// CHECK-LABEL: @views(
// CHECK-SAME: -> (tensor<1x20x10xui8> {weft.valid_region = array<i64: 0, 1, 1, 19, 1, 9>},
// CHECK-SAME: tensor<5x20xui8> {weft.valid_region = array<i64: 1, 5, 1, 19>}, tensor<8x18xui8>)
func.func @views(%x: !image) -> (tensor<1x20x10xui8>, tensor<5x20xui8>, tensor<8x18xui8>) {
  %0 = weft.dilate %x border undefined : !image
  %1 = weft.transpose %0 permutation [1, 0] : !image -> tensor<20x10xui8>
  %2 = weft.reshape %1 shape [1, 20, 10] : tensor<20x10xui8> -> tensor<1x20x10xui8>
  %3 = weft.slice %0 start [9, 0] size [5, 20] step [-2, 1] : !image -> tensor<5x20xui8>
  %4 = weft.slice %0 start [1, 1] size [8, 18] step [1, 1] : !image -> tensor<8x18xui8>
  return %2, %3, %4 : tensor<1x20x10xui8>, tensor<5x20xui8>, tensor<8x18xui8>
}

// CHECK-LABEL: @nothing_valid(
// CHECK-SAME: -> (tensor<2xf32> {weft.valid_region = array<i64>},
// CHECK-SAME: tensor<10x20xui8> {weft.valid_region = array<i64>})
func.func @nothing_valid(%x: !image) -> (tensor<2xf32>, !image) {
  %0 = weft.dilate %x border undefined : !image
  %1 = weft.mean_stddev %0 : !image -> tensor<2xf32>
  %2 = weft.erode %0 size [9, 1] border undefined : !image
  return %1, %2 : tensor<2xf32>, !image
}

// What a state has lost stays lost, and a stencil on it loses more each run.
// CHECK-LABEL: @states(
// CHECK-SAME: -> (tensor<10x20xui8> {weft.valid_region = array<i64: 1, 9, 1, 19>},
// CHECK-SAME: tensor<10x20xui8> {weft.valid_region = array<i64>},
func.func @states(%x: !image, %mean: !image, %trail: !image)
    -> (!image, !image, !image {weft.feeds = 1}, !image {weft.feeds = 2}) {
  %0 = weft.dilate %x border undefined : !image
  %1 = weft.accumulate_weighted %mean, %0 alpha 0.5 : !image, !image -> !image
  %2 = weft.dilate %trail border undefined : !image
  return %mean, %trail, %1, %2 : !image, !image, !image, !image
}
