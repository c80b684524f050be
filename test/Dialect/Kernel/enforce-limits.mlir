// RUN: weft-opt %s --weft-enforce-limits='target={{"name":"old","max_loop_turns":65535}}' --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @program_example
// CHECK-SAME: tensor<i32> {weft.status}
// CHECK-SAME: takes more than the 65535 loop turns
// CHECK: @long_example {{.*}} attributes {checks_loops}
// CHECK: } {weft_kernel.no_unroll}
// CHECK: weft_kernel.atomic umin %{{.*}}, %buffer1
func.func @program_example() -> tensor<i32> {
  %0 = weft.dispatch @long_example() groups [1, 1, 1] {origins = [], schedule} : () -> tensor<i32>
  return %0 : tensor<i32>
}
weft_kernel.func @long_example grid [1, 1, 1] threads 1 {
  %c1 = arith.constant 1 : i32
  %end = arith.constant 70000 : i32
  scf.for %k = %c1 to %end step %c1 : i32 {
  }
}

// -----

func.func @main() -> tensor<i32> {
  %0 = weft.dispatch @large() groups [1, 1, 1] {origins = [], schedule} : () -> tensor<i32>
  return %0 : tensor<i32>
}
// expected-error @below {{'weft.matmul' needs 16400 bytes of shared memory, but target 'old' allows 16384}}
weft_kernel.func @large grid [1, 1, 1] threads 1 attributes {origin = "matmul"} {
  %s = weft_kernel.shared 1025 x vector<4xi32>
}

// -----

func.func @main() -> tensor<i32> {
  // expected-error @below {{expects the grid of its kernel}}
  %0 = weft.dispatch @wide() groups [1, 1, 1] {origins = [], schedule} : () -> tensor<i32>
  return %0 : tensor<i32>
}
weft_kernel.func @wide grid [2, 1, 1] threads 1 {
}

// -----

func.func @main() -> tensor<i32> {
  %0 = weft.dispatch @unbound() groups [1, 1, 1] {origins = [], schedule} : () -> tensor<i32>
  return %0 : tensor<i32>
}
weft_kernel.func @unbound grid [1, 1, 1] threads 1 {
  // expected-error @below {{expects a read-only binding below 0, or a result's below 1}}
  %out = weft_kernel.buffer 1
}
