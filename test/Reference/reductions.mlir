// RUN: weft-test-interpret < %s | FileCheck %s

// Expected values are worked by hand, or come from Python's math module.

func.func @main() -> (
    tensor<2x2x1x3xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>,
    tensor<2xf32>, tensor<2x1xi64>, tensor<2xi64>, tensor<2x2xf32>, tensor<2x2xf32>,
    tensor<2x2x2xf32>) {
  // Batches broadcast on both sides.
  %a = weft.constant dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>
  %b = weft.constant dense<[[[1.0, 0.0, 1.0], [0.0, 1.0, 1.0]], [[10.0, 20.0, 30.0], [40.0, 50.0, 60.0]]]> : tensor<2x2x3xf32>
  // CHECK: [ 1 2 3 90 120 150 3 4 7 190 260 330 ]
  %0 = weft.matmul %a, %b : tensor<2x1x1x2xf32>, tensor<2x2x3xf32> -> tensor<2x2x1x3xf32>

  // Axes need not be adjacent.
  %x = weft.constant dense<[[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]]> : tensor<2x2x2xf32>
  // CHECK-NEXT: [ 14 22 ]
  %1 = weft.reduce sum %x axes [2, 0] : tensor<2x2x2xf32> -> tensor<2xf32>
  // CHECK-NEXT: [ 3.5 5.5 ]
  %2 = weft.reduce mean %x axes [2, 0] : tensor<2x2x2xf32> -> tensor<2xf32>
  // CHECK-NEXT: [ 6 8 ]
  %3 = weft.reduce max %x axes [2, 0] : tensor<2x2x2xf32> -> tensor<2xf32>
  // CHECK-NEXT: [ 1 3 ]
  %4 = weft.reduce min %x axes [2, 0] : tensor<2x2x2xf32> -> tensor<2xf32>
  // CHECK-NEXT: [ 60 672 ]
  %5 = weft.reduce prod %x axes [2, 0] : tensor<2x2x2xf32> -> tensor<2xf32>
  %n = weft.constant dense<[[9007199254740992, 1], [-3, -4]]> : tensor<2x2xi64>
  // CHECK-NEXT: [ 9007199254740993 -7 ]
  %6 = weft.reduce sum %n axes [1] keep_dims true : tensor<2x2xi64> -> tensor<2x1xi64>
  // CHECK-NEXT: [ 9007199254740992 -3 ]
  %7 = weft.reduce max %n axes [1] : tensor<2x2xi64> -> tensor<2xi64>

  // Softmax subtracts the maximum.
  %z = weft.constant dense<[[-2000.0, 1.0], [-2000.0, 2.0]]> : tensor<2x2xf32>
  // CHECK-NEXT: [ 0.5 0.268941 0.5 0.731059 ]
  %8 = weft.softmax %z axis 0 : tensor<2x2xf32>
  // CHECK-NEXT: [ -0.693147 -2.12693 -0.693147 -0.126928 ]
  %9 = weft.softmax %z axis 0 beta 2.0 log true : tensor<2x2xf32>

  // Channel 0 is (x - 1) / 2 * 2 + 10, and channel 1 is (x - 3) / 4 * -1.
  %scale = weft.constant dense<[2.0, -1.0]> : tensor<2xf32>
  %bias = weft.constant dense<[10.0, 0.0]> : tensor<2xf32>
  %mean = weft.constant dense<[1.0, 3.0]> : tensor<2xf32>
  %variance = weft.constant dense<[3.0, 15.0]> : tensor<2xf32>
  // CHECK-NEXT: [ 10 11 0 -0.25 14 15 -1 -1.25 ]
  %10 = weft.batch_norm %x, %scale, %bias, %mean, %variance epsilon 1.0 axis 1
     : tensor<2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32> -> tensor<2x2x2xf32>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10 :
    tensor<2x2x1x3xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>,
    tensor<2xf32>, tensor<2x1xi64>, tensor<2xi64>, tensor<2x2xf32>, tensor<2x2xf32>,
    tensor<2x2x2xf32>
}
