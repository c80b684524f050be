// RUN: weft-opt %s --weft-align-channels --canonicalize | FileCheck %s
// RUN: weft-opt %s --weft-align-channels | weft-test-compare %s 1e-6

// CHECK-LABEL: @rgb_example(
// CHECK: weft.conv2d {{.*}} : tensor<1x4x4x8xf16>, tensor<2x3x3x8xf16>
func.func @rgb_example(%x: tensor<1x4x4x3xf16>, %w: tensor<2x3x3x3xf16>) -> tensor<1x2x2x2xf16> {
  %y = weft.conv2d %x, %w : tensor<1x4x4x3xf16>, tensor<2x3x3x3xf16> -> tensor<1x2x2x2xf16>
  return %y : tensor<1x2x2x2xf16>
}

func.func @strided(%x: tensor<1x9x11x3xf16>, %w: tensor<4x7x7x3xf16>) -> tensor<1x5x6x4xf16> {
  %y = weft.conv2d %x, %w stride [2, 2] pad [3, 3, 3, 3]
     : tensor<1x9x11x3xf16>, tensor<4x7x7x3xf16> -> tensor<1x5x6x4xf16>
  return %y : tensor<1x5x6x4xf16>
}
// CHECK-LABEL: @strided
// CHECK: weft.conv2d {{.*}} stride [2, 1] pad [3, 3, 0, 0] {weft.row_terms = 28 : i64} : tensor<1x9x9x8xf16>, tensor<4x7x4x8xf16>

func.func @mostly_zeros(%x: tensor<1x5x5x1xf16>, %w: tensor<4x3x3x1xf16>) -> tensor<1x3x3x4xf16> {
  %y = weft.conv2d %x, %w : tensor<1x5x5x1xf16>, tensor<4x3x3x1xf16> -> tensor<1x3x3x4xf16>
  return %y : tensor<1x3x3x4xf16>
}
// CHECK-LABEL: @mostly_zeros
// CHECK-NEXT: weft.conv2d %arg0, %arg1

func.func @bytes(%x: tensor<1x9x11x3xui8>, %w: tensor<4x7x7x3xui8>) -> tensor<1x5x6x4xi32> {
  %xz = weft.constant dense<100> : tensor<ui8>
  %wz = weft.constant dense<140> : tensor<4xui8>
  %y = weft.integer_conv2d %x, %w, %xz, %wz stride [2, 2] pad [3, 3, 3, 3]
     : tensor<1x9x11x3xui8>, tensor<4x7x7x3xui8>, tensor<ui8>, tensor<4xui8> -> tensor<1x5x6x4xi32>
  return %y : tensor<1x5x6x4xi32>
}
// CHECK-LABEL: @bytes
// CHECK: weft.integer_conv2d {{.*}} stride [2, 1] pad [3, 3, 0, 0] : tensor<1x9x9x16xui8>, tensor<4x7x4x16xui8>

#w = #weft.dim<"w" from 1 to 12 typical 5>
!row = tensor<1x3x?x3xf16, #weft.shape<1, 3, #w, 3>>
!halved = tensor<1x2x?x4xf16, #weft.shape<1, 2, #w ceildiv 2, 4>>

// CHECK-LABEL: @varying_width(
// CHECK: weft.conv2d {{.*}} #weft.shape<1, 3, (#w + 1) floordiv 2 + 3, 8>>, tensor<4x7x4x8xf16>
func.func @varying_width(%x: !row, %w: tensor<4x7x7x3xf16>) -> !halved {
  %y = weft.conv2d %x, %w stride [2, 2] pad [3, 3, 3, 3] : !row, tensor<4x7x7x3xf16> -> !halved
  return %y : !halved
}
