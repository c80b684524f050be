// RUN: rm -rf %t && mkdir %t
// RUN: weft-compile %s --target baseline -o %t/fused.weft

// The same input gives the same bytes, from a pipe too.
// RUN: weft-compile - --target baseline -o - < %s | cmp - %t/fused.weft

// RUN: weft-compile %s --target baseline --emit spirv | FileCheck %s --check-prefix=FUSED
// FUSED-COUNT-1: spirv.module
// FUSED-NOT: spirv.module

// RUN: weft-compile %s --target baseline --no-fuse --emit spirv \
// RUN:   | FileCheck %s --check-prefix=APART
// APART-COUNT-2: spirv.module

// With no device the target is baseline, unless a device was asked for.
// RUN: env VK_DRIVER_FILES=%t/none.json VK_ICD_FILENAMES=%t/none.json \
// RUN:   weft-compile %s -o %t/default.weft 2>&1 | FileCheck %s --check-prefix=DEFAULT
// RUN: cmp %t/default.weft %t/fused.weft
// DEFAULT: weft-compile: compiled for baseline: {{.+}}
// RUN: env VK_DRIVER_FILES=%t/none.json VK_ICD_FILENAMES=%t/none.json \
// RUN:   not weft-compile %s --device 0 -o %t/device.weft

func.func @main(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = weft.exp %x : tensor<8x8xf32>
  %1 = weft.tanh %0 : tensor<8x8xf32>
  return %1 : tensor<8x8xf32>
}
