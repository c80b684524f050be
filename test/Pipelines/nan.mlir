// RUN: weft-opt %s --weft-to-spirv | FileCheck %s --implicit-check-not=FUnordNotEqual

// A driver may fold `x != x` to false, but must compare the bits.

// CHECK-DAG: spirv.Constant 2139095040 : i32
// CHECK-DAG: spirv.ULessThan
func.func @main(%x: tensor<4xf32>) -> tensor<4xi1> {
  %nan = weft.compare not_equal %x, %x : tensor<4xf32>, tensor<4xf32> -> tensor<4xi1>
  return %nan : tensor<4xi1>
}
