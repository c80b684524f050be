func.func @main(%image: tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32> {
  %filter = weft.constant dense<0.5> : tensor<1x3x3x1xf32>
  %sums = weft.conv2d %image, %filter pad [2, 0, 2, 0]
      : tensor<1x2x2x1xf32>, tensor<1x3x3x1xf32> -> tensor<1x2x2x1xf32>
  %soft = acme.softsign %sums : tensor<1x2x2x1xf32>
  return %soft : tensor<1x2x2x1xf32>
}
