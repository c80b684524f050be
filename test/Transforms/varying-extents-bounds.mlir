// What must hold at every size is judged at the bounds, not at the typical size.

// RUN: weft-opt %s --weft-simplify=f16 --weft-lower-checks | FileCheck %s

#few = #weft.dim<"few" from 1 to 64 typical 8>
#many = #weft.dim<"many" from 1 to 16384 typical 8>
#h = #weft.dim<"h" from 1 to 1080>
!few = tensor<?x2xf32, #weft.shape<#few, 2>>
!many = tensor<?x2xf32, #weft.shape<#many, 2>>
!w = tensor<2x2xf32>
!sum = tensor<1x2xf32>
!image = tensor<?x20xui8, #weft.shape<#h, 20>>
!any = tensor<?x?xui8>

// CHECK-LABEL: @short_sum(
// CHECK: weft.reduce sum {{.*}} -> tensor<1x2xf16>
func.func @short_sum(%x: !few) -> !sum {
  %w = weft.constant dense<0.5> : !w
  %0 = weft.matmul %x, %w : !few, !w -> !few
  %1 = weft.reduce sum %0 axes [0] keep_dims true : !few -> !sum
  %2 = weft.matmul %1, %w : !sum, !w -> !sum
  return %2 : !sum
}

// CHECK-LABEL: @long_sum(
// CHECK: weft.matmul {{.*}} -> tensor<?x2xf16
// CHECK: weft.reduce sum {{.*}} -> tensor<1x2xf32>
func.func @long_sum(%x: !many) -> !sum {
  %w = weft.constant dense<0.5> : !w
  %0 = weft.matmul %x, %w : !many, !w -> !many
  %1 = weft.reduce sum %0 axes [0] keep_dims true : !many -> !sum
  %2 = weft.matmul %1, %w : !sum, !w -> !sum
  return %2 : !sum
}

// CHECK-LABEL: @valid_regions(
// CHECK-SAME: weft.valid_region = #weft.shape<1, #h - 1, 1, 19>
// CHECK-SAME: weft.valid_region = #weft.shape<1, (#h + 1) floordiv 2 - 1, 1, 19>
// CHECK-SAME: weft.valid_region = #weft.shape<0, 1, 4, #h * 2 - 4, 4, 36, 0, 1>
func.func @valid_regions(%x: !image) -> (!image, !any, tensor<1x?x40x1xui8>) {
  %0 = weft.dilate %x border undefined : !image
  %1 = weft.slice %0 start [0, 0] size [#h ceildiv 2, 20] step [2, 1] : !image -> !any
  %2 = weft.reshape %0 shape [1, #h, 20, 1] : !image -> tensor<1x?x20x1xui8>
  %3 = weft.resize %2 size [2 * #h, 40] : tensor<1x?x20x1xui8> -> tensor<1x?x40x1xui8>
  return %0, %1, %3 : !image, !any, tensor<1x?x40x1xui8>
}

// An image of one row has no valid row for the border to repeat.
// CHECK-LABEL: @nothing_to_repeat(
// CHECK-SAME: weft.valid_region = #weft.shape<1, #h, 0, 20>
func.func @nothing_to_repeat(%x: !image) -> !any {
  %0 = weft.dilate %x size [2, 1] border undefined : !image
  %1 = weft.pad %0 before [0, 0] after [3, 0] border replicate : !image -> !any
  return %1 : !any
}

// CHECK-LABEL: @index_always_inside(
// CHECK-NOT: weft.compute
func.func @index_always_inside(%x: !few) -> tensor<?xi32> {
  %0 = weft.range start [0] size [#few] step 1 : tensor<?xi32>
  %1 = weft.check_index %0 min 0 max 63 : tensor<?xi32>
  return %1 : tensor<?xi32>
}

// CHECK-LABEL: @index_sometimes_outside(
// CHECK: weft.compute "check_index"
func.func @index_sometimes_outside(%x: !many) -> tensor<?xi32> {
  %0 = weft.range start [0] size [#many] step 1 : tensor<?xi32>
  %1 = weft.check_index %0 min 0 max 63 : tensor<?xi32>
  return %1 : tensor<?xi32>
}
