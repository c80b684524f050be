// RUN: weft-opt %s --weft-form-dots=target=nvidia --weft-eliminate-dead-code | FileCheck %s
// RUN: weft-opt %s --weft-form-dots=target=baseline | FileCheck %s --check-prefix=PLAIN --implicit-check-not=weft_kernel.dot

// The factors are 1, 2, 0 and 0.
// CHECK-LABEL: @taps_example
// CHECK-NOT: arith.andi
// CHECK: weft_kernel.dot unsigned %c513_i32
// PLAIN: @taps_example
weft_kernel.func @taps_example grid [1, 1, 1] threads 32 {
  %c2 = arith.constant 2 : i32
  %c8 = arith.constant 8 : i32
  %c255 = arith.constant 255 : i32
  %pixels = weft_kernel.buffer 0
  %i = weft_kernel.id thread
  %word = weft_kernel.load %pixels[%i] : i32
  %first = arith.andi %word, %c255 : i32
  %shifted = arith.shrui %word, %c8 : i32
  %second = arith.andi %shifted, %c255 : i32
  %twice = arith.muli %second, %c2 : i32
  %sum = arith.addi %first, %twice : i32
  weft_kernel.store %sum, %pixels[%i] : i32
}

// CHECK-LABEL: @difference
// CHECK: %[[DOT:.*]] = weft_kernel.dot mixed %c255_i32
// CHECK-NEXT: arith.addi %[[DOT]], %thread
weft_kernel.func @difference grid [1, 1, 1] threads 32 {
  %c255 = arith.constant 255 : i32
  %pixels = weft_kernel.buffer 0
  %i = weft_kernel.id thread
  %word = weft_kernel.load %pixels[%i] : i32
  %byte = arith.andi %word, %c255 : i32
  %rest = arith.subi %i, %byte : i32
  weft_kernel.store %rest, %pixels[%i] : i32
}

// CHECK-LABEL: @factor_past_a_byte
// CHECK-NOT: weft_kernel.dot
weft_kernel.func @factor_past_a_byte grid [1, 1, 1] threads 32 {
  %c255 = arith.constant 255 : i32
  %pixels = weft_kernel.buffer 0
  %i = weft_kernel.id thread
  %word = weft_kernel.load %pixels[%i] : i32
  %byte = arith.andi %word, %c255 : i32
  %scaled = arith.muli %byte, %c255 : i32
  %rest = arith.subi %i, %scaled : i32
  weft_kernel.store %rest, %pixels[%i] : i32
}
