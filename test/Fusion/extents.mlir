// RUN: weft-opt %s --weft-expand-elements --weft-fuse --split-input-file | weft-opt --split-input-file | FileCheck %s

#h = #weft.dim<"h" from 1 to 1088 typical 64>
#w = #weft.dim<"w" from 1 to 1920 typical 64>
!image = tensor<1x?x?x8xf32, #weft.shape<1, #h, #w, 8>>
!rows = tensor<?x8xf32, #weft.shape<#h * #w, 8>>

// A reshape by extents that vary still pairs elements one to one.
// CHECK-LABEL: @epilogue_through_reshape
// CHECK: weft.compute "conv2d"
// CHECK-NOT: weft.kernel
// CHECK: weft.compute "relu" at #{{.*}} with [#w]
func.func @epilogue_through_reshape(%x: !image, %filter: tensor<8x1x1x8xf32>) -> !rows {
  %0 = weft.conv2d %x, %filter : !image, tensor<8x1x1x8xf32> -> !image
  %1 = weft.reshape %0 shape [#h * #w, 8] : !image -> !rows
  %2 = weft.relu %1 : !rows
  return %2 : !rows
}

// -----

#n = #weft.dim<"n" from 0 to 64 typical 8>

// The quotient would be the sum's epilogue, if the sum did not give its count.
// CHECK-LABEL: @count_comes_first
// CHECK: %[[COUNT:.*]] = weft.kernel
// CHECK: weft.compute "reduce"
// CHECK: weft.kernel({{.*}}%[[COUNT]]
// CHECK-SAME: no epilogue
// CHECK: weft.symbol [#n]
func.func @count_comes_first(%x: tensor<64xi32>) -> (tensor<i32>, tensor<i32> {weft.count = #n}) {
  %n = weft.range start [#n] size [1] step 1 : tensor<1xi32>
  %count = weft.reduce sum %x axes [0] : tensor<64xi32> -> tensor<i32>
  %scalar = weft.reshape %n shape [] : tensor<1xi32> -> tensor<i32>
  %0 = weft.div %count, %scalar : tensor<i32>, tensor<i32> -> tensor<i32>
  return %0, %count : tensor<i32>, tensor<i32>
}
