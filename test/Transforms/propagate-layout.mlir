// RUN: weft-opt %s --weft-propagate-layout --canonicalize --cse -o %t
// RUN: FileCheck %s --implicit-check-not=weft.transpose < %t
// RUN: weft-test-compare %s 1e-6 < %t

// CHECK-LABEL: @softmax_example(
// CHECK-NEXT: %[[X:.*]] = weft.relu %arg0 : tensor<1x4x5x3xf32>
// CHECK-NEXT: %[[Y:.*]] = weft.softmax %[[X]] axis 3
// CHECK-NEXT: return %[[Y]]
func.func @softmax_example(%x: tensor<1x4x5x3xf32>) -> tensor<1x4x5x3xf32> {
  %0 = weft.transpose %x permutation [0, 3, 1, 2] : tensor<1x4x5x3xf32> -> tensor<1x3x4x5xf32>
  %1 = weft.relu %0 : tensor<1x3x4x5xf32>
  %2 = weft.softmax %1 axis 1 : tensor<1x3x4x5xf32>
  %3 = weft.transpose %2 permutation [0, 2, 3, 1] : tensor<1x3x4x5xf32> -> tensor<1x4x5x3xf32>
  return %3 : tensor<1x4x5x3xf32>
}

// CHECK-LABEL: @pointwise
// CHECK: weft.relu %arg0
// CHECK: weft.add {{.*}} tensor<2x4x5x3xf32>, tensor<1x1x1x3xf32>
// CHECK: weft.mul {{.*}} tensor<2x4x5x3xf32>, tensor<f32>
// CHECK: weft.batch_norm {{.*}} axis 3
func.func @pointwise(%x: tensor<2x4x5x3xf32>, %bias: tensor<3x1x1xf32>, %scalar: tensor<f32>,
                     %p: tensor<3xf32> {test.range = array<f64: 1.0, 2.0>}) -> tensor<2x4x5x3xf32> {
  %0 = weft.transpose %x permutation [0, 3, 1, 2] : tensor<2x4x5x3xf32> -> tensor<2x3x4x5xf32>
  %1 = weft.relu %0 : tensor<2x3x4x5xf32>
  %2 = weft.add %1, %bias : tensor<2x3x4x5xf32>, tensor<3x1x1xf32> -> tensor<2x3x4x5xf32>
  %3 = weft.mul %2, %scalar : tensor<2x3x4x5xf32>, tensor<f32> -> tensor<2x3x4x5xf32>
  %4 = weft.batch_norm %3, %p, %p, %p, %p epsilon 0.1 axis 1
     : tensor<2x3x4x5xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32> -> tensor<2x3x4x5xf32>
  %5 = weft.transpose %4 permutation [0, 2, 3, 1] : tensor<2x3x4x5xf32> -> tensor<2x4x5x3xf32>
  return %5 : tensor<2x4x5x3xf32>
}

// CHECK-LABEL: @views
// CHECK: weft.pad %arg0 before [0, 1, 2, 0] after [0, 0, 1, 1] border reflect101
// CHECK: weft.slice {{.*}} start [0, 1, 7, 2] size [2, 3, 4, 2] step [1, 1, -2, 1]
// CHECK: weft.concat {{.*}} axis 3
// CHECK: weft.softmax {{.*}} axis 3
func.func @views(%x: tensor<2x4x5x3xf32>) -> tensor<2x3x4x4xf32> {
  %0 = weft.transpose %x permutation [0, 3, 1, 2] : tensor<2x4x5x3xf32> -> tensor<2x3x4x5xf32>
  %1 = weft.pad %0 before [0, 0, 1, 2] after [0, 1, 0, 1] border reflect101
     : tensor<2x3x4x5xf32> -> tensor<2x4x5x8xf32>
  %2 = weft.slice %1 start [0, 2, 1, 7] size [2, 2, 3, 4] step [1, 1, 1, -2]
     : tensor<2x4x5x8xf32> -> tensor<2x2x3x4xf32>
  %3 = weft.concat %2, %2 axis 1 : tensor<2x2x3x4xf32>, tensor<2x2x3x4xf32> -> tensor<2x4x3x4xf32>
  %4 = weft.softmax %3 axis 1 : tensor<2x4x3x4xf32>
  %5 = weft.transpose %4 permutation [0, 2, 3, 1] : tensor<2x4x3x4xf32> -> tensor<2x3x4x4xf32>
  return %5 : tensor<2x3x4x4xf32>
}

