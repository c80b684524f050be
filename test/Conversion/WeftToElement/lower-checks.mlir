// RUN: weft-opt %s --weft-lower-checks | FileCheck %s --implicit-check-not=weft.check_index

// CHECK-LABEL: @from_data_example
// CHECK-SAME: -> (tensor<2xf32>, tensor<2xi32> {weft.status})
// CHECK-SAME: weft.faults = ["node 'lookup': an index is out of range: expected -3 to 2"]
// CHECK: %[[FAULTS:.*]] = weft.compute "check_index"
// CHECK: %[[Y:.*]] = weft.gather %arg0, %arg1
// CHECK: return %[[Y]], %[[FAULTS]]
func.func @from_data_example(%x: tensor<3xf32>, %i: tensor<2xi64>) -> tensor<2xf32> {
  %0 = weft.check_index %i min -3 max 2 : tensor<2xi64> loc("lookup")
  %1 = weft.gather %x, %0 axis 0 : tensor<3xf32>, tensor<2xi64> -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: @known_in_range
// CHECK-NOT: weft.status
// CHECK-NOT: weft.compute
func.func @known_in_range(%i: tensor<2xi64>, %bytes: tensor<2xui8>) -> (tensor<2xi64>, tensor<2xui8>) {
  %0 = weft.clamp %i min 0 max 2 : tensor<2xi64>
  %1 = weft.check_index %0 min -3 max 2 : tensor<2xi64>
  %2 = weft.check_index %bytes min 0 max 255 : tensor<2xui8>
  return %1, %2 : tensor<2xi64>, tensor<2xui8>
}
