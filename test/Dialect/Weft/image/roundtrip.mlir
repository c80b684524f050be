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

// CHECK: weft.accumulate_weighted %arg0, %arg1, %arg2 rounding nearest :
func.func @accumulate_weighted_3(%arg0: tensor<4x4xui8>, %arg1: tensor<4x4xui8>, %arg2: tensor<f32>) {
  %0 = weft.accumulate_weighted %arg0, %arg1, %arg2 rounding nearest
     : tensor<4x4xui8>, tensor<4x4xui8>, tensor<f32> -> tensor<4x4xui8>
  return
}

// CHECK: weft.threshold %arg0, %arg1, %arg2 true_value 1 false_value 2 :
func.func @threshold(%arg0: tensor<4x4xui8>, %arg1: tensor<i32>, %arg2: tensor<f32>) {
  %0 = weft.threshold %arg0, %arg1, %arg2 true_value 1 false_value 2
     : tensor<4x4xui8>, tensor<i32>, tensor<f32> -> tensor<4x4xui8>
  return
}

// CHECK: weft.magnitude %arg0, %arg1 norm l1 :
func.func @magnitude(%arg0: tensor<4x4xi16>, %arg1: tensor<4x4xi16>) {
  %0 = weft.magnitude %arg0, %arg1 norm l1
     : tensor<4x4xi16>, tensor<4x4xi16> -> tensor<4x4xi16>
  return
}

// CHECK: weft.phase %arg0, %arg1 angles unsigned :
func.func @phase(%arg0: tensor<4x4xi16>, %arg1: tensor<4x4xi16>) {
  %0 = weft.phase %arg0, %arg1 angles unsigned
     : tensor<4x4xi16>, tensor<4x4xi16> -> tensor<4x4xui8>
  return
}

// CHECK: weft.yuv_to_rgb %arg0, %arg1, %arg2 matrix bt601 range limited rounding nearest :
func.func @yuv_to_rgb(%arg0: tensor<3x4x1xui8>, %arg1: tensor<2x2x1xui8>, %arg2: tensor<2x2x1xui8>) {
  %0 = weft.yuv_to_rgb %arg0, %arg1, %arg2 matrix bt601 range limited rounding nearest
     : tensor<3x4x1xui8>, tensor<2x2x1xui8>, tensor<2x2x1xui8> -> tensor<3x4x3xui8>
  return
}

// CHECK: weft.erode %arg0 size [1, 3] mask [1, 0, 1] border reflect101 :
func.func @erode(%arg0: tensor<4x4xui8>) {
  %0 = weft.erode %arg0 size [1, 3] mask [1, 0, 1] border reflect101
     : tensor<4x4xui8>
  return
}

// CHECK: weft.filter %arg0 size [1, 2] weights [1, -1] to i16 divisor 3 rounding nearest border undefined :
func.func @filter(%arg0: tensor<4x4xui8>) {
  %0 = weft.filter %arg0 size [1, 2] weights [1, -1] to i16 divisor 3 rounding nearest border undefined
     : tensor<4x4xui8> -> tensor<4x4xi16>
  return
}

// CHECK: weft.warp %arg0, %arg1 size [4, 4] method nearest border constant border_value 9.0 :
func.func @warp(%arg0: tensor<4x4xui8>, %arg1: tensor<3x3xf32>) {
  %0 = weft.warp %arg0, %arg1 size [4, 4] method nearest border constant border_value 9.0
     : tensor<4x4xui8>, tensor<3x3xf32> -> tensor<4x4xui8>
  return
}

// CHECK: weft.histogram %arg0 bins 4 offset -8 range 16 :
func.func @histogram(%arg0: tensor<4x4xi16>) {
  %0 = weft.histogram %arg0 bins 4 offset -8 range 16
     : tensor<4x4xi16> -> tensor<4xui32>
  return
}
