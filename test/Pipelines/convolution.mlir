// The manual's page on the architecture follows this convolution.

// RUN: rm -rf %t && weft-opt %s --weft-to-spirv=target=%S/Inputs/small.json --mlir-print-ir-after-all --mlir-print-ir-module-scope --mlir-disable-threading --mlir-print-ir-tree-dir=%t -o %t.spirv
// RUN: cat %t/*/*/*weft-fuse.mlir | FileCheck %s --check-prefix=FUSED
// RUN: cat %t/*/*convert-element-to-kernel.mlir | FileCheck %s --check-prefix=TILES
// RUN: cat %t/*/*/*weft-pipeline-loops.mlir | FileCheck %s --check-prefix=PIPELINED
// RUN: FileCheck %s --check-prefix=SPIRV < %t.spirv

// What any pass prints parses back, and the rest of the pipeline takes it.
// RUN: find %t -name '*.mlir' | xargs -n 1 weft-opt -o %t.again
// RUN: cat %t/*/*weft-enforce-limits.mlir | weft-opt --convert-kernel-to-spirv | FileCheck %s --check-prefix=SPIRV

func.func @main(%image: tensor<1x56x56x64xf16>, %filter: tensor<32x3x3x64xf16>) -> tensor<1x28x28x32xf16> {
  %sums = weft.conv2d %image, %filter stride [2, 2] pad [1, 1, 1, 1]
      : tensor<1x56x56x64xf16>, tensor<32x3x3x64xf16> -> tensor<1x28x28x32xf16>
  %result = weft.relu %sums : tensor<1x28x28x32xf16>
  return %result : tensor<1x28x28x32xf16>
}

// FUSED: weft.kernel is #weft.contraction<batch = [], m = [1, 2], n = [3]>
// FUSED-NOT: weft.kernel

// TILES: weft_kernel.shared
// TILES: weft_kernel.tiles
// TILES: scf.for
// TILES: weft_kernel.fetch
// TILES: weft_kernel.barrier workgroup
// TILES: weft_kernel.mma
// TILES: weft_kernel.barrier workgroup

// PIPELINED-NOT: weft_kernel.fetch
// PIPELINED: weft_kernel.barrier workgroup
// PIPELINED: weft_kernel.load %buffer0
// PIPELINED: weft_kernel.mma

// SPIRV: spirv.KHR.CooperativeMatrixMulAdd
