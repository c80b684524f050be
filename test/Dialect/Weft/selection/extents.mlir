// RUN: weft-opt %s --split-input-file --verify-diagnostics --weft-infer-shapes | FileCheck %s

#n = #weft.dim<"n" from 1 to 100>
#m = #weft.dim<"m" from 1 to 100>
!values = tensor<?xf32, #weft.shape<#n>>
!order = tensor<?xi32, #weft.shape<#n>>
!others = tensor<?xi32, #weft.shape<#m>>

// CHECK-LABEL: @whole_sort
// CHECK-NOT: weft.requires
// CHECK: return
func.func @whole_sort(%x: !values) -> !order {
  %0 = weft.arg_sort %x axis 0 count -1 : !values -> !order
  return %0 : !order
}

// CHECK-LABEL: @top_k
// CHECK-SAME: #n at_least 5, {{.*}}as many elements as its count
func.func @top_k(%x: !values) -> tensor<5xi32> {
  %0 = weft.arg_sort %x axis 0 count 5 : !values -> tensor<5xi32>
  return %0 : tensor<5xi32>
}

// CHECK-LABEL: @scatter
// CHECK-SAME: indices of the updates' shape
func.func @scatter(%x: tensor<8xf32>, %i: !others, %u: !values) -> tensor<8xf32> {
  %0 = weft.scatter %x, %i, %u axis 0 : tensor<8xf32>, !others, !values -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// -----

#n = #weft.dim<"n" from 1 to 4>
!values = tensor<?xf32, #weft.shape<#n>>

func.func @never_enough(%x: !values) {
  // expected-error @+1 {{expects a count from 0 to n, got 5}}
  %0 = weft.arg_sort %x axis 0 count 5 : !values -> tensor<5xi32>
  return
}
