// RUN: weft-compile %s -o %t.weft
// RUN: weft-state-client %t.weft | FileCheck %s
// RUN: sed 's/feeds = 0/feeds = 1/' %s > %t.mlir
// RUN: not weft-compile %t.mlir -o %t.weft 2>&1 | FileCheck %s --check-prefix=TYPE

// Reverses the state, which could not be done in place, and adds the input.
func.func @main(%sum: tensor<3xi32> {weft.name = "sum"}, %step: tensor<i32> {weft.name = "step"})
    -> (tensor<3xi32> {weft.feeds = 0, weft.initial = dense<[1, 2, 3]> : tensor<3xi32>}) {
  %reversed = weft.slice %sum start [2] size [3] step [-1] : tensor<3xi32> -> tensor<3xi32>
  %next = weft.add %reversed, %step : tensor<3xi32>, tensor<i32> -> tensor<3xi32>
  return %next : tensor<3xi32>
}

// CHECK:      1 input, 0 outputs, 1 state 'sum'
// CHECK-NEXT: own: 33 32 31
// CHECK-NEXT: reset: 1 2 3
// CHECK-NEXT: made: 310 210 110
// CHECK-NEXT: borrowed: 330 230 130 400
// CHECK-NEXT: refused: state 'sum' cannot share a buffer with 'step'
// CHECK-NEXT: refused: the program has no state 1
// CHECK-NEXT: refused: 'sum' needs a buffer of 12 bytes, got 4

// TYPE: output 0 is a 'tensor<3xi32>' and cannot feed input 1, a 'tensor<i32>'
