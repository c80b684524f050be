// RUN: weft-test-interpret < %s | FileCheck %s

// Expected values are worked by hand.

func.func @main() -> (
    tensor<1x2x2x1xf32>, tensor<1x1x2x2xf32>, tensor<1x1x1x4xf32>, tensor<1x1x4x1xf32>,
    tensor<1x1x3x1xf32>, tensor<1x1x3x1xf32>, tensor<1x1x3x1xf32>, tensor<1x4x1x1xi8>,
    tensor<1x1x1x1xf16>) {
  // Stride and dilation are independent.
  %x_flat = weft.constant dense<[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0, 13.0, 14.0, 15.0, 16.0, 17.0, 18.0, 19.0, 20.0, 21.0, 22.0, 23.0, 24.0]> : tensor<25xf32>
  %x = weft.reshape %x_flat shape [1, 5, 5, 1] : tensor<25xf32> -> tensor<1x5x5x1xf32>
  %ones = weft.constant dense<1.0> : tensor<1x2x2x1xf32>
  // CHECK: [ 32 40 52 60 ]
  %0 = weft.conv2d %x, %ones stride [1, 2] dilation [3, 1]
     : tensor<1x5x5x1xf32>, tensor<1x2x2x1xf32> -> tensor<1x2x2x1xf32>

  // Two groups of two channels, with a bias and padding on the right only.
  %g = weft.constant dense<[[[[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]]]]> : tensor<1x1x2x4xf32>
  %gw = weft.constant dense<[[[[1.0, 0.0], [0.0, 10.0]]], [[[0.0, 1.0], [100.0, 0.0]]]]> : tensor<2x1x2x2xf32>
  %gb = weft.constant dense<[0.5, -1.0]> : tensor<2xf32>
  // CHECK-NEXT: [ 61.5 703 5.5 7 ]
  %1 = weft.conv2d %g, %gw, %gb pad [0, 0, 0, 1] groups 2
     : tensor<1x1x2x4xf32>, tensor<2x1x2x2xf32>, tensor<2xf32> -> tensor<1x1x2x2xf32>

  // Output channel c * M + m reads input channel c.
  %d = weft.constant dense<[[[[1.0, 10.0]]]]> : tensor<1x1x1x2xf32>
  %dw = weft.constant dense<[[[1.0, 2.0, 3.0, 4.0]]]> : tensor<1x1x4xf32>
  // CHECK-NEXT: [ 1 2 30 40 ]
  %2 = weft.depthwise_conv2d %d, %dw depth_multiplier 2
     : tensor<1x1x1x2xf32>, tensor<1x1x4xf32> -> tensor<1x1x1x4xf32>

  // Rounding up keeps a window that lies in the padding. The filter is not flipped.
  %row_flat = weft.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0]> : tensor<5xf32>
  %row = weft.reshape %row_flat shape [1, 1, 5, 1] : tensor<5xf32> -> tensor<1x1x5x1xf32>
  %rw = weft.constant dense<[[[1.0], [10.0]]]> : tensor<1x2x1xf32>
  %rb = weft.constant dense<[1000.0]> : tensor<1xf32>
  // CHECK-NEXT: [ 1010 1032 1054 1000 ]
  %3 = weft.depthwise_conv2d %row, %rw, %rb stride [1, 2] pad [0, 0, 1, 1] size_rounding ceil
     : tensor<1x1x5x1xf32>, tensor<1x2x1xf32>, tensor<1xf32> -> tensor<1x1x4x1xf32>

  // Padding may count towards a mean, but the overhang of rounding up never does.
  // CHECK-NEXT: [ 1.5 3.5 5 ]
  %4 = weft.pool2d avg %row size [1, 2] stride [1, 2] exclude_padding false size_rounding ceil
     : tensor<1x1x5x1xf32> -> tensor<1x1x3x1xf32>
  // CHECK-NEXT: [ 0.5 2.5 4.5 ]
  %5 = weft.pool2d avg %row size [1, 2] stride [1, 2] pad [0, 0, 1, 0] exclude_padding false
     : tensor<1x1x5x1xf32> -> tensor<1x1x3x1xf32>
  // CHECK-NEXT: [ 1 2.54951 4.52769 ]
  %6 = weft.pool2d l2 %row size [1, 2] stride [1, 2] pad [0, 0, 1, 0]
     : tensor<1x1x5x1xf32> -> tensor<1x1x3x1xf32>

  // Padding never wins a maximum.
  %neg = weft.constant dense<[[[[-1]], [[-2]], [[-3]]]]> : tensor<1x3x1x1xi8>
  // CHECK-NEXT: [ -1 -1 -2 -3 ]
  %7 = weft.pool2d max %neg size [2, 1] pad [1, 1, 0, 0] : tensor<1x3x1x1xi8> -> tensor<1x4x1x1xi8>

  // A sum beyond the range of f16 still gives a mean of 2.
  %twos = weft.constant dense<2.0> : tensor<1x256x256x1xf16>
  // CHECK-NEXT: [ 0x4000 ]
  %8 = weft.pool2d avg %twos size [256, 256] : tensor<1x256x256x1xf16> -> tensor<1x1x1x1xf16>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8 :
    tensor<1x2x2x1xf32>, tensor<1x1x2x2xf32>, tensor<1x1x1x4xf32>, tensor<1x1x4x1xf32>,
    tensor<1x1x3x1xf32>, tensor<1x1x3x1xf32>, tensor<1x1x3x1xf32>, tensor<1x4x1x1xi8>,
    tensor<1x1x1x1xf16>
}
