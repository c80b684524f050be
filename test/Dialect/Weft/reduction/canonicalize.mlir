// RUN: weft-opt %s --canonicalize -o %t
// RUN: FileCheck %s < %t
// RUN: weft-test-compare %s 0 < %t

// CHECK-LABEL: @unit_axis(
// CHECK-NEXT: return %arg0
func.func @unit_axis(%x: tensor<2x1xf32>) -> tensor<2x1xf32> {
  %0 = weft.reduce sum %x axes [1] keep_dims true : tensor<2x1xf32> -> tensor<2x1xf32>
  return %0 : tensor<2x1xf32>
}

// CHECK-LABEL: @sorted_axes(
// CHECK-NEXT: weft.reduce max %arg0 axes [0, 2]
func.func @sorted_axes(%x: tensor<2x3x4xf32>) -> tensor<3xf32> {
  %0 = weft.reduce max %x axes [2, 0] : tensor<2x3x4xf32> -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
