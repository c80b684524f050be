// RUN: weft-opt %s --weft-eliminate-dead-code | FileCheck %s
// RUN: weft-opt %s --cse | FileCheck %s --check-prefix=CSE

// CHECK-LABEL: @chain_example
// CHECK-NOT: weft_kernel.{{load|buffer}}
// CHECK: weft_kernel.barrier
weft_kernel.func @chain_example grid [1, 1, 1] threads 32 {
  %i = weft_kernel.id thread
  %in = weft_kernel.buffer 0 read_only
  %word = weft_kernel.load %in[%i] : i32
  %low, %high = weft_kernel.unpack_halves %word
  weft_kernel.barrier workgroup
}

// A barrier may change shared memory, but nothing changes a read-only buffer.
// CSE-LABEL: @effects
// CSE-COUNT-2: weft_kernel.shared
// CSE: weft_kernel.load %buffer0
// CSE-NEXT: weft_kernel.load %shared
// CSE-NEXT: weft_kernel.barrier
// CSE-NEXT: weft_kernel.load %shared
// CHECK-LABEL: @effects
weft_kernel.func @effects grid [1, 1, 1] threads 32 {
  %i = weft_kernel.id thread
  %in = weft_kernel.buffer 0 read_only
  %s = weft_kernel.shared 32 x i32
  %t = weft_kernel.shared 32 x i32
  %a = weft_kernel.load %in[%i] : i32
  %b = weft_kernel.load %s[%i] : i32
  weft_kernel.barrier workgroup
  %c = weft_kernel.load %in[%i] : i32
  %d = weft_kernel.load %s[%i] : i32
  weft_kernel.store %a, %t[%b] : i32
  weft_kernel.store %c, %t[%d] : i32
}
