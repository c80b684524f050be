// RUN: weft-opt %s --canonicalize -o %t
// RUN: FileCheck %s < %t
// RUN: weft-test-compare %s 1e-6 < %t

// CHECK-LABEL: @padded_groups_of_one_channel(
// CHECK: weft.integer_depthwise_conv2d %arg0, {{.*}} pad [1, 0, 0, 0] depth_multiplier 2
func.func @padded_groups_of_one_channel(%x: tensor<1x2x2x2xi8>, %w: tensor<4x2x2x1xi8>) -> tensor<1x2x1x4xi32> {
  %z = weft.constant dense<-5> : tensor<i8>
  %0 = weft.pad %x before [0, 1, 0, 0] after [0, 0, 0, 0] border_value -5.0 : tensor<1x2x2x2xi8> -> tensor<1x3x2x2xi8>
  %1 = weft.integer_conv2d %0, %w, %z, %z groups 2 : tensor<1x3x2x2xi8>, tensor<4x2x2x1xi8>, tensor<i8>, tensor<i8> -> tensor<1x2x1x4xi32>
  return %1 : tensor<1x2x1x4xi32>
}

// CHECK-LABEL: @bias(
// CHECK-NEXT: %[[BIAS:.*]] = weft.constant
// CHECK-NEXT: weft.integer_matmul %arg0, %arg0, %arg1, %arg1, %[[BIAS]]
// CHECK-NEXT: return
func.func @bias(%a: tensor<2x2xi8>, %z: tensor<i8>) -> tensor<2x2xi32> {
  %0 = weft.integer_matmul %a, %a, %z, %z : tensor<2x2xi8>, tensor<2x2xi8>, tensor<i8>, tensor<i8> -> tensor<2x2xi32>
  %b = weft.constant dense<[5, -9]> : tensor<2xi32>
  %1 = weft.add %b, %0 : tensor<2xi32>, tensor<2x2xi32> -> tensor<2x2xi32>
  return %1 : tensor<2x2xi32>
}
