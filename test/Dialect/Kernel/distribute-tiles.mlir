// RUN: weft-opt %s --weft-distribute-tiles | FileCheck %s --implicit-check-not=weft_kernel.tiles

// CHECK-LABEL: @rows_and_columns_example
// CHECK-NOT: scf.if
// CHECK: %[[ROW:.*]] = arith.shrui %group_x, %c2_i32
// CHECK: %[[COLUMN:.*]] = arith.andi %group_x, %c3_i32
// CHECK: weft_kernel.store %[[ROW]], %buffer0[%[[COLUMN]]]
weft_kernel.func @rows_and_columns_example grid [12, 1, 1] threads 32 {
  %out = weft_kernel.buffer 0
  weft_kernel.tiles [3, 4] of [16, 16] {
  ^bb0(%row: i32, %column: i32):
    weft_kernel.store %row, %out[%column] : i32
  }
}

// CHECK-LABEL: @spare_workgroup
// CHECK: arith.muli %group_y, %c35001_i32
// CHECK: %[[EXISTS:.*]] = arith.cmpi ult, %{{.*}}, %c70001_i32
// CHECK: scf.if %[[EXISTS]]
// CHECK: weft_kernel.store
weft_kernel.func @spare_workgroup grid [35001, 2, 1] threads 32 {
  %out = weft_kernel.buffer 0
  weft_kernel.tiles [70001] of [1] {
  ^bb0(%tile: i32):
    weft_kernel.store %tile, %out[%tile] : i32
  }
}
