// RUN: weft-opt %s --weft-lower-precision --weft-fold-constants --canonicalize -o %t
// RUN: FileCheck %s < %t
// RUN: weft-test-compare %s 3e-3 < %t

// CHECK-LABEL: @two_layers_example(
// CHECK: weft.cast %arg0 to f16
// CHECK-NEXT: weft.matmul {{.*}} -> tensor<8x2xf16>
// CHECK-NEXT: weft.relu {{.*}} : tensor<8x2xf16>
// CHECK-NEXT: weft.matmul {{.*}} -> tensor<8x2xf16>
// CHECK-NEXT: weft.cast {{.*}} to f32
// CHECK-NEXT: weft.sigmoid {{.*}} : tensor<8x2xf32>
func.func @two_layers_example(%x: tensor<8x2xf32>) -> tensor<8x2xf32> {
  %w = weft.constant dense<0.5> : tensor<2x2xf32>
  %0 = weft.matmul %x, %w : tensor<8x2xf32>, tensor<2x2xf32> -> tensor<8x2xf32>
  %1 = weft.relu %0 : tensor<8x2xf32>
  %2 = weft.matmul %1, %w : tensor<8x2xf32>, tensor<2x2xf32> -> tensor<8x2xf32>
  %3 = weft.sigmoid %2 : tensor<8x2xf32>
  return %3 : tensor<8x2xf32>
}

!x = tensor<8x2xf32>
!w = tensor<2x2xf32>
!column = tensor<8x1xf32>
!scalar = tensor<f32>
!image = tensor<1x4x4x2xf32>

// CHECK-LABEL: @detector
// CHECK: weft.resize %arg0 {{.*}} -> tensor<1x4x4x2xf32>
// CHECK-NEXT: weft.cast {{.*}} to f16
// CHECK-NEXT: weft.conv2d {{.*}} tensor<2x1x1x2xf16>, tensor<2xf32> -> tensor<1x4x4x2xf16>
// CHECK-NEXT: weft.relu {{.*}}xf16>
// CHECK-NEXT: weft.add {{.*}}xf16>
// CHECK-NEXT: weft.conv2d {{.*}}xf16>
// CHECK-NEXT: weft.cast {{.*}} to f32
// CHECK-NEXT: weft.sigmoid {{.*}}xf32>
// CHECK-NEXT: weft.add {{.*}}xf32>
func.func @detector(%x: tensor<1x8x8x2xf32> {test.range = array<f64: 0.0, 255.0>}) -> !image {
  %w = weft.constant dense<[[[[0.01, -0.02]]], [[[0.03, 0.01]]]]> : tensor<2x1x1x2xf32>
  %b = weft.constant dense<[0.1, 0.2]> : tensor<2xf32>
  %anchors = weft.constant dense<[4000.5, 3000.25]> : tensor<2xf32>
  %0 = weft.resize %x size [4, 4] : tensor<1x8x8x2xf32> -> !image
  %1 = weft.conv2d %0, %w, %b : !image, tensor<2x1x1x2xf32>, tensor<2xf32> -> !image
  %2 = weft.relu %1 : !image
  %3 = weft.add %1, %2 : !image, !image -> !image
  %4 = weft.conv2d %3, %w : !image, tensor<2x1x1x2xf32> -> !image
  %5 = weft.sigmoid %4 : !image
  %6 = weft.add %5, %anchors : !image, tensor<2xf32> -> !image
  return %6 : !image
}

