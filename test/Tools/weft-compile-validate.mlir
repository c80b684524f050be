// REQUIRES: spirv-val
// RUN: weft-compile %s --target baseline --validate
// RUN: weft-compile %s --target baseline --validate -o %t.weft
// RUN: weft-compile %t.weft --validate
// RUN: weft-compile %s --target nvidia --validate --emit spirv | FileCheck %s
// CHECK: spirv.module

func.func @main(%x: tensor<64x64xf16>, %y: tensor<64x64xf16>) -> tensor<64x64xf16> {
  %0 = "weft.matmul"(%x, %y) : (tensor<64x64xf16>, tensor<64x64xf16>) -> tensor<64x64xf16>
  return %0 : tensor<64x64xf16>
}
