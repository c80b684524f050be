// RUN: weft-opt %s --weft-expand-elements --split-input-file --verify-diagnostics | weft-opt --split-input-file | FileCheck %s

func.func @window_example(%x: tensor<1x8x8x4xf16>, %w: tensor<3x3x4xf16>) -> tensor<1x4x4x4xf16> {
  %y = weft.depthwise_conv2d %x, %w stride [2, 2] pad [1, 1, 1, 1]
     : tensor<1x8x8x4xf16>, tensor<3x3x4xf16> -> tensor<1x4x4x4xf16>
  return %y : tensor<1x4x4x4xf16>
}
// CHECK-LABEL: @window_example
// CHECK: weft.compute "depthwise_conv2d" : tensor<1x4x4x4xf16>
// CHECK:   weft.reduction [3, 3]
// CHECK:     weft.read %arg0[0, %i1 * 2 + %k0 - 1, %i2 * 2 + %k1 - 1, %i3] else
// CHECK:     weft.read %arg1[%k0, %k1, %i3] :
// CHECK:     arith.mulf {{.*}} : f32

// -----

func.func @outputs_are_written(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<0xf32>) {
  %none = weft.slice %x start [0] size [0] step [1] : tensor<4xf32> -> tensor<0xf32>
  return %x, %none : tensor<4xf32>, tensor<0xf32>
}
// CHECK-LABEL: @outputs_are_written
// CHECK: %[[NONE:.*]] = weft.constant
// CHECK: %[[COPY:.*]] = weft.compute "copy"
// CHECK: return %[[COPY]], %[[NONE]]

// -----

func.func @foreign(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{'arith.negf' op is not an operator that Weft can compile}}
  %y = arith.negf %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @too_large(%x: tensor<65536x65536xf32>) -> tensor<65536x65536xf32> {
  // expected-error @below {{needs tensors of at most 2146435072 elements on the device}}
  %y = weft.relu %x : tensor<65536x65536xf32>
  return %y : tensor<65536x65536xf32>
}
