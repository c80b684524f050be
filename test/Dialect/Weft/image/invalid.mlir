// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @accumulate_c1(%a: tensor<4xi16>, %b: tensor<1xui8>) {
  // expected-error @+1 {{src to have the shape of acc ([4]), got [1]}}
  %0 = weft.accumulate %a, %b : tensor<4xi16>, tensor<1xui8> -> tensor<4xi16>
  return
}

// -----

func.func @accumulate_weighted_c2(%a: tensor<4xui8>, %b: tensor<4xui8>) {
  // expected-error @+1 {{alpha from 0 to 1, got 1.5}}
  %0 = weft.accumulate_weighted %a, %b alpha 1.5 : tensor<4xui8>, tensor<4xui8> -> tensor<4xui8>
  return
}

// -----

func.func @accumulate_squared_c2(%a: tensor<4xi16>, %b: tensor<4xui8>) {
  // expected-error @+1 {{shift from 0 to 15, got 16}}
  %0 = weft.accumulate_squared %a, %b shift 16 : tensor<4xi16>, tensor<4xui8> -> tensor<4xi16>
  return
}

// -----

func.func @dilate_c1(%x: tensor<4xui8>) {
  // expected-error @+1 {{image of rank 2, 3 or 4}}
  %0 = weft.dilate %x : tensor<4xui8>
  return
}

// -----

func.func @dilate_c2(%x: tensor<4x4xui8>) {
  // expected-error @+1 {{'ui8' can hold, got 256.0}}
  %0 = weft.dilate %x border constant border_value 256.0 : tensor<4x4xui8>
  return
}

// -----

func.func @unknown_border(%x: tensor<4x4xui8>) {
  // expected-error @+1 {{unknown border 'wrap'}}
  %0 = weft.dilate %x border wrap : tensor<4x4xui8>
  return
}

// -----

func.func @accumulate_weighted_c3(%a: tensor<4x4xui8>, %b: tensor<4x4xui8>) {
  // expected-error @+1 {{alpha once}}
  %0 = weft.accumulate_weighted %a, %b : tensor<4x4xui8>, tensor<4x4xui8> -> tensor<4x4xui8>
  return
}

// -----

func.func @accumulate_weighted_c3(%a: tensor<4x4xui8>, %b: tensor<4x4xui8>, %c: tensor<4xf32>) {
  // expected-error @+1 {{alpha of rank 0}}
  %0 = weft.accumulate_weighted %a, %b, %c
     : tensor<4x4xui8>, tensor<4x4xui8>, tensor<4xf32> -> tensor<4x4xui8>
  return
}

// -----

func.func @absdiff_c1(%a: tensor<4x4xui8>, %b: tensor<4x4xi16>) {
  // expected-error @+1 {{b to have the element type of a}}
  %0 = weft.absdiff %a, %b : tensor<4x4xui8>, tensor<4x4xi16> -> tensor<4x4xui8>
  return
}

// -----

func.func @absdiff_c2(%a: tensor<4x4xui8>, %b: tensor<4xui8>) {
  // expected-error @+1 {{b to have the shape of a ([4, 4]), got [4]}}
  %0 = weft.absdiff %a, %b : tensor<4x4xui8>, tensor<4xui8> -> tensor<4x4xui8>
  return
}

// -----

func.func @threshold_c1(%a: tensor<4x4xui8>, %b: tensor<i32>, %c: tensor<1xi32>) {
  // expected-error @+1 {{upper to have the shape of src}}
  %0 = weft.threshold %a, %b, %c : tensor<4x4xui8>, tensor<i32>, tensor<1xi32> -> tensor<4x4xui8>
  return
}

// -----

func.func @threshold_c2(%a: tensor<4x4xui8>, %b: tensor<4x4xui8>) {
  // expected-error @+1 {{true_value from 0 to 255, got 256}}
  %0 = weft.threshold %a, %b true_value 256 : tensor<4x4xui8>, tensor<4x4xui8> -> tensor<4x4xui8>
  return
}

// -----

func.func @magnitude_c1(%a: tensor<4x4xi16>, %b: tensor<4x4xf32>) {
  // expected-error @+1 {{gy to have the element type of gx}}
  %0 = weft.magnitude %a, %b : tensor<4x4xi16>, tensor<4x4xf32> -> tensor<4x4xi16>
  return
}

// -----

func.func @phase_c1(%a: tensor<4x4xi16>, %b: tensor<4xi16>) {
  // expected-error @+1 {{gy to have the shape of gx}}
  %0 = weft.phase %a, %b : tensor<4x4xi16>, tensor<4xi16> -> tensor<4x4xui8>
  return
}

// -----

func.func @yuv_to_rgb_c1(%a: tensor<4x4xui8>, %b: tensor<4x4xui8>, %c: tensor<4x4xui8>) {
  // expected-error @+1 {{y to be [H, W, 1] or [N, H, W, 1], got [4, 4]}}
  %0 = weft.yuv_to_rgb %a, %b, %c
     : tensor<4x4xui8>, tensor<4x4xui8>, tensor<4x4xui8> -> tensor<4x4xui8>
  return
}

// -----

func.func @yuv_to_rgb_c2(%a: tensor<5x4x1xui8>, %b: tensor<2x2x1xui8>, %c: tensor<2x2x1xui8>) {
  // expected-error @+1 {{whole or half the height and width of y}}
  %0 = weft.yuv_to_rgb %a, %b, %c
     : tensor<5x4x1xui8>, tensor<2x2x1xui8>, tensor<2x2x1xui8> -> tensor<4x4xui8>
  return
}

// -----

