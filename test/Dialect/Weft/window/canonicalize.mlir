// RUN: weft-opt %s --canonicalize -o %t
// RUN: FileCheck %s < %t
// RUN: weft-test-compare %s 1e-6 < %t

// CHECK-LABEL: @groups_of_one_channel(
// CHECK-NEXT: weft.reshape
// CHECK-NEXT: weft.transpose
// CHECK-NEXT: weft.depthwise_conv2d {{.*}} depth_multiplier 2
func.func @groups_of_one_channel(%x: tensor<1x4x4x2xf32>, %w: tensor<4x2x2x1xf32>) -> tensor<1x3x3x4xf32> {
  %0 = weft.conv2d %x, %w groups 2 : tensor<1x4x4x2xf32>, tensor<4x2x2x1xf32> -> tensor<1x3x3x4xf32>
  return %0 : tensor<1x3x3x4xf32>
}

// CHECK-LABEL: @zero_pad(
// CHECK-NEXT: weft.conv2d %arg0, %arg1 pad [2, 0, 1, 2]
func.func @zero_pad(%x: tensor<1x4x4x2xf32>, %w: tensor<2x2x2x2xf32>) -> tensor<1x5x6x2xf32> {
  %0 = weft.pad %x before [0, 1, 0, 0] after [0, 0, 2, 0] : tensor<1x4x4x2xf32> -> tensor<1x5x6x2xf32>
  %1 = weft.conv2d %0, %w pad [1, 0, 1, 0] : tensor<1x5x6x2xf32>, tensor<2x2x2x2xf32> -> tensor<1x5x6x2xf32>
  return %1 : tensor<1x5x6x2xf32>
}

// CHECK-LABEL: @zero_pad_depthwise(
// CHECK-NEXT: weft.depthwise_conv2d %arg0, %arg1 pad [1, 0, 0, 2]
func.func @zero_pad_depthwise(%x: tensor<1x4x4x2xf32>, %w: tensor<1x1x2xf32>) -> tensor<1x5x6x2xf32> {
  %0 = weft.pad %x before [0, 1, 0, 0] after [0, 0, 2, 0] : tensor<1x4x4x2xf32> -> tensor<1x5x6x2xf32>
  %1 = weft.depthwise_conv2d %0, %w : tensor<1x5x6x2xf32>, tensor<1x1x2xf32> -> tensor<1x5x6x2xf32>
  return %1 : tensor<1x5x6x2xf32>
}

// CHECK-LABEL: @other_pad(
// CHECK-NEXT: weft.pad
func.func @other_pad(%x: tensor<1x4x4x2xf32>, %w: tensor<1x1x2xf32>) -> tensor<1x5x6x2xf32> {
  %0 = weft.pad %x before [0, 1, 0, 0] after [0, 0, 2, 0] border_value 1.0 : tensor<1x4x4x2xf32> -> tensor<1x5x6x2xf32>
  %1 = weft.depthwise_conv2d %0, %w : tensor<1x5x6x2xf32>, tensor<1x1x2xf32> -> tensor<1x5x6x2xf32>
  return %1 : tensor<1x5x6x2xf32>
}

// CHECK-LABEL: @zero_pad_before_pooling(
// CHECK-NEXT: weft.pad
func.func @zero_pad_before_pooling(%x: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %0 = weft.pad %x before [0, 1, 0, 0] after [0, 0, 2, 0] : tensor<1x4x4x2xf32> -> tensor<1x5x6x2xf32>
  %1 = weft.pool2d max %0 size [2, 3] : tensor<1x5x6x2xf32> -> tensor<1x4x4x2xf32>
  return %1 : tensor<1x4x4x2xf32>
}

// CHECK-LABEL: @whole_image(
// CHECK-NEXT: weft.reduce mean %arg0 axes [1, 2] keep_dims true
func.func @whole_image(%x: tensor<1x4x4x2xf32>) -> tensor<1x1x1x2xf32> {
  %0 = weft.pool2d avg %x size [4, 4] : tensor<1x4x4x2xf32> -> tensor<1x1x1x2xf32>
  return %0 : tensor<1x1x1x2xf32>
}

// CHECK-LABEL: @same_size(
// CHECK-NEXT: return %arg0
func.func @same_size(%x: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %0 = weft.resize %x size [4, 4] : tensor<1x4x4x2xf32> -> tensor<1x4x4x2xf32>
  return %0 : tensor<1x4x4x2xf32>
}

// CHECK-LABEL: @same_size_other_step(
// CHECK-NEXT: weft.resize
func.func @same_size_other_step(%x: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %0 = weft.resize %x size [4, 4] step [9, 10, 1, 1] : tensor<1x4x4x2xf32> -> tensor<1x4x4x2xf32>
  return %0 : tensor<1x4x4x2xf32>
}
