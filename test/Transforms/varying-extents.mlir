// The passes do for extents that vary what they do for constant ones.

// RUN: weft-opt %s --weft-infer-shapes -o %t.mlir
// RUN: weft-opt %t.mlir --weft-simplify -o %t
// RUN: FileCheck %s --implicit-check-not=weft.transpose --implicit-check-not='= weft.batch_norm' < %t
// RUN: weft-test-compare %t.mlir 1e-6 < %t

#n = #weft.dim<"n" from 1 to 3 typical 1>
#h = #weft.dim<"h" from 2 to 7 typical 4>
#w = #weft.dim<"w" from 3 to 10 typical 5>
#other_w = #weft.dim<"other_w" from 3 to 10 typical 5>
!image = tensor<?x?x?x4xf32, #weft.shape<#n, #h, #w, 4>>
!rows = tensor<?x1xf32, #weft.shape<#w, 1>>
!any1 = tensor<?xf32>
!any2 = tensor<?x?xf32>
!any3 = tensor<?x?x?xf32>
!any4 = tensor<?x?x?x?xf32>
!any5 = tensor<?x?x?x?x?xf32>

// CHECK-LABEL: @named_layouts(
// CHECK: weft.pool2d max %arg0
// CHECK-NEXT: weft.pad {{.*}} before [0, #h, 0, 0] after [0, 0, 1, 0]
// CHECK-NEXT: weft.slice {{.*}} start [0, #h - 1, 0, 1] size [#n, #h, #w, 2]
func.func @named_layouts(%x: !image) -> !any4 {
  %0 = weft.convert_layout %x from NHWC to NCHW : !image -> !any4
  %1 = weft.pool2d max %0 size [2, 2] input_layout NCHW : !any4 -> !any4
  %2 = weft.pad %1 before [0, 0, #h, 0] after [0, 0, 0, 1] : !any4 -> !any4
  %3 = weft.slice %2 start [0, 1, #h - 1, 0] size [#n, 2, #h, #w] step [1, 1, 1, 1] : !any4 -> !any4
  %4 = weft.convert_layout %3 from NCHW to NHWC : !any4 -> !any4
  return %4 : !any4
}

// CHECK-LABEL: @channel_shuffle(
// CHECK-NEXT: weft.reshape %arg0 shape [#n, #h, #w, 2, 2]
// CHECK-NEXT: weft.transpose {{.*}} permutation [0, 1, 2, 4, 3]
// CHECK-NEXT: weft.reshape {{.*}} shape [#n, #h, #w, 4]
func.func @channel_shuffle(%x: !image) -> !any4 {
  %0 = weft.transpose %x permutation [0, 3, 1, 2] : !image -> !any4
  %1 = weft.reshape %0 shape [#n, 2, 2, #h, #w] : !any4 -> !any5
  %2 = weft.transpose %1 permutation [0, 2, 1, 3, 4] : !any5 -> !any5
  %3 = weft.reshape %2 shape [#n, 4, #h, #w] : !any5 -> !any4
  %4 = weft.transpose %3 permutation [0, 2, 3, 1] : !any4 -> !any4
  return %4 : !any4
}

// The reshape's sides are equal only by a requirement.
// CHECK-LABEL: @pixels_as_tokens(
// CHECK-NEXT: weft.reshape %arg0 shape [#n, #h * #other_w, 4]
// CHECK-NEXT: return
func.func @pixels_as_tokens(%x: !image, %like: tensor<?xf32, #weft.shape<#other_w>>) -> !any3 {
  %0 = weft.transpose %x permutation [0, 3, 1, 2] : !image -> !any4
  %1 = weft.reshape %0 shape [#n, 4, #h * #other_w] : !any4 -> !any3
  %2 = weft.transpose %1 permutation [0, 2, 1] : !any3 -> !any3
  return %2 : !any3
}

// CHECK-LABEL: @flatten(
// CHECK: %[[X:.*]] = weft.reshape %arg0 shape [#n, 6]
// CHECK-NEXT: weft.matmul %[[X]]
func.func @flatten(%x: tensor<?x3x2xf32, #weft.shape<#n, 3, 2>>) -> !any2 {
  %w = weft.constant dense<[[1.0], [2.0], [3.0], [4.0], [5.0], [6.0]]> : tensor<6x1xf32>
  %0 = weft.transpose %x permutation [0, 2, 1] : tensor<?x3x2xf32, #weft.shape<#n, 3, 2>> -> !any3
  %1 = weft.reshape %0 shape [#n, 6] : !any3 -> !any2
  %2 = weft.matmul %1, %w : !any2, tensor<6x1xf32> -> !any2
  return %2 : !any2
}

// CHECK-LABEL: @group_normalization(
// CHECK-NEXT: %[[X:.*]] = weft.reshape %arg0 shape [#n, #h, #w, 2, 2]
// CHECK-NEXT: weft.reduce mean %[[X]] axes [1, 2, 4]
func.func @group_normalization(%x: !image) -> !any4 {
  %0 = weft.transpose %x permutation [0, 3, 1, 2] : !image -> !any4
  %1 = weft.reshape %0 shape [#n, 2, 2 * #h * #w] : !any4 -> !any3
  %2 = weft.reduce mean %1 axes [2] keep_dims true : !any3 -> !any3
  %3 = weft.sub %1, %2 : !any3, !any3 -> !any3
  %4 = weft.reshape %3 shape [#n, 4, #h, #w] : !any3 -> !any4
  %5 = weft.transpose %4 permutation [0, 2, 3, 1] : !any4 -> !any4
  return %5 : !any4
}

// CHECK-LABEL: @batch_norm(
// CHECK: %[[Y:.*]] = weft.conv2d %arg0
// CHECK-NEXT: return %[[Y]]
func.func @batch_norm(%x: !image) -> !any4 {
  %w = weft.constant dense<0.5> : tensor<2x1x1x4xf32>
  %p = weft.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = weft.conv2d %x, %w : !image, tensor<2x1x1x4xf32> -> !any4
  %1 = weft.batch_norm %0, %p, %p, %p, %p epsilon 0.1 axis 3
     : !any4, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32> -> !any4
  return %1 : !any4
}

// The result keeps its own name for the extent that the parameters share.
// CHECK-LABEL: @batch_norm_along_a_dimension(
// CHECK: weft.sub %arg0
func.func @batch_norm_along_a_dimension(
    %x: !rows, %p: tensor<?xf32, #weft.shape<#other_w>> {test.range = array<f64: 1.0, 2.0>}) -> !any2 {
  %q = weft.abs %p : tensor<?xf32, #weft.shape<#other_w>>
  %r = weft.reshape %q shape [#other_w] : tensor<?xf32, #weft.shape<#other_w>> -> !any1
  %0 = weft.batch_norm %x, %r, %r, %r, %r epsilon 0.1 axis 0 : !rows, !any1, !any1, !any1, !any1 -> !any2
  return %0 : !any2
}

// CHECK-LABEL: @siblings(
// CHECK: %[[BOTH:.*]] = weft.matmul %arg0, {{.*}} -> tensor<?x16xf32, #weft.shape<#w, 16>>
// CHECK-NEXT: weft.slice %[[BOTH]] start [0, 0] size [#w, 8]
// CHECK-NEXT: weft.slice %[[BOTH]] start [0, 8] size [#w, 8]
func.func @siblings(%x: !rows) -> (!any2, !any2) {
  %u = weft.constant dense<1.0> : tensor<1x8xf32>
  %v = weft.constant dense<2.0> : tensor<1x8xf32>
  %0 = weft.matmul %x, %u : !rows, tensor<1x8xf32> -> !any2
  %1 = weft.matmul %x, %v : !rows, tensor<1x8xf32> -> !any2
  %2 = weft.softmax %0 axis 0 : !any2
  %3 = weft.softmax %1 axis 0 : !any2
  return %2, %3 : !any2, !any2
}

// CHECK-LABEL: @few_channels_of_bytes(
// CHECK-NOT: weft.dequantize
// CHECK: weft.integer_conv2d {{.*}} tensor<2x3x2x16xi8>
// CHECK-NEXT: weft.requantize
func.func @few_channels_of_bytes(%x: tensor<?x?x?x3xi8, #weft.shape<#n, #h, #w, 3>>
                                 {test.range = array<f64: -9.0, 9.0>},
                                 %w: tensor<2x3x3x3xi8> {test.range = array<f64: -3.0, 3.0>}) -> tensor<?x?x?x2xi8> {
  %scale = weft.constant dense<0.5> : tensor<f32>
  %zero = weft.constant dense<0> : tensor<i8>
  %0 = weft.dequantize %x, %scale, %zero : tensor<?x?x?x3xi8, #weft.shape<#n, #h, #w, 3>>, tensor<f32>, tensor<i8> -> !any4
  %1 = weft.dequantize %w, %scale, %zero : tensor<2x3x3x3xi8>, tensor<f32>, tensor<i8> -> tensor<2x3x3x3xf32>
  %2 = weft.conv2d %0, %1 stride [2, 2] pad [1, 1, 1, 1] : !any4, tensor<2x3x3x3xf32> -> !any4
  %3 = weft.quantize %2, %scale, %zero : !any4, tensor<f32>, tensor<i8> -> tensor<?x?x?x2xi8>
  return %3 : tensor<?x?x?x2xi8>
}

// Only what is the same at every size is folded.
// CHECK-LABEL: @constants(
// CHECK: %[[TABLE:.*]] = weft.constant dense<[0, 2, 4, 6]>
// CHECK-NEXT: weft.slice %[[TABLE]] start [#n]
// CHECK-NEXT: weft.range start [#n] size [1]
// CHECK-NEXT: weft.range start [0] size [#n]
func.func @constants(%x: tensor<?xf32, #weft.shape<#n>>) -> (tensor<1xi32>, tensor<1xi32>, tensor<?xi32>) {
  %table = weft.range start [0] size [4] step 2 : tensor<4xi32>
  %0 = weft.slice %table start [#n] size [1] step [1] : tensor<4xi32> -> tensor<1xi32>
  %1 = weft.range start [#n] size [1] step 1 : tensor<1xi32>
  %2 = weft.range start [0] size [#n] step 1 : tensor<?xi32>
  return %0, %1, %2 : tensor<1xi32>, tensor<1xi32>, tensor<?xi32>
}
