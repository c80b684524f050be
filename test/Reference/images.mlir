// RUN: weft-test-interpret < %s | FileCheck %s

// Expected values are worked from OpenVX's formulas.

func.func @main() -> (
    tensor<4xi16>, tensor<4xi16>, tensor<4xi16>, tensor<6xui8>, tensor<3xui8>, tensor<3xf32>,
    tensor<3x4xui8>, tensor<3x4xui8>, tensor<1x3x2xi8>) {
  // Sums saturate, and the accumulator is signed.
  %acc = weft.constant dense<[32767, 32512, -100, 0]> : tensor<4xi16>
  %src = weft.constant dense<[1, 255, 5, 182]> : tensor<4xui8>
  // CHECK: [ 32767 32767 -95 182 ]
  %0 = weft.accumulate %acc, %src : tensor<4xi16>, tensor<4xui8> -> tensor<4xi16>
  // CHECK-NEXT: [ 32767 32767 -75 32767 ]
  %1 = weft.accumulate_squared %acc, %src shift 0 : tensor<4xi16>, tensor<4xui8> -> tensor<4xi16>
  // CHECK-NEXT: [ 32767 32513 -100 1 ]
  %2 = weft.accumulate_squared %acc, %src shift 15 : tensor<4xi16>, tensor<4xui8> -> tensor<4xi16>

  // Rounding each step to f32 leaves these just below a whole number.
  %old = weft.constant dense<[3, 6, 6, 9, 6, 3]> : tensor<6xui8>
  %new = weft.constant dense<[3, 6, 16, 19, 16, 13]> : tensor<6xui8>
  // CHECK-NEXT: [ 2 5 6 9 6 4 ]
  %3 = weft.accumulate_weighted %old, %new alpha 0.1
     : tensor<6xui8>, tensor<6xui8> -> tensor<6xui8>

  // Ties go to even, and a float accumulator is not rounded.
  %bytes = weft.constant dense<[0, 1, 255]> : tensor<3xui8>
  %floats = weft.constant dense<[0.0, 1.0, 255.0]> : tensor<3xf32>
  %frame = weft.constant dense<[1, 2, 0]> : tensor<3xui8>
  // CHECK-NEXT: [ 0 2 128 ]
  %4 = weft.accumulate_weighted %bytes, %frame alpha 0.5 rounding nearest
     : tensor<3xui8>, tensor<3xui8> -> tensor<3xui8>
  // CHECK-NEXT: [ 0.5 1.5 127.5 ]
  %5 = weft.accumulate_weighted %floats, %frame alpha 0.5 rounding nearest
     : tensor<3xf32>, tensor<3xui8> -> tensor<3xf32>

  // Borders.
  %image = weft.constant dense<[[1, 2, 3, 4], [5, 6, 70, 8], [90, 10, 11, 12]]> : tensor<3x4xui8>
  // CHECK-NEXT: [ 6 70 70 70 90 90 70 70 90 90 70 70 ]
  %6 = weft.dilate %image : tensor<3x4xui8>
  // CHECK-NEXT: [ 80 80 80 80 90 90 70 80 90 90 80 80 ]
  %7 = weft.dilate %image border constant border_value 80.0 : tensor<3x4xui8>

  // Rank 3 is rows, columns and channels. One row reflects onto itself.
  %pairs = weft.constant dense<[[[-1, -9], [-5, -8], [-6, -2]]]> : tensor<1x3x2xi8>
  // CHECK-NEXT: [ -1 -8 -1 -2 -5 -2 ]
  %8 = weft.dilate %pairs border reflect101 : tensor<1x3x2xi8>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8 :
    tensor<4xi16>, tensor<4xi16>, tensor<4xi16>, tensor<6xui8>, tensor<3xui8>, tensor<3xf32>,
    tensor<3x4xui8>, tensor<3x4xui8>, tensor<1x3x2xi8>
}
