// RUN: weft-opt %s --weft-combine-masks | FileCheck %s

// CHECK-LABEL: @erosion_example
// CHECK: arith.andi
// CHECK-NOT: arith.minsi
weft_kernel.func @erosion_example grid [1, 1, 1] threads 32 {
  %c0 = arith.constant 0 : i32
  %c255 = arith.constant 255 : i32
  %i = weft_kernel.id thread
  %p = arith.cmpi ult, %i, %c255 : i32
  %q = arith.cmpi ne, %i, %c0 : i32
  %a = arith.select %p, %c255, %c0 : i32
  %b = arith.select %q, %c255, %c0 : i32
  %least = arith.minsi %a, %b : i32
}

// CHECK-LABEL: @two_levels
// CHECK: arith.maxsi
weft_kernel.func @two_levels grid [1, 1, 1] threads 32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %i = weft_kernel.id thread
  %p = arith.cmpi ne, %i, %c0 : i32
  %a = arith.select %p, %c1, %c0 : i32
  %b = arith.select %p, %c2, %c0 : i32
  %most = arith.maxsi %a, %b : i32
}
