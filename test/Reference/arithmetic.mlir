// RUN: weft-test-interpret < %s | FileCheck %s

// Expected values are worked by hand, or come from Python's math module.

func.func @main() -> (
    tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>,
    tensor<2x3xf32>, tensor<2x3xf32>, tensor<2xui8>, tensor<2xui8>, tensor<2xui8>,
    tensor<2xui8>, tensor<4xi64>, tensor<4xi64>, tensor<4xi64>, tensor<4xi64>, tensor<4xi64>,
    tensor<4xi64>) {
  // Both sides broadcast.
  %a = weft.constant dense<[[-2.0], [4.0]]> : tensor<2x1xf32>
  %b = weft.constant dense<[1.0, 2.0, -3.0]> : tensor<3xf32>
  // CHECK: [ -1 0 -5 5 6 1 ]
  %0 = weft.add %a, %b : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
  // CHECK-NEXT: [ -3 -4 1 3 2 7 ]
  %1 = weft.sub %a, %b : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
  // CHECK-NEXT: [ -2 -4 6 4 8 -12 ]
  %2 = weft.mul %a, %b : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
  // CHECK-NEXT: [ -2 -1 0.666667 4 2 -1.33333 ]
  %3 = weft.div %a, %b : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
  // CHECK-NEXT: [ -2 4 -0.125 4 16 0.015625 ]
  %4 = weft.pow %a, %b : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
  // CHECK-NEXT: [ 1 2 -2 4 4 4 ]
  %5 = weft.maximum %a, %b : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
  // CHECK-NEXT: [ -2 -2 -3 1 2 -3 ]
  %6 = weft.minimum %a, %b : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>

  // Integers wrap. Division truncates, and gives 0 for a zero divisor.
  %u = weft.constant dense<[200, 3]> : tensor<2xui8>
  %v = weft.constant dense<[100, 4]> : tensor<2xui8>
  // CHECK-NEXT: [ 44 7 ]
  %7 = weft.add %u, %v : tensor<2xui8>, tensor<2xui8> -> tensor<2xui8>
  // CHECK-NEXT: [ 100 255 ]
  %8 = weft.sub %u, %v : tensor<2xui8>, tensor<2xui8> -> tensor<2xui8>
  // CHECK-NEXT: [ 32 12 ]
  %9 = weft.mul %u, %v : tensor<2xui8>, tensor<2xui8> -> tensor<2xui8>
  // CHECK-NEXT: [ 200 4 ]
  %10 = weft.maximum %u, %v : tensor<2xui8>, tensor<2xui8> -> tensor<2xui8>
  %n = weft.constant dense<[-9223372036854775808, 9007199254740993, -7, 5]> : tensor<4xi64>
  %d = weft.constant dense<[-1, 1, 2, 0]> : tensor<4xi64>
  // CHECK-NEXT: [ -9223372036854775808 9007199254740993 -3 0 ]
  %11 = weft.div %n, %d : tensor<4xi64>, tensor<4xi64> -> tensor<4xi64>
  // CHECK-NEXT: [ 9223372036854775807 9007199254740994 -5 5 ]
  %12 = weft.add %n, %d : tensor<4xi64>, tensor<4xi64> -> tensor<4xi64>
  // CHECK-NEXT: [ -9223372036854775808 9007199254740993 7 5 ]
  %13 = weft.abs %n : tensor<4xi64>
  // CHECK-NEXT: [ 1 -1 -2 0 ]
  %14 = weft.neg %d : tensor<4xi64>
  // CHECK-NEXT: [ 0 9007199254740993 0 5 ]
  %15 = weft.relu %n : tensor<4xi64>
  // CHECK-NEXT: [ -8 9007199254740993 -7 5 ]
  %16 = weft.clamp %n min -8.0 max inf : tensor<4xi64>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16 :
    tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>,
    tensor<2x3xf32>, tensor<2x3xf32>, tensor<2xui8>, tensor<2xui8>, tensor<2xui8>,
    tensor<2xui8>, tensor<4xi64>, tensor<4xi64>, tensor<4xi64>, tensor<4xi64>, tensor<4xi64>,
    tensor<4xi64>
}
