// RUN: weft-opt %s --weft-fold-batch-norm --weft-fold-constants --canonicalize -o %t
// RUN: FileCheck %s --implicit-check-not=weft.batch_norm < %t
// RUN: weft-test-compare %s 1e-6 < %t

// CHECK-LABEL: @scale_and_shift_example(
// CHECK-DAG: %[[W:.*]] = weft.constant dense<{{\[+}}2.0{{[0e+]*}}, 1.2{{0*}}e+01]
// CHECK-DAG: %[[B:.*]] = weft.constant dense<[2.0{{[0e+]*}}, 3.0{{[0e+]*}}]>
// CHECK: %[[Y:.*]] = weft.depthwise_conv2d %arg0, %[[W]], %[[B]]
// CHECK-NEXT: return %[[Y]]
func.func @scale_and_shift_example(%x: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %w = weft.constant dense<[[[1.0, 4.0]]]> : tensor<1x1x2xf32>
  %c = weft.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %0 = weft.depthwise_conv2d %x, %w : tensor<1x3x3x2xf32>, tensor<1x1x2xf32> -> tensor<1x3x3x2xf32>
  %1 = weft.mul %0, %c : tensor<1x3x3x2xf32>, tensor<2xf32> -> tensor<1x3x3x2xf32>
  %2 = weft.add %1, %c : tensor<1x3x3x2xf32>, tensor<2xf32> -> tensor<1x3x3x2xf32>
  return %2 : tensor<1x3x3x2xf32>
}

!image = tensor<1x3x3x2xf32>
!half = tensor<1x3x3x2xf16>
!vector = tensor<2xf32>

// The factors are 4 / sqrt(3 + 1) and 3 / sqrt(8 + 1).
// CHECK-LABEL: @conv
// CHECK-DAG: %[[W:.*]] = weft.constant dense<{{\[+}}2.0{{.*}}, 4.0{{.*}}, {{\[+}}3.0{{.*}}, 4.0
// CHECK-DAG: %[[B:.*]] = weft.constant dense<[3.0{{.*}}, 1.0{{.*}}]>
// CHECK: %[[Y:.*]] = weft.conv2d %arg0, %[[W]], %[[B]]
// CHECK-NEXT: return %[[Y]]
func.func @conv(%x: !image) -> !image {
  %w = weft.constant dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>
  %b = weft.constant dense<[2.0, 1.0]> : !vector
  %scale = weft.constant dense<[4.0, 3.0]> : !vector
  %mean = weft.constant dense<[1.0, 2.0]> : !vector
  %variance = weft.constant dense<[3.0, 8.0]> : !vector
  %0 = weft.conv2d %x, %w, %b : !image, tensor<2x1x1x2xf32>, !vector -> !image
  %1 = weft.batch_norm %0, %scale, %mean, %mean, %variance epsilon 1.0 axis 3
     : !image, !vector, !vector, !vector, !vector -> !image
  return %1 : !image
}

// A second shift stays apart from the first.
// CHECK-LABEL: @depthwise_chain
// CHECK: %[[Y:.*]] = weft.depthwise_conv2d %arg0, %{{.*}}, %{{.*}} pad [0, 0, 1, 0]
// CHECK-NEXT: %[[R:.*]] = weft.reshape %[[Y]]
// CHECK-NEXT: %[[S:.*]] = weft.sub %[[R]]
// CHECK-NEXT: return %[[S]]
func.func @depthwise_chain(%x: !image) -> tensor<9x2xf32> {
  %w = weft.constant dense<[[[1.0, 2.0], [3.0, 4.0]]]> : tensor<1x2x2xf32>
  %c = weft.constant dense<[0.5, -3.0]> : !vector
  %s = weft.constant dense<7.0> : tensor<f32>
  %0 = weft.depthwise_conv2d %x, %w pad [0, 0, 1, 0] : !image, tensor<1x2x2xf32> -> !image
  %1 = weft.add %c, %0 : !vector, !image -> !image
  %2 = weft.mul %1, %c : !image, !vector -> !image
  %3 = weft.mul %s, %2 : tensor<f32>, !image -> !image
  %4 = weft.reshape %3 shape [9, 2] : !image -> tensor<9x2xf32>
  %5 = weft.div %4, %s : tensor<9x2xf32>, tensor<f32> -> tensor<9x2xf32>
  %6 = weft.sub %5, %c : tensor<9x2xf32>, !vector -> tensor<9x2xf32>
  return %6 : tensor<9x2xf32>
}