// The squares reach a million.
// CHECK-LABEL: @decomposed_normalization
// CHECK: weft.matmul {{.*}}xf16>
// CHECK-NEXT: weft.cast {{.*}} to f32
// CHECK-NOT: weft.cast
// CHECK: weft.div {{.*}}xf32>
// CHECK-NEXT: weft.cast {{.*}} to f16
// CHECK-NEXT: weft.matmul {{.*}}xf16>
func.func @decomposed_normalization(%x: !x {test.range = array<f64: 0.0, 255.0>}) -> !x {
  %w = weft.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !w
  %epsilon = weft.constant dense<1.0e-12> : !scalar
  %0 = weft.matmul %x, %w : !x, !w -> !x
  %1 = weft.mul %0, %0 : !x, !x -> !x
  %2 = weft.reduce mean %1 axes [1] keep_dims true : !x -> !column
  %3 = weft.add %2, %epsilon : !column, !scalar -> !column
  %4 = weft.sqrt %3 : !column
  %5 = weft.div %0, %4 : !x, !column -> !x
  %6 = weft.matmul %5, %w : !x, !w -> !x
  return %6 : !x
}

// The reciprocal is a million.
// CHECK-LABEL: @reciprocal
// CHECK: weft.reciprocal {{.*}}xf32>
// CHECK-NEXT: weft.reshape {{.*}}xf32>
// CHECK-NEXT: weft.mul {{.*}}xf32>
// CHECK-NEXT: weft.cast {{.*}} to f16
// CHECK-NEXT: weft.matmul {{.*}}xf16>
func.func @reciprocal(%x: !x {test.range = array<f64: 0.0, 0.0>}) -> !x {
  %w = weft.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !w
  %epsilon = weft.constant dense<1.0e-06> : !scalar
  %0 = weft.matmul %x, %w : !x, !w -> !x
  %1 = weft.reduce max %0 axes [1] : !x -> tensor<8xf32>
  %2 = weft.add %1, %epsilon : tensor<8xf32>, !scalar -> tensor<8xf32>
  %3 = weft.reciprocal %2 : tensor<8xf32>
  %4 = weft.reshape %3 shape [8, 1] : tensor<8xf32> -> !column
  %5 = weft.mul %0, %4 : !x, !column -> !x
  %6 = weft.matmul %5, %w : !x, !w -> !x
  return %6 : !x
}

// CHECK-LABEL: @large_values
// CHECK: weft.matmul {{.*}} to f32 : tensor<8x2xf16>, tensor<2x2xf16> -> tensor<8x2xf32>
// CHECK-NOT: weft.cast
// CHECK: weft.tanh
// CHECK-NEXT: weft.cast {{.*}} to f16
// CHECK-NEXT: weft.matmul {{.*}}xf16>
func.func @large_values(%x: !x {test.range = array<f64: 0.0, 255.0>}) -> !x {
  %large = weft.constant dense<[[1000.0, 2000.0], [3000.0, 4000.0]]> : !w
  %w = weft.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !w
  %0 = weft.matmul %x, %large : !x, !w -> !x
  %1 = weft.matmul %0, %w : !x, !w -> !x
  %2 = weft.tanh %1 : !x
  %3 = weft.matmul %2, %w : !x, !w -> !x
  return %3 : !x
}

// CHECK-LABEL: @gains_that_compound
// CHECK: weft.matmul {{.*}}xf16>
// CHECK: weft.matmul {{.*}} -> tensor<8x2xf32>
func.func @gains_that_compound(%x: !x {test.range = array<f64: 0.0, 255.0>}) -> !x {
  %w = weft.constant dense<[[50.0, 60.0], [70.0, 80.0]]> : !w
  %0 = weft.matmul %x, %w : !x, !w -> !x
  %1 = weft.matmul %0, %w : !x, !w -> !x
  return %1 : !x
}

// Both sums of weights pass 256, as some in a trained ResNet do.
// CHECK-LABEL: @signs_of_weights
// CHECK: weft.matmul {{.*}}xf32>
// CHECK: weft.matmul {{.*}}xf16>
func.func @signs_of_weights(%flat: tensor<8x512xf32> {test.range = array<f64: 200.0, 255.0>},
                            %x: tensor<8x1536xf32>) -> (!column, !column) {
  %ones = weft.constant dense<1.0> : tensor<512x1xf32>
  %minus = weft.constant dense<-1.0> : tensor<1024x1xf32>
  %mixed = weft.concat %ones, %minus axis 0 : tensor<512x1xf32>, tensor<1024x1xf32> -> tensor<1536x1xf32>
  %0 = weft.matmul %flat, %ones : tensor<8x512xf32>, tensor<512x1xf32> -> !column
  %1 = weft.matmul %x, %mixed : tensor<8x1536xf32>, tensor<1536x1xf32> -> !column
  return %0, %1 : !column, !column
}

