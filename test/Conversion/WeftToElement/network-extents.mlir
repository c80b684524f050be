// RUN: weft-opt %s --weft-expand-elements | FileCheck %s

#h = #weft.dim<"h" from 1 to 64>
#w = #weft.dim<"w" from 1 to 64>
#long = #weft.dim<"long" from 1 to 1048576 typical 8>
!h = tensor<?xf32, #weft.shape<#h>>
!w = tensor<?xf32, #weft.shape<#w>>

// CHECK-LABEL: @concat(
// CHECK: %[[H:.*]] = weft.symbol [#h]
// CHECK: %[[SECOND:.*]] = weft.read %arg1[%i0 - symbol(%[[H]])] else
// CHECK: weft.read %arg0[%i0] else %[[SECOND]]
func.func @concat(%a: !h, %b: !w) -> tensor<?xf32, #weft.shape<#h + #w>> {
  %0 = weft.concat %a, %b axis 0 : !h, !w -> tensor<?xf32, #weft.shape<#h + #w>>
  return %0 : tensor<?xf32, #weft.shape<#h + #w>>
}

// The loop's length is the constant, whichever operand has it.
// CHECK-LABEL: @matmul(
// CHECK: weft.reduction [8]
func.func @matmul(%a: tensor<?x?xf32, #weft.shape<#h, #w>>, %b: tensor<8x4xf32>) -> tensor<?x4xf32, #weft.shape<#h, 4>> {
  %0 = weft.matmul %a, %b : tensor<?x?xf32, #weft.shape<#h, #w>>, tensor<8x4xf32> -> tensor<?x4xf32, #weft.shape<#h, 4>>
  return %0 : tensor<?x4xf32, #weft.shape<#h, 4>>
}

// CHECK-LABEL: @short_mean(
// CHECK-NEXT: weft.compute "reduce"
// CHECK: %[[SUM:.*]] = weft.reduction [#h]
// CHECK: %[[COUNT:.*]] = arith.sitofp
// CHECK: arith.divf %[[SUM]], %[[COUNT]]
func.func @short_mean(%x: !h) -> tensor<f32> {
  %0 = weft.reduce mean %x axes [0] : !h -> tensor<f32>
  return %0 : tensor<f32>
}

// A sum that may be long has two stages, however short it typically is.
// CHECK-LABEL: @long_sum(
// CHECK: weft.reduction [min(#long, 4096)]
// CHECK: weft.read %{{.*}}[%i0 * 4096 + %k0] else
// CHECK: weft.reduction [(#long + 4095) floordiv 4096]
func.func @long_sum(%x: tensor<?xf32, #weft.shape<#long>>) -> tensor<f32> {
  %0 = weft.reduce sum %x axes [0] : tensor<?xf32, #weft.shape<#long>> -> tensor<f32>
  return %0 : tensor<f32>
}

// No stage is ever empty.
// CHECK-LABEL: @scan(
// CHECK-NEXT: weft.compute : tensor<?xf32, #weft.shape<(#h + 15) floordiv 16>>
// CHECK: weft.read %arg0[%i0 * 16 + %k0] clamp
func.func @scan(%x: !h) -> !h {
  %0 = weft.cumsum %x axis 0 : !h
  return %0 : !h
}
