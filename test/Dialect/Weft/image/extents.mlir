// RUN: weft-opt %s --split-input-file --verify-diagnostics --weft-infer-shapes | FileCheck %s

#h = #weft.dim<"h" from 1 to 40000>
#w = #weft.dim<"w" from 1 to 64>
!image = tensor<?x?xui8, #weft.shape<#h, #w>>
!turned = tensor<?x?xui8, #weft.shape<#w, #h>>

// CHECK-LABEL: @same_shape
// CHECK-SAME: expects b to have the shape of a
func.func @same_shape(%a: !image, %b: !turned) -> !image {
  %0 = weft.absdiff %a, %b : !image, !turned -> !image
  return %0 : !image
}

// CHECK-LABEL: @any_size_has_a_border
// CHECK-NOT: weft.requires
// CHECK: return
func.func @any_size_has_a_border(%x: !image) -> !image {
  %0 = weft.dilate %x size [7, 7] border reflect101 : !image
  return %0 : !image
}

// CHECK-LABEL: @limit_within_the_bounds
// CHECK-SAME: 32000 at_least #h, {{.*}}a height and width of at most 32000
func.func @limit_within_the_bounds(%x: !image, %m: tensor<2x3xf32>) -> !turned {
  %0 = weft.warp %x, %m size [#w, #h] : !image, tensor<2x3xf32> -> !turned
  return %0 : !turned
}

// -----

#h = #weft.dim<"h" from 1 to 100000>
!image = tensor<1x?x1x1xf32, #weft.shape<1, #h, 1, 1>>
!twice = tensor<1x?x1x1xf32, #weft.shape<1, #h * 2, 1, 1>>
!longer = tensor<1x?x1x1xf32, #weft.shape<1, #h + 1, 1, 1>>

// CHECK-LABEL: @constant_ratio
// CHECK-NOT: weft.requires
// CHECK: return
func.func @constant_ratio(%x: !image) -> !twice {
  %0 = weft.resize %x size [#h * 2, 1] : !image -> !twice
  return %0 : !twice
}

// CHECK-LABEL: @ratio_that_varies
// CHECK-SAME: below 2^30
func.func @ratio_that_varies(%x: !image) -> !longer {
  %0 = weft.resize %x size [#h + 1, 1] : !image -> !longer
  return %0 : !longer
}

// -----

#h = #weft.dim<"h" from 2 to 64>
!y = tensor<?x4x1xui8, #weft.shape<#h, 4, 1>>
!up = tensor<?x2x1xui8, #weft.shape<(#h + 1) floordiv 2, 2, 1>>
!down = tensor<?x2x1xui8, #weft.shape<#h floordiv 2, 2, 1>>
!rgb = tensor<?x4x3xui8, #weft.shape<#h, 4, 3>>

// CHECK-LABEL: @half_rounded_up
// CHECK-NOT: weft.requires
// CHECK: return
func.func @half_rounded_up(%y: !y, %u: !up) -> !rgb {
  %0 = weft.yuv_to_rgb %y, %u, %u : !y, !up, !up -> !rgb
  return %0 : !rgb
}

// CHECK-LABEL: @half_of_an_even_height
// CHECK-SAME: whole or half
func.func @half_of_an_even_height(%y: !y, %u: !down) -> !rgb {
  %0 = weft.yuv_to_rgb %y, %u, %u : !y, !down, !down -> !rgb
  return %0 : !rgb
}

// -----

#c = #weft.dim<"c" from 1 to 4>
!image = tensor<2x2x?xui8, #weft.shape<2, 2, #c>>

func.func @channels(%x: !image) {
  // expected-error @+1 {{expects a fixed extent on axis 2 of src, got c}}
  %0 = weft.rgb_to_yuv %x : !image -> !image
  return
}

// -----

#r = #weft.dim<"r" from 2 to 3>
!matrix = tensor<?x3xf32, #weft.shape<#r, 3>>

func.func @kind_of_warp(%x: tensor<4x4xui8>, %m: !matrix) {
  // expected-error @+1 {{expects a fixed extent on axis 0 of matrix, got r}}
  %0 = weft.warp %x, %m size [4, 4] : tensor<4x4xui8>, !matrix -> tensor<4x4xui8>
  return
}
