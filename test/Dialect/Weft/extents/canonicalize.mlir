// RUN: weft-opt %s --canonicalize | FileCheck %s

#h = #weft.dim<"h" from 1 to 64>
#w = #weft.dim<"w" from 1 to 64>
!h = tensor<?xf32, #weft.shape<#h>>
!hw = tensor<?x?xf32, #weft.shape<#h, #w>>
!image = tensor<1x?x?x4xf32, #weft.shape<1, #h, #w, 4>>

// CHECK-LABEL: @identities(
// CHECK-NEXT: return %arg0
func.func @identities(%x: !hw) -> !hw {
  %0 = weft.reshape %x shape [#h * #w] : !hw -> tensor<?xf32, #weft.shape<#h * #w>>
  %1 = weft.reshape %0 shape [#h, #w] : tensor<?xf32, #weft.shape<#h * #w>> -> !hw
  %2 = weft.slice %1 start [0, 0] size [#h, #w] step [1, 1] : !hw -> !hw
  %3 = weft.broadcast %2 shape [#h, #w] : !hw -> !hw
  return %3 : !hw
}

// Equal types say nothing while their extents are open.
// CHECK-LABEL: @open(
// CHECK-COUNT-4: = weft.{{pad|slice|mul|transpose}}
func.func @open(%x: tensor<?xf32>) -> tensor<?xf32> {
  %ones = weft.constant dense<1.0> : tensor<5xf32>
  %0 = weft.pad %x before [1] after [0] : tensor<?xf32> -> tensor<?xf32>
  %1 = weft.slice %0 start [0] size [1] step [1] : tensor<?xf32> -> tensor<?xf32>
  %2 = weft.mul %1, %ones : tensor<?xf32>, tensor<5xf32> -> tensor<?xf32>
  %3 = weft.transpose %2 permutation [0] : tensor<?xf32> -> tensor<?xf32>
  return %3 : tensor<?xf32>
}

// An extent that varies does not stretch, even where it must be 1.
// CHECK-LABEL: @stretch_of_one(
// CHECK-COUNT-2: weft.broadcast
func.func @stretch_of_one(%x: !h) -> tensor<5xf32> {
  %0 = weft.broadcast %x shape [1] : !h -> tensor<1xf32>
  %1 = weft.broadcast %0 shape [5] : tensor<1xf32> -> tensor<5xf32>
  return %1 : tensor<5xf32>
}

// CHECK-LABEL: @unit_axes(
// CHECK-NEXT: weft.reshape %arg0 shape [#h, 1, #w, 4]
// CHECK-NEXT: weft.transpose %arg0
func.func @unit_axes(%x: !image) -> (tensor<?x1x?x4xf32, #weft.shape<#h, 1, #w, 4>>, tensor<1x?x?x4xf32, #weft.shape<1, #w, #h, 4>>) {
  %0 = weft.transpose %x permutation [1, 0, 2, 3] : !image -> tensor<?x1x?x4xf32, #weft.shape<#h, 1, #w, 4>>
  %1 = weft.transpose %x permutation [0, 2, 1, 3] : !image -> tensor<1x?x?x4xf32, #weft.shape<1, #w, #h, 4>>
  return %0, %1 : tensor<?x1x?x4xf32, #weft.shape<#h, 1, #w, 4>>, tensor<1x?x?x4xf32, #weft.shape<1, #w, #h, 4>>
}

// Only constant padding can be a convolution's own.
// CHECK-LABEL: @padding(
// CHECK-NEXT: weft.pad %arg0 before [0, 0, 0, 0] after [0, #w, 0, 0]
// CHECK-NEXT: weft.conv2d {{.*}} pad [1, 1, 1, 1]
func.func @padding(%x: !image, %filter: tensor<4x3x3x4xf32>) -> tensor<1x?x?x4xf32, #weft.shape<1, #h + #w, #w, 4>> {
  %0 = weft.pad %x before [0, 0, 0, 0] after [0, #w, 0, 0] : !image -> tensor<1x?x?x4xf32, #weft.shape<1, #h + #w, #w, 4>>
  %1 = weft.pad %0 before [0, 1, 1, 0] after [0, 1, 1, 0]
     : tensor<1x?x?x4xf32, #weft.shape<1, #h + #w, #w, 4>> -> tensor<1x?x?x4xf32, #weft.shape<1, #h + #w + 2, #w + 2, 4>>
  %2 = weft.conv2d %1, %filter
     : tensor<1x?x?x4xf32, #weft.shape<1, #h + #w + 2, #w + 2, 4>>, tensor<4x3x3x4xf32> -> tensor<1x?x?x4xf32, #weft.shape<1, #h + #w, #w, 4>>
  return %2 : tensor<1x?x?x4xf32, #weft.shape<1, #h + #w, #w, 4>>
}

// CHECK-LABEL: @phases(
// CHECK-NOT: weft.conv_transpose
// CHECK: weft.conv2d
// CHECK-NOT: weft.conv_transpose
func.func @phases(%x: !image) -> tensor<1x?x?x2xf32, #weft.shape<1, #h * 2 - 1, #w * 4 - 1, 2>> {
  %filter = weft.constant dense<0.5> : tensor<2x3x3x4xf32>
  %0 = weft.conv_transpose %x, %filter stride [2, 4] dilation [1, 1] pad [1, 1, 0, 0]
     : !image, tensor<2x3x3x4xf32> -> tensor<1x?x?x2xf32, #weft.shape<1, #h * 2 - 1, #w * 4 - 1, 2>>
  return %0 : tensor<1x?x?x2xf32, #weft.shape<1, #h * 2 - 1, #w * 4 - 1, 2>>
}
