// RUN: weft-opt %s --weft-write-in-place | FileCheck %s

// CHECK-LABEL: func.func @cache_example
// CHECK: weft.dispatch @append(%arg1, %arg2) into %arg0 : tensor<100x8xf32> groups [1, 1, 1]
func.func @cache_example(%cache: tensor<100x8xf32>, %row: tensor<1x8xf32>, %length: tensor<i32>) -> tensor<100x8xf32> {
  %0 = weft.append %row to %cache at %length : tensor<1x8xf32>, tensor<100x8xf32>, tensor<i32>
  return %0 : tensor<100x8xf32>
}

// CHECK-LABEL: func.func @bytes
// CHECK: %[[FIRST:.*]] = weft.dispatch @[[BYTES:.*]](%arg1, %arg2) into %arg0
// CHECK: weft.dispatch @[[BYTES]](%arg1, %arg3) into %[[FIRST]]
// CHECK-NEXT: return
func.func @bytes(%text: tensor<9x3xui8>, %rows: tensor<2x3xui8>, %first: tensor<i32>, %second: tensor<i32>, %none: tensor<0x3xui8>) -> tensor<9x3xui8> {
  %0 = weft.append %rows to %text at %first : tensor<2x3xui8>, tensor<9x3xui8>, tensor<i32>
  %1 = weft.append %rows to %0 at %second : tensor<2x3xui8>, tensor<9x3xui8>, tensor<i32>
  %2 = weft.append %none to %1 at %second : tensor<0x3xui8>, tensor<9x3xui8>, tensor<i32>
  return %2 : tensor<9x3xui8>
}

// CHECK-LABEL: func.func private @step
// CHECK: %[[NEXT:.*]]:2 = weft.dispatch @work
// CHECK: %[[GO:.*]] = weft.dispatch @carry{{.*}}(%[[NEXT]]#0) into %arg0
// CHECK: %[[X:.*]] = weft.dispatch @carry{{.*}}(%[[NEXT]]#1) into %arg1 : tensor<4096xf32> groups [8, 1, 1]
// CHECK: return %[[GO]], %[[X]]
func.func @loop(%go: tensor<i1>, %x: tensor<4096xf32>) -> tensor<4096xf32> {
  %0:2 = weft.while @step(%go, %x) : (tensor<i1>, tensor<4096xf32>) -> (tensor<i1>, tensor<4096xf32>)
  return %0#1 : tensor<4096xf32>
}
func.func private @step(%go: tensor<i1>, %x: tensor<4096xf32>) -> (tensor<i1>, tensor<4096xf32>) attributes {weft.body} {
  %0:2 = weft.dispatch @work(%x) groups [1, 1, 1] {origins = []} : (tensor<4096xf32>) -> (tensor<i1>, tensor<4096xf32>)
  return %0#0, %0#1 : tensor<i1>, tensor<4096xf32>
}

// A row moves in the widest pieces that divide it.
// CHECK: weft_kernel.func @append
// CHECK: weft_kernel.store {{.*}} : vector<4xi32>
// CHECK: weft_kernel.func @[[BYTES]]
// CHECK: weft_kernel.store {{.*}} : i8
