// DEFINE: %{schedule} = weft-opt %s --weft-expand-elements --weft-split-folds=target=%t --weft-fuse=target=%t --weft-schedule=target=%t | FileCheck %s --check-prefixes
// RUN: echo '{"profile": "nvidia"}' > %t
// RUN: %{schedule} CHECK,TEAM,MATRIX,SPLIT,INLINED

// Each figure below changes the choice that it bears on.
// RUN: echo '{"profile": "nvidia", "machine": {"shared_latency": 1e6}}' > %t
// RUN: %{schedule} CHECK,ALONE
// RUN: echo '{"profile": "nvidia", "machine": {"registers_per_thread": 48}}' > %t
// RUN: %{schedule} CHECK,THREADS
// RUN: echo '{"profile": "nvidia", "machine": {"dispatch_ns": 1e6}}' > %t
// RUN: %{schedule} CHECK,WHOLE
// RUN: echo '{"profile": "nvidia", "machine": {"dispatch_ns": 1, "memory_bytes_per_cycle": 1e4}}' > %t
// RUN: %{schedule} CHECK,STORED

func.func @sum(%x: tensor<1x4096xf32>) -> tensor<1xf32> {
  %y = weft.reduce sum %x axes [1] : tensor<1x4096xf32> -> tensor<1xf32>
  return %y : tensor<1xf32>
}
// CHECK-LABEL: @sum
// TEAM: team = 256
// ALONE: thread_tiles<threads = 128, tile = [1], unroll = [16]>

func.func @product(%a: tensor<512x512xf16>) -> tensor<512x512xf16> {
  %y = weft.matmul %a, %a : tensor<512x512xf16>, tensor<512x512xf16> -> tensor<512x512xf16>
  return %y : tensor<512x512xf16>
}
// CHECK-LABEL: @product
// MATRIX: matrix_tiles
// THREADS: thread_tiles

func.func @deep(%a: tensor<48x16384xf16>, %b: tensor<16384x64xf16>) -> tensor<48x64xf16> {
  %y = weft.matmul %a, %b : tensor<48x16384xf16>, tensor<16384x64xf16> -> tensor<48x64xf16>
  return %y : tensor<48x64xf16>
}
// CHECK-LABEL: @deep
// SPLIT: tensor<16x48x64xf32>
// WHOLE-NOT: x48x64xf32>

func.func @repeated(%row: tensor<1x256xf32>, %x: tensor<256x256xf32>) -> tensor<256x256xf32> {
  %t = weft.tanh %row : tensor<1x256xf32>
  %y = weft.add %t, %x : tensor<1x256xf32>, tensor<256x256xf32> -> tensor<256x256xf32>
  return %y : tensor<256x256xf32>
}
// CHECK-LABEL: @repeated
// INLINED: weft.kernel
// INLINED-NOT: weft.kernel
// STORED-COUNT-2: weft.kernel
