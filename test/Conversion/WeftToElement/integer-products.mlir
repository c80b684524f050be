// RUN: weft-opt %s --weft-expand-elements | FileCheck %s

// The sum is of two plain reads, and one constant holds bias - 5 * sum(w).
// CHECK-LABEL: @symmetric_weights(
// CHECK: %[[OFFSETS:.*]] = weft.constant dense<[85, 165]> : tensor<2xi32>
// CHECK: weft.reduction
// CHECK: %[[ZERO:.*]] = arith.constant 5 : i32
// CHECK-NEXT: %[[X:.*]] = weft.read %arg0[{{.*}}] else %[[ZERO]]
// CHECK-NEXT: %[[W:.*]] = weft.read
// CHECK-NEXT: %[[TERM:.*]] = arith.muli %[[X]], %[[W]] : i32
// CHECK-NEXT: weft.yield %[[TERM]]
// CHECK-NOT: weft.reduction
// CHECK: weft.read %[[OFFSETS]]
func.func @symmetric_weights(%x: tensor<1x4x4x2xi8>) -> tensor<1x5x4x2xi32> {
  %w = weft.constant dense<[[[[1, 2]]], [[[3, 4]]]]> : tensor<2x1x1x2xi8>
  %xz = weft.constant dense<5> : tensor<i8>
  %wz = weft.constant dense<0> : tensor<i8>
  %b = weft.constant dense<[100, 200]> : tensor<2xi32>
  %0 = weft.integer_conv2d %x, %w, %xz, %wz, %b pad [1, 0, 0, 0]
     : tensor<1x4x4x2xi8>, tensor<2x1x1x2xi8>, tensor<i8>, tensor<i8>, tensor<2xi32> -> tensor<1x5x4x2xi32>
  return %0 : tensor<1x5x4x2xi32>
}

// The weights' zero point multiplies sums of rows, which are a tensor of their own.
// CHECK-LABEL: @asymmetric_weights(
// CHECK: %[[ROWS:.*]] = weft.compute : tensor<4x1xi32>
// CHECK: weft.compute : tensor<4x3xi32>
// CHECK: %[[A:.*]] = weft.read %arg0
// CHECK-NEXT: %[[B:.*]] = weft.read %arg1
// CHECK-NEXT: arith.muli %[[A]], %[[B]] : i32
// CHECK: weft.read %[[ROWS]]
func.func @asymmetric_weights(%a: tensor<4x8xui8>, %b: tensor<8x3xui8>) -> tensor<4x3xi32> {
  %az = weft.constant dense<0> : tensor<ui8>
  %bz = weft.constant dense<140> : tensor<ui8>
  %0 = weft.integer_matmul %a, %b, %az, %bz : tensor<4x8xui8>, tensor<8x3xui8>, tensor<ui8>, tensor<ui8> -> tensor<4x3xi32>
  return %0 : tensor<4x3xi32>
}
