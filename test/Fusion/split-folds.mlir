// RUN: weft-opt %s --weft-expand-elements --weft-split-folds=target=nvidia | FileCheck %s

// CHECK-LABEL: @deep_product_example
// CHECK: weft.compute {{.*}} : tensor<[[PARTS:[0-9]+]]x16x16xf32>
// CHECK: weft.compute "matmul"
// CHECK: weft.reduction {{\[}}[[PARTS]]]
func.func @deep_product_example(%a: tensor<16x65536xf16>, %b: tensor<65536x16xf16>) -> tensor<16x16xf16> {
  %y = weft.matmul %a, %b : tensor<16x65536xf16>, tensor<65536x16xf16> -> tensor<16x16xf16>
  return %y : tensor<16x16xf16>
}

// CHECK-LABEL: @enough_results
// CHECK-COUNT-1: weft.reduction
// CHECK-NOT: weft.reduction
func.func @enough_results(%a: tensor<2048x2048xf16>) -> tensor<2048x2048xf16> {
  %y = weft.matmul %a, %a : tensor<2048x2048xf16>, tensor<2048x2048xf16> -> tensor<2048x2048xf16>
  return %y : tensor<2048x2048xf16>
}
