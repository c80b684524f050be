// RUN: weft-opt %s --verify-roundtrip | FileCheck %s

// CHECK: weft.matmul %arg0, %arg1 : tensor<2x1x4x8xf16>, tensor<5x8x3xf16> -> tensor<2x5x4x3xf16>
func.func @matmul(%a: tensor<2x1x4x8xf16>, %b: tensor<5x8x3xf16>) {
  %0 = weft.matmul %a, %b : tensor<2x1x4x8xf16>, tensor<5x8x3xf16> -> tensor<2x5x4x3xf16>
  return
}

// CHECK: weft.reduce sum %arg0 axes [0, 2] : tensor<2x3x4xi32> -> tensor<3xi32>
func.func @reduce(%x: tensor<2x3x4xi32>) {
  %0 = weft.reduce sum %x axes [0, 2] : tensor<2x3x4xi32> -> tensor<3xi32>
  return
}

// CHECK: weft.reduce mean %arg0 axes [1] keep_dims true : tensor<2x3xf32> -> tensor<2x1xf32>
func.func @reduce_2(%x: tensor<2x3xf32>) {
  %0 = weft.reduce mean %x axes [1] keep_dims true : tensor<2x3xf32> -> tensor<2x1xf32>
  return
}

// CHECK: weft.softmax %arg0 axis 1 : tensor<2x3xf32>
func.func @softmax(%x: tensor<2x3xf32>) {
  %0 = weft.softmax %x axis 1 : tensor<2x3xf32>
  return
}

// CHECK: weft.softmax %arg0 axis 0 beta 0.5 log true : tensor<2x3xf16>
func.func @softmax_2(%x: tensor<2x3xf16>) {
  %0 = weft.softmax %x axis 0 beta 0.5 log true : tensor<2x3xf16>
  return
}