// CHECK-LABEL: @tiny_weights
// CHECK-NOT: f16
func.func @tiny_weights(%x: !x) -> !x {
  %tiny = weft.constant dense<[[1.0e-08, 2.0e-08], [3.0e-08, 4.0e-08]]> : !w
  %scale = weft.constant dense<1.0e+08> : !scalar
  %0 = weft.matmul %x, %tiny : !x, !w -> !x
  %1 = weft.mul %0, %scale : !x, !scalar -> !x
  return %1 : !x
}

// CHECK-LABEL: @deep_pixels
// CHECK-NOT: f16
func.func @deep_pixels(%x: tensor<8x2xui16> {test.range = array<f64: 65500.0, 65535.0>}) -> !x {
  %w = weft.constant dense<[[0.1, 0.2], [0.3, 0.4]]> : !w
  %0 = weft.cast %x to f32 : tensor<8x2xui16> -> !x
  %1 = weft.matmul %0, %w : !x, !w -> !x
  return %1 : !x
}

// CHECK-LABEL: @exact_operators
// CHECK: weft.dilate {{.*}}xf32>
// CHECK: weft.floor {{.*}}xf32>
func.func @exact_operators(%x: !x {test.range = array<f64: 0.0, 0.1>}) -> !x {
  %w = weft.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !w
  %0 = weft.matmul %x, %w : !x, !w -> !x
  %1 = weft.dilate %0 : !x
  %2 = weft.matmul %1, %w : !x, !w -> !x
  %3 = weft.floor %0 : !x
  %4 = weft.add %2, %3 : !x, !x -> !x
  %5 = weft.matmul %4, %w : !x, !w -> !x
  return %5 : !x
}

// CHECK-LABEL: @no_network
// CHECK-NOT: f16
func.func @no_network(%x: !image) -> !image {
  %0 = weft.pool2d avg %x size [3, 3] pad [1, 1, 1, 1] : !image -> !image
  %1 = weft.relu %0 : !image
  return %1 : !image
}

!heads = tensor<4x4xf32>

// The scales of queries and keys become one, of the scores.
// CHECK-LABEL: @scaled_heads(
// CHECK-NOT: weft.mul
// CHECK: %[[SCORES:.*]] = weft.matmul
// CHECK-NEXT: weft.mul %[[SCORES]],
// CHECK-NEXT: weft.softmax
func.func @scaled_heads(%q: !heads, %k: !heads) -> !heads {
  %half = weft.constant dense<0.5> : tensor<f32>
  %quarter = weft.constant dense<0.25> : tensor<f32>
  %0 = weft.mul %q, %half : !heads, tensor<f32> -> !heads
  %1 = weft.mul %k, %quarter : !heads, tensor<f32> -> !heads
  %2 = weft.matmul %0, %1 : !heads, !heads -> !heads
  %3 = weft.softmax %2 axis 1 : !heads
  %4 = weft.matmul %3, %k : !heads, !heads -> !heads
  return %4 : !heads
}

// Unscaled, these scores might overflow.
// CHECK-LABEL: @tiny_scale(
// CHECK: weft.mul
// CHECK: weft.matmul
// CHECK-NOT: weft.mul
// CHECK: weft.softmax
func.func @tiny_scale(%q: !heads, %k: !heads) -> !heads {
  %tiny = weft.constant dense<0.001> : tensor<f32>
  %0 = weft.mul %q, %tiny : !heads, tensor<f32> -> !heads
  %1 = weft.matmul %0, %k : !heads, !heads -> !heads
  %2 = weft.softmax %1 axis 1 : !heads
  return %2 : !heads
}

