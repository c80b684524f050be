// RUN: weft-opt %s --weft-use-integers --weft-fold-constants -o %t
// RUN: FileCheck %s --implicit-check-not=weft.dequantize < %t
// RUN: weft-test-compare %s 1e-6 < %t

// CHECK-LABEL: @product_example(
// CHECK: %[[SUMS:.*]] = weft.integer_matmul %arg0, %arg1
// CHECK: %[[LEVELS:.*]] = weft.requantize %[[SUMS]]
// CHECK-NEXT: return %[[LEVELS]]
func.func @product_example(%x: tensor<2x4xi8>, %w: tensor<4x3xi8>) -> tensor<2x3xi8> {
  %scale = weft.constant dense<0.5> : tensor<f32>
  %zero = weft.constant dense<0> : tensor<i8>
  %0 = weft.dequantize %x, %scale, %zero : tensor<2x4xi8>, tensor<f32>, tensor<i8> -> tensor<2x4xf32>
  %1 = weft.dequantize %w, %scale, %zero : tensor<4x3xi8>, tensor<f32>, tensor<i8> -> tensor<4x3xf32>
  %2 = weft.matmul %0, %1 : tensor<2x4xf32>, tensor<4x3xf32> -> tensor<2x3xf32>
  %3 = weft.quantize %2, %scale, %zero : tensor<2x3xf32>, tensor<f32>, tensor<i8> -> tensor<2x3xi8>
  return %3 : tensor<2x3xi8>
}

// CHECK-LABEL: @dense_layer(
// CHECK: %[[W:.*]] = weft.transpose %arg1
// CHECK: %[[SUMS:.*]] = weft.integer_matmul %arg0, %[[W]]
// CHECK: %[[LEVELS:.*]] = weft.requantize %[[SUMS]]
// CHECK: weft.maximum %[[LEVELS]]
func.func @dense_layer(%x: tensor<2x4xi8>, %w: tensor<3x4xi8>) -> tensor<2x3xi8> {
  %scale = weft.constant dense<0.5> : tensor<f32>
  %scales = weft.constant dense<[[0.25], [0.125], [1.0]]> : tensor<3x1xf32>
  %zero = weft.constant dense<3> : tensor<i8>
  %0 = weft.dequantize %x, %scale, %zero : tensor<2x4xi8>, tensor<f32>, tensor<i8> -> tensor<2x4xf32>
  %1 = weft.dequantize %w, %scales, %zero : tensor<3x4xi8>, tensor<3x1xf32>, tensor<i8> -> tensor<3x4xf32>
  %2 = weft.transpose %1 permutation [1, 0] : tensor<3x4xf32> -> tensor<4x3xf32>
  %3 = weft.matmul %0, %2 : tensor<2x4xf32>, tensor<4x3xf32> -> tensor<2x3xf32>
  %4 = weft.relu %3 : tensor<2x3xf32>
  %5 = weft.quantize %4, %scale, %zero : tensor<2x3xf32>, tensor<f32>, tensor<i8> -> tensor<2x3xi8>
  return %5 : tensor<2x3xi8>
}

// CHECK-LABEL: @view(
// CHECK-NEXT: %[[LEVELS:.*]] = weft.reshape %arg0
// CHECK-NEXT: return %[[LEVELS]]
func.func @view(%x: tensor<2x4xui8>) -> tensor<8xui8> {
  %scale = weft.constant dense<0.3> : tensor<f32>
  %zero = weft.constant dense<3> : tensor<ui8>
  %0 = weft.dequantize %x, %scale, %zero : tensor<2x4xui8>, tensor<f32>, tensor<ui8> -> tensor<2x4xf32>
  %1 = weft.reshape %0 shape [8] : tensor<2x4xf32> -> tensor<8xf32>
  %2 = weft.quantize %1, %scale, %zero : tensor<8xf32>, tensor<f32>, tensor<ui8> -> tensor<8xui8>
  return %2 : tensor<8xui8>
}