func.func @rgb_to_yuv_c1(%a: tensor<4x4x4xui8>) {
  // expected-error @+1 {{src to be [H, W, 3]}}
  %0 = weft.rgb_to_yuv %a : tensor<4x4x4xui8> -> tensor<4x4xui8>
  return
}

// -----

func.func @erode_c3(%a: tensor<4x4xui8>) {
  // expected-error @+1 {{entries of size from 1}}
  %0 = weft.erode %a size [0, 3] : tensor<4x4xui8>
  return
}

// -----

func.func @erode_c4(%a: tensor<4x4xui8>) {
  // expected-error @+1 {{9 entries in mask}}
  %0 = weft.erode %a mask [1, 0, 1] : tensor<4x4xui8>
  return
}

// -----

func.func @erode_c4(%a: tensor<4x4xui8>) {
  // expected-error @+1 {{at least one 1, got [0, 0]}}
  %0 = weft.erode %a size [1, 2] mask [0, 0] : tensor<4x4xui8>
  return
}

// -----

func.func @median_c3(%a: tensor<4x4xui8>) {
  // expected-error @+1 {{at most 81 pixels, got [9, 10]}}
  %0 = weft.median %a size [9, 10] : tensor<4x4xui8>
  return
}

// -----

func.func @filter_c4(%a: tensor<4x4xui8>) {
  // expected-error @+1 {{2 entries in weights}}
  %0 = weft.filter %a size [1, 2] weights [1] to ui8 : tensor<4x4xui8> -> tensor<4x4xui8>
  return
}

// -----

func.func @filter_c5(%a: tensor<4x4xi16>) {
  // expected-error @+1 {{sum to at most 16384 for 'i16', got 16385}}
  %0 = weft.filter %a size [1, 2] weights [1, -16384] to i16 : tensor<4x4xi16> -> tensor<4x4xi16>
  return
}

// -----

func.func @filter_c5(%a: tensor<4x4xui8>) {
  // expected-error @+1 {{divisor from 1 to 16777216, got 0}}
  %0 = weft.filter %a size [1, 1] weights [1] to ui8 divisor 0 : tensor<4x4xui8> -> tensor<4x4xui8>
  return
}

// -----

func.func @filter_c6(%a: tensor<4x4xui8>) {
  // expected-error @+1 {{an integer result for src of 'ui8'}}
  %0 = weft.filter %a size [1, 1] weights [1] to f32 : tensor<4x4xui8> -> tensor<4x4xf32>
  return
}

// -----

func.func @resize_c4(%a: tensor<1x4x4x1xui8>) {
  // expected-error @+1 {{neither step nor coordinates}}
  %0 = weft.resize %a size [2, 2] method area coordinates asymmetric
     : tensor<1x4x4x1xui8> -> tensor<1x2x2x1xui8>
  return
}

// -----

func.func @resize_c5(%a: tensor<1x4x4x1xui8>) {
  // expected-error @+1 {{a size of at most 32000, got [2, 32001]}}
  %0 = weft.resize %a size [2, 32001] : tensor<1x4x4x1xui8> -> tensor<1x2x32001x1xui8>
  return
}

// -----

func.func @remap_c3(%a: tensor<1x32001xui8>, %b: tensor<4x4x2xf32>) {
  // expected-error @+1 {{a height and width of at most 32000}}
  %0 = weft.remap %a, %b : tensor<1x32001xui8>, tensor<4x4x2xf32> -> tensor<4x4xui8>
  return
}

// -----

func.func @remap_c4(%a: tensor<4x4xui8>, %b: tensor<4x4x2xf32>) {
  // expected-error @+1 {{nearest or bilinear, got area}}
  %0 = weft.remap %a, %b method area : tensor<4x4xui8>, tensor<4x4x2xf32> -> tensor<4x4xui8>
  return
}

// -----

func.func @remap_c5(%a: tensor<4x4xui8>, %b: tensor<1x4x4x2xf32>) {
  // expected-error @+1 {{positions of shape [height, width, 2]}}
  %0 = weft.remap %a, %b : tensor<4x4xui8>, tensor<1x4x4x2xf32> -> tensor<4x4xui8>
  return
}

// -----

func.func @warp_c5(%a: tensor<4x4xui8>, %b: tensor<3x2xf32>) {
  // expected-error @+1 {{matrix of shape [2, 3] or [3, 3]}}
  %0 = weft.warp %a, %b size [4, 4] : tensor<4x4xui8>, tensor<3x2xf32> -> tensor<4x4xui8>
  return
}

// -----

func.func @warp_c6(%a: tensor<4x4xui8>, %b: tensor<2x3xf32>) {
  // expected-error @+1 {{2 entries in size}}
  %0 = weft.warp %a, %b size [4] : tensor<4x4xui8>, tensor<2x3xf32> -> tensor<4x4xui8>
  return
}

// -----

func.func @histogram_c2(%a: tensor<4x4xui8>) {
  // expected-error @+1 {{bins from 1 to 8, got 9}}
  %0 = weft.histogram %a bins 9 offset 0 range 8 : tensor<4x4xui8> -> tensor<9xui32>
  return
}

// -----

func.func @histogram_c3(%a: tensor<4x4xui8>) {
  // expected-error @+1 {{offset that 'ui8' can hold, got -1}}
  %0 = weft.histogram %a bins 8 offset -1 range 8 : tensor<4x4xui8> -> tensor<8xui32>
  return
}

// -----

func.func @mean_stddev_c1(%a: tensor<0x4xui8>) {
  // expected-error @+1 {{non-empty image}}
  %0 = weft.mean_stddev %a : tensor<0x4xui8> -> tensor<2xf32>
  return
}
