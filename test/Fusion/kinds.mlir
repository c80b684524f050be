// RUN: weft-opt %s --weft-expand-elements --weft-fuse=target=nvidia | weft-opt | FileCheck %s

// CHECK-LABEL: @batched
// CHECK: weft.kernel is #weft.contraction<batch = [0], m = [1], n = [2]>
func.func @batched(%a: tensor<2x8x4xf32>, %b: tensor<2x4x8xf32>) -> tensor<2x8x8xf32> {
  %y = weft.matmul %a, %b : tensor<2x8x4xf32>, tensor<2x4x8xf32> -> tensor<2x8x8xf32>
  return %y : tensor<2x8x8xf32>
}

// CHECK-LABEL: @implicit_gemm
// CHECK: weft.kernel is #weft.contraction<batch = [], m = [1, 2], n = [3]>
func.func @implicit_gemm(%x: tensor<1x8x8x4xf32>, %w: tensor<8x3x3x4xf32>) -> tensor<1x6x6x8xf32> {
  %y = weft.conv2d %x, %w : tensor<1x8x8x4xf32>, tensor<8x3x3x4xf32> -> tensor<1x6x6x8xf32>
  return %y : tensor<1x6x6x8xf32>
}

// CHECK-LABEL: @attention
// CHECK: weft.kernel is #weft.attention<scores = 0, logits = 1>
// CHECK-NOT: weft.kernel
func.func @attention(%q: tensor<64x32xf16>, %k: tensor<32x64xf16>, %v: tensor<64x32xf16>) -> tensor<64x32xf16> {
  %s = weft.matmul %q, %k : tensor<64x32xf16>, tensor<32x64xf16> -> tensor<64x64xf16>
  %l = weft.tanh %s : tensor<64x64xf16>
  %p = weft.softmax %l axis 1 : tensor<64x64xf16>
  %y = weft.matmul %p, %v : tensor<64x64xf16>, tensor<64x32xf16> -> tensor<64x32xf16>
  return %y : tensor<64x32xf16>
}

// CHECK-LABEL: @no_kind
// CHECK: weft.kernel(
func.func @no_kind(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %y = weft.softmax %x axis 1 : tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}
