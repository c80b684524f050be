// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @conv3d_c1(%x: tensor<1x4x2xf32>, %w: tensor<3x2x2xf32>) {
  // expected-error @+1 {{input of rank 5}}
  %0 = weft.conv3d %x, %w stride [1] dilation [1] pad [0, 0] : tensor<1x4x2xf32>, tensor<3x2x2xf32> -> tensor<1x3x3xf32>
  return
}

// -----

func.func @conv3d_c2(%x: tensor<1x2x2x2x1xf32>, %w: tensor<1x1x1x3x1xf32>) {
  // expected-error @+1 {{entries of pad from 0}}
  %0 = weft.conv3d %x, %w stride [1, 1, 1] dilation [1, 1, 1] pad [0, 0, 0, 0, 0, -1] : tensor<1x2x2x2x1xf32>, tensor<1x1x1x3x1xf32> -> tensor<1x2x2x1x1xf32>
  return
}

// -----

func.func @conv3d_c3(%x: tensor<1x2x2x2x1xf32>, %w: tensor<1x1x1x3x1xf32>) {
  // expected-error @+1 {{got extent 0 on axis 3}}
  %0 = weft.conv3d %x, %w stride [1, 1, 1] dilation [1, 1, 1] pad [0, 0, 0, 0, 0, 0] : tensor<1x2x2x2x1xf32>, tensor<1x1x1x3x1xf32> -> tensor<1x2x2x0x1xf32>
  return
}

// -----

func.func @conv_transpose_c1(%x: tensor<1x4x2xf32>, %w: tensor<3x2xf32>) {
  // expected-error @+1 {{filter of rank 3}}
  %0 = weft.conv_transpose %x, %w stride [1] dilation [1] pad [0, 0] : tensor<1x4x2xf32>, tensor<3x2xf32> -> tensor<1x5x3xf32>
  return
}

// -----

func.func @conv_transpose_c2(%x: tensor<1x4x2xf32>, %w: tensor<3x2x2xf32>) {
  // expected-error @+1 {{entries of stride from 1}}
  %0 = weft.conv_transpose %x, %w stride [0] dilation [1] pad [0, 0] : tensor<1x4x2xf32>, tensor<3x2x2xf32> -> tensor<1x5x3xf32>
  return
}

// -----

func.func @conv_transpose_c3(%x: tensor<1x4x2xf32>, %w: tensor<3x2x2xf32>) {
  // expected-error @+1 {{got extent -1 on axis 1}}
  %0 = weft.conv_transpose %x, %w stride [1] dilation [1] pad [3, 3] : tensor<1x4x2xf32>, tensor<3x2x2xf32> -> tensor<1x5x3xf32>
  return
}

// -----

func.func @conv_transpose_c4(%x: tensor<1x4x2xf32>, %w: tensor<3x2x2xf32>) {
  // expected-error @+1 {{output channels (3), got 2}}
  %0 = weft.conv_transpose %x, %w stride [1] dilation [1] pad [0, 0] groups 2 : tensor<1x4x2xf32>, tensor<3x2x2xf32> -> tensor<1x5x3xf32>
  return
}

// -----

func.func @conv_transpose_c5(%x: tensor<1x4x2xf32>, %w: tensor<3x2x2xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{one bias per channel (3)}}
  %0 = weft.conv_transpose %x, %w, %b stride [1] dilation [1] pad [0, 0] : tensor<1x4x2xf32>, tensor<3x2x2xf32>, tensor<2xf32> -> tensor<1x5x3xf32>
  return
}

// -----

func.func @grid_sample_c1(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{input of rank 3}}
  %0 = weft.grid_sample %x, %x : tensor<2x3xf32>, tensor<2x3xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @grid_sample_c2(%x: tensor<1x4x2xf32>, %w: tensor<3x2x2xf32>) {
  // expected-error @+1 {{grid of rank 3 and shape [1, ..., 1], got [1, 4, 2]}}
  %0 = weft.grid_sample %x, %x : tensor<1x4x2xf32>, tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @roi_align_c1(%x: tensor<1x16001x1x2xf32>, %r: tensor<3x4xf32>, %i: tensor<3xi32>) {
  // expected-error @+1 {{at most 16000}}
  %0 = weft.roi_align %x, %r, %i size [2, 2] : tensor<1x16001x1x2xf32>, tensor<3x4xf32>, tensor<3xi32> -> tensor<3x2x2x2xf32>
  return
}

// -----

func.func @roi_align_c2(%x: tensor<1x4x4x2xf32>, %r: tensor<3x4xf32>, %i: tensor<2xi32>) {
  // expected-error @+1 {{got [3, 4] and [2]}}
  %0 = weft.roi_align %x, %r, %i size [2, 2] : tensor<1x4x4x2xf32>, tensor<3x4xf32>, tensor<2xi32> -> tensor<3x2x2x2xf32>
  return
}

// -----

func.func @roi_align_c3(%x: tensor<1x4x4x2xf32>, %r: tensor<3x4xf32>, %i: tensor<3xi32>) {
  // expected-error @+1 {{sampling_ratio from 0}}
  %0 = weft.roi_align %x, %r, %i size [2, 2] sampling_ratio -1 : tensor<1x4x4x2xf32>, tensor<3x4xf32>, tensor<3xi32> -> tensor<3x2x2x2xf32>
  return
}

// -----

func.func @roi_align_c4(%x: tensor<1x4x4x2xf32>, %r: tensor<3x4xf32>, %i: tensor<3xi32>) {
  // expected-error @+1 {{avg or max, got l2}}
  %0 = weft.roi_align %x, %r, %i size [2, 2] pooling l2 : tensor<1x4x4x2xf32>, tensor<3x4xf32>, tensor<3xi32> -> tensor<3x2x2x2xf32>
  return
}
