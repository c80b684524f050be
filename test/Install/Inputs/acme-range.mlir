!x = tensor<2x2xf32>

func.func @main(%x: !x) -> !x {
  %weights = weft.constant dense<0.5> : !x
  %gain = weft.constant dense<1.0e6> : !x
  %huge = weft.mul %x, %gain : !x, !x -> !x
  %soft = acme.softsign %huge : !x
  %sums = weft.matmul %soft, %weights : !x, !x -> !x
  return %sums : !x
}
