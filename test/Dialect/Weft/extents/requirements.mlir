// RUN: weft-opt %s --weft-infer-shapes | FileCheck %s

#h = #weft.dim<"h" from 1 to 64>
#w = #weft.dim<"w" from 1 to 64>
#long = #weft.dim<"long" from 1 to 2000000000>
#count = #weft.dim<"count" from 0 to 64>
!h = tensor<?xf32, #weft.shape<#h>>
!w = tensor<?xf32, #weft.shape<#w>>
!image = tensor<1x?x?x4xf32, #weft.shape<1, #h, #w, 4>>
!any = tensor<?xf32>
!any_image = tensor<1x?x?x4xf32>

// CHECK-LABEL: @all_proved(
// CHECK-NOT: weft.requires
func.func @all_proved(%x: !image, %h: !h, %filter: tensor<4x3x3x4xf32>) {
  %0 = weft.conv2d %x, %filter stride [2, 2] pad [1, 1, 1, 1] : !image, tensor<4x3x3x4xf32> -> !any_image
  %1 = weft.pool2d avg %0 size [3, 3] stride [2, 2] pad [1, 1, 1, 1] : !any_image -> !any_image
  %2 = weft.pool2d max %1 size [2, 2] stride [2, 2] size_rounding ceil : !any_image -> !any_image
  %3 = weft.slice %h start [#h - 1] size [#h ceildiv 2] step [-2] : !h -> !any
  %4 = weft.pad %h before [#h - 1] after [0] border reflect101 : !h -> !any
  return
}

// A slice without indices may start anywhere.
// CHECK-LABEL: @tail_of_nothing(
// CHECK-SAME: <max(-max(#count - 1, 0), #count - max(#count - 1, 0) - 1) at_least 0,
func.func @tail_of_nothing(%x: tensor<64xf32>, %n: tensor<i32>) -> (tensor<i32> {weft.count = #count}) {
  %0 = weft.slice %x start [0] size [#count] step [1] : tensor<64xf32> -> !any
  %1 = weft.slice %0 start [1] size [max(#count - 1, 0)] step [1] : !any -> !any
  return %n : tensor<i32>
}

// CHECK-LABEL: @equalities(
// CHECK-SAME: <#h equals #w, "{{[^"]*}} expects equal extents, since one that varies does not broadcast">
// CHECK-SAME: <(#w floordiv 2) * 2 equals #w, "{{[^"]*}} expects a shape with as many elements as the input">
func.func @equalities(%h: !h, %w: !w) {
  %0 = weft.add %h, %w : !h, !w -> !any
  %1 = weft.reshape %w shape [#w floordiv 2, 2] : !w -> tensor<?x2xf32>
  return
}

// CHECK-LABEL: @views(
// CHECK-SAME: <#h at_least 5, "{{[^"]*}} expects indices within axis 0">
// CHECK-SAME: <#w - 1 at_least 1, "{{[^"]*}} expects an extent from 1 to 2147483647 on axis 0">
// CHECK-SAME: <#w at_least 4, "{{[^"]*}} expects axis 0 to be long enough for its reflect101 border">
// CHECK-SAME: expects elements that fit an i32">
func.func @views(%h: !h, %w: !w) {
  %0 = weft.slice %h start [0] size [3] step [2] : !h -> tensor<3xf32>
  %1 = weft.slice %w start [1] size [#w - 1] step [1] : !w -> !any
  %2 = weft.pad %w before [3] after [0] border reflect101 : !w -> !any
  %3 = weft.range start [0] size [#long] step 2 : tensor<?xi32>
  return
}

// Taps 3 apart straddle fewer than 3 rows.
// CHECK-LABEL: @windows(
// CHECK-SAME: expects a window within the padded width">
// CHECK-SAME: expects a real pixel in every window">
func.func @windows(%x: !image) {
  %0 = weft.pool2d max %x size [2, 2] dilation [3, 1] pad [1, 3, 0, 0] : !image -> !any_image
  return
}

// CHECK-LABEL: @generous_bounds(
// CHECK-SAME: expects at most 2^40 elements">
func.func @generous_bounds(%x: tensor<?xf32, #weft.shape<#long>>) {
  %0 = weft.broadcast %x shape [#long, #long] : tensor<?xf32, #weft.shape<#long>> -> tensor<?x?xf32>
  return
}
