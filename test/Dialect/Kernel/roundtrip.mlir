// RUN: weft-opt %s | weft-opt | FileCheck %s
// RUN: weft-opt %s --mlir-print-op-generic | weft-opt | FileCheck %s

// CHECK: !accumulator = !weft_kernel.fragment<accumulator, 16 x 8 x f32>
!a = !weft_kernel.fragment<lhs, 16 x 32 x f16>
!b = !weft_kernel.fragment<rhs, 32 x 8 x f16>
!c = !weft_kernel.fragment<accumulator, 16 x 8 x f32>

// CHECK: weft_kernel.func @all grid [6, 1, 1] threads 64 subgroup_size 32 {
weft_kernel.func @all grid [6, 1, 1] threads 64 subgroup_size 32 {
  // CHECK-NEXT: %lane = weft_kernel.id lane
  // CHECK-NEXT: %buffer0 = weft_kernel.buffer 0 read_only
  // CHECK-NEXT: %shared = weft_kernel.shared 128 x vector<4xi32>
  %i = weft_kernel.id lane
  %in = weft_kernel.buffer 0 read_only
  %panel = weft_kernel.shared 128 x vector<4xi32>
  // CHECK-NEXT: weft_kernel.tiles [2, 3] of [16, 8] hoist 16 {
  weft_kernel.tiles [2, 3] of [16, 8] hoist 16 {
  ^bb0(%row: i32, %column: i32):
    // CHECK: weft_kernel.fetch : vector<4xi32> {
    // CHECK-NEXT: weft_kernel.load pinned %buffer0[%tile] : vector<4xi32>
    %fetched = weft_kernel.fetch : vector<4xi32> {
      %v = weft_kernel.load pinned %in[%row] : vector<4xi32>
      weft_kernel.yield %v : vector<4xi32>
    }
    // CHECK: weft_kernel.atomic umin %lane, %shared[%lane]
    // CHECK-NEXT: weft_kernel.barrier subgroup
    weft_kernel.store %fetched, %panel[%i] : vector<4xi32>
    weft_kernel.atomic umin %i, %panel[%i]
    weft_kernel.barrier subgroup
    // CHECK: weft_kernel.fragment_load %buffer0[%lane] stride 4 column_major : !rhs
    // CHECK: weft_kernel.mma {{.*}} : !lhs, !rhs -> !accumulator
    %a = weft_kernel.fragment_load %panel[%i] stride 5 : !a
    %b = weft_kernel.fragment_load %in[%i] stride 4 column_major : !b
    %zero = weft_kernel.fragment_zero : !c
    %sum = weft_kernel.mma %a, %b, %zero : !a, !b -> !c
    // CHECK: weft_kernel.prefetch {{.*}} in last_step : !rhs
    weft_kernel.prefetch %b in last_step : !b
    %rounded = weft_kernel.fragment_map %sum : (!c) -> !c {
    ^bb0(%x: f32):
      %y = weft_kernel.round_to_half %x
      weft_kernel.yield %y : f32
    }
    // CHECK: weft_kernel.fragment_store {{.*}}, %shared[%lane] stride 3 : !accumulator
    weft_kernel.fragment_store %rounded, %panel[%i] stride 3 : !c
  }
}

// CHECK: weft_kernel.func @lanes_and_counters {{.*}} attributes {lane_layouts = [{operand = "f16"}]} {
weft_kernel.func @lanes_and_counters grid [1, 1, 1] threads 64 subgroup_size 64
    attributes {lane_layouts = [{operand = "f16"}]} {
  // CHECK: weft_kernel.buffer 0 coherent
  // CHECK-NEXT: %[[RUNS:.*]] = weft_kernel.poll %buffer0[%lane]
  // CHECK-NEXT: weft_kernel.acquire
  %i = weft_kernel.id lane
  %counters = weft_kernel.buffer 0 coherent
  %runs = weft_kernel.poll %counters[%i]
  weft_kernel.acquire
  // CHECK: weft_kernel.fragment_join %[[RUNS]], %lane : i32, i32 to !rhs
  // CHECK: weft_kernel.fragment_split %{{.*}} : !accumulator to f32, f32
  %b = weft_kernel.fragment_join %runs, %i : i32, i32 to !b
  %zero = weft_kernel.fragment_zero : !c
  %sums:2 = weft_kernel.fragment_split %zero : !c to f32, f32
  // CHECK: weft_kernel.release %lane, %buffer0[%lane] by %true
  %leads = arith.constant true
  weft_kernel.release %i, %counters[%i] by %leads
}
