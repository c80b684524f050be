// RUN: weft-opt %s --weft-pipeline-loops --weft-eliminate-dead-code --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @one_step_ahead_example
// CHECK: %[[FIRST:.*]] = weft_kernel.load %buffer0[%c0_i32{{.*}}]
// CHECK: %[[LAST:.*]] = scf.for %[[K:.*]] = %{{.*}} to %c7_i32 {{.*}} iter_args(%[[HELD:.*]] = %[[FIRST]])
// CHECK-NEXT: weft_kernel.store %[[HELD]]
// CHECK-NEXT: weft_kernel.barrier
// CHECK-NEXT: %[[NEXT:.*]] = arith.addi %[[K]], %c1_i32
// CHECK-NEXT: %[[LOADED:.*]] = weft_kernel.load %buffer0[%[[NEXT]]]
// CHECK-NEXT: scf.yield %[[LOADED]]
// CHECK: weft_kernel.store %[[LAST]]
// CHECK-NOT: weft_kernel.load
weft_kernel.func @one_step_ahead_example grid [1, 1, 1] threads 1 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  %in = weft_kernel.buffer 0 read_only
  %panel = weft_kernel.shared 1 x i32
  scf.for %k = %c0 to %c8 step %c1 : i32 {
    %word = weft_kernel.fetch : i32 {
      %loaded = weft_kernel.load %in[%k] : i32
      weft_kernel.yield %loaded : i32
    }
    weft_kernel.store %word, %panel[%c0] : i32
    weft_kernel.barrier workgroup
  } {weft_kernel.pipeline = #weft_kernel.pipeline<depth = 1>}
}

// -----

// Two steps make a turn, so that no value in flight changes its register. The
// epilogue's load goes where the last step would fetch.
// CHECK-LABEL: @two_steps_ahead
// CHECK: weft_kernel.load %buffer0[%c0_i32{{.*}}]
// CHECK-NEXT: weft_kernel.load %buffer0[%c1_i32{{.*}}]
// CHECK: %[[LEFT:.*]]:2 = scf.for {{.*}} to %c2_i32 {{.*}} iter_args(%[[A:.*]] = %{{.*}}, %[[B:.*]] = %{{.*}})
// CHECK: weft_kernel.store %[[A]]
// CHECK: %[[NEXT_A:.*]] = weft_kernel.load
// CHECK: weft_kernel.store %[[B]]
// CHECK: %[[NEXT_B:.*]] = weft_kernel.load
// CHECK: scf.yield %[[NEXT_A]], %[[NEXT_B]]
// CHECK: weft_kernel.store %[[LEFT]]#0
// CHECK: %[[SEVENTH:.*]] = weft_kernel.load %buffer0[%c6_i32]
// CHECK: weft_kernel.store %[[LEFT]]#1
// CHECK-NOT: weft_kernel.load
// CHECK: weft_kernel.store %[[SEVENTH]]
// CHECK-NEXT: weft_kernel.barrier workgroup
// CHECK-NEXT: weft_kernel.load %buffer1
// CHECK-NEXT: weft_kernel.barrier subgroup
weft_kernel.func @two_steps_ahead grid [1, 1, 1] threads 1 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c7 = arith.constant 7 : i32
  %in = weft_kernel.buffer 0 read_only
  %biases = weft_kernel.buffer 1 read_only
  %panel = weft_kernel.shared 1 x i32
  scf.for %k = %c0 to %c7 step %c1 : i32 {
    %word = weft_kernel.fetch : i32 {
      %loaded = weft_kernel.load %in[%k] : i32
      weft_kernel.yield %loaded : i32
    }
    weft_kernel.store %word, %panel[%c0] : i32
    weft_kernel.barrier workgroup
    weft_kernel.barrier subgroup
  } {weft_kernel.pipeline = #weft_kernel.pipeline<depth = 2>}
  %bias = weft_kernel.load %biases[%c0] : i32
  weft_kernel.prefetch %bias in last_step : i32
}

// -----

