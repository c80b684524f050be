// RUN: weft-opt %s --weft-lower-checks --split-input-file --verify-diagnostics | FileCheck %s

#n = #weft.dim<"n" from 0 to 9 typical 4>

// A body's faults are its program's, and what it requires of a count is one.
// CHECK-LABEL: func.func @main
// CHECK-SAME: weft.faults = ["a growing state would pass its capacity of 4", "it is empty"]
// CHECK: weft.compute "check_room"
// CHECK: weft.append %arg3 to %arg2 at %arg1 : tensor<1xf32>, tensor<4xf32>, tensor<i32>
// CHECK: weft.while @step(%arg0, %arg1) max_steps 5
// CHECK-LABEL: func.func private @step
// CHECK-SAME: {weft.status}
// CHECK: weft.compute "check_count"
func.func @main(%go: tensor<i1>, %i: tensor<i32>, %all: tensor<4xf32>, %new: tensor<1xf32>) -> (tensor<i1>, tensor<4xf32>) {
  %0 = weft.append %new to %all at %i : tensor<1xf32>, tensor<4xf32>, tensor<i32>
  %1 = weft.while @step(%go, %i) max_steps 5 : (tensor<i1>, tensor<i32>) -> tensor<i1>
  return %1, %0 : tensor<i1>, tensor<4xf32>
}
func.func private @step(%go: tensor<i1>, %n: tensor<i32> {weft.count = #n}) -> tensor<i1>
    attributes {weft.body, weft.requires = [#weft.requirement<#n at_least 1, "it is empty">]} {
  return %go : tensor<i1>
}

// -----

func.func @main(%x: tensor<f32>) {
  // expected-error @below {{expects a 'tensor<i1>' for its condition}}
  %0 = weft.while @step(%x) : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @main(%go: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @below {{expects its results to be like its first operands}}
  %0:2 = weft.while @step(%go, %x) : (tensor<i1>, tensor<2xf32>) -> (tensor<i1>, tensor<3xf32>)
  return
}

// -----

func.func private @step(%go: tensor<i1>) -> tensor<i1> attributes {weft.body} {
  // expected-error @below {{expects @step to be a later function}}
  %0 = weft.while @step(%go) : (tensor<i1>) -> tensor<i1>
  return %0 : tensor<i1>
}

// -----

func.func @main(%go: tensor<i1>) {
  // expected-error @below {{expects @body to take its operands and give its results}}
  %0 = weft.if @body else @body(%go) : (tensor<i1>) -> tensor<f32>
  return
}
func.func private @body(%go: tensor<i1>) -> tensor<i1> attributes {weft.body} {
  return %go : tensor<i1>
}

// -----

func.func @main(%go: tensor<i1>) {
  // expected-error @below {{expects to be the only caller of @body}}
  %0 = weft.if @body else @body(%go) : (tensor<i1>) -> tensor<i1>
  return
}
func.func private @body(%go: tensor<i1>) -> tensor<i1> attributes {weft.body} {
  return %go : tensor<i1>
}

// -----

func.func @main(%i: tensor<i32>, %all: tensor<4x2xf32>, %new: tensor<1x3xf32>) {
  // expected-error @below {{expects rows like those of 'tensor<4x2xf32>'}}
  %0 = weft.append %new to %all at %i : tensor<1x3xf32>, tensor<4x2xf32>, tensor<i32>
  return
}
