// RUN: weft-test-interpret < %s | FileCheck %s

// Expected values are worked by hand, following NumPy's definitions.

func.func @main() -> (
    tensor<2x2x2xi16>, tensor<2x2xi16>, tensor<2x2x2xi16>, tensor<2x4xi16>, tensor<2x2x2xi16>,
    tensor<3x4xi16>, tensor<2x6xi16>, tensor<2x7xi16>) {
  %x = weft.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi16>
  %cube = weft.constant dense<[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]> : tensor<2x2x2xi16>
  %column = weft.constant dense<[[7], [8]]> : tensor<2x1xi16>
  %indices = weft.constant dense<[[-1, 0], [9, -9]]> : tensor<2x2xi32>
  // CHECK: [ 1 5 2 6 3 7 4 8 ]
  %0 = weft.transpose %cube permutation [1, 2, 0] : tensor<2x2x2xi16> -> tensor<2x2x2xi16>
  // CHECK-NEXT: [ 6 4 3 1 ]
  %1 = weft.slice %x start [1, 2] size [2, 2] step [-1, -2] : tensor<2x3xi16> -> tensor<2x2xi16>
  %empty = weft.slice %x start [0, 3] size [2, 0] step [1, 1] : tensor<2x3xi16> -> tensor<2x0xi16>
  // CHECK-NEXT: [ 7 7 8 8 7 7 8 8 ]
  %2 = weft.broadcast %column shape [2, 2, 2] : tensor<2x1xi16> -> tensor<2x2x2xi16>
  // CHECK-NEXT: [ 7 1 2 3 8 4 5 6 ]
  %3 = weft.concat %column, %empty, %x axis 1
     : tensor<2x1xi16>, tensor<2x0xi16>, tensor<2x3xi16> -> tensor<2x4xi16>
  // CHECK-NEXT: [ 3 1 3 1 6 4 6 4 ]
  %4 = weft.gather %x, %indices axis 1 : tensor<2x3xi16>, tensor<2x2xi32> -> tensor<2x2x2xi16>
  // CHECK-NEXT: [ -9 -9 -9 -9 1 2 3 -9 4 5 6 -9 ]
  %5 = weft.pad %x before [1, 0] after [0, 1] border_value -9.0
     : tensor<2x3xi16> -> tensor<3x4xi16>
  // CHECK-NEXT: [ 1 1 1 2 3 3 4 4 4 5 6 6 ]
  %6 = weft.pad %x before [0, 2] after [0, 1] border replicate : tensor<2x3xi16> -> tensor<2x6xi16>
  // CHECK-NEXT: [ 3 2 1 2 3 2 1 6 5 4 5 6 5 4 ]
  %7 = weft.pad %x before [0, 2] after [0, 2] border reflect101
     : tensor<2x3xi16> -> tensor<2x7xi16>

  return %0, %1, %2, %3, %4, %5, %6, %7 :
    tensor<2x2x2xi16>, tensor<2x2xi16>, tensor<2x2x2xi16>, tensor<2x4xi16>, tensor<2x2x2xi16>,
    tensor<3x4xi16>, tensor<2x6xi16>, tensor<2x7xi16>
}
