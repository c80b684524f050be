// RUN: weft-opt %s --weft-infer-shapes --split-input-file --verify-diagnostics | FileCheck %s

#n = #weft.dim<"n" from 0 to 8>

// CHECK-LABEL: @greatest(
// CHECK-SAME: #weft.requirement<#n at_least 1, "{{.*}}'weft.reduce' op expects elements along axis 0">
func.func @greatest(%x: tensor<8xi32>, %n: tensor<i32>) -> (tensor<i32>, tensor<i32> {weft.count = #n}) {
  %0 = weft.slice %x start [0] size [#n] step [1] : tensor<8xi32> -> tensor<?xi32>
  %1 = weft.reduce max %0 axes [0] : tensor<?xi32> -> tensor<i32>
  return %1, %n : tensor<i32>, tensor<i32>
}

// -----

#n = #weft.dim<"n" from 0 to 8>

// expected-error @+1 {{expected a result with weft.count to give the count 'n'}}
func.func @not_given(%x: tensor<8xi32>) -> tensor<?xi32> {
  %0 = weft.slice %x start [0] size [#n] step [1] : tensor<8xi32> -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// -----

#n = #weft.dim<"n" from 0 to 8>

// expected-error @+1 {{two results give the count 'n'}}
func.func @given_twice(%n: tensor<i32>) -> (tensor<i32> {weft.count = #n}, tensor<i32> {weft.count = #n}) {
  return %n, %n : tensor<i32>, tensor<i32>
}

// -----

#m = #weft.dim<"m" from 0 to 8>
#n = #weft.dim<"n" from 0 to 8>

// expected-error @+1 {{the count 'm' depends on itself}}
func.func @cycle(%x: tensor<8xi32>) -> (tensor<i32> {weft.count = #m}, tensor<i32> {weft.count = #n}) {
  %0 = weft.slice %x start [0] size [#n] step [1] : tensor<8xi32> -> tensor<?xi32>
  %m = weft.reduce sum %0 axes [0] : tensor<?xi32> -> tensor<i32>
  %1 = weft.slice %x start [0] size [#m] step [1] : tensor<8xi32> -> tensor<?xi32>
  %n = weft.reduce sum %1 axes [0] : tensor<?xi32> -> tensor<i32>
  return %m, %n : tensor<i32>, tensor<i32>
}

// -----

#n = #weft.dim<"n" from 0 to 8>

// expected-error @+1 {{expected a 'tensor<i32>' for the count 'n', got 'tensor<1xi32>'}}
func.func @no_scalar(%n: tensor<1xi32>) -> (tensor<1xi32> {weft.count = #n}) {
  return %n : tensor<1xi32>
}

// -----

#n = #weft.dim<"n" from 1 to 8>

// expected-error @+1 {{expected weft.count to be a dimension from 0}}
func.func @not_from_zero(%n: tensor<i32>) -> (tensor<i32> {weft.count = #n}) {
  return %n : tensor<i32>
}

// -----

#n = #weft.dim<"n" from 0 to 8>
!counted = tensor<?xf32, #weft.shape<#n>>

// expected-error @+1 {{expected the dimensions of input 0 to be at least 1}}
func.func @counted_state(%x: !counted, %n: tensor<i32>) -> (tensor<i32> {weft.count = #n}, !counted {weft.feeds = 0}) {
  return %n, %x : tensor<i32>, !counted
}
