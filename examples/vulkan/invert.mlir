func.func @main(%image: tensor<2x3x4xui8>) -> tensor<2x3x4xui8> {
  %mask = weft.constant dense<[255, 255, 255, 0]> : tensor<4xui8>
  %inverted = weft.bitwise_xor %image, %mask : tensor<2x3x4xui8>, tensor<4xui8> -> tensor<2x3x4xui8>
  return %inverted : tensor<2x3x4xui8>
}
