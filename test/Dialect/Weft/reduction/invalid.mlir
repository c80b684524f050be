// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @matmul_c1(%a: tensor<2xf32>, %b: tensor<2x2xf32>) {
  // expected-error @+1 {{rank 2 or more}}
  %0 = weft.matmul %a, %b : tensor<2xf32>, tensor<2x2xf32> -> tensor<2xf32>
  return
}

// -----

func.func @matmul_c2(%a: tensor<2x3xf32>, %b: tensor<2x2xf32>) {
  // expected-error @+1 {{per lhs column (3), got 2}}
  %0 = weft.matmul %a, %b : tensor<2x3xf32>, tensor<2x2xf32> -> tensor<2x2xf32>
  return
}

// -----

func.func @matmul_c3(%a: tensor<2x1x1xf32>, %b: tensor<3x1x1xf32>) {
  // expected-error @+1 {{shapes that broadcast, got [2] and [3]}}
  %0 = weft.matmul %a, %b : tensor<2x1x1xf32>, tensor<3x1x1xf32> -> tensor<3x1x1xf32>
  return
}

// -----

func.func @reduce_c1(%x: tensor<2xf32>) {
  // expected-error @+1 {{distinct axes, got [0, 0]}}
  %0 = weft.reduce sum %x axes [0, 0] : tensor<2xf32> -> tensor<f32>
  return
}

// -----

func.func @reduce_c2(%x: tensor<2xi32>) {
  // expected-error @+1 {{floats for a mean}}
  %0 = weft.reduce mean %x axes [0] : tensor<2xi32> -> tensor<i32>
  return
}

// -----

func.func @softmax_c1(%x: tensor<2xf32>) {
  // expected-error @+1 {{rank 1, got -1}}
  %0 = weft.softmax %x axis -1 : tensor<2xf32>
  return
}

// -----

func.func @softmax_c2(%x: tensor<2xf32>) {
  // expected-error @+1 {{finite beta, got inf}}
  %0 = weft.softmax %x axis 0 beta inf : tensor<2xf32>
  return
}

// -----

func.func @cumsum_c1(%a: tensor<4x4xui8>) {
  // expected-error @+1 {{rank 2, got 2}}
  %0 = weft.cumsum %a axis 2 : tensor<4x4xui8>
  return
}
