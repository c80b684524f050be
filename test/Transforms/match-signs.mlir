// RUN: weft-opt %s --weft-match-signs --weft-fold-constants -o %t
// RUN: FileCheck %s < %t
// RUN: weft-test-compare %s 1e-6 < %t

// The input takes the sign of weights whose zero point is 0.
// CHECK-LABEL: @symmetric_weights_example(
// CHECK: weft.integer_matmul %{{[0-9]+}}, %arg1, {{.*}} : tensor<2x4xi8>, tensor<4x3xi8>
func.func @symmetric_weights_example(%a: tensor<2x4xui8>, %b: tensor<4x3xi8>) -> tensor<2x3xi32> {
  %az = weft.constant dense<7> : tensor<ui8>
  %bz = weft.constant dense<0> : tensor<i8>
  %0 = weft.integer_matmul %a, %b, %az, %bz : tensor<2x4xui8>, tensor<4x3xi8>, tensor<ui8>, tensor<i8> -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}

// CHECK-LABEL: @weights_around_128_become_signed(
// CHECK: weft.integer_conv2d {{.*}} : tensor<1x2x2x4xi8>, tensor<3x1x1x4xi8>
func.func @weights_around_128_become_signed(%x: tensor<1x2x2x4xui8>, %w: tensor<3x1x1x4xui8>) -> tensor<1x2x2x3xi32> {
  %z = weft.constant dense<128> : tensor<ui8>
  %0 = weft.integer_conv2d %x, %w, %z, %z : tensor<1x2x2x4xui8>, tensor<3x1x1x4xui8>, tensor<ui8>, tensor<ui8> -> tensor<1x2x2x3xi32>
  return %0 : tensor<1x2x2x3xi32>
}
