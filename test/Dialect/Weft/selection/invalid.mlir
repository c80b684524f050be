// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @arg_reduce_c1(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{axis of a tensor of rank 2, got 2}}
  %0 = weft.arg_reduce max %x axis 2 : tensor<2x3xf32> -> tensor<2xi32>
  return
}

// -----

func.func @arg_reduce_c2(%x: tensor<0xf32>) {
  // expected-error @+1 {{elements along axis 0}}
  %0 = weft.arg_reduce max %x axis 0 : tensor<0xf32> -> tensor<i32>
  return
}

// -----

func.func @arg_reduce_c3(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{max or min, got sum}}
  %0 = weft.arg_reduce sum %x axis 1 : tensor<2x3xf32> -> tensor<2xi32>
  return
}

// -----

func.func @arg_sort_c1(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{axis of a tensor of rank 2, got -1}}
  %0 = weft.arg_sort %x axis -1 count 1 : tensor<2x3xf32> -> tensor<2x1xi32>
  return
}

// -----

func.func @arg_sort_c2(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{count from 0 to 3, got 4}}
  %0 = weft.arg_sort %x axis 1 count 4 : tensor<2x3xf32> -> tensor<2x4xi32>
  return
}

// -----

func.func @gather_elements_c1(%x: tensor<2x3xf32>, %i: tensor<2x3xi32>) {
  // expected-error @+1 {{axis of a tensor of rank 2}}
  %0 = weft.gather_elements %x, %i axis 2 : tensor<2x3xf32>, tensor<2x3xi32> -> tensor<2x3xf32>
  return
}

// -----

func.func @gather_elements_c2(%x: tensor<2x3xf32>, %i: tensor<3x3xi32>) {
  // expected-error @+1 {{on all axes but 1, got [3, 3]}}
  %0 = weft.gather_elements %x, %i axis 1 : tensor<2x3xf32>, tensor<3x3xi32> -> tensor<3x3xf32>
  return
}

// -----

func.func @gather_elements_c3(%x: tensor<0xf32>, %i: tensor<1xi32>) {
  // expected-error @+1 {{elements along axis 0}}
  %0 = weft.gather_elements %x, %i axis 0 : tensor<0xf32>, tensor<1xi32> -> tensor<1xf32>
  return
}

// -----

func.func @scatter_c1(%x: tensor<2x3xf32>, %i: tensor<2x3xi32>) {
  // expected-error @+1 {{axis of a tensor of rank 2}}
  %0 = weft.scatter %x, %i, %x axis 2 : tensor<2x3xf32>, tensor<2x3xi32>, tensor<2x3xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @scatter_c2(%x: tensor<2x3xf32>, %i: tensor<3xi32>, %u: tensor<3xf32>) {
  // expected-error @+1 {{updates within the input}}
  %0 = weft.scatter %x, %i, %u axis 0 : tensor<2x3xf32>, tensor<3xi32>, tensor<3xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @scatter_c3(%x: tensor<2x3xf32>, %i: tensor<1x3xi32>) {
  // expected-error @+1 {{indices of the updates' shape [2, 3]}}
  %0 = weft.scatter %x, %i, %x axis 0 : tensor<2x3xf32>, tensor<1x3xi32>, tensor<2x3xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @scatter_c4(%x: tensor<2xi1>, %i: tensor<2xi32>) {
  // expected-error @+1 {{numbers for update add}}
  %0 = weft.scatter %x, %i, %x axis 0 update add : tensor<2xi1>, tensor<2xi32>, tensor<2xi1> -> tensor<2xi1>
  return
}

// -----

func.func @nms_c1(%b: tensor<1x5x4xf32>, %s: tensor<1x2x6xf32>, %t: tensor<f32>) {
  // expected-error @+1 {{got [1, 5, 4] and [1, 2, 6]}}
  %0 = weft.nms %b, %s, %t, %t capacity 3 : tensor<1x5x4xf32>, tensor<1x2x6xf32>, tensor<f32>, tensor<f32> -> tensor<1x2x3xi32>
  return
}

// -----

func.func @nms_c2(%b: tensor<1x5x4xf32>, %s: tensor<1x2x5xf32>, %t: tensor<1xf32>) {
  // expected-error @+1 {{scalar thresholds}}
  %0 = weft.nms %b, %s, %t, %t capacity 3 : tensor<1x5x4xf32>, tensor<1x2x5xf32>, tensor<1xf32>, tensor<1xf32> -> tensor<1x2x3xi32>
  return
}

// -----

func.func @nms_c3(%b: tensor<1x5x4xf32>, %s: tensor<1x2x5xf32>, %t: tensor<f32>) {
  // expected-error @+1 {{capacity >= 0, got -1}}
  %0 = weft.nms %b, %s, %t, %t capacity -1 : tensor<1x5x4xf32>, tensor<1x2x5xf32>, tensor<f32>, tensor<f32> -> tensor<1x2x3xi32>
  return
}
