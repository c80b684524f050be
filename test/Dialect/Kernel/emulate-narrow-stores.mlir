// RUN: weft-opt %s --weft-emulate-narrow-stores --weft-eliminate-dead-code | FileCheck %s --check-prefixes=CHECK,WORDS
// RUN: weft-opt %s --weft-emulate-narrow-stores=target=nvidia | FileCheck %s --check-prefixes=CHECK,BYTES

// CHECK-LABEL: @byte_example
// WORDS: %[[WORD:.*]] = arith.shrui %thread, %c2_i32
// WORDS: weft_kernel.atomic and %{{.*}}, %buffer0[%[[WORD]]]
// WORDS: weft_kernel.atomic or %{{.*}}, %buffer0[%[[WORD]]]
// BYTES: weft_kernel.store {{.*}} : i8
weft_kernel.func @byte_example grid [1, 1, 1] threads 32 {
  %i = weft_kernel.id thread
  %out = weft_kernel.buffer 0
  %byte = arith.trunci %i : i32 to i8
  weft_kernel.store %byte, %out[%i] : i8
}

// CHECK-LABEL: @shared_memory_has_only_words
// CHECK: arith.shrui %thread, %c1_i32
// CHECK-COUNT-2: weft_kernel.atomic
weft_kernel.func @shared_memory_has_only_words grid [1, 1, 1] threads 32 {
  %i = weft_kernel.id thread
  %s = weft_kernel.shared 16 x i32
  %half = arith.trunci %i : i32 to i16
  weft_kernel.store %half, %s[%i] : i16
}
