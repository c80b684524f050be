// Doubles a number until it is at least 1000, and logs the result in a state that grows.
!flag = tensor<i1>
!number = tensor<i32>
func.func @main(%x: !number, %length: !number, %log: tensor<100xi32>)
    -> (!number, !number {weft.feeds = 1}, tensor<100xi32> {weft.feeds = 2, weft.length = 1}) {
  %go = weft.constant dense<true> : !flag
  %last:2 = weft.while @step(%go, %x) : (!flag, !number) -> (!flag, !number)
  %row = weft.reshape %last#1 shape [1] : !number -> tensor<1xi32>
  %longer = weft.append %row to %log at %length : tensor<1xi32>, tensor<100xi32>, !number
  %one = weft.constant dense<1> : !number
  %next = weft.add %length, %one : !number, !number -> !number
  return %last#1, %next, %longer : !number, !number, tensor<100xi32>
}

func.func private @step(%go: !flag, %x: !number) -> (!flag, !number) attributes {weft.body} {
  %limit = weft.constant dense<1000> : !number
  %twice = weft.add %x, %x : !number, !number -> !number
  %again = weft.compare less %twice, %limit : !number, !number -> !flag
  return %again, %twice : !flag, !number
}
