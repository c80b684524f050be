// RUN: weft-opt %s --canonicalize -o %t
// RUN: FileCheck %s < %t
// RUN: weft-test-compare %s 0 < %t

// CHECK-LABEL: @identities(
// CHECK-NEXT: return %arg0
func.func @identities(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = weft.constant dense<0.0> : tensor<f32>
  %1 = weft.constant dense<1.0> : tensor<f32>
  %negative = weft.constant dense<-0.0> : tensor<f32>
  %2 = weft.add %negative, %x : tensor<f32>, tensor<4xf32> -> tensor<4xf32>
  %3 = weft.sub %2, %0 : tensor<4xf32>, tensor<f32> -> tensor<4xf32>
  %4 = weft.mul %3, %1 : tensor<4xf32>, tensor<f32> -> tensor<4xf32>
  %5 = weft.div %4, %1 : tensor<4xf32>, tensor<f32> -> tensor<4xf32>
  %6 = weft.pow %5, %1 : tensor<4xf32>, tensor<f32> -> tensor<4xf32>
  %7 = weft.clamp %6 min -inf max inf : tensor<4xf32>
  %8 = weft.cast %7 to f32 : tensor<4xf32> -> tensor<4xf32>
  return %8 : tensor<4xf32>
}

// -0.0 + 0.0 is 0.0.
// CHECK-LABEL: @zero_that_changes_a_sign(
// CHECK-NEXT: weft.constant
// CHECK-NEXT: weft.add
func.func @zero_that_changes_a_sign(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = weft.constant dense<0.0> : tensor<f32>
  %1 = weft.add %x, %0 : tensor<4xf32>, tensor<f32> -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: @identity_that_broadcasts(
// CHECK-NEXT: weft.constant
// CHECK-NEXT: weft.add
func.func @identity_that_broadcasts(%x: tensor<4xf32>) -> tensor<2x4xf32> {
  %0 = weft.constant dense<-0.0> : tensor<2x1xf32>
  %1 = weft.add %x, %0 : tensor<4xf32>, tensor<2x1xf32> -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}

// CHECK-LABEL: @zero_minus(
// CHECK-NEXT: weft.constant
// CHECK-NEXT: weft.sub
func.func @zero_minus(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = weft.constant dense<0.0> : tensor<f32>
  %1 = weft.sub %0, %x : tensor<f32>, tensor<4xf32> -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: @widen_and_narrow(
// CHECK-NEXT: return %arg0
func.func @widen_and_narrow(%x: tensor<4xf16>) -> tensor<4xf16> {
  %0 = weft.cast %x to f32 : tensor<4xf16> -> tensor<4xf32>
  %1 = weft.cast %0 to f16 : tensor<4xf32> -> tensor<4xf16>
  return %1 : tensor<4xf16>
}

// CHECK-LABEL: @narrow_and_widen(
// CHECK-NEXT: weft.cast
// CHECK-NEXT: weft.cast
func.func @narrow_and_widen(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = weft.cast %x to f16 : tensor<4xf32> -> tensor<4xf16>
  %1 = weft.cast %0 to f32 : tensor<4xf16> -> tensor<4xf32>
  return %1 : tensor<4xf32>
}
