// RUN: weft-opt %s --weft-expand-elements --weft-fuse | FileCheck %s

!t = tensor<64xf32>

// The sum could be the epilogue of the negation, but the loop lies between them. The loop
// overwrites its operands, so it gets copies of an input and of what is read again.
// CHECK-LABEL: func.func @main
// CHECK: weft.kernel
// CHECK: weft.compute "copy"
// CHECK: weft.while @step
// CHECK: weft.kernel{{.*}} a loop, a branch or an append lies between them
// CHECK: weft.compute "add"
func.func @main(%go: tensor<i1>, %x: !t) -> (!t, !t) {
  %0 = weft.neg %x : !t
  %1:2 = weft.while @step(%go, %0) max_steps 3 : (tensor<i1>, !t) -> (tensor<i1>, !t)
  %2 = weft.add %0, %1#1 : !t, !t -> !t
  return %0, %2 : !t, !t
}

// A body fuses as a program does.
// CHECK-LABEL: func.func private @step
// CHECK: weft.compute "exp"
// CHECK-NOT: weft.kernel
// CHECK: weft.compute "neg"
func.func private @step(%go: tensor<i1>, %x: !t) -> (tensor<i1>, !t) attributes {weft.body} {
  %0 = weft.exp %x : !t
  %1 = weft.neg %0 : !t
  return %go, %1 : tensor<i1>, !t
}
