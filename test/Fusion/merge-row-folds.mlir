// RUN: weft-opt %s --weft-expand-elements --weft-merge-row-folds | FileCheck %s

// CHECK-LABEL: @centre_example
// CHECK: weft.compute "reduce sub"
func.func @centre_example(%x: tensor<4x32xf32>) -> tensor<4x32xf32> {
  %top = weft.reduce max %x axes [1] keep_dims true : tensor<4x32xf32> -> tensor<4x1xf32>
  %y = weft.sub %x, %top : tensor<4x32xf32>, tensor<4x1xf32> -> tensor<4x32xf32>
  return %y : tensor<4x32xf32>
}

!whole = tensor<4x32xf32>
!rows = tensor<4x1xf32>

func.func @standardize(%x: !whole) -> !whole {
  %mean = weft.reduce mean %x axes [1] keep_dims true : !whole -> !rows
  %centred = weft.sub %x, %mean : !whole, !rows -> !whole
  %square = weft.mul %centred, %centred : !whole, !whole -> !whole
  %variance = weft.reduce mean %square axes [1] keep_dims true : !whole -> !rows
  %y = weft.div %centred, %variance : !whole, !rows -> !whole
  return %y : !whole
}
// CHECK-LABEL: @standardize
// CHECK: weft.compute "reduce sub mul reduce div"
// CHECK-COUNT-2: {{^      [^ ].*}} weft.reduction [32]
// CHECK-NOT: weft.reduction
// CHECK: return

func.func @the_mean_is_wanted(%x: !whole) -> (!whole, !rows) {
  %mean = weft.reduce mean %x axes [1] keep_dims true : !whole -> !rows
  %centred = weft.sub %x, %mean : !whole, !rows -> !whole
  return %centred, %mean : !whole, !rows
}
// CHECK-LABEL: @the_mean_is_wanted
// CHECK: weft.compute "reduce" :
// CHECK: weft.compute "sub" :
