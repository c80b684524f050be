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
