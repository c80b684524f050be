// RUN: weft-opt %s --weft-expand-elements --weft-fuse | weft-opt | FileCheck %s
// RUN: weft-opt %s --weft-expand-elements --weft-fuse=across-operators=false | FileCheck %s --check-prefix=APART

// CHECK-LABEL: @two_maps_example
// CHECK: weft.kernel
// CHECK: weft.compute "neg"
// CHECK: weft.compute "abs" at
func.func @two_maps_example(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = weft.neg %x : tensor<8xf32>
  %1 = weft.abs %0 : tensor<8xf32>
  return %1 : tensor<8xf32>
}

!t = tensor<8x8xf32>

func.func @prologue_and_epilogue(%a: !t, %b: !t) -> !t {
  %0 = weft.relu %a : !t
  %1 = weft.matmul %0, %b : !t, !t -> !t
  %2 = weft.add %1, %a : !t, !t -> !t
  %3 = weft.transpose %2 permutation [1, 0] : !t -> !t
  return %3 : !t
}
// CHECK-LABEL: @prologue_and_epilogue
// CHECK: weft.kernel
// CHECK: weft.compute "relu" :
// CHECK: weft.compute "matmul" at
// CHECK: weft.compute "add" at
// CHECK: weft.compute "transpose" at
// CHECK-NOT: weft.kernel

// APART-LABEL: @prologue_and_epilogue
// APART-COUNT-4: weft.kernel

func.func @several_results(%a: !t) -> (!t, !t) {
  %0 = weft.matmul %a, %a : !t, !t -> !t
  %1 = weft.sigmoid %0 : !t
  %2 = weft.mul %0, %1 : !t, !t -> !t
  return %0, %2 : !t, !t
}
// CHECK-LABEL: @several_results
// CHECK: :2 = weft.kernel
// CHECK-NOT: weft.kernel

func.func @reads_two_elements_of_a_sum(%a: !t) -> !t {
  %0 = weft.matmul %a, %a : !t, !t -> !t
  %1 = weft.transpose %0 permutation [1, 0] : !t -> !t
  %2 = weft.add %0, %1 : !t, !t -> !t
  return %2 : !t
}
// CHECK-LABEL: @reads_two_elements_of_a_sum
// CHECK-COUNT-2: weft.kernel
// CHECK-NOT: weft.kernel

// The baseline target binds four buffers.
func.func @bindings(%a: !t, %b: !t, %c: !t, %d: !t) -> !t {
  %0 = weft.add %a, %b : !t, !t -> !t
  %1 = weft.add %0, %c : !t, !t -> !t
  %2 = weft.add %1, %d : !t, !t -> !t
  return %2 : !t
}
// CHECK-LABEL: @bindings
// CHECK: %[[SUM:.*]] = weft.kernel(%arg0, %arg1, %arg2)
// CHECK: weft.kernel(%[[SUM]], %arg3)
