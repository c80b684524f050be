// RUN: weft-opt %s --convert-tosa-to-weft | FileCheck %s --implicit-check-not=tosa. --implicit-check-not=unrealized

// CHECK-LABEL: @clamp_example
// CHECK: weft.clamp
func.func @clamp_example(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = tosa.clamp %x {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @quantized_layer(%arg0: tensor<1x4x4x2xi8>) -> tensor<1x4x4x3xi8>
// CHECK: %[[SUMS:.*]] = weft.integer_conv2d %arg0, {{.*}} pad [1, 0, 0, 1]
// CHECK: %[[LEVELS:.*]] = weft.rescale double %[[SUMS]], {{.*}} to i8 zero_point -128
// CHECK: return %[[LEVELS]]
!input = tensor<1x4x4x2x!quant.uniform<i8:f32, 0.5:-1>>
!weights = tensor<3x2x2x2x!quant.uniform<i8<-127:127>:f32:0, {0.1, 0.2, 0.3}>>
!output = tensor<1x4x4x3x!quant.uniform<i8:f32, 0.25:-128>>
func.func @quantized_layer(%x: !input) -> !output {
  %w = "tosa.const"() <{values = dense<3> : tensor<3x2x2x2xi8>}> : () -> !weights
  %b = "tosa.const"() <{values = dense<[1, 2, 3]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %xz = arith.constant dense<-1> : tensor<1xi8>
  %wz = arith.constant dense<0> : tensor<1xi8>
  %sums = tosa.conv2d %x, %w, %b, %xz, %wz {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 1, 1>}
      : (!input, !weights, tensor<3xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x3xi32>
  %shift = arith.constant dense<[33, 34, 35]> : tensor<3xi8>
  %none = arith.constant dense<0> : tensor<1xi32>
  %yz = arith.constant dense<-128> : tensor<1xi8>
  %y = tosa.rescale %sums, %b, %shift, %none, %yz {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = DOUBLE_ROUND, scale32 = true}
      : (tensor<1x4x4x3xi32>, tensor<3xi32>, tensor<3xi8>, tensor<1xi32>, tensor<1xi8>) -> !output
  return %y : !output
}

// CHECK-LABEL: @shapes_are_inferred(%arg0: tensor<2x3xf32>) -> tensor<3x2xf32>
// CHECK-NEXT: weft.exp
// CHECK-NEXT: weft.reshape %{{.*}} shape [3, 2]
func.func @shapes_are_inferred(%x: tensor<2x3xf32>) -> tensor<?x2xf32> {
  %0 = tosa.exp %x : (tensor<2x3xf32>) -> tensor<?x?xf32>
  %shape = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %1 = tosa.reshape %0, %shape : (tensor<?x?xf32>, !tosa.shape<2>) -> tensor<?x2xf32>
  return %1 : tensor<?x2xf32>
}

// CHECK-LABEL: @unsigned_at_the_edge(
// CHECK-NEXT: weft.cast %arg0 to i8 overflow wrap
func.func @unsigned_at_the_edge(%x: tensor<4xui8>) -> tensor<4xi8> {
  %0 = builtin.unrealized_conversion_cast %x : tensor<4xui8> to tensor<4xi8>
  %1 = tosa.identity %0 : (tensor<4xi8>) -> tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: @constants() -> (tensor<2xi64>, tensor<2xf32>)
// CHECK-NEXT: weft.constant dense<[-1, 140737488355327]> : tensor<2xi64>
// CHECK-NEXT: weft.constant dense_resource<weights> : tensor<2xf32>
// CHECK-NEXT: return
func.func @constants() -> (tensor<2xi48>, tensor<2xf32>) {
  %unused = "tosa.const"() <{values = dense<1.0> : tensor<2xbf16>}> : () -> tensor<2xbf16>
  %0 = "tosa.const"() <{values = dense<[-1, 140737488355327]> : tensor<2xi48>}> : () -> tensor<2xi48>
  %1 = "tosa.const"() <{values = dense_resource<weights> : tensor<2xf32>}> : () -> tensor<2xf32>
  return %0, %1 : tensor<2xi48>, tensor<2xf32>
}

{-# dialect_resources: { builtin: { weights: "0x040000000000803F00000040" } } #-}
