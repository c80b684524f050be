// RUN: weft-opt %s --weft-bind-extents | FileCheck %s

#w = #weft.dim<"w" from 1 to 4096 typical 640>

// CHECK-LABEL: @program_example
// CHECK: groups [1, 1, 1] parameters [#w * 3] divisors [#w]
// CHECK: @rows_example
// CHECK-DAG: %[[STRIDE:.*]] = weft_kernel.parameter 0 of 3 in 1
// CHECK-DAG: %[[MULTIPLIER:.*]] = weft_kernel.parameter 1 of 3 in 1
// CHECK-DAG: %[[SHIFT:.*]] = weft_kernel.parameter 2 of 3 in 1
// CHECK: arith.mului_extended %[[STRIDE]], %[[MULTIPLIER]]
// CHECK: arith.shrui %{{.*}}, %[[SHIFT]]
func.func @program_example() -> tensor<i32> {
  %0 = weft.dispatch @rows_example() groups [1, 1, 1] {origins = [], schedule} : () -> tensor<i32>
  return %0 : tensor<i32>
}
weft_kernel.func @rows_example grid [1, 1, 1] threads 1 {
  %multiplier, %shift = weft_kernel.divisor [#w]
  %stride = weft_kernel.extent [#w * 3]
  %low, %high = arith.mului_extended %stride, %multiplier : i32
  %quotient = arith.shrui %high, %shift : i32
}
