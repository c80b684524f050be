// RUN: weft-opt %s --verify-roundtrip | FileCheck %s

// CHECK: weft.conv2d %arg0, %arg1 : tensor<1x8x8x3xf32>, tensor<4x3x2x3xf32> -> tensor<1x6x7x4xf32>
func.func @conv2d(%x: tensor<1x8x8x3xf32>, %w: tensor<4x3x2x3xf32>) {
  %0 = weft.conv2d %x, %w : tensor<1x8x8x3xf32>, tensor<4x3x2x3xf32> -> tensor<1x6x7x4xf32>
  return
}

// CHECK: weft.conv2d %arg0, %arg1, %arg2 stride [2, 1] dilation [1, 2] pad [1, 0, 2, 3] groups 2 : tensor<1x8x8x4xf16>, tensor<6x3x3x2xf16>, tensor<6xf32> -> tensor<1x4x9x6xf16>
func.func @conv2d_2(%x: tensor<1x8x8x4xf16>, %w: tensor<6x3x3x2xf16>, %b: tensor<6xf32>) {
  %0 = weft.conv2d %x, %w, %b stride [2, 1] dilation [1, 2] pad [1, 0, 2, 3] groups 2 : tensor<1x8x8x4xf16>, tensor<6x3x3x2xf16>, tensor<6xf32> -> tensor<1x4x9x6xf16>
  return
}

// CHECK: weft.depthwise_conv2d %arg0, %arg1 stride [2, 2] depth_multiplier 2 size_rounding ceil : tensor<1x8x8x3xf32>, tensor<3x3x6xf32> -> tensor<1x4x4x6xf32>
func.func @depthwise_conv2d(%x: tensor<1x8x8x3xf32>, %w: tensor<3x3x6xf32>) {
  %0 = weft.depthwise_conv2d %x, %w stride [2, 2] depth_multiplier 2 size_rounding ceil : tensor<1x8x8x3xf32>, tensor<3x3x6xf32> -> tensor<1x4x4x6xf32>
  return
}

// CHECK: weft.pool2d max %arg0 size [2, 2] stride [2, 2] pad [1, 1, 1, 1] size_rounding ceil_inside : tensor<1x5x5x1xui8> -> tensor<1x3x3x1xui8>
func.func @pool2d(%x: tensor<1x5x5x1xui8>) {
  %0 = weft.pool2d max %x size [2, 2] stride [2, 2] pad [1, 1, 1, 1] size_rounding ceil_inside : tensor<1x5x5x1xui8> -> tensor<1x3x3x1xui8>
  return
}

// CHECK: weft.pool2d l2 %arg0 size [2, 3] exclude_padding false mixed_precision false : tensor<1x4x4x2xf16> -> tensor<1x3x2x2xf16>
func.func @pool2d_2(%x: tensor<1x4x4x2xf16>) {
  %0 = weft.pool2d l2 %x size [2, 3] exclude_padding false mixed_precision false : tensor<1x4x4x2xf16> -> tensor<1x3x2x2xf16>
  return
}

// CHECK: weft.resize %arg0 size [8, 3] : tensor<1x4x4x2xf32> -> tensor<1x8x3x2xf32>
func.func @resize(%x: tensor<1x4x4x2xf32>) {
  %0 = weft.resize %x size [8, 3] : tensor<1x4x4x2xf32> -> tensor<1x8x3x2xf32>
  return
}

// CHECK: weft.resize %arg0 size [6, 6] method nearest coordinates asymmetric nearest floor step [3, 5, 3, 5] : tensor<1x4x4x2xui8> -> tensor<1x6x6x2xui8>
func.func @resize_2(%x: tensor<1x4x4x2xui8>) {
  %0 = weft.resize %x size [6, 6] method nearest coordinates asymmetric nearest floor step [3, 5, 3, 5] : tensor<1x4x4x2xui8> -> tensor<1x6x6x2xui8>
  return
}
