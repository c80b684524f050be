// RUN: weft-opt %s --weft-place-loads=target=nvidia | FileCheck %s
// RUN: weft-opt %s --weft-place-loads=target=mali | FileCheck %s --check-prefix=MALI

// MALI-NOT: pinned

// Only the first load fits the registers.
// CHECK-LABEL: @hoist_example
// CHECK: arith.addi
// CHECK-NEXT: weft_kernel.load pinned
// CHECK-NEXT: weft_kernel.barrier
// CHECK-NEXT: weft_kernel.load %buffer0
weft_kernel.func @hoist_example grid [1, 1, 1] threads 32 {
  %i = weft_kernel.id thread
  %in = weft_kernel.buffer 0 read_only
  weft_kernel.tiles [1] of [32] hoist 4 {
  ^bb0(%tile: i32):
    weft_kernel.barrier workgroup
    %place = arith.addi %tile, %i : i32
    %a = weft_kernel.load %in[%place] : vector<4xi32>
    %b = weft_kernel.load %in[%i] : vector<4xi32>
    %sum = arith.addi %a, %b : vector<4xi32>
  }
}

// CHECK-LABEL: @depends_on_shared_memory
// CHECK: weft_kernel.barrier
// CHECK-NEXT: weft_kernel.load %shared
// CHECK-NEXT: weft_kernel.load %buffer0
weft_kernel.func @depends_on_shared_memory grid [1, 1, 1] threads 32 {
  %in = weft_kernel.buffer 0 read_only
  %s = weft_kernel.shared 1 x i32
  weft_kernel.tiles [1] of [32] hoist 64 {
  ^bb0(%tile: i32):
    weft_kernel.barrier workgroup
    %place = weft_kernel.load %s[%tile] : i32
    %a = weft_kernel.load %in[%place] : i32
    weft_kernel.store %a, %s[%tile] : i32
  }
}

// CHECK-LABEL: @idle
// CHECK: weft_kernel.load pinned
// CHECK-NEXT: scf.if
// CHECK-NEXT: weft_kernel.store
weft_kernel.func @idle grid [4, 1, 1] threads 32 {
  %in = weft_kernel.buffer 0 read_only
  %out = weft_kernel.buffer 1
  weft_kernel.tiles [4] of [1] idle 20 {
  ^bb0(%tile: i32):
    %a = weft_kernel.load %in[%tile] : i32
    weft_kernel.store %a, %out[%tile] : i32
  }
}

// CHECK-LABEL: @prefetched
// CHECK: weft_kernel.load pinned
// CHECK-NOT: weft_kernel.prefetch
weft_kernel.func @prefetched grid [1, 1, 1] threads 32 {
  %i = weft_kernel.id thread
  %in = weft_kernel.buffer 0 read_only
  %a = weft_kernel.load %in[%i] : i32
  weft_kernel.prefetch %a : i32
}
