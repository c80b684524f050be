// RUN: weft-opt %s --weft-expand-elements --weft-find-bands | FileCheck %s

!rows = tensor<3x8xf16>
!turned = tensor<8x3xf16>
!scores = tensor<3x3xf16>

// CHECK-LABEL: @causal_example
// CHECK-NOT: weft.constant
// CHECK: weft.compute "add"
// CHECK: %[[SCORE:.*]] = weft.read
// CHECK-NEXT: %[[MARGIN:.*]] = weft.position [%i0 - %i1]
// CHECK: %[[SEEN:.*]] = arith.cmpi sge, %[[MARGIN]], %c0_i32
// CHECK-NEXT: %[[HIDDEN:.*]] = arith.constant 0xFF800000
// CHECK-NEXT: arith.select %[[SEEN]], %[[SCORE]], %[[HIDDEN]]
func.func @causal_example(%q: !rows, %k: !turned, %v: !rows) -> !rows {
  %mask = weft.constant dense<[[0.0, 0xFC00, 0xFC00], [0.0, 0.0, 0xFC00], [0.0, 0.0, 0.0]]> : !scores
  %0 = weft.matmul %q, %k : !rows, !turned -> !scores
  %1 = weft.add %0, %mask : !scores, !scores -> !scores
  %2 = weft.softmax %1 axis 1 : !scores
  %3 = weft.matmul %2, %v : !scores, !rows -> !rows
  return %3 : !rows
}

// A window has two ends.
// CHECK-LABEL: @window
// CHECK-NOT: weft.constant
// CHECK: weft.position [{{-%i0 \+ %i1|%i1 - %i0}} + 1]
// CHECK: weft.position [%i0 - %i1]
func.func @window(%q: !rows, %k: !turned, %v: !rows) -> !rows {
  %mask = weft.constant dense<[[0.0, 0xFC00, 0xFC00], [0.0, 0.0, 0xFC00], [0xFC00, 0.0, 0.0]]> : !scores
  %0 = weft.matmul %q, %k : !rows, !turned -> !scores
  %1 = weft.add %0, %mask : !scores, !scores -> !scores
  %2 = weft.softmax %1 axis 1 : !scores
  %3 = weft.matmul %2, %v : !scores, !rows -> !rows
  return %3 : !rows
}

// A mask that also weighs the keys in its band stays.
// CHECK-LABEL: @biased
// CHECK: weft.constant
// CHECK: arith.addf
// CHECK: weft.position [%i0 - %i1]
func.func @biased(%q: !rows, %k: !turned, %v: !rows) -> !rows {
  %mask = weft.constant dense<[[0.0, 0xFC00, 0xFC00], [-1.0, 0.0, 0xFC00], [-2.0, -1.0, 0.0]]> : !scores
  %0 = weft.matmul %q, %k : !rows, !turned -> !scores
  %1 = weft.add %0, %mask : !scores, !scores -> !scores
  %2 = weft.softmax %1 axis 1 : !scores
  %3 = weft.matmul %2, %v : !scores, !rows -> !rows
  return %3 : !rows
}

// A score may be great enough to outweigh this.
// CHECK-LABEL: @finite
// CHECK: weft.constant
// CHECK-NOT: weft.position
// CHECK: return
func.func @finite(%q: !rows, %k: !turned, %v: !rows) -> !rows {
  %mask = weft.constant dense<[[0.0, -1.0e4, -1.0e4], [0.0, 0.0, -1.0e4], [0.0, 0.0, 0.0]]> : !scores
  %0 = weft.matmul %q, %k : !rows, !turned -> !scores
  %1 = weft.add %0, %mask : !scores, !scores -> !scores
  %2 = weft.softmax %1 axis 1 : !scores
  %3 = weft.matmul %2, %v : !scores, !rows -> !rows
  return %3 : !rows
}

// The second query sees the third key.
// CHECK-LABEL: @no_band
// CHECK: weft.constant
// CHECK-NOT: weft.position
// CHECK: return
func.func @no_band(%q: !rows, %k: !turned, %v: !rows) -> !rows {
  %mask = weft.constant dense<[[0.0, 0xFC00, 0xFC00], [0.0, 0.0, 0.0], [0.0, 0.0, 0.0]]> : !scores
  %0 = weft.matmul %q, %k : !rows, !turned -> !scores
  %1 = weft.add %0, %mask : !scores, !scores -> !scores
  %2 = weft.softmax %1 axis 1 : !scores
  %3 = weft.matmul %2, %v : !scores, !rows -> !rows
  return %3 : !rows
}

// Another user of the logits would see the change.
// CHECK-LABEL: @logits_are_wanted
// CHECK: weft.constant
// CHECK-NOT: weft.position
// CHECK: return
func.func @logits_are_wanted(%q: !rows, %k: !turned, %v: !rows) -> (!rows, !scores) {
  %mask = weft.constant dense<[[0.0, 0xFC00, 0xFC00], [0.0, 0.0, 0xFC00], [0.0, 0.0, 0.0]]> : !scores
  %0 = weft.matmul %q, %k : !rows, !turned -> !scores
  %1 = weft.add %0, %mask : !scores, !scores -> !scores
  %2 = weft.softmax %1 axis 1 : !scores
  %3 = weft.matmul %2, %v : !scores, !rows -> !rows
  return %3, %1 : !rows, !scores
}
