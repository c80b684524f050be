// RUN: weft-opt %s --weft-emulate-wide-integers --weft-eliminate-dead-code | FileCheck %s --implicit-check-not=i64

// CHECK-LABEL: @carry_example
// CHECK: %[[LOW:.*]] = arith.addi %thread, %thread
// CHECK: arith.cmpi ult, %[[LOW]], %thread
weft_kernel.func @carry_example grid [1, 1, 1] threads 32 {
  %c32 = arith.constant 32 : i64
  %i = weft_kernel.id thread
  %out = weft_kernel.buffer 0
  %wide = arith.extui %i : i32 to i64
  %sum = arith.addi %wide, %wide : i64
  %shifted = arith.shrsi %sum, %c32 : i64
  %high = arith.trunci %shifted : i64 to i32
  weft_kernel.store %high, %out[%i] : i32
}

// CHECK-LABEL: @carried_and_shuffled
// CHECK: scf.for {{.*}} -> (vector<2xi32>)
// CHECK: weft_kernel.shuffle_xor {{.*}} : vector<2xi32>
weft_kernel.func @carried_and_shuffled grid [1, 1, 1] threads 32 subgroup_size 32 {
  %one = arith.constant 1 : i64
  %i = weft_kernel.id thread
  %out = weft_kernel.buffer 0
  %end = scf.for %k = %i to %i step %i iter_args(%own = %one) -> i64 : i32 {
    %other = weft_kernel.shuffle_xor %own, 1 : i64
    scf.yield %other : i64
  }
  %low = arith.trunci %end : i64 to i32
  weft_kernel.store %low, %out[%i] : i32
}