// CHECK-LABEL: @early_and_past_the_end
// CHECK: weft_kernel.load
// CHECK-NEXT: weft_kernel.barrier subgroup
// CHECK: scf.for {{.*}} to %c4_i32
// CHECK: scf.yield
// CHECK-NOT: weft_kernel.store
weft_kernel.func @early_and_past_the_end grid [1, 1, 1] threads 1 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %in = weft_kernel.buffer 0 read_only
  %panel = weft_kernel.shared 1 x i32
  weft_kernel.barrier subgroup
  scf.for %k = %c0 to %c4 step %c1 : i32 {
    %word = weft_kernel.fetch : i32 {
      %loaded = weft_kernel.load %in[%k] : i32
      weft_kernel.yield %loaded : i32
    }
    weft_kernel.store %word, %panel[%c0] : i32
  } {weft_kernel.pipeline = #weft_kernel.pipeline<depth = 1, past_end = true, early = true>}
}

// -----

weft_kernel.func @chases_pointers grid [1, 1, 1] threads 1 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %in = weft_kernel.buffer 0 read_only
  %end = scf.for %k = %c0 to %c1 step %c1 iter_args(%place = %c0) -> i32 : i32 {
    // expected-error @below {{depends on an earlier step of its loop}}
    %next = weft_kernel.fetch : i32 {
      %loaded = weft_kernel.load %in[%place] : i32
      weft_kernel.yield %loaded : i32
    }
    scf.yield %next : i32
  } {weft_kernel.pipeline = #weft_kernel.pipeline<depth = 1>}
}

// -----

// Only the last step can pass the end, and the steps share their sum.
// CHECK-LABEL: @folds_known_steps
// CHECK: %[[FIRST:.*]] = arith.addi %thread, %thread
// CHECK-NEXT: weft_kernel.load %buffer0[%[[FIRST]]]
// CHECK: %[[SUM:.*]] = arith.addi %thread, %thread
// CHECK-NEXT: %[[SECOND:.*]] = arith.addi %[[SUM]], %c64_i32
// CHECK-NEXT: arith.minui %[[SECOND]]
weft_kernel.func @folds_known_steps grid [1, 1, 1] threads 32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c64 = arith.constant 64 : i32
  %last = arith.constant 125 : i32
  %i = weft_kernel.id thread
  %in = weft_kernel.buffer 0 read_only
  %panel = weft_kernel.shared 32 x i32
  scf.for %k = %c0 to %c2 step %c1 : i32 {
    %word = weft_kernel.fetch : i32 {
      %start = arith.muli %k, %c64 : i32
      %half = arith.addi %start, %i : i32
      %place = arith.addi %half, %i : i32
      %bounded = arith.minui %place, %last : i32
      %loaded = weft_kernel.load %in[%bounded] : i32
      weft_kernel.yield %loaded : i32
    }
    weft_kernel.store %word, %panel[%i] : i32
  } {weft_kernel.pipeline = #weft_kernel.pipeline<depth = 1>}
}

// -----

!a = !weft_kernel.fragment<lhs, 8 x 8 x f16>
!b = !weft_kernel.fragment<rhs, 8 x 8 x f16>
!c = !weft_kernel.fragment<accumulator, 8 x 8 x f32>

// A word that is joined into a fragment is in use until that fragment's last product.
// CHECK-LABEL: @refill_after_products
// CHECK: scf.for
// CHECK-NOT: weft_kernel.load
// CHECK: weft_kernel.mma
// CHECK-NOT: weft_kernel.load
// CHECK: weft_kernel.mma
// CHECK-NOT: weft_kernel.barrier
// CHECK: weft_kernel.load %buffer0
// CHECK-NEXT: weft_kernel.barrier
weft_kernel.func @refill_after_products grid [1, 1, 1] threads 32 subgroup_size 32 attributes {lane_layouts = [{}]} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  %in = weft_kernel.buffer 0 read_only
  %panel = weft_kernel.shared 16 x vector<4xi32>
  %zero = weft_kernel.fragment_zero : !c
  %sums = scf.for %k = %c0 to %c8 step %c1 iter_args(%c = %zero) -> !c : i32 {
    %word = weft_kernel.fetch : i32 {
      %loaded = weft_kernel.load %in[%k] : i32
      weft_kernel.yield %loaded : i32
    }
    weft_kernel.barrier workgroup
    %a = weft_kernel.fragment_load %panel[%c0] stride 1 : !a
    %b = weft_kernel.fragment_join %word : i32 to !b
    %once = weft_kernel.mma %a, %b, %c : !a, !b -> !c
    %twice = weft_kernel.mma %a, %b, %once : !a, !b -> !c
    weft_kernel.barrier workgroup
    scf.yield %twice : !c
  } {weft_kernel.pipeline = #weft_kernel.pipeline<depth = 1>}
  weft_kernel.fragment_store %sums, %panel[%c0] stride 2 : !c
}
