// RUN: weft-opt %s --verify-roundtrip -o /dev/null

// The verifier compares each result's type with the one that the rule gives.

#h = #weft.dim<"h" from 1 to 64>
#w = #weft.dim<"w" from 1 to 64>
#m = #weft.dim<"m" from 32 to 64 multiple 32>
!h = tensor<?xf32, #weft.shape<#h>>
!w = tensor<?xf32, #weft.shape<#w>>
!hw = tensor<?x?xf32, #weft.shape<#h, #w>>
!image = tensor<1x?x?x4xf32, #weft.shape<1, #h, #w, 4>>

func.func @broadcasting(%h: !h, %w: !w, %column: tensor<?x1xf32, #weft.shape<#h, 1>>, %five: tensor<5xf32>) {
  %0 = weft.add %column, %w : tensor<?x1xf32, #weft.shape<#h, 1>>, !w -> !hw
  %1 = weft.add %h, %five : !h, tensor<5xf32> -> tensor<5xf32>
  %2 = weft.add %h, %w : !h, !w -> !h
  %3 = weft.add %w, %h : !w, !h -> !h
  return
}

func.func @views(%x: !hw, %h: !h, %w: !w, %i: tensor<?xi32, #weft.shape<#m>>) {
  %0 = weft.reshape %x shape [#h * #w] : !hw -> tensor<?xf32, #weft.shape<#h * #w>>
  %1 = weft.transpose %x permutation [1, 0] : !hw -> tensor<?x?xf32, #weft.shape<#w, #h>>
  %2 = weft.slice %h start [#h - 1] size [#h ceildiv 2] step [-2] : !h -> tensor<?xf32, #weft.shape<(#h + 1) floordiv 2>>
  %3 = weft.pad %h before [0] after [#h ceildiv 8 * 8 - #h] : !h -> tensor<?xf32, #weft.shape<#h ceildiv 8 * 8>>
  %4 = weft.concat %h, %w, %h axis 0 : !h, !w, !h -> tensor<?xf32, #weft.shape<#h * 2 + #w>>
  %5 = weft.gather %x, %i axis 0 : !hw, tensor<?xi32, #weft.shape<#m>> -> tensor<?x?xf32, #weft.shape<#m, #w>>
  %6 = weft.broadcast %w shape [#h, #w] : !w -> !hw
  %7 = weft.range start [#w] size [#h] step -3 : tensor<?xi32, #weft.shape<#h>>
  return
}

func.func @reductions(%x: !hw, %y: tensor<?x?xf32, #weft.shape<#w, #m>>) {
  %0 = weft.matmul %x, %y : !hw, tensor<?x?xf32, #weft.shape<#w, #m>> -> tensor<?x?xf32, #weft.shape<#h, #m>>
  %1 = weft.reduce mean %x axes [0] : !hw -> !w
  %2 = weft.reduce max %x axes [0, 1] : !hw -> tensor<f32>
  return
}

func.func @windows(%x: !image, %aligned: tensor<1x?x?x4xf32, #weft.shape<1, #m, #m, 4>>, %filter: tensor<8x3x3x4xf32>) {
  %0 = weft.conv2d %x, %filter stride [2, 1] pad [1, 1, 0, 0]
     : !image, tensor<8x3x3x4xf32> -> tensor<1x?x?x8xf32, #weft.shape<1, #h ceildiv 2, #w - 2, 8>>
  %1 = weft.conv2d %aligned, %filter stride [2, 2] pad [0, 1, 0, 1]
     : tensor<1x?x?x4xf32, #weft.shape<1, #m, #m, 4>>, tensor<8x3x3x4xf32> -> tensor<1x?x?x8xf32, #weft.shape<1, #m floordiv 2, #m floordiv 2, 8>>
  %2 = weft.pool2d max %x size [3, 2] stride [2, 2] size_rounding ceil_inside
     : !image -> tensor<1x?x?x4xf32, #weft.shape<1, #h floordiv 2, #w ceildiv 2, 4>>
  %3 = weft.conv_transpose %x, %filter stride [2, 1] dilation [1, 1] pad [1, 0, 0, 0]
     : !image, tensor<8x3x3x4xf32> -> tensor<1x?x?x8xf32, #weft.shape<1, #h * 2, #w + 2, 8>>
  return
}

// Until --weft-infer-shapes has run, a `?` needs no expression.
func.func @open(%x: tensor<?x?xf32>, %h: !h, %five: tensor<5xf32>) {
  %0 = weft.add %x, %five : tensor<?x?xf32>, tensor<5xf32> -> tensor<?x5xf32>
  %1 = weft.softmax %0 axis 1 : tensor<?x5xf32>
  %2 = weft.add %h, %h : !h, !h -> tensor<?xf32>
  %3 = weft.add %h, %five : !h, tensor<5xf32> -> tensor<?xf32>
  return
}
