// RUN: weft-opt %s --weft-fold-constants | FileCheck %s

// CHECK-LABEL: @slow
// CHECK: weft.matmul
func.func @slow() -> tensor<4096x4096xf32> {
  %c = weft.constant dense<1.0> : tensor<4096x4096xf32>
  %0 = weft.matmul %c, %c : tensor<4096x4096xf32>, tensor<4096x4096xf32> -> tensor<4096x4096xf32>
  return %0 : tensor<4096x4096xf32>
}

// CHECK-LABEL: @huge_splat
// CHECK: weft.exp
func.func @huge_splat() -> tensor<65536x65536xf32> {
  %c = weft.constant dense<1.0> : tensor<65536x65536xf32>
  %0 = weft.exp %c : tensor<65536x65536xf32>
  return %0 : tensor<65536x65536xf32>
}
