// RUN: weft-opt %s --weft-load-counts --split-input-file --verify-diagnostics | FileCheck %s

#w = #weft.dim<"w" from 1 to 4096 typical 640>
#n = #weft.dim<"n" from 0 to 100 typical 10>

// CHECK-LABEL: @rows_example grid
// CHECK: %[[WORD:.*]] = weft_kernel.load %buffer0
// CHECK: %[[POSITIVE:.*]] = arith.maxsi %[[WORD]], %c0
// CHECK: %[[N:.*]] = arith.minsi %[[POSITIVE]], %c100
// CHECK: %[[W:.*]] = weft_kernel.extent [#w]
// CHECK: %[[ELEMENTS:.*]] = arith.muli %[[W]], %[[N]]
// CHECK: weft_kernel.store %[[ELEMENTS]]
func.func @program_example(%count: tensor<i32>) -> (tensor<i32>, tensor<i32> {weft.count = #n}) {
  %0 = weft.dispatch @rows_example(%count) groups [1, 1, 1] {origins = [], schedule} : (tensor<i32>) -> tensor<i32>
  return %0, %count : tensor<i32>, tensor<i32>
}
weft_kernel.func @rows_example grid [1, 1, 1] threads 1 {
  %elements = weft_kernel.extent [#n * #w]
  %first = arith.constant 0 : i32
  %result = weft_kernel.buffer 1
  weft_kernel.store %elements, %result[%first] : i32
}

// -----

#n = #weft.dim<"n" from 0 to 100 typical 10>

func.func @main(%count: tensor<i32>) -> (tensor<i32>, tensor<i32> {weft.count = #n}) {
  // expected-error @below {{does not take the counts in n + 1}}
  %0 = weft.dispatch @unbound() groups [1, 1, 1] {origins = [], schedule} : () -> tensor<i32>
  return %0, %count : tensor<i32>, tensor<i32>
}
weft_kernel.func @unbound grid [1, 1, 1] threads 1 {
  %0 = weft_kernel.extent [#n + 1]
}
