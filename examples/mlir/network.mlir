// Two convolutions, written channels first, with an acme operator between them.

!image = tensor<1x2x2x2xf32>
!filter = tensor<2x1x1x2xf32>

func.func @main(%image: !image) -> !image {
  %filter = weft.constant dense<[[[[1.0, 1.0]]], [[[1.0, -1.0]]]]> : !filter
  %first = weft.conv2d %image, %filter input_layout NCHW : !image, !filter -> !image
  %soft = acme.softsign %first : !image
  %second = weft.conv2d %soft, %filter input_layout NCHW : !image, !filter -> !image
  return %second : !image
}
