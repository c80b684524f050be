// RUN: weft-opt %s --verify-roundtrip | FileCheck %s

// CHECK: weft.add %arg0, %arg1 : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
func.func @add(%a: tensor<2x1xf32>, %b: tensor<3xf32>) {
  %0 = weft.add %a, %b : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
  return
}

// CHECK: weft.sub %arg0, %arg1 : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
func.func @sub(%a: tensor<2x1xf32>, %b: tensor<3xf32>) {
  %0 = weft.sub %a, %b : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
  return
}

// CHECK: weft.mul %arg0, %arg1 : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
func.func @mul(%a: tensor<2x1xf32>, %b: tensor<3xf32>) {
  %0 = weft.mul %a, %b : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
  return
}

// CHECK: weft.div %arg0, %arg1 : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
func.func @div(%a: tensor<2x1xf32>, %b: tensor<3xf32>) {
  %0 = weft.div %a, %b : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
  return
}

// CHECK: weft.pow %arg0, %arg1 : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
func.func @pow(%a: tensor<2x1xf32>, %b: tensor<3xf32>) {
  %0 = weft.pow %a, %b : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
  return
}

// CHECK: weft.maximum %arg0, %arg1 : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
func.func @maximum(%a: tensor<2x1xf32>, %b: tensor<3xf32>) {
  %0 = weft.maximum %a, %b : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
  return
}

// CHECK: weft.minimum %arg0, %arg1 : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
func.func @minimum(%a: tensor<2x1xf32>, %b: tensor<3xf32>) {
  %0 = weft.minimum %a, %b : tensor<2x1xf32>, tensor<3xf32> -> tensor<2x3xf32>
  return
}

// CHECK: weft.add %arg0, %arg1 : tensor<ui8>, tensor<0x3xui8> -> tensor<0x3xui8>
func.func @add_2(%a: tensor<ui8>, %b: tensor<0x3xui8>) {
  %0 = weft.add %a, %b : tensor<ui8>, tensor<0x3xui8> -> tensor<0x3xui8>
  return
}

// CHECK: weft.neg %arg0 : tensor<2xf16>
func.func @neg(%x: tensor<2xf16>) {
  %0 = weft.neg %x : tensor<2xf16>
  return
}

// CHECK: weft.abs %arg0 : tensor<2xf16>
func.func @abs(%x: tensor<2xf16>) {
  %0 = weft.abs %x : tensor<2xf16>
  return
}

// CHECK: weft.relu %arg0 : tensor<2xf16>
func.func @relu(%x: tensor<2xf16>) {
  %0 = weft.relu %x : tensor<2xf16>
  return
}

// CHECK: weft.exp %arg0 : tensor<2xf16>
func.func @exp(%x: tensor<2xf16>) {
  %0 = weft.exp %x : tensor<2xf16>
  return
}

// CHECK: weft.log %arg0 : tensor<2xf16>
func.func @log(%x: tensor<2xf16>) {
  %0 = weft.log %x : tensor<2xf16>
  return
}

// CHECK: weft.sqrt %arg0 : tensor<2xf16>
func.func @sqrt(%x: tensor<2xf16>) {
  %0 = weft.sqrt %x : tensor<2xf16>
  return
}

// CHECK: weft.reciprocal %arg0 : tensor<2xf16>
func.func @reciprocal(%x: tensor<2xf16>) {
  %0 = weft.reciprocal %x : tensor<2xf16>
  return
}

// CHECK: weft.erf %arg0 : tensor<2xf16>
func.func @erf(%x: tensor<2xf16>) {
  %0 = weft.erf %x : tensor<2xf16>
  return
}

// CHECK: weft.floor %arg0 : tensor<2xf16>
func.func @floor(%x: tensor<2xf16>) {
  %0 = weft.floor %x : tensor<2xf16>
  return
}

// CHECK: weft.ceil %arg0 : tensor<2xf16>
func.func @ceil(%x: tensor<2xf16>) {
  %0 = weft.ceil %x : tensor<2xf16>
  return
}

// CHECK: weft.sigmoid %arg0 : tensor<2xf16>
func.func @sigmoid(%x: tensor<2xf16>) {
  %0 = weft.sigmoid %x : tensor<2xf16>
  return
}

// CHECK: weft.tanh %arg0 : tensor<2xf16>
func.func @tanh(%x: tensor<2xf16>) {
  %0 = weft.tanh %x : tensor<2xf16>
  return
}

// CHECK: weft.gelu %arg0 : tensor<2xf16>
func.func @gelu(%x: tensor<2xf16>) {
  %0 = weft.gelu %x : tensor<2xf16>
  return
}

// CHECK: weft.silu %arg0 : tensor<2xf16>
func.func @silu(%x: tensor<2xf16>) {
  %0 = weft.silu %x : tensor<2xf16>
  return
}

// CHECK: weft.hard_swish %arg0 : tensor<2xf16>
func.func @hard_swish(%x: tensor<2xf16>) {
  %0 = weft.hard_swish %x : tensor<2xf16>
  return
}

// CHECK: weft.leaky_relu %arg0 alpha 0.1 : tensor<2xf32>
func.func @leaky_relu(%x: tensor<2xf32>) {
  %0 = weft.leaky_relu %x alpha 0.1 : tensor<2xf32>
  return
}

// CHECK: weft.hard_sigmoid %arg0 alpha 0.2 beta 0.5 : tensor<2xf32>
func.func @hard_sigmoid(%x: tensor<2xf32>) {
  %0 = weft.hard_sigmoid %x alpha 0.2 beta 0.5 : tensor<2xf32>
  return
}

// CHECK: weft.clamp %arg0 min -inf max 6.0 : tensor<2xi8>
func.func @clamp(%x: tensor<2xi8>) {
  %0 = weft.clamp %x min -inf max 6.0 : tensor<2xi8>
  return
}

// CHECK: weft.cast %arg0 to i1 : tensor<2xf32> -> tensor<2xi1>
func.func @cast(%x: tensor<2xf32>) {
  %0 = weft.cast %x to i1 : tensor<2xf32> -> tensor<2xi1>
  return
}

// CHECK: weft.cast %arg0 to ui8 overflow wrap : tensor<2xi32> -> tensor<2xui8>
func.func @cast_2(%x: tensor<2xi32>) {
  %0 = weft.cast %x to ui8 overflow wrap : tensor<2xi32> -> tensor<2xui8>
  return
}

// CHECK: weft.batch_norm %arg0, %arg1, %arg2, %arg3, %arg4 epsilon 1.0e-05 axis 0 : tensor<2x3xf16>, tensor<2xf32>, tensor<2xf32>, tensor<2xf16>, tensor<2xf16> -> tensor<2x3xf16>
func.func @batch_norm(%x: tensor<2x3xf16>, %a: tensor<2xf32>, %b: tensor<2xf32>, %c: tensor<2xf16>, %d: tensor<2xf16>) {
  %0 = weft.batch_norm %x, %a, %b, %c, %d epsilon 1.0e-05 axis 0 : tensor<2x3xf16>, tensor<2xf32>, tensor<2xf32>, tensor<2xf16>, tensor<2xf16> -> tensor<2x3xf16>
  return
}

// A double would round both bounds.
// CHECK-LABEL: @whole_bounds
// CHECK: weft.clamp %arg0 min -9223372036854775808 max 1700000000123456789
func.func @whole_bounds(%x: tensor<2xi64>) -> tensor<2xi64> {
  %0 = weft.clamp %x min -9223372036854775808 max 1700000000123456789 : tensor<2xi64>
  return %0 : tensor<2xi64>
}
