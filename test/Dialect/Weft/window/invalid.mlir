// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @conv2d_c1(%x: tensor<4x4x2xf32>, %w: tensor<2x1x1x2xf32>) {
  // expected-error @+1 {{non-empty input of rank 4}}
  %0 = weft.conv2d %x, %w : tensor<4x4x2xf32>, tensor<2x1x1x2xf32> -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @conv2d_c2(%x: tensor<1x4x4x2xf32>, %w: tensor<2x1x1x2xf32>) {
  // expected-error @+1 {{entries of stride from 1}}
  %0 = weft.conv2d %x, %w stride [0, 1] : tensor<1x4x4x2xf32>, tensor<2x1x1x2xf32> -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @conv2d_c3(%x: tensor<1x4x4x2xf32>, %w: tensor<2x5x1x2xf32>) {
  // expected-error @+1 {{padded height (4), got one that spans 5}}
  %0 = weft.conv2d %x, %w : tensor<1x4x4x2xf32>, tensor<2x5x1x2xf32> -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @conv2d_c4_groups(%x: tensor<1x4x4x2xf32>, %w: tensor<2x1x1x2xf32>) {
  // expected-error @+1 {{groups to divide the input channels (2) and output channels (2), got 3}}
  %0 = weft.conv2d %x, %w groups 3 : tensor<1x4x4x2xf32>, tensor<2x1x1x2xf32> -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @conv2d_c4_channels(%x: tensor<1x4x4x2xf32>, %w: tensor<2x1x1x3xf32>) {
  // expected-error @+1 {{of a group (2), got 3}}
  %0 = weft.conv2d %x, %w : tensor<1x4x4x2xf32>, tensor<2x1x1x3xf32> -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @conv2d_c5(%x: tensor<1x4x4x2xf32>, %w: tensor<2x1x1x2xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{one bias per channel (2), got shape [3]}}
  %0 = weft.conv2d %x, %w, %b : tensor<1x4x4x2xf32>, tensor<2x1x1x2xf32>, tensor<3xf32> -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @depthwise_conv2d_c1(%x: tensor<1x4x4x2xf32>, %w: tensor<1x1x2xf16>) {
  // expected-error @+1 {{one element type}}
  %0 = weft.depthwise_conv2d %x, %w : tensor<1x4x4x2xf32>, tensor<1x1x2xf16> -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @depthwise_conv2d_c4(%x: tensor<1x4x4x2xf32>, %w: tensor<1x1x4xf32>) {
  // expected-error @+1 {{per input channel (2), got 4 planes}}
  %0 = weft.depthwise_conv2d %x, %w : tensor<1x4x4x2xf32>, tensor<1x1x4xf32> -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @pool2d_c1(%x: tensor<1x4x4x2xf32>) {
  // expected-error @+1 {{2 entries in size, got [1]}}
  %0 = weft.pool2d max %x size [1] : tensor<1x4x4x2xf32> -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @pool2d_c4(%x: tensor<1x4x4x2xf32>) {
  // expected-error @+1 {{got none for output row 0}}
  %0 = weft.pool2d avg %x size [1, 1] pad [1, 0, 0, 0] : tensor<1x4x4x2xf32> -> tensor<1x5x4x2xf32>
  return
}

// -----

func.func @pool2d_c5(%x: tensor<1x1x1x1xi32>) {
  // expected-error @+1 {{floats or integers of 8 or 16 bits for avg pooling}}
  %0 = weft.pool2d avg %x size [1, 1] : tensor<1x1x1x1xi32> -> tensor<1x1x1x1xi32>
  return
}

// -----

func.func @resize_c1(%x: tensor<1x1xf32>) {
  // expected-error @+1 {{input of rank 4}}
  %0 = weft.resize %x size [2, 2] : tensor<1x1xf32> -> tensor<2x2xf32>
  return
}

// -----

func.func @resize_c2(%x: tensor<1x4x4x2xf32>) {
  // expected-error @+1 {{entries of step from 1}}
  %0 = weft.resize %x size [4, 4] step [1, 0, 1, 1] : tensor<1x4x4x2xf32> -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @resize_c3(%x: tensor<1x1x1x1xi32>) {
  // expected-error @+1 {{8 or 16 bits for method bilinear}}
  %0 = weft.resize %x size [2, 2] : tensor<1x1x1x1xi32> -> tensor<1x2x2x1xi32>
  return
}
