// RUN: weft-opt %s --weft-fold-constants -o %t
// RUN: FileCheck %s < %t
// RUN: weft-test-compare %s 0 < %t

// CHECK-LABEL: @chain_example
// CHECK-NEXT: %[[C:.*]] = weft.constant dense<{{\[\[}}1, 16], [4, 25], [9, 36]]> : tensor<3x2xi16>
// CHECK-NEXT: weft.add %arg0, %[[C]]
func.func @chain_example(%x: tensor<3x2xi16>) -> tensor<3x2xi16> {
  %c = weft.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %0 = weft.transpose %c permutation [1, 0] : tensor<2x3xi32> -> tensor<3x2xi32>
  %1 = weft.mul %0, %0 : tensor<3x2xi32>, tensor<3x2xi32> -> tensor<3x2xi32>
  %2 = weft.cast %1 to i16 : tensor<3x2xi32> -> tensor<3x2xi16>
  %3 = weft.add %x, %2 : tensor<3x2xi16>, tensor<3x2xi16> -> tensor<3x2xi16>
  return %3 : tensor<3x2xi16>
}

// CHECK-LABEL: @splats
// CHECK-NEXT: weft.constant dense<-2.000000e+00> : tensor<100x100xf32>
// CHECK-NEXT: weft.constant dense<true> : tensor<100x100xi1>
// CHECK-NEXT: weft.constant dense<> : tensor<0x1xf32>
// CHECK-NEXT: return
func.func @splats() -> (tensor<100x100xf32>, tensor<100x100xi1>, tensor<0x1xf32>) {
  %c = weft.constant dense<2.0> : tensor<100x100xf32>
  %0 = weft.neg %c : tensor<100x100xf32>
  %1 = weft.cast %0 to i1 : tensor<100x100xf32> -> tensor<100x100xi1>
  %2 = weft.slice %c start [0, 0] size [0, 1] step [1, 1] : tensor<100x100xf32> -> tensor<0x1xf32>
  return %0, %1, %2 : tensor<100x100xf32>, tensor<100x100xi1>, tensor<0x1xf32>
}

// CHECK-LABEL: @growth
// CHECK-NEXT: %[[C:.*]] = weft.constant dense<[-1, -2]>
// CHECK-NEXT: weft.broadcast %[[C]]
func.func @growth() -> tensor<5000x2xi32> {
  %c = weft.constant dense<[1, 2]> : tensor<2xi32>
  %0 = weft.neg %c : tensor<2xi32>
  %1 = weft.broadcast %0 shape [5000, 2] : tensor<2xi32> -> tensor<5000x2xi32>
  return %1 : tensor<5000x2xi32>
}

// CHECK-LABEL: @growth_in_steps
// CHECK-NEXT: %[[C:.*]] = weft.constant dense<1> : tensor<8000xi32>
// CHECK-NEXT: weft.concat %[[C]], %[[C]]
func.func @growth_in_steps() -> tensor<16000xi32> {
  %c = weft.constant dense<1> : tensor<4000xi32>
  %0 = weft.concat %c, %c axis 0 : tensor<4000xi32>, tensor<4000xi32> -> tensor<8000xi32>
  %1 = weft.concat %0, %0 axis 0 : tensor<8000xi32>, tensor<8000xi32> -> tensor<16000xi32>
  return %1 : tensor<16000xi32>
}

// CHECK-LABEL: @growth_on_the_way
// CHECK-NEXT: %[[C:.*]] = weft.constant dense<[1, 2]> : tensor<2xi32>
// CHECK-NEXT: return %[[C]]
func.func @growth_on_the_way() -> tensor<2xi32> {
  %c = weft.constant dense<[1, 2]> : tensor<2xi32>
  %0 = weft.broadcast %c shape [5000, 2] : tensor<2xi32> -> tensor<5000x2xi32>
  %1 = weft.reduce max %0 axes [0] : tensor<5000x2xi32> -> tensor<2xi32>
  return %1 : tensor<2xi32>
}

// CHECK-LABEL: @resources
// CHECK-NEXT: weft.constant dense_resource<blob> : tensor<2x2xi8>
// CHECK-NEXT: weft.constant dense<[-1, -2, -3, -4]>
func.func @resources() -> (tensor<2x2xi8>, tensor<4xi8>) {
  %c = weft.constant dense_resource<blob> : tensor<4xi8>
  %0 = weft.reshape %c shape [2, 2] : tensor<4xi8> -> tensor<2x2xi8>
  %1 = weft.neg %c : tensor<4xi8>
  return %0, %1 : tensor<2x2xi8>, tensor<4xi8>
}

{-# dialect_resources: {builtin: {blob: "0x0100000001020304"}} #-}