// CHECK-LABEL: @changes_of_rank
// CHECK: weft.reduce mean %arg0 axes [1, 2] : {{.*}} -> tensor<2x3xf32>
// CHECK: weft.gather %arg0, %{{.*}} axis 3 : {{.*}} -> tensor<2x4x5x2x3xf32>
func.func @changes_of_rank(%x: tensor<2x4x5x3xf32>) -> (tensor<2x3xf32>, tensor<2x4x5x2x3xf32>) {
  %i = weft.constant dense<[[2, 0, 1], [-1, 1, 0]]> : tensor<2x3xi32>
  %0 = weft.transpose %x permutation [0, 3, 1, 2] : tensor<2x4x5x3xf32> -> tensor<2x3x4x5xf32>
  %1 = weft.reduce mean %0 axes [2, 3] : tensor<2x3x4x5xf32> -> tensor<2x3xf32>
  %2 = weft.gather %0, %i axis 1 : tensor<2x3x4x5xf32>, tensor<2x3xi32> -> tensor<2x2x3x4x5xf32>
  %3 = weft.transpose %2 permutation [0, 3, 4, 1, 2] : tensor<2x2x3x4x5xf32> -> tensor<2x4x5x2x3xf32>
  return %1, %3 : tensor<2x3xf32>, tensor<2x4x5x2x3xf32>
}

// CHECK-LABEL: @channel_shuffle
// CHECK: weft.reshape %arg0 shape [1, 4, 5, 2, 3]
// CHECK: weft.transpose {{.*}} permutation [0, 1, 2, 4, 3]
// CHECK: weft.reshape {{.*}} shape [1, 4, 5, 6]
func.func @channel_shuffle(%x: tensor<1x4x5x6xf32>) -> tensor<1x4x5x6xf32> {
  %0 = weft.transpose %x permutation [0, 3, 1, 2] : tensor<1x4x5x6xf32> -> tensor<1x6x4x5xf32>
  %1 = weft.reshape %0 shape [1, 2, 3, 4, 5] : tensor<1x6x4x5xf32> -> tensor<1x2x3x4x5xf32>
  %2 = weft.transpose %1 permutation [0, 2, 1, 3, 4] : tensor<1x2x3x4x5xf32> -> tensor<1x3x2x4x5xf32>
  %3 = weft.reshape %2 shape [1, 6, 4, 5] : tensor<1x3x2x4x5xf32> -> tensor<1x6x4x5xf32>
  %4 = weft.transpose %3 permutation [0, 2, 3, 1] : tensor<1x6x4x5xf32> -> tensor<1x4x5x6xf32>
  return %4 : tensor<1x4x5x6xf32>
}

// CHECK-LABEL: @pixel_shuffle
// CHECK: weft.transpose {{.*}} -> tensor<1x4x2x5x2x3xf32>
// CHECK: weft.relu {{.*}} : tensor<1x8x10x3xf32>
func.func @pixel_shuffle(%x: tensor<1x4x5x12xf32>) -> tensor<1x8x10x3xf32> {
  %0 = weft.transpose %x permutation [0, 3, 1, 2] : tensor<1x4x5x12xf32> -> tensor<1x12x4x5xf32>
  %1 = weft.reshape %0 shape [1, 3, 2, 2, 4, 5] : tensor<1x12x4x5xf32> -> tensor<1x3x2x2x4x5xf32>
  %2 = weft.transpose %1 permutation [0, 1, 4, 2, 5, 3] : tensor<1x3x2x2x4x5xf32> -> tensor<1x3x4x2x5x2xf32>
  %3 = weft.reshape %2 shape [1, 3, 8, 10] : tensor<1x3x4x2x5x2xf32> -> tensor<1x3x8x10xf32>
  %4 = weft.relu %3 : tensor<1x3x8x10xf32>
  %5 = weft.transpose %4 permutation [0, 2, 3, 1] : tensor<1x3x8x10xf32> -> tensor<1x8x10x3xf32>
  return %5 : tensor<1x8x10x3xf32>
}

