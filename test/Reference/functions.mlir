// RUN: weft-test-interpret < %s | FileCheck %s

// Expected values come from Python's math module.

func.func @main() -> (
    tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>,
    tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>,
    tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<2xf32>, tensor<2xf32>) {
  %x = weft.constant dense<[-4.0, -0.5, 0.25, 3.5]> : tensor<4xf32>
  %p = weft.constant dense<[0.25, 2.0]> : tensor<2xf32>
  // CHECK: [ 4 0.5 -0.25 -3.5 ]
  %0 = weft.neg %x : tensor<4xf32>
  // CHECK-NEXT: [ 4 0.5 0.25 3.5 ]
  %1 = weft.abs %x : tensor<4xf32>
  // CHECK-NEXT: [ 0.0183156 0.606531 1.28403 33.1155 ]
  %2 = weft.exp %x : tensor<4xf32>
  // CHECK-NEXT: [ -0.25 -2 4 0.285714 ]
  %3 = weft.reciprocal %x : tensor<4xf32>
  // CHECK-NEXT: [ -1 -0.5205 0.276326 0.999999 ]
  %4 = weft.erf %x : tensor<4xf32>
  // CHECK-NEXT: [ -4 -1 0 3 ]
  %5 = weft.floor %x : tensor<4xf32>
  // CHECK-NEXT: [ -4 -0 1 4 ]
  %6 = weft.ceil %x : tensor<4xf32>
  // CHECK-NEXT: [ 0 0 0.25 3.5 ]
  %7 = weft.relu %x : tensor<4xf32>
  // CHECK-NEXT: [ 0.0179862 0.377541 0.562177 0.970688 ]
  %8 = weft.sigmoid %x : tensor<4xf32>
  // CHECK-NEXT: [ -0.999329 -0.462117 0.244919 0.998178 ]
  %9 = weft.tanh %x : tensor<4xf32>
  // CHECK-NEXT: [ -0.000126685 -0.154269 0.149677 3.49919 ]
  %10 = weft.gelu %x : tensor<4xf32>
  // CHECK-NEXT: [ -0.0719448 -0.18877 0.140544 3.39741 ]
  %11 = weft.silu %x : tensor<4xf32>
  // CHECK-NEXT: [ -0 -0.208333 0.135417 3.5 ]
  %12 = weft.hard_swish %x : tensor<4xf32>
  // CHECK-NEXT: [ -0.4 -0.05 0.25 3.5 ]
  %13 = weft.leaky_relu %x alpha 0.1 : tensor<4xf32>
  // CHECK-NEXT: [ 0 0.4 0.55 1 ]
  %14 = weft.hard_sigmoid %x alpha 0.2 beta 0.5 : tensor<4xf32>
  // CHECK-NEXT: [ -1 -0.5 0.25 3 ]
  %15 = weft.clamp %x min -1.0 max 3.0 : tensor<4xf32>
  // CHECK-NEXT: [ -1.38629 0.693147 ]
  %16 = weft.log %p : tensor<2xf32>
  // CHECK-NEXT: [ 0.5 1.41421 ]
  %17 = weft.sqrt %p : tensor<2xf32>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17 :
    tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>,
    tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>,
    tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<2xf32>, tensor<2xf32>
}
