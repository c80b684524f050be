// RUN: weft-opt %s --weft-launch-indirectly | FileCheck %s

#n = #weft.dim<"n" from 0 to 1000 typical 10>
#few = #weft.dim<"few" from 0 to 8 typical 4>

// CHECK-LABEL: func.func @program_example
// CHECK: %[[ROWS:.*]] = weft.dispatch launcher @[[SIZER:.*]](%arg0) groups [1, 1, 1]
// CHECK: weft.dispatch @rows_example(%arg0) groups [1000, 1, 1] indirect %[[ROWS]][1] : tensor<2x4xi32>
func.func @program_example(%count: tensor<i32>) -> (tensor<i32>, tensor<i32> {weft.count = #n}) {
  %0 = weft.dispatch @rows_example(%count) groups [1000, 1, 1] {origins = []} : (tensor<i32>) -> tensor<i32>
  return %0, %count : tensor<i32>, tensor<i32>
}
weft_kernel.func @rows_example grid [1000, 1, 1] threads 64 {
  weft_kernel.tiles [#n] of [1] {
  ^bb0(%row: i32):
  }
}

// All of its workgroups run at once anyway.
// CHECK-LABEL: func.func @small
// CHECK-NEXT: weft.dispatch @few(%arg0) groups [8, 1, 1] {
func.func @small(%count: tensor<i32>) -> (tensor<i32>, tensor<i32> {weft.count = #few}) {
  %0 = weft.dispatch @few(%count) groups [8, 1, 1] {origins = []} : (tensor<i32>) -> tensor<i32>
  return %0, %count : tensor<i32>, tensor<i32>
}
weft_kernel.func @few grid [8, 1, 1] threads 64 {
  weft_kernel.tiles [#few] of [1] {
  ^bb0(%row: i32):
  }
}

// Equal grids share a row, and an inner body takes its caller's flag.
// CHECK-LABEL: func.func private @outer
// CHECK: %[[OUTER:.*]] = weft.dispatch launcher @{{.*}}(%arg0)
// CHECK: weft.dispatch @a() groups [3, 1, 1] indirect %[[OUTER]][1]
// CHECK: weft.dispatch @b() groups [3, 1, 1] indirect %[[OUTER]][1]
// CHECK: weft.if @yes else @no(%{{.*}}, %[[OUTER]])
// CHECK-LABEL: func.func private @yes
// CHECK: weft.dispatch launcher @[[YES:.*]](%arg1, %arg0)
// CHECK-LABEL: func.func private @no
// CHECK: weft.dispatch launcher @[[NO:.*]](%arg1, %arg0)
func.func @nested(%go: tensor<i1>) -> tensor<i1> {
  %0 = weft.while @outer(%go) : (tensor<i1>) -> tensor<i1>
  return %0 : tensor<i1>
}
func.func private @outer(%go: tensor<i1>) -> tensor<i1> attributes {weft.body} {
  %0 = weft.dispatch @a() groups [3, 1, 1] {origins = []} : () -> tensor<i1>
  %1 = weft.dispatch @b() groups [3, 1, 1] {origins = []} : () -> tensor<i1>
  %2 = weft.if @yes else @no(%1) : (tensor<i1>) -> tensor<i1>
  return %2 : tensor<i1>
}
func.func private @yes(%condition: tensor<i1>) -> tensor<i1> attributes {weft.body} {
  %0 = weft.dispatch @a() groups [3, 1, 1] {origins = []} : () -> tensor<i1>
  return %0 : tensor<i1>
}
func.func private @no(%condition: tensor<i1>) -> tensor<i1> attributes {weft.body} {
  %0 = weft.dispatch @b() groups [3, 1, 1] {origins = []} : () -> tensor<i1>
  return %0 : tensor<i1>
}

// CHECK: weft_kernel.func @[[SIZER]] grid [1, 1, 1] threads 1
// CHECK: weft_kernel.extent [#n]
// CHECK: weft_kernel.func @[[YES]] grid
// CHECK: arith.andi
// CHECK-NEXT: arith.cmpi ne
// CHECK: weft_kernel.func @[[NO]] grid
// CHECK: arith.andi
// CHECK-NEXT: arith.cmpi eq
