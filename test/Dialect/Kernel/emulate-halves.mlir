// RUN: weft-opt %s --weft-emulate-halves | FileCheck %s --implicit-check-not=round_to_half --check-prefixes=CHECK,PLAIN
// RUN: weft-opt %s --weft-emulate-halves=target=nvidia | FileCheck %s --implicit-check-not=round_to_half --check-prefixes=CHECK,NEAREST

// CHECK-LABEL: @round_example
// CHECK: %[[PUSHED:.*]] = arith.addf %cst{{.*}}, %[[PUSHER:[0-9]+]] : f32
// CHECK: arith.subf %[[PUSHED]], %[[PUSHER]] : f32
weft_kernel.func @round_example grid [1, 1, 1] threads 1 {
  %x = arith.constant 0.1 : f32
  %y = weft_kernel.round_to_half %x
}

// CHECK-LABEL: @pack
// PLAIN-COUNT-2: arith.subf
// PLAIN: weft_kernel.pack_halves exact
// NEAREST-NOT: arith.subf
// NEAREST: weft_kernel.pack_halves %cst, %cst
weft_kernel.func @pack grid [1, 1, 1] threads 1 {
  %x = arith.constant 0.1 : f32
  %word = weft_kernel.pack_halves %x, %x
}
