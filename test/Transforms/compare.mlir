// The tool that the other tests rely on notices a wrong rewrite.
// RUN: weft-test-compare %s 0 < %s
// RUN: sed 's/weft[.]relu/weft.abs/' %s | not weft-test-compare %s 1e-2 2>&1 | FileCheck %s
// RUN: sed 's/weft[.]relu/weft.sqrt/' %s | not weft-test-compare %s 1e+2 2>&1 | FileCheck %s

// CHECK: result 0 has relative error
func.func @main(%x: tensor<16xf32>) -> tensor<16xf32> {
  %0 = weft.relu %x : tensor<16xf32>
  return %0 : tensor<16xf32>
}
