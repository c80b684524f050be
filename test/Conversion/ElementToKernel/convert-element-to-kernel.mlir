// RUN: weft-opt %s --weft-expand-elements --weft-fuse=target=nvidia --weft-schedule=target=nvidia --convert-element-to-kernel=target=nvidia --weft-eliminate-dead-code --split-input-file | FileCheck %s

// CHECK-LABEL: @negate_example
// CHECK: weft.dispatch @neg_0(%arg0) groups [2, 1, 1]
// CHECK: weft_kernel.tiles [2] of [128, 1]
// CHECK: weft_kernel.load %buffer0
// CHECK: arith.negf
// CHECK: weft_kernel.store {{.*}} %buffer1
func.func @negate_example(%x: tensor<256xf32>) -> tensor<256xf32> {
  %y = weft.neg %x : tensor<256xf32>
  return %y : tensor<256xf32>
}

// -----

// CHECK-LABEL: @row_sums
// CHECK: weft_kernel.shuffle_xor
// CHECK: weft_kernel.store {{.*}} %shared
// CHECK-NEXT: weft_kernel.barrier workgroup
func.func @row_sums(%x: tensor<2x4096xf32>) -> tensor<2x4096xf32> {
  %y = weft.softmax %x axis 1 : tensor<2x4096xf32>
  return %y : tensor<2x4096xf32>
}

// -----

// CHECK-LABEL: @attention
// CHECK: scf.for
// CHECK-NEXT: weft_kernel.fetch
// CHECK: weft_kernel.mma
// CHECK: math.exp
// CHECK: weft_kernel.fragment_scale
// CHECK: weft_kernel.mma
// CHECK: #weft_kernel.pipeline<depth = 1, past_end = true, early = true>
func.func @attention(%q: tensor<512x32xf16>, %k: tensor<32x512xf16>, %v: tensor<512x32xf16>) -> tensor<512x32xf16> {
  %s = weft.matmul %q, %k : tensor<512x32xf16>, tensor<32x512xf16> -> tensor<512x512xf16>
  %p = weft.softmax %s axis 1 : tensor<512x512xf16>
  %y = weft.matmul %p, %v : tensor<512x512xf16>, tensor<512x32xf16> -> tensor<512x32xf16>
  return %y : tensor<512x32xf16>
}
