// RUN: weft-opt %s --weft-expand-elements | FileCheck %s

#h = #weft.dim<"h" from 1 to 100>
!image = tensor<1x?x?x3xui8, #weft.shape<1, #h, #h, 3>>
!twice = tensor<1x?x?x3xui8, #weft.shape<1, #h * 2, #h * 2, 3>>
!values = tensor<?xf32, #weft.shape<#h>>
!order = tensor<?xi32, #weft.shape<#h>>

// A ratio that is the same at every size costs no arithmetic on extents.
// CHECK-LABEL: @doubling
// CHECK-NOT: weft.symbol
// CHECK: return
func.func @doubling(%x: !image) -> !twice {
  %0 = weft.resize %x size [#h * 2, #h * 2] : !image -> !twice
  return %0 : !twice
}

// The result's size alone decides how wide the sums are.
// CHECK-LABEL: @to_a_fixed_size
// CHECK-NOT: i64
// CHECK: return
func.func @to_a_fixed_size(%x: !image) -> tensor<1x640x640x3xui8> {
  %0 = weft.resize %x size [640, 640] : !image -> tensor<1x640x640x3xui8>
  return %0 : tensor<1x640x640x3xui8>
}

// The stages are those of the bound, and their memory follows the length.
// CHECK-LABEL: @sort
// CHECK: weft.compute : tensor<?x?xi64, #weft.shape<(#h + 31) floordiv 32, min(#h, 32)>>
// CHECK: weft.compute : tensor<?x?xi64, #weft.shape<(#h + 63) floordiv 64, min(#h, 64)>>
// CHECK: weft.compute : tensor<1x?xi64, #weft.shape<1, #h>>
// CHECK: weft.compute "arg_sort"
func.func @sort(%x: !values) -> !order {
  %0 = weft.arg_sort %x axis 0 count -1 : !values -> !order
  return %0 : !order
}
