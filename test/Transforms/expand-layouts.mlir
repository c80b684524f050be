// RUN: weft-opt %s --weft-expand-layouts -o %t
// RUN: FileCheck %s < %t
// RUN: weft-test-compare %s 1e-6 < %t

// The other passes leave operators with named layouts alone.
// RUN: weft-opt %s --canonicalize --weft-propagate-layout --weft-fold-batch-norm \
// RUN:   --weft-lower-precision --weft-align-channels | weft-test-compare %s 1e-6

// CHECK-LABEL: @pooling_example(
// CHECK-NEXT: %[[X:.*]] = weft.transpose %arg0 permutation [0, 2, 3, 1]
// CHECK-NEXT: %[[Y:.*]] = weft.pool2d max %[[X]] size [2, 2] :
// CHECK-NEXT: weft.transpose %[[Y]] permutation [0, 3, 1, 2]
func.func @pooling_example(%x: tensor<1x2x4x4xf32>) -> tensor<1x2x3x3xf32> {
  %0 = weft.pool2d max %x size [2, 2] input_layout NCHW : tensor<1x2x4x4xf32> -> tensor<1x2x3x3xf32>
  return %0 : tensor<1x2x3x3xf32>
}

// CHECK-LABEL: @convolution(
// CHECK-NEXT: %[[W:.*]] = weft.transpose %arg1 permutation [3, 0, 1, 2]
// CHECK-NEXT: %[[X:.*]] = weft.transpose %arg0 permutation [0, 2, 3, 1]
// CHECK-NEXT: %[[Y:.*]] = weft.conv2d %[[X]], %[[W]] groups 2 :
// CHECK-NEXT: weft.transpose %[[Y]] permutation [0, 3, 1, 2]
func.func @convolution(%x: tensor<1x2x5x5xf32>, %w: tensor<2x2x1x4xf32>) -> tensor<1x4x4x4xf32> {
  %0 = weft.conv2d %x, %w groups 2 filter_layout HWCK input_layout NCHW : tensor<1x2x5x5xf32>, tensor<2x2x1x4xf32> -> tensor<1x4x4x4xf32>
  %c = weft.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %1 = weft.add %0, %c : tensor<1x4x4x4xf32>, tensor<4xf32> -> tensor<1x4x4x4xf32>
  return %1 : tensor<1x4x4x4xf32>
}

// CHECK-LABEL: @one_image(
// CHECK: weft.pool2d max %{{.*}} size [3, 4] : tensor<1x3x4x2xf32>
// CHECK-NOT: layout
func.func @one_image(%x: tensor<3x4x2xf32>) -> tensor<2x1x1xf32> {
  %0 = weft.convert_layout %x from HWC to CHW : tensor<3x4x2xf32> -> tensor<2x3x4xf32>
  %1 = weft.pool2d max %0 size [3, 4] input_layout CHW : tensor<2x3x4xf32> -> tensor<2x1x1xf32>
  return %1 : tensor<2x1x1xf32>
}
