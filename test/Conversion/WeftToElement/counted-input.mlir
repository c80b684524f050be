// RUN: weft-opt %s --weft-simplify | FileCheck %s
// RUN: weft-opt %s --weft-to-spirv --verify-diagnostics

#n = #weft.dim<"n" from 0 to 8>
!counted = tensor<?xf32, #weft.shape<#n>>

// Such a graph can be added to one that has the count, but is no program.
// CHECK: @counted_input
// expected-error @+1 {{expected the dimensions of input 0 to be at least 1}}
func.func @counted_input(%x: !counted) -> !counted {
  return %x : !counted
}
