// RUN: weft-opt %s --verify-roundtrip | FileCheck %s

// CHECK: weft.constant dense<[1, 2]> : tensor<2xui16>
func.func @constant() {
  %0 = weft.constant dense<[1, 2]> : tensor<2xui16>
  return
}

// CHECK: weft.reshape %arg0 shape [] : tensor<1x1xf32> -> tensor<f32>
func.func @reshape(%x: tensor<1x1xf32>) {
  %0 = weft.reshape %x shape [] : tensor<1x1xf32> -> tensor<f32>
  return
}

// CHECK: weft.transpose %arg0 permutation [2, 0, 1] : tensor<2x3x4xi1> -> tensor<4x2x3xi1>
func.func @transpose(%x: tensor<2x3x4xi1>) {
  %0 = weft.transpose %x permutation [2, 0, 1] : tensor<2x3x4xi1> -> tensor<4x2x3xi1>
  return
}

// CHECK: weft.slice %arg0 start [0, 7] size [2, 4] step [1, -2] : tensor<2x8xf32> -> tensor<2x4xf32>
func.func @slice(%x: tensor<2x8xf32>) {
  %0 = weft.slice %x start [0, 7] size [2, 4] step [1, -2] : tensor<2x8xf32> -> tensor<2x4xf32>
  return
}

// CHECK: weft.broadcast %arg0 shape [2, 4, 3] : tensor<4x1xi64> -> tensor<2x4x3xi64>
func.func @broadcast(%x: tensor<4x1xi64>) {
  %0 = weft.broadcast %x shape [2, 4, 3] : tensor<4x1xi64> -> tensor<2x4x3xi64>
  return
}

// CHECK: weft.pad %arg0 before [1] after [2] border_value -inf : tensor<3xf32> -> tensor<6xf32>
func.func @pad(%x: tensor<3xf32>) {
  %0 = weft.pad %x before [1] after [2] border_value -inf : tensor<3xf32> -> tensor<6xf32>
  return
}

// CHECK: weft.pad %arg0 before [2] after [0] border reflect101 : tensor<3xui8> -> tensor<5xui8>
func.func @pad_2(%x: tensor<3xui8>) {
  %0 = weft.pad %x before [2] after [0] border reflect101 : tensor<3xui8> -> tensor<5xui8>
  return
}

// CHECK: weft.concat %arg0, %arg1 axis 1 : tensor<2x3xf32>, tensor<2x5xf32> -> tensor<2x8xf32>
func.func @concat(%a: tensor<2x3xf32>, %b: tensor<2x5xf32>) {
  %0 = weft.concat %a, %b axis 1 : tensor<2x3xf32>, tensor<2x5xf32> -> tensor<2x8xf32>
  return
}

// CHECK: weft.gather %arg0, %arg1 axis 1 : tensor<2x8x5xf32>, tensor<3x4xi32> -> tensor<2x3x4x5xf32>
func.func @gather(%x: tensor<2x8x5xf32>, %i: tensor<3x4xi32>) {
  %0 = weft.gather %x, %i axis 1 : tensor<2x8x5xf32>, tensor<3x4xi32> -> tensor<2x3x4x5xf32>
  return
}