!tokens = tensor<4x8xf32>
!layer = tensor<8x8xf32>
!norms = tensor<4x1xf32>

// A product with the inverse of a root normalizes, so its result fits in f16.
// CHECK-LABEL: @rms_normalized(
// CHECK: weft.mul {{.*}}tensor<4x1x
// CHECK: weft.matmul {{.*}} : tensor<4x8xf16>, tensor<8x8xf16>
func.func @rms_normalized(%x: !tokens) -> !tokens {
  %w = weft.constant dense<0.25> : !layer
  %0 = weft.matmul %x, %w : !tokens, !layer -> !tokens
  %1 = weft.mul %0, %0 : !tokens, !tokens -> !tokens
  %2 = weft.reduce mean %1 axes [1] keep_dims true : !tokens -> !norms
  %3 = weft.sqrt %2 : !norms
  %4 = weft.reciprocal %3 : !norms
  %5 = weft.mul %0, %4 : !tokens, !norms -> !tokens
  %6 = weft.matmul %5, %w : !tokens, !layer -> !tokens
  return %6 : !tokens
}

// A great constant over the root is no normalization.
// CHECK-LABEL: @scaled_inverse_root(
// CHECK: weft.sqrt
// CHECK: weft.mul {{.*}} -> tensor<4x8xf32>
func.func @scaled_inverse_root(%x: !tokens) -> !tokens {
  %w = weft.constant dense<0.25> : !layer
  %small = weft.constant dense<0.001> : !layer
  %gain = weft.constant dense<1.0e5> : !norms
  %0 = weft.matmul %x, %w : !tokens, !layer -> !tokens
  %1 = weft.mul %0, %0 : !tokens, !tokens -> !tokens
  %2 = weft.reduce mean %1 axes [1] keep_dims true : !tokens -> !norms
  %3 = weft.sqrt %2 : !norms
  %4 = weft.div %gain, %3 : !norms, !norms -> !norms
  %5 = weft.mul %0, %4 : !tokens, !norms -> !tokens
  %6 = weft.matmul %5, %small : !tokens, !layer -> !tokens
  return %6 : !tokens
}

// A rotation by positions from the input keeps its operand's range.
// CHECK-LABEL: @rotated(
// CHECK: weft.math cos {{.*}}xf32>
// CHECK: weft.mul {{.*}} -> tensor<4x8xf16>
func.func @rotated(%x: !tokens, %angles: !tokens) -> !tokens {
  %w = weft.constant dense<0.25> : !layer
  %0 = weft.matmul %x, %w : !tokens, !layer -> !tokens
  %1 = weft.math cos %angles : !tokens
  %2 = weft.mul %0, %1 : !tokens, !tokens -> !tokens
  %3 = weft.matmul %2, %w : !tokens, !layer -> !tokens
  return %3 : !tokens
}

// A gated unit stays in f16, and a square of the same size does not.
// CHECK-LABEL: @gated(
// CHECK: weft.mul {{.*}} -> tensor<4x8xf16>
// CHECK: weft.mul {{.*}} -> tensor<4x8xf32>
func.func @gated(%x: !tokens) -> (!tokens, !tokens) {
  %w = weft.constant dense<0.25> : !layer
  %0 = weft.matmul %x, %w : !tokens, !layer -> !tokens
  %1 = weft.silu %0 : !tokens
  %2 = weft.mul %1, %0 : !tokens, !tokens -> !tokens
  %3 = weft.matmul %2, %w : !tokens, !layer -> !tokens
  %4 = weft.mul %0, %0 : !tokens, !tokens -> !tokens
  %5 = weft.matmul %4, %w : !tokens, !layer -> !tokens
  return %3, %5 : !tokens, !tokens
}
