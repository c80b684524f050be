// RUN: weft-opt %s --weft-expand-elements --weft-split-folds=target=nvidia --weft-fuse --weft-schedule=target=nvidia | weft-opt | FileCheck %s
// RUN: weft-opt %s --weft-expand-elements --weft-fuse --weft-schedule="target=nvidia stages=false" | FileCheck %s --check-prefix=APART

// APART-NOT: #weft.stages

// CHECK-LABEL: func @expand_then_depthwise
// CHECK: weft.kernel schedule #weft.stages<tile = [1, {{.*}}], stages = [#weft.matrix_tiles<{{.*}}>, #weft.thread_tiles<{{.*}}>]>
// CHECK: weft.kernel is #weft.contraction
// CHECK: weft.compute "conv2d"
// CHECK: weft.kernel(
// CHECK: weft.compute "depthwise_conv2d"
// CHECK-NOT: weft.kernel
func.func @expand_then_depthwise(%x: tensor<1x14x14x64xf16>, %w: tensor<384x1x1x64xf16>, %taps: tensor<3x3x384xf16>) -> tensor<1x14x14x384xf16> {
  %wide = weft.conv2d %x, %w : tensor<1x14x14x64xf16>, tensor<384x1x1x64xf16> -> tensor<1x14x14x384xf16>
  %y = weft.depthwise_conv2d %wide, %taps pad [1, 1, 1, 1] : tensor<1x14x14x384xf16>, tensor<3x3x384xf16> -> tensor<1x14x14x384xf16>
  return %y : tensor<1x14x14x384xf16>
}

// Each workgroup of the second product would repeat a whole row of the first.
// CHECK-LABEL: func @wide_products
// CHECK-NOT: #weft.stages
func.func @wide_products(%x: tensor<1024x2048xf16>, %w: tensor<2048x2048xf16>) -> tensor<1024x2048xf16> {
  %hidden = weft.matmul %x, %w : tensor<1024x2048xf16>, tensor<2048x2048xf16> -> tensor<1024x2048xf16>
  %y = weft.matmul %hidden, %w : tensor<1024x2048xf16>, tensor<2048x2048xf16> -> tensor<1024x2048xf16>
  return %y : tensor<1024x2048xf16>
}

// CHECK-LABEL: func @deep_product
// CHECK: weft.kernel is {{.*}} schedule #weft.matrix_tiles
// CHECK-SAME: -> tensor<{{[0-9]+}}x64x512xf32>
// CHECK: weft.kernel schedule #weft.thread_tiles
// CHECK: weft.compute "matmul"
func.func @deep_product(%x: tensor<64x8192xf16>, %w: tensor<8192x512xf16>) -> tensor<64x512xf16> {
  %y = weft.matmul %x, %w : tensor<64x8192xf16>, tensor<8192x512xf16> -> tensor<64x512xf16>
  return %y : tensor<64x512xf16>
}
