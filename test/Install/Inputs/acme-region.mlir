!image = tensor<4x6xf32>

func.func @main(%image: !image) -> !image {
  %dilated = weft.dilate %image border undefined : !image
  %soft = acme.softsign %dilated : !image
  return %soft : !image
}
