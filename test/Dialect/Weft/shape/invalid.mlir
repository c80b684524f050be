// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @constant_c1() {
  // expected-error @+1 {{dense or dense_resource value}}
  %0 = weft.constant sparse<[[0]], [1.0]> : tensor<2xf32>
  return
}

// -----

func.func @constant_c2() {
  // expected-error @+1 {{has no data for the resource 'missing'}}
  %0 = weft.constant dense_resource<missing> : tensor<2xf32>
  return
}

// -----

func.func @constant_c2_short() {
  // expected-error @+1 {{expects 8 bytes in resource 'short', got 4}}
  %0 = weft.constant dense_resource<short> : tensor<2xf32>
  return
}

{-# dialect_resources: { builtin: { short: "0x040000000000803F" } } #-}

// -----

func.func @reshape_c1(%x: tensor<2xf32>) {
  // expected-error @+1 {{extents from 0 to 2147483647, got [-1]}}
  %0 = weft.reshape %x shape [-1] : tensor<2xf32> -> tensor<2xf32>
  return
}

// -----

func.func @reshape_c2(%x: tensor<2xf32>) {
  // expected-error @+1 {{input's 2 elements, got [3]}}
  %0 = weft.reshape %x shape [3] : tensor<2xf32> -> tensor<3xf32>
  return
}

// -----

func.func @transpose_c1(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{permutation of 2 axes, got [0, 0]}}
  %0 = weft.transpose %x permutation [0, 0] : tensor<2x2xf32> -> tensor<2x2xf32>
  return
}

// -----

func.func @slice_c1(%x: tensor<2xf32>) {
  // expected-error @+1 {{1 entries in start}}
  %0 = weft.slice %x start [0, 0] size [1] step [1] : tensor<2xf32> -> tensor<1xf32>
  return
}

// -----

func.func @slice_c2(%x: tensor<2xf32>) {
  // expected-error @+1 {{no step of 0}}
  %0 = weft.slice %x start [0] size [1] step [0] : tensor<2xf32> -> tensor<1xf32>
  return
}

// -----

func.func @slice_c3(%x: tensor<2xf32>) {
  // expected-error @+1 {{(extent 2), got 1 to 2}}
  %0 = weft.slice %x start [1] size [2] step [1] : tensor<2xf32> -> tensor<2xf32>
  return
}

// -----

func.func @broadcast_c1(%x: tensor<2xf32>) {
  // expected-error @+1 {{broadcasts to [4], got [2]}}
  %0 = weft.broadcast %x shape [4] : tensor<2xf32> -> tensor<4xf32>
  return
}

// -----

func.func @too_many_elements(%x: tensor<f32>) {
  // expected-error @+1 {{at most 2^40 elements}}
  %0 = weft.broadcast %x shape [2000000, 2000000] : tensor<f32> -> tensor<2000000x2000000xf32>
  return
}

// -----

func.func @pad_c1(%x: tensor<2xf32>) {
  // expected-error @+1 {{entries of before from 0}}
  %0 = weft.pad %x before [-1] after [0] : tensor<2xf32> -> tensor<1xf32>
  return
}

// -----

func.func @pad_c2(%x: tensor<2xf32>) {
  // expected-error @+1 {{got undefined}}
  %0 = weft.pad %x before [1] after [0] border undefined : tensor<2xf32> -> tensor<3xf32>
  return
}

// -----

func.func @pad_c3(%x: tensor<2xf32>) {
  // expected-error @+1 {{extent 3 or more for this reflect101 border, got 2}}
  %0 = weft.pad %x before [2] after [0] border reflect101 : tensor<2xf32> -> tensor<4xf32>
  return
}

// -----

func.func @pad_c4(%x: tensor<2xi8>) {
  // expected-error @+1 {{'i8' can hold, got 0.5}}
  %0 = weft.pad %x before [1] after [0] border_value 0.5 : tensor<2xi8> -> tensor<3xi8>
  return
}

// -----

func.func @concat_c1(%a: tensor<2xf32>) {
  // expected-error @+1 {{rank 1, got 1}}
  %0 = weft.concat %a axis 1 : tensor<2xf32> -> tensor<2xf32>
  return
}

// -----

func.func @concat_c2(%a: tensor<1x2xf32>, %b: tensor<1x3xf32>) {
  // expected-error @+1 {{differ along axis 0 only}}
  %0 = weft.concat %a, %b axis 0 : tensor<1x2xf32>, tensor<1x3xf32> -> tensor<2x2xf32>
  return
}

// -----

func.func @gather_c1(%x: tensor<2xf32>, %i: tensor<i32>) {
  // expected-error @+1 {{rank 1, got 1}}
  %0 = weft.gather %x, %i axis 1 : tensor<2xf32>, tensor<i32> -> tensor<f32>
  return
}

// -----

func.func @gather_c2(%x: tensor<0xf32>, %i: tensor<i32>) {
  // expected-error @+1 {{elements along axis 0}}
  %0 = weft.gather %x, %i axis 0 : tensor<0xf32>, tensor<i32> -> tensor<f32>
  return
}
