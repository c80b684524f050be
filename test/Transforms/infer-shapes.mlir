// RUN: weft-opt %s --weft-infer-shapes -o %t
// RUN: FileCheck %s < %t
// RUN: weft-opt %t --weft-infer-shapes | FileCheck %s

#h = #weft.dim<"h" from 1 to 64>
#w = #weft.dim<"w" from 1 to 64>
!h = tensor<?xf32, #weft.shape<#h>>
!w = tensor<?xf32, #weft.shape<#w>>

// CHECK-DAG: #image_1 = #weft.dim<"image_1" from 1 to 65536 typical 256>
// CHECK-DAG: #input_0_0 = #weft.dim<"input_0_0" from 1 to 65536 typical 1>

// CHECK-LABEL: @pool_example(
// CHECK-SAME: -> tensor<1x?x4x3xf32, #weft.shape<1, #image_1 - 2, 4, 3>>
// CHECK-SAME: #weft.requirement<#image_1 - 2 at_least 1, "node 'blur': 'weft.pool2d' op expects
// CHECK-NEXT: weft.pool2d
// CHECK-NEXT: weft.relu {{.*}} : tensor<1x?x4x3xf32, #weft.shape<1, #image_1 - 2, 4, 3>>
func.func @pool_example(%x: tensor<1x?x6x3xf32> {weft.name = "image"}) -> tensor<1x?x4x3xf32> {
  %0 = weft.pool2d avg %x size [3, 3] : tensor<1x?x6x3xf32> -> tensor<1x?x4x3xf32> loc("blur")
  %1 = weft.relu %0 : tensor<1x?x4x3xf32>
  return %1 : tensor<1x?x4x3xf32>
}

// CHECK-LABEL: @batch(
// CHECK-SAME: -> tensor<?x2x2x3xf32, #weft.shape<#input_0_0, 2, 2, 3>> {
func.func @batch(%x: tensor<?x2x2x3xf32>) -> tensor<?x2x2x3xf32> {
  return %x : tensor<?x2x2x3xf32>
}

// A relation is listed once, also for an operator whose result is unused.
// CHECK-LABEL: @listed_once(
// CHECK-SAME: weft.requires = [#weft.requirement<#h at_least 2, "from the front end">,
// CHECK-SAME: #weft.requirement<#h equals #w, "line [[@LINE+3]]: 'weft.add' op {{[^"]*}}">]
func.func @listed_once(%a: !h, %b: !w) -> tensor<?xf32>
    attributes {weft.requires = [#weft.requirement<#h at_least 2, "from the front end">]} {
  %0 = weft.add %a, %b : !h, !w -> tensor<?xf32>
  %1 = weft.mul %b, %a : !w, !h -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// An extent that is written as a number is required to be that.
// CHECK-LABEL: @written_result(
// CHECK-SAME: #weft.requirement<#x_0 equals 4, "{{.*}} op expects the result's shape to be as written">
func.func @written_result(%x: tensor<?x2xf32> {weft.name = "x"}) -> tensor<2x4xf32> {
  %0 = weft.transpose %x permutation [1, 0] : tensor<?x2xf32> -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: @fixed(
// CHECK-SAME: -> tensor<2x4xf32> {
func.func @fixed(%x: tensor<4x2xf32>) -> tensor<?x?xf32> {
  %0 = weft.transpose %x permutation [1, 0] : tensor<4x2xf32> -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}
