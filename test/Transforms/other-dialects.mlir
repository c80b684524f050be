// Operations that implement none of Weft's interfaces keep their types and their
// order of axes, and nothing is assumed of them that could be wrong.
// test/Install/mlir.test has an operator that does implement them.

// RUN: weft-opt %s --allow-unregistered-dialect --weft-simplify=f16 | FileCheck %s

!x = tensor<4x4xf32>

// CHECK-LABEL: @keeps_its_order(
// CHECK-NEXT: weft.transpose
// CHECK-NEXT: math.absf {{.*}} : tensor<3x2xf32>
// CHECK-NEXT: weft.transpose
func.func @keeps_its_order(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = weft.transpose %x permutation [1, 0] : tensor<2x3xf32> -> tensor<3x2xf32>
  %1 = math.absf %0 : tensor<3x2xf32>
  %2 = weft.transpose %1 permutation [1, 0] : tensor<3x2xf32> -> tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}

// CHECK-LABEL: @keeps_its_types(
// CHECK: weft.matmul {{.*}} -> tensor<4x4xf16>
// CHECK: math.absf {{.*}} : tensor<4x4xf32>
// CHECK: weft.matmul {{.*}} -> tensor<4x4xf16>
func.func @keeps_its_types(%x: !x, %w: !x) -> !x {
  %0 = weft.matmul %x, %w : !x, !x -> !x
  %1 = math.absf %0 : !x
  %c = weft.constant dense<0.25> : !x
  %2 = weft.matmul %1, %c : !x, !x -> !x
  return %2 : !x
}

// CHECK-LABEL: @is_not_folded(
// CHECK: "test.twice"
func.func @is_not_folded() -> !x {
  %c = weft.constant dense<0.25> : !x
  %0 = "test.twice"(%c) : (!x) -> !x
  return %0 : !x
}

// Like an input, its result may be a mask that holds the least f32.
// CHECK-LABEL: @may_give_a_mask(
// CHECK: weft.add {{.*}} -> tensor<4x4xf32>
// CHECK-NEXT: weft.softmax {{.*}} : tensor<4x4xf32>
func.func @may_give_a_mask(%x: !x, %keep: !x) -> !x {
  %w = weft.constant dense<0.25> : !x
  %mask = math.log %keep : !x
  %0 = weft.matmul %x, %w : !x, !x -> !x
  %1 = weft.add %0, %mask : !x, !x -> !x
  %2 = weft.softmax %1 axis 1 : !x
  %3 = weft.matmul %2, %w : !x, !x -> !x
  return %3 : !x
}

// It may read any undefined pixel, even from inside a region.
// CHECK-LABEL: @spreads_undefined_pixels(
// CHECK-SAME: -> (tensor<4x4xf32> {weft.valid_region = array<i64>},
// CHECK-SAME: tensor<?xf32> {weft.valid_region = array<i64>}, tensor<4x4xf32>)
func.func @spreads_undefined_pixels(%x: !x) -> (!x, tensor<?xf32>, !x) {
  %0 = weft.dilate %x border undefined : !x
  %1 = math.absf %0 : !x
  %2 = "test.scope"() ({ "test.yield"(%0) : (!x) -> () }) : () -> tensor<?xf32>
  %3 = math.absf %x : !x
  return %1, %2, %3 : !x, tensor<?xf32>, !x
}
