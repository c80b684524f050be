// RUN: weft-opt %s --weft-merge-siblings --weft-fold-constants | FileCheck %s
// RUN: weft-opt %s --weft-merge-siblings | weft-test-compare %s 1e-6

// CHECK-LABEL: @query_and_key_example(
// CHECK: %[[BOTH:.*]] = weft.matmul %arg0, {{.*}} -> tensor<8x16xf32>
// CHECK-NEXT: %[[Q:.*]] = weft.slice %[[BOTH]] start [0, 0] size [8, 8]
// CHECK-NEXT: %[[K:.*]] = weft.slice %[[BOTH]] start [0, 8] size [8, 8]
// CHECK-NEXT: weft.matmul %[[Q]], %[[K]]
func.func @query_and_key_example(%x: tensor<8x1xf32>) -> tensor<8x8xf32> {
  %u = weft.constant dense<1.0> : tensor<1x8xf32>
  %v = weft.constant dense<2.0> : tensor<1x8xf32>
  %0 = weft.matmul %x, %u : tensor<8x1xf32>, tensor<1x8xf32> -> tensor<8x8xf32>
  %1 = weft.matmul %x, %v : tensor<8x1xf32>, tensor<1x8xf32> -> tensor<8x8xf32>
  %2 = weft.matmul %0, %1 : tensor<8x8xf32>, tensor<8x8xf32> -> tensor<8x8xf32>
  return %2 : tensor<8x8xf32>
}

!x = tensor<3x1xf32>
!w = tensor<1x8xf32>
!y = tensor<3x8xf32>

func.func @projections(%x: !x) -> (!y, !y) {
  %u = weft.constant dense<[[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]]> : !w
  %s = weft.constant dense<0.5> : tensor<f32>
  %a = weft.matmul %x, %u : !x, !w -> !y
  %b = weft.mul %a, %s : !y, tensor<f32> -> !y
  %c = weft.softmax %b axis 1 : !y
  %v = weft.neg %u : !w
  %d = weft.matmul %x, %v : !x, !w -> !y
  %e = weft.mul %d, %u : !y, !w -> !y
  %f = weft.softmax %e axis 0 : !y
  return %c, %f : !y, !y
}
// CHECK-LABEL: @projections
// CHECK: weft.matmul {{.*}} -> tensor<3x16xf32>
// CHECK-NOT: weft.matmul
// CHECK: weft.mul {{.*}} -> tensor<3x16xf32>
// CHECK-NEXT: weft.slice {{.*}} start [0, 0] size [3, 8]
// CHECK-NEXT: weft.slice {{.*}} start [0, 8] size [3, 8]

func.func @outputs_and_residuals(%x: !x, %r: !y) -> (!y, !y, !y) {
  %u = weft.constant dense<2.0> : !w
  %a = weft.matmul %x, %u : !x, !w -> !y
  %b = weft.matmul %x, %u : !x, !w -> !y
  %c = weft.add %b, %r : !y, !y -> !y
  %d = weft.softmax %c axis 1 : !y
  %e = weft.matmul %x, %u : !x, !w -> !y
  %f = weft.softmax %e axis 1 : !y
  return %a, %d, %f : !y, !y, !y
}
// CHECK-LABEL: @outputs_and_residuals
// CHECK-NOT: weft.slice

func.func @other_activations(%x: !x) -> tensor<3x16xf32> {
  %u = weft.constant dense<2.0> : !w
  %a = weft.matmul %x, %u : !x, !w -> !y
  %b = weft.clamp %a min 0.0 max 1.0 : !y
  %c = weft.matmul %x, %u : !x, !w -> !y
  %d = weft.clamp %c min 0.0 max 6.0 : !y
  %e = weft.concat %b, %d axis 1 : !y, !y -> tensor<3x16xf32>
  return %e : tensor<3x16xf32>
}
// CHECK-LABEL: @other_activations
// CHECK-NOT: weft.slice