// CHECK-LABEL: @matmul
// CHECK: %[[P:.*]] = weft.matmul %arg0
// CHECK-NEXT: %[[Y:.*]] = weft.add %[[P]]
// CHECK-NEXT: return %[[Y]]
func.func @matmul(%x: !image) -> !image {
  %w = weft.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %c = weft.constant dense<[0.5, 3.0]> : !vector
  %0 = weft.matmul %x, %w : !image, tensor<2x2xf32> -> !image
  %1 = weft.add %0, %c : !image, !vector -> !image
  %2 = weft.batch_norm %1, %c, %c, %c, %c epsilon 0.1 axis 3
     : !image, !vector, !vector, !vector, !vector -> !image
  return %2 : !image
}

// CHECK-LABEL: @left_alone
// CHECK: weft.conv2d
// CHECK-NEXT: weft.mul
// CHECK-NEXT: weft.conv2d
// CHECK-NEXT: weft.div
// CHECK-NEXT: weft.conv2d
// CHECK-NEXT: weft.div
// CHECK-NEXT: weft.conv2d
// CHECK-NEXT: weft.mul
// CHECK-NEXT: weft.conv2d
// CHECK-NEXT: weft.add
func.func @left_alone(%x: !image, %given: tensor<2x1x1x2xf32>)
    -> (!image, !image, !image, !image, !image, !image) {
  %w = weft.constant dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>
  %c = weft.constant dense<[0.0, 3.0]> : !vector
  %rows = weft.constant dense<[[1.0], [2.0], [3.0]]> : tensor<3x1xf32>
  %0 = weft.conv2d %x, %w : !image, tensor<2x1x1x2xf32> -> !image
  %not_per_channel = weft.mul %0, %rows : !image, tensor<3x1xf32> -> !image
  %1 = weft.conv2d %x, %w : !image, tensor<2x1x1x2xf32> -> !image
  %by_zero = weft.div %1, %c : !image, !vector -> !image
  %2 = weft.conv2d %x, %w : !image, tensor<2x1x1x2xf32> -> !image
  %not_linear = weft.div %c, %2 : !vector, !image -> !image
  %3 = weft.conv2d %x, %given : !image, tensor<2x1x1x2xf32> -> !image
  %no_constant_weights = weft.mul %3, %c : !image, !vector -> !image
  %4 = weft.conv2d %x, %w : !image, tensor<2x1x1x2xf32> -> !image
  %used_twice = weft.add %4, %c : !image, !vector -> !image
  return %not_per_channel, %by_zero, %not_linear, %no_constant_weights, %used_twice, %4
       : !image, !image, !image, !image, !image, !image
}

// Folding the mean into the bias would leave three correct digits.
// CHECK-LABEL: @alone
// CHECK: weft.sub %arg0, %{{.*}} : tensor<4x2x3xf32>, tensor<2x1xf32>
// CHECK-NEXT: weft.mul
// CHECK-NEXT: weft.add
func.func @alone(%x: tensor<4x2x3xf32> {test.range = array<f64: 9999.0, 10001.0>}) -> tensor<4x2x3xf32> {
  %c = weft.constant dense<[0.3, 0.7]> : !vector
  %mean = weft.constant dense<10000.0> : !vector
  %0 = weft.batch_norm %x, %c, %c, %mean, %c epsilon 1.0e-05 axis 1
     : tensor<4x2x3xf32>, !vector, !vector, !vector, !vector -> tensor<4x2x3xf32>
  return %0 : tensor<4x2x3xf32>
}

// Scaled by 128, these weights would overflow.
// CHECK-LABEL: @half_weights
// CHECK: weft.constant dense<1.024000e+03> : tensor<1x1x2xf16>
// CHECK: weft.depthwise_conv2d
// CHECK-NEXT: weft.cast {{.*}} to f32
// CHECK: weft.cast {{.*}} to f16
func.func @half_weights(%x: !half {test.range = array<f64: 0.125, 0.25>}) -> !half {
  %w = weft.constant dense<1024.0> : tensor<1x1x2xf16>
  %scale = weft.constant dense<128.0> : !vector
  %one = weft.constant dense<1.0> : !vector
  %0 = weft.depthwise_conv2d %x, %w : !half, tensor<1x1x2xf16> -> !half
  %1 = weft.batch_norm %0, %scale, %one, %one, %one epsilon 0.0 axis 3
     : !half, !vector, !vector, !vector, !vector -> !half
  return %1 : !half
}
