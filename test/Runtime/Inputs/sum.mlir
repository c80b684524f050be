// y = (a + w) + b. Unfused, it has weights, an arena and a barrier.
func.func @sum(%a: tensor<2x3xf32> {weft.name = "a"}, %b: tensor<2x3xf32> {weft.name = "b=1"})
    -> (tensor<2x3xf32> {weft.name = "y"}) {
  %w = weft.constant dense<[[0.5, 0.25, 0.5], [0.25, 0.5, 0.25]]> : tensor<2x3xf32>
  %t = "weft.add"(%a, %w) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %y = "weft.add"(%t, %b) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}
