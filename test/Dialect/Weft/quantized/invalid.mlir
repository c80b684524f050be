// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @integer_conv2d_c5(%x: tensor<1x1x1x1xi16>, %w: tensor<2x1x1x1xi8>, %xz: tensor<i16>, %wz: tensor<i8>, %b: tensor<2xi32>) {
  // expected-error @+1 {{a bias of type 'tensor<2xi64>', got 'tensor<2xi32>'}}
  %0 = weft.integer_conv2d %x, %w, %xz, %wz, %b : tensor<1x1x1x1xi16>, tensor<2x1x1x1xi8>, tensor<i16>, tensor<i8>, tensor<2xi32> -> tensor<1x1x1x2xi64>
  return
}

// -----

func.func @integer_conv2d_c6(%x: tensor<1x1x1x1xui8>, %w: tensor<2x1x1x1xi8>, %z: tensor<i8>) {
  // expected-error @+1 {{input_zero to have its operand's element type ('ui8'), got 'i8'}}
  %0 = weft.integer_conv2d %x, %w, %z, %z : tensor<1x1x1x1xui8>, tensor<2x1x1x1xi8>, tensor<i8>, tensor<i8> -> tensor<1x1x1x2xi32>
  return
}

// -----

func.func @integer_depthwise_conv2d_c6(%x: tensor<1x1x1x2xi8>, %w: tensor<1x1x2xi8>, %z: tensor<2xi8>) {
  // expected-error @+1 {{input_zero to broadcast to [1], got shape [2]}}
  %0 = weft.integer_depthwise_conv2d %x, %w, %z, %z : tensor<1x1x1x2xi8>, tensor<1x1x2xi8>, tensor<2xi8>, tensor<2xi8> -> tensor<1x1x1x2xi32>
  return
}

// -----

func.func @integer_matmul_c1(%a: tensor<2x3xi8>, %z: tensor<i8>) {
  // expected-error @+1 {{got [2, 3] and [2, 3]}}
  %0 = weft.integer_matmul %a, %a, %z, %z : tensor<2x3xi8>, tensor<2x3xi8>, tensor<i8>, tensor<i8> -> tensor<2x3xi32>
  return
}

// -----

func.func @integer_matmul_c3(%a: tensor<2x2xi8>, %z: tensor<2xi8>) {
  // expected-error @+1 {{lhs_zero to broadcast to [2, 1], got shape [2]}}
  %0 = weft.integer_matmul %a, %a, %z, %z : tensor<2x2xi8>, tensor<2x2xi8>, tensor<2xi8>, tensor<2xi8> -> tensor<2x2xi32>
  return
}

// -----

func.func @rescale_c2(%x: tensor<2xi32>) {
  // expected-error @+1 {{a zero_point that 'ui8' can hold, got -1}}
  %0 = weft.rescale single %x, %x, %x to ui8 zero_point -1 : tensor<2xi32>, tensor<2xi32>, tensor<2xi32> -> tensor<2xui8>
  return
}

// -----

func.func @quantize_c1(%x: tensor<2xf32>, %z: tensor<3xi8>) {
  // expected-error @+1 {{shapes that broadcast, got [2] and [3]}}
  %0 = weft.quantize %x, %x, %z : tensor<2xf32>, tensor<2xf32>, tensor<3xi8> -> tensor<2xi8>
  return
}

// -----

func.func @dequantize_c2(%q: tensor<2xui8>, %s: tensor<f32>, %z: tensor<i8>) {
  // expected-error @+1 {{one element type, got 'ui8' and 'i8'}}
  %0 = weft.dequantize %q, %s, %z : tensor<2xui8>, tensor<f32>, tensor<i8> -> tensor<2xf32>
  return
}
