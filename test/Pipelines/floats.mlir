// RUN: weft-opt %s --split-input-file --weft-to-spirv | FileCheck %s

// A driver may not rearrange floats, so the product is contracted here.
// CHECK-LABEL: @contracted
// CHECK-NOT: spirv.FMul
// CHECK: %[[SUM:.*]] = spirv.GL.Fma {{.*}} {no_contraction}
// CHECK: spirv.FSub %[[SUM]], {{.*}} {no_contraction}
// CHECK: spirv.ExecutionMode @main "SignedZeroInfNanPreserve", 32
func.func @contracted(%x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = weft.mul %x, %y : tensor<f32>, tensor<f32> -> tensor<f32>
  %1 = weft.add %0, %y : tensor<f32>, tensor<f32> -> tensor<f32>
  %2 = weft.sub %1, %x : tensor<f32>, tensor<f32> -> tensor<f32>
  return %2 : tensor<f32>
}

// -----

// CHECK-LABEL: @read_twice
// CHECK-NOT: spirv.GL.Fma
// CHECK: %[[PRODUCT:.*]] = spirv.FMul
// CHECK: spirv.FSub %[[PRODUCT]], %[[PRODUCT]]
func.func @read_twice(%x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = weft.mul %x, %y : tensor<f32>, tensor<f32> -> tensor<f32>
  %1 = weft.sub %0, %0 : tensor<f32>, tensor<f32> -> tensor<f32>
  return %1 : tensor<f32>
}

// -----

// CHECK-LABEL: @integers
// CHECK-NOT: SignedZeroInfNanPreserve
func.func @integers(%x: tensor<i32>) -> tensor<i32> {
  %0 = weft.relu %x : tensor<i32>
  return %0 : tensor<i32>
}
