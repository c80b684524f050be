// RUN: weft-opt %s --split-input-file --verify-diagnostics

#h = #weft.dim<"h" from 2 to 64>
func.func @never_equal(%a: tensor<?xf32, #weft.shape<#h>>, %b: tensor<?xf32, #weft.shape<#h + 1>>) {
  // expected-error @+1 {{expects shapes that broadcast, got [h] and [h + 1]}}
  %0 = weft.add %a, %b : tensor<?xf32, #weft.shape<#h>>, tensor<?xf32, #weft.shape<#h + 1>> -> tensor<?xf32>
  return
}

// -----

#h = #weft.dim<"h" from 2 to 64>
func.func @wrong_expression(%x: tensor<?xf32, #weft.shape<#h>>) {
  // expected-error @+1 {{expects result type}}
  %0 = weft.pad %x before [1] after [1] : tensor<?xf32, #weft.shape<#h>> -> tensor<?xf32, #weft.shape<#h + 1>>
  return
}

// -----

#h = #weft.dim<"h" from 2 to 64>
func.func @constant_for_an_extent_that_varies(%x: tensor<?x2xf32, #weft.shape<#h, 2>>) {
  // expected-error @+1 {{expects result type}}
  %0 = weft.transpose %x permutation [1, 0] : tensor<?x2xf32, #weft.shape<#h, 2>> -> tensor<?x2xf32>
  return
}

// -----

#h = #weft.dim<"h" from 2 to 64>
func.func @never_filled(%x: tensor<?xf32, #weft.shape<#h>>) {
  // expected-error @+1 {{expects extents from 1 to 2147483647, got [h - 64]}}
  %0 = weft.reshape %x shape [#h - 64] : tensor<?xf32, #weft.shape<#h>> -> tensor<?xf32>
  return
}

// -----

#h = #weft.dim<"h" from 2 to 64>
func.func @slice_c3(%x: tensor<?xf32, #weft.shape<#h>>) {
  // expected-error @+1 {{expects indices within axis 0 (extent h), got h - 2 to -1}}
  %0 = weft.slice %x start [#h - 2] size [#h] step [-1] : tensor<?xf32, #weft.shape<#h>> -> tensor<?xf32>
  return
}

// -----

#h = #weft.dim<"h" from 2 to 64>
func.func @filter_varies(%x: tensor<1x64x4x1xf32>, %w: tensor<1x?x1x1xf32, #weft.shape<1, #h, 1, 1>>) {
  // expected-error @+1 {{expects a fixed extent on axis 1 of filter, got h}}
  %0 = weft.conv2d %x, %w : tensor<1x64x4x1xf32>, tensor<1x?x1x1xf32, #weft.shape<1, #h, 1, 1>> -> tensor<1x?x4x1xf32>
  return
}

// -----

#h = #weft.dim<"h" from 2 to 64>
func.func @channels_vary(%x: tensor<1x?x4x4xf32, #weft.shape<1, #h, 4, 4>>, %w: tensor<1x1x1x4xf32>) {
  // expected-error @+1 {{expects a fixed extent on axis 1 of input, got h}}
  %0 = weft.conv2d %x, %w input_layout NCHW : tensor<1x?x4x4xf32, #weft.shape<1, #h, 4, 4>>, tensor<1x1x1x4xf32> -> tensor<1x1x4x4xf32>
  return
}

// -----

func.func @range_c1() {
  // expected-error @+1 {{expects extents from 0 to 2147483647, got [-1]}}
  %0 = weft.range start [0] size [-1] step 1 : tensor<0xi32>
  return
}

// -----

func.func @range_c2() {
  // expected-error @+1 {{expects elements that fit an i32, got 3 from 2147483646 in steps of 1}}
  %0 = weft.range start [2147483646] size [3] step 1 : tensor<3xi32>
  return
}
