// RUN: weft-test-interpret < %s | FileCheck %s

// Expected values are worked by hand from the exact source positions.

func.func @main() -> (
    tensor<1x1x5x1xf32>, tensor<1x1x5x1xf32>, tensor<1x1x5x1xf32>, tensor<1x1x5x1xf32>,
    tensor<1x1x5x1xf32>, tensor<1x1x5x1xf32>, tensor<1x1x6x1xf32>, tensor<1x1x6x1xf32>,
    tensor<1x1x6x1xf32>, tensor<1x2x2x1xf32>) {
  %row = weft.constant dense<[[[[0.0], [10.0], [40.0]]]]> : tensor<1x1x3x1xf32>
  // CHECK: [ 0 4 10 28 40 ]
  %0 = weft.resize %row size [1, 5] coordinates half_pixel
     : tensor<1x1x3x1xf32> -> tensor<1x1x5x1xf32>
  // CHECK-NEXT: [ 0 6 16 34 40 ]
  %1 = weft.resize %row size [1, 5] coordinates asymmetric
     : tensor<1x1x3x1xf32> -> tensor<1x1x5x1xf32>
  // CHECK-NEXT: [ 0 5 10 25 40 ]
  %2 = weft.resize %row size [1, 5] coordinates align_corners
     : tensor<1x1x3x1xf32> -> tensor<1x1x5x1xf32>

  // The positions are 0, 0.5, 1, 1.5 and 2.
  // CHECK-NEXT: [ 0 0 10 10 40 ]
  %3 = weft.resize %row size [1, 5] method nearest coordinates align_corners nearest floor
     : tensor<1x1x3x1xf32> -> tensor<1x1x5x1xf32>
  // CHECK-NEXT: [ 0 10 10 40 40 ]
  %4 = weft.resize %row size [1, 5] method nearest coordinates align_corners nearest half_up
     : tensor<1x1x3x1xf32> -> tensor<1x1x5x1xf32>
  // CHECK-NEXT: [ 0 0 10 10 40 ]
  %5 = weft.resize %row size [1, 5] method nearest coordinates align_corners nearest half_down
     : tensor<1x1x3x1xf32> -> tensor<1x1x5x1xf32>

  // The positions are -0.25, 0.25, 0.75, 1.25, 1.75 and 2.25.
  // CHECK-NEXT: [ 0 0 0 10 10 40 ]
  %6 = weft.resize %row size [1, 6] method nearest nearest floor
     : tensor<1x1x3x1xf32> -> tensor<1x1x6x1xf32>
  // CHECK-NEXT: [ 0 10 10 40 40 40 ]
  %7 = weft.resize %row size [1, 6] method nearest nearest ceil
     : tensor<1x1x3x1xf32> -> tensor<1x1x6x1xf32>
  // CHECK-NEXT: [ 0 0 10 10 40 40 ]
  %8 = weft.resize %row size [1, 6] method nearest nearest half_down
     : tensor<1x1x3x1xf32> -> tensor<1x1x6x1xf32>

  // A step overrides the ratio of the sizes: rows 0 and 0.25, columns 0 and 0.5.
  %square = weft.constant dense<[[[[0.0], [2.0]], [[8.0], [18.0]]]]> : tensor<1x2x2x1xf32>
  // CHECK-NEXT: [ 0 1 2 4 ]
  %9 = weft.resize %square size [2, 2] coordinates asymmetric {step = array<i64: 1, 4, 1, 2>}
     : tensor<1x2x2x1xf32> -> tensor<1x2x2x1xf32>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9 :
    tensor<1x1x5x1xf32>, tensor<1x1x5x1xf32>, tensor<1x1x5x1xf32>, tensor<1x1x5x1xf32>,
    tensor<1x1x5x1xf32>, tensor<1x1x5x1xf32>, tensor<1x1x6x1xf32>, tensor<1x1x6x1xf32>,
    tensor<1x1x6x1xf32>, tensor<1x2x2x1xf32>
}