// The input is transposed once, and the pad then joins the convolution.
// CHECK-LABEL: @channels_first_edges
// CHECK: %[[X:.*]] = weft.transpose %arg0 permutation [0, 2, 3, 1]
// CHECK-NEXT: %[[T:.*]] = weft.tanh %[[X]]
// CHECK-NEXT: %[[C:.*]] = weft.conv2d %[[T]], %arg1 pad [1, 1, 0, 2]
// CHECK-NEXT: %[[S:.*]] = weft.add %[[X]], %[[C]]
// CHECK-NEXT: weft.transpose %[[S]] permutation [0, 3, 1, 2]
func.func @channels_first_edges(%x: tensor<1x2x4x5xf32>, %w: tensor<2x3x3x2xf32>) -> tensor<1x2x4x5xf32> {
  %0 = weft.tanh %x : tensor<1x2x4x5xf32>
  %1 = weft.pad %0 before [0, 0, 1, 0] after [0, 0, 1, 2] : tensor<1x2x4x5xf32> -> tensor<1x2x6x7xf32>
  %2 = weft.transpose %1 permutation [0, 2, 3, 1] : tensor<1x2x6x7xf32> -> tensor<1x6x7x2xf32>
  %3 = weft.conv2d %2, %w : tensor<1x6x7x2xf32>, tensor<2x3x3x2xf32> -> tensor<1x4x5x2xf32>
  %4 = weft.transpose %3 permutation [0, 3, 1, 2] : tensor<1x4x5x2xf32> -> tensor<1x2x4x5xf32>
  %5 = weft.add %x, %4 : tensor<1x2x4x5xf32>, tensor<1x2x4x5xf32> -> tensor<1x2x4x5xf32>
  return %5 : tensor<1x2x4x5xf32>
}

// CHECK-LABEL: @flatten
// CHECK: %[[X:.*]] = weft.reshape %arg0 shape [2, 6]
// CHECK: weft.transpose {{.*}} tensor<2x1x3x1xf32> -> tensor<1x3x2x1xf32>
// CHECK: weft.matmul %[[X]]
func.func @flatten(%x: tensor<2x1x3x2xf32>) -> tensor<2x1xf32> {
  %w = weft.constant dense<[[1.0], [2.0], [3.0], [4.0], [5.0], [6.0]]> : tensor<6x1xf32>
  %0 = weft.transpose %x permutation [0, 3, 1, 2] : tensor<2x1x3x2xf32> -> tensor<2x2x1x3xf32>
  %1 = weft.reshape %0 shape [2, 6] : tensor<2x2x1x3xf32> -> tensor<2x6xf32>
  %2 = weft.matmul %1, %w : tensor<2x6xf32>, tensor<6x1xf32> -> tensor<2x1xf32>
  return %2 : tensor<2x1xf32>
}

// With nothing to cancel, a transpose does not spread to other operands.
// CHECK-LABEL: @nothing_to_gain
// CHECK: %[[T:.*]] = weft.transpose %arg0
// CHECK-NEXT: weft.add %[[T]], %arg1
func.func @nothing_to_gain(%a: tensor<2x3xf32>, %b: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %0 = weft.transpose %a permutation [1, 0] : tensor<2x3xf32> -> tensor<3x2xf32>
  %1 = weft.add %0, %b : tensor<3x2xf32>, tensor<3x2xf32> -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// CHECK-LABEL: @group_normalization
// CHECK-NEXT: %[[X:.*]] = weft.reshape %arg0 shape [2, 3, 5, 2, 4]
// CHECK-NEXT: weft.reduce mean %[[X]] axes [1, 2, 4]
func.func @group_normalization(%x: tensor<2x3x5x8xf32>, %scale: tensor<2x1xf32>) -> tensor<2x3x5x8xf32> {
  %0 = weft.transpose %x permutation [0, 3, 1, 2] : tensor<2x3x5x8xf32> -> tensor<2x8x3x5xf32>
  %1 = weft.reshape %0 shape [2, 2, 60] : tensor<2x8x3x5xf32> -> tensor<2x2x60xf32>
  %2 = weft.reduce mean %1 axes [2] keep_dims true : tensor<2x2x60xf32> -> tensor<2x2x1xf32>
  %3 = weft.sub %1, %2 : tensor<2x2x60xf32>, tensor<2x2x1xf32> -> tensor<2x2x60xf32>
  %4 = weft.mul %3, %scale : tensor<2x2x60xf32>, tensor<2x1xf32> -> tensor<2x2x60xf32>
  %5 = weft.reshape %4 shape [2, 8, 3, 5] : tensor<2x2x60xf32> -> tensor<2x8x3x5xf32>
  %6 = weft.transpose %5 permutation [0, 2, 3, 1] : tensor<2x8x3x5xf32> -> tensor<2x3x5x8xf32>
  return %6 : tensor<2x3x5x8xf32>
}
