// RUN: weft-opt %s --verify-roundtrip | FileCheck %s

// CHECK: weft.accumulate %arg0, %arg1 : tensor<4x4xi16>, tensor<4x4xui8> -> tensor<4x4xi16>
func.func @accumulate(%a: tensor<4x4xi16>, %b: tensor<4x4xui8>) {
  %0 = weft.accumulate %a, %b : tensor<4x4xi16>, tensor<4x4xui8> -> tensor<4x4xi16>
  return
}

// CHECK: weft.accumulate_weighted %arg0, %arg1 alpha 0.05 : tensor<4xf32>, tensor<4xui8> -> tensor<4xf32>
func.func @accumulate_weighted(%a: tensor<4xf32>, %b: tensor<4xui8>) {
  %0 = weft.accumulate_weighted %a, %b alpha 0.05 : tensor<4xf32>, tensor<4xui8> -> tensor<4xf32>
  return
}

// CHECK: weft.accumulate_weighted %arg0, %arg1 alpha 1.0 rounding nearest : tensor<4xui8>, tensor<4xui8> -> tensor<4xui8>
func.func @accumulate_weighted_2(%a: tensor<4xui8>, %b: tensor<4xui8>) {
  %0 = weft.accumulate_weighted %a, %b alpha 1.0 rounding nearest : tensor<4xui8>, tensor<4xui8> -> tensor<4xui8>
  return
}

// CHECK: weft.accumulate_squared %arg0, %arg1 shift 15 : tensor<4xi16>, tensor<4xui8> -> tensor<4xi16>
func.func @accumulate_squared(%a: tensor<4xi16>, %b: tensor<4xui8>) {
  %0 = weft.accumulate_squared %a, %b shift 15 : tensor<4xi16>, tensor<4xui8> -> tensor<4xi16>
  return
}

// CHECK: weft.dilate %arg0 : tensor<4x4xui8>
func.func @dilate(%x: tensor<4x4xui8>) {
  %0 = weft.dilate %x : tensor<4x4xui8>
  return
}

// CHECK: weft.dilate %arg0 border constant border_value 255.0 : tensor<1x4x4x3xui8>
func.func @dilate_2(%x: tensor<1x4x4x3xui8>) {
  %0 = weft.dilate %x border constant border_value 255.0 : tensor<1x4x4x3xui8>
  return
}
