// RUN: weft-opt %s --weft-apply-float-controls | FileCheck %s --check-prefixes=CHECK,GPU
// RUN: weft-opt %s --weft-apply-float-controls='target={{"name":"cpu","kind":"software"}}' | FileCheck %s --check-prefixes=CHECK,SOFTWARE

// A NaN fails the comparison, and so is kept.
// CHECK-LABEL: @relu_example
// CHECK: %[[X:.*]] = arith.bitcast
// CHECK: %[[IS_LOW:.*]] = arith.cmpf oge, %cst, %[[X]]
// CHECK: arith.select %[[IS_LOW]], %cst, %[[X]]
weft_kernel.func @relu_example grid [1, 1, 1] threads 32 {
  %zero = arith.constant 0.0 : f32
  %i = weft_kernel.id thread
  %x = arith.bitcast %i : i32 to f32
  %y = arith.maximumf %x, %zero : f32
}

// CHECK-LABEL: @two_unknowns
// CHECK: math.isnan
// CHECK: %[[ROOT:.*]] = math.sqrt
// CHECK: arith.select %{{.*}}, %cst{{.*}}, %[[ROOT]]
weft_kernel.func @two_unknowns grid [1, 1, 1] threads 32 {
  %i = weft_kernel.id thread
  %x, %y = weft_kernel.unpack_halves %i
  %least = arith.minimumf %x, %y : f32
  %root = math.sqrt %least : f32
}

// CHECK-LABEL: @zeros
// SOFTWARE: arith.ori %{{.*}}, %group_z
// GPU-NOT: arith.ori
// CHECK: %[[HIDDEN:.*]] = arith.bitcast %group_z
// CHECK: arith.mulf %{{.*}}, %[[HIDDEN]]
weft_kernel.func @zeros grid [1, 1, 1] threads 32 {
  %zero = arith.constant 0.0 : f32
  %i = weft_kernel.id thread
  %x = arith.uitofp %i : i32 to f32
  %y = arith.mulf %x, %zero : f32
}
