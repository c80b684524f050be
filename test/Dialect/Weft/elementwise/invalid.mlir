// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @add_c1(%a: tensor<2xf32>, %b: tensor<2xf16>) {
  // expected-error @+1 {{one element type, got 'f32' and 'f16'}}
  %0 = weft.add %a, %b : tensor<2xf32>, tensor<2xf16> -> tensor<2xf32>
  return
}

// -----

func.func @add_c2(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{shapes that broadcast, got [2] and [3]}}
  %0 = weft.add %a, %b : tensor<2xf32>, tensor<3xf32> -> tensor<3xf32>
  return
}

// -----

func.func @add_result(%a: tensor<2x1xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{expects result type 'tensor<2x3xf32>'}}
  %0 = weft.add %a, %b : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x1xf32>
  return
}

// -----

func.func @exp_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{tensor of f32 or f16 values}}
  %0 = weft.exp %x : tensor<2xi32>
  return
}

// -----

func.func @foreign_encoding(%a: tensor<?xf32, "sparse">, %b: tensor<2xf32>) {
  // expected-error @+1 {{with no encoding but its shape}}
  %0 = weft.add %a, %b : tensor<?xf32, "sparse">, tensor<2xf32> -> tensor<2xf32>
  return
}

// -----

func.func @clamp_c1(%x: tensor<2xf32>) {
  // expected-error @+1 {{min <= max, got 1.0 and 0.0}}
  %0 = weft.clamp %x min 1.0 max 0.0 : tensor<2xf32>
  return
}

// -----

func.func @clamp_c2(%x: tensor<2xi8>) {
  // expected-error @+1 {{whole bounds for 'i8'}}
  %0 = weft.clamp %x min 0.5 max 1.0 : tensor<2xi8>
  return
}

// -----

func.func @cast_to_double(%x: tensor<2xf32>) {
  // expected-error @+1 {{attribute 'to' failed to satisfy}}
  %0 = weft.cast %x to f64 : tensor<2xf32> -> tensor<2xf64>
  return
}

// -----

func.func @batch_norm_c1(%x: tensor<2xf32>, %a: tensor<2xf32>, %b: tensor<2xf32>, %c: tensor<2xf32>, %d: tensor<2xf32>) {
  // expected-error @+1 {{axis of a tensor of rank 1, got 1}}
  %0 = weft.batch_norm %x, %a, %b, %c, %d epsilon 0.1 axis 1 : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
  return
}

// -----

func.func @batch_norm_c2(%x: tensor<2xf32>, %a: tensor<2xf32>, %b: tensor<2xf32>, %c: tensor<2xf32>, %d: tensor<3xf32>) {
  // expected-error @+1 {{one variance per channel (2), got shape [3]}}
  %0 = weft.batch_norm %x, %a, %b, %c, %d epsilon 0.1 axis 0 : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<3xf32> -> tensor<2xf32>
  return
}

// -----

func.func @batch_norm_c3(%x: tensor<2xf32>, %a: tensor<2xf32>, %b: tensor<2xf32>, %c: tensor<2xf32>, %d: tensor<2xf16>) {
  // expected-error @+1 {{or f32, got 'f16'}}
  %0 = weft.batch_norm %x, %a, %b, %c, %d epsilon 0.1 axis 0 : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf16> -> tensor<2xf32>
  return
}

// -----

func.func @batch_norm_c4(%x: tensor<2xf32>, %a: tensor<2xf32>, %b: tensor<2xf32>, %c: tensor<2xf32>, %d: tensor<2xf32>) {
  // expected-error @+1 {{epsilon >= 0, got -0.1}}
  %0 = weft.batch_norm %x, %a, %b, %c, %d epsilon -0.1 axis 0 : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
  return
}

// -----

func.func @compare_c1(%a: tensor<4x4xui8>, %b: tensor<4x4xi16>) {
  // expected-error @+1 {{one element type}}
  %0 = weft.compare less %a, %b : tensor<4x4xui8>, tensor<4x4xi16> -> tensor<4x4xi1>
  return
}

// -----

func.func @where_c2(%a: tensor<3xi1>, %b: tensor<4x4xui8>, %c: tensor<4x4xui8>) {
  // expected-error @+1 {{shapes that broadcast}}
  %0 = weft.where %a, %b, %c : tensor<3xi1>, tensor<4x4xui8>, tensor<4x4xui8> -> tensor<4x4xui8>
  return
}
