// RUN: weft-opt %s --weft-expand-elements --weft-fuse --weft-schedule=target=nvidia | weft-opt | FileCheck %s --check-prefixes=CHECK,UNITS
// RUN: weft-opt %s --weft-expand-elements --weft-fuse --weft-schedule | FileCheck %s --check-prefixes=CHECK,PLAIN

func.func @map_example(%x: tensor<1080x1920xf16>) -> tensor<1080x1920xf16> {
  %y = weft.neg %x : tensor<1080x1920xf16>
  return %y : tensor<1080x1920xf16>
}
// CHECK-LABEL: @map_example
// CHECK: thread_tiles<threads = 128, tile = [{{[0-9]+}}, {{8|16}}]>

func.func @large(%a: tensor<2048x2048xf16>) -> tensor<2048x2048xf16> {
  %y = weft.matmul %a, %a : tensor<2048x2048xf16>, tensor<2048x2048xf16> -> tensor<2048x2048xf16>
  return %y : tensor<2048x2048xf16>
}
// CHECK-LABEL: @large
// UNITS: matrix_tiles<fragment = [16, 16, 16], {{.*}} subgroups = [{{[0-9]+, [0-9]+}}, 1]
// PLAIN: thread_tiles<threads = 128, tile = [{{[48], [48]}}]

// Too few tiles to fill the device, so the depth is split.
func.func @deep(%a: tensor<48x4096xf16>, %b: tensor<4096x64xf16>) -> tensor<48x64xf16> {
  %y = weft.matmul %a, %b : tensor<48x4096xf16>, tensor<4096x64xf16> -> tensor<48x64xf16>
  return %y : tensor<48x64xf16>
}
// CHECK-LABEL: @deep
// UNITS: subgroups = [1, 1, {{4|8|16}}]
// PLAIN: team =

func.func @floats_stay_off_the_matrix_units(%a: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %y = weft.matmul %a, %a : tensor<64x64xf32>, tensor<64x64xf32> -> tensor<64x64xf32>
  return %y : tensor<64x64xf32>
}
// CHECK-LABEL: @floats_stay_off_the_matrix_units
// CHECK: thread_tiles
