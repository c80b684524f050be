// RUN: weft-test-interpret < %s | FileCheck %s

// Expected values are worked by hand. An f16 prints as its bits.

func.func @main() -> (
    tensor<6xui8>, tensor<6xi64>, tensor<6xi1>, tensor<6xi8>, tensor<4xi16>, tensor<4xui16>,
    tensor<4xui32>, tensor<4xi1>, tensor<6xf16>, tensor<6xf32>, tensor<1xi64>, tensor<3xf32>,
    tensor<3xi32>) {
  // Floats truncate and saturate, and NaN gives 0.
  %x = weft.constant dense<[-1.0e+30, -1.9, 0.0, 255.9, 0x7F800000, 0x7FC00000]> : tensor<6xf32>
  // CHECK: [ 0 0 0 255 255 0 ]
  %0 = weft.cast %x to ui8 overflow wrap : tensor<6xf32> -> tensor<6xui8>
  // CHECK-NEXT: [ -9223372036854775808 -1 0 255 9223372036854775807 0 ]
  %1 = weft.cast %x to i64 : tensor<6xf32> -> tensor<6xi64>
  // CHECK-NEXT: [ 1 1 0 1 1 1 ]
  %bits = weft.cast %x to i1 : tensor<6xf32> -> tensor<6xi1>
  // CHECK-NEXT: [ 1 1 0 1 1 1 ]
  %2 = weft.cast %bits to i8 : tensor<6xi1> -> tensor<6xi8>

  // Integers saturate or wrap.
  %n = weft.constant dense<[-40000, -1, 256, 70000]> : tensor<4xi32>
  // CHECK-NEXT: [ -32768 -1 256 32767 ]
  %3 = weft.cast %n to i16 : tensor<4xi32> -> tensor<4xi16>
  // CHECK-NEXT: [ 25536 65535 256 4464 ]
  %4 = weft.cast %n to ui16 overflow wrap : tensor<4xi32> -> tensor<4xui16>
  // CHECK-NEXT: [ 4294927296 4294967295 256 70000 ]
  %5 = weft.cast %n to ui32 overflow wrap : tensor<4xi32> -> tensor<4xui32>
  // CHECK-NEXT: [ 1 1 1 1 ]
  %6 = weft.cast %n to i1 : tensor<4xi32> -> tensor<4xi1>

  // Ties go to even: among normals, among subnormals, and at the overflow threshold.
  %h = weft.constant dense<[2049.0, 2051.0, 2.9802322387695312e-08, 8.940696716308594e-08, -65519.0, 65520.0]> : tensor<6xf32>
  // CHECK-NEXT: [ 0x6800 0x6802 000000 0x0002 0xfbff 0x7c00 ]
  %half = weft.cast %h to f16 : tensor<6xf32> -> tensor<6xf16>
  // CHECK-NEXT: [ 2048 2052 0 1.19209e-07 -65504 inf ]
  %7 = weft.cast %half to f32 : tensor<6xf16> -> tensor<6xf32>

  // 2^60 + 2^36 + 1 lies just above a tie, which rounding to a double would hide.
  %big = weft.constant dense<[1152921573326323713]> : tensor<1xi64>
  %rounded = weft.cast %big to f32 : tensor<1xi64> -> tensor<1xf32>
  // CHECK-NEXT: [ 1152921642045800448 ]
  %8 = weft.cast %rounded to i64 : tensor<1xf32> -> tensor<1xi64>

  // Constants of i1, and splats.
  %flags = weft.constant dense<[true, false, true]> : tensor<3xi1>
  // CHECK-NEXT: [ 1 0 1 ]
  %9 = weft.cast %flags to f32 : tensor<3xi1> -> tensor<3xf32>
  %splat = weft.constant dense<true> : tensor<3xi1>
  // CHECK-NEXT: [ 1 1 1 ]
  %10 = weft.cast %splat to i32 : tensor<3xi1> -> tensor<3xi32>

  return %0, %1, %bits, %2, %3, %4, %5, %6, %half, %7, %8, %9, %10 :
    tensor<6xui8>, tensor<6xi64>, tensor<6xi1>, tensor<6xi8>, tensor<4xi16>, tensor<4xui16>,
    tensor<4xui32>, tensor<4xi1>, tensor<6xf16>, tensor<6xf32>, tensor<1xi64>, tensor<3xf32>,
    tensor<3xi32>
}
