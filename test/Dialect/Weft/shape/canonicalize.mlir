// RUN: weft-opt %s --canonicalize -o %t
// RUN: FileCheck %s < %t
// RUN: weft-test-compare %s 0 < %t

// CHECK-LABEL: @identities(
// CHECK-NEXT: return %arg0
func.func @identities(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = weft.reshape %x shape [2, 3] : tensor<2x3xf32> -> tensor<2x3xf32>
  %1 = weft.transpose %0 permutation [0, 1] : tensor<2x3xf32> -> tensor<2x3xf32>
  %2 = weft.slice %1 start [0, 0] size [2, 3] step [1, 1] : tensor<2x3xf32> -> tensor<2x3xf32>
  %3 = weft.broadcast %2 shape [2, 3] : tensor<2x3xf32> -> tensor<2x3xf32>
  %4 = weft.pad %3 before [0, 0] after [0, 0] : tensor<2x3xf32> -> tensor<2x3xf32>
  %5 = weft.concat %4 axis 0 : tensor<2x3xf32> -> tensor<2x3xf32>
  return %5 : tensor<2x3xf32>
}

// CHECK-LABEL: @reversal(
// CHECK-NEXT: weft.slice
func.func @reversal(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = weft.slice %x start [0, 2] size [2, 3] step [1, -1] : tensor<2x3xf32> -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @reshapes(
// CHECK-NEXT: weft.reshape %arg0 shape [3, 2]
func.func @reshapes(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %0 = weft.reshape %x shape [6] : tensor<2x3xf32> -> tensor<6xf32>
  %1 = weft.reshape %0 shape [3, 2] : tensor<6xf32> -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// CHECK-LABEL: @broadcasts(
// CHECK-NEXT: weft.broadcast %arg0 shape [4, 2, 3]
func.func @broadcasts(%x: tensor<3xf32>) -> tensor<4x2x3xf32> {
  %0 = weft.broadcast %x shape [2, 3] : tensor<3xf32> -> tensor<2x3xf32>
  %1 = weft.broadcast %0 shape [4, 2, 3] : tensor<2x3xf32> -> tensor<4x2x3xf32>
  return %1 : tensor<4x2x3xf32>
}

// CHECK-LABEL: @transposes(
// CHECK-NEXT: weft.transpose %arg0 permutation [1, 2, 0]
func.func @transposes(%x: tensor<2x3x4xf32>) -> tensor<3x4x2xf32> {
  %0 = weft.transpose %x permutation [1, 0, 2] : tensor<2x3x4xf32> -> tensor<3x2x4xf32>
  %1 = weft.transpose %0 permutation [0, 2, 1] : tensor<3x2x4xf32> -> tensor<3x4x2xf32>
  return %1 : tensor<3x4x2xf32>
}

// CHECK-LABEL: @transpose_of_unit_axes(
// CHECK-NEXT: weft.reshape %arg0 shape [1, 2, 3]
func.func @transpose_of_unit_axes(%x: tensor<2x1x3xf32>) -> tensor<1x2x3xf32> {
  %0 = weft.transpose %x permutation [1, 0, 2] : tensor<2x1x3xf32> -> tensor<1x2x3xf32>
  return %0 : tensor<1x2x3xf32>
}

// CHECK-LABEL: @empty_piece(
// CHECK-NEXT: weft.concat %arg0, %arg0 axis 0
func.func @empty_piece(%x: tensor<2xf32>, %e: tensor<0xf32>) -> tensor<4xf32> {
  %0 = weft.concat %x, %e, %x axis 0 : tensor<2xf32>, tensor<0xf32>, tensor<2xf32> -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @growing_concatenation(
// CHECK-NEXT: %[[TWO:.*]] = weft.concat %arg0, %arg1 axis 0
// CHECK-NEXT: weft.concat %[[TWO]], %arg2 axis 0
// CHECK-NEXT: weft.concat %arg0, %arg2, %arg1 axis 0
func.func @growing_concatenation(%a: tensor<2xf32>, %b: tensor<1xf32>, %c: tensor<3xf32>)
    -> (tensor<3xf32>, tensor<6xf32>, tensor<6xf32>) {
  %0 = weft.concat %a, %b axis 0 : tensor<2xf32>, tensor<1xf32> -> tensor<3xf32>
  %1 = weft.concat %a, %b, %c axis 0 : tensor<2xf32>, tensor<1xf32>, tensor<3xf32> -> tensor<6xf32>
  %2 = weft.concat %a, %c, %b axis 0 : tensor<2xf32>, tensor<3xf32>, tensor<1xf32> -> tensor<6xf32>
  return %0, %1, %2 : tensor<3xf32>, tensor<6xf32>, tensor<6xf32>
}

// CHECK-LABEL: @reshaped_for_a_mask(
// CHECK-NEXT: %[[WIDE:.*]] = weft.broadcast %arg1 shape [2, 3, 4]
// CHECK-NEXT: %[[MASK:.*]] = weft.reshape %[[WIDE]] shape [6, 4]
// CHECK-NEXT: %[[SUM:.*]] = weft.add %arg0, %[[MASK]]
// CHECK-NEXT: return %[[SUM]]
func.func @reshaped_for_a_mask(%x: tensor<6x4xf32>, %mask: tensor<3x4xf32>) -> tensor<6x4xf32> {
  %0 = weft.reshape %x shape [2, 3, 4] : tensor<6x4xf32> -> tensor<2x3x4xf32>
  %1 = weft.add %0, %mask : tensor<2x3x4xf32>, tensor<3x4xf32> -> tensor<2x3x4xf32>
  %2 = weft.reshape %1 shape [6, 4] : tensor<2x3x4xf32> -> tensor<6x4xf32>
  return %2 : tensor<6x4xf32>
}

// CHECK-LABEL: @rotation(
// CHECK: %[[TWICE:.*]] = weft.reshape %{{.*}} shape [2, 10]
// CHECK-NEXT: %[[ROTATED:.*]] = weft.slice %[[TWICE]] start [0, 3] size [2, 5]
// CHECK-NEXT: return %[[ROTATED]]
func.func @rotation(%x: tensor<2x5xf32>) -> tensor<2x5xf32> {
  %0 = weft.slice %x start [0, 3] size [2, 2] step [1, 1] : tensor<2x5xf32> -> tensor<2x2xf32>
  %1 = weft.slice %x start [0, 0] size [2, 3] step [1, 1] : tensor<2x5xf32> -> tensor<2x3xf32>
  %2 = weft.concat %0, %1 axis 1 : tensor<2x2xf32>, tensor<2x3xf32> -> tensor<2x5xf32>
  return %2 : tensor<2x5xf32>
}
