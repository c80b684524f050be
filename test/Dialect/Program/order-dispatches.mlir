// RUN: weft-opt %s --weft-order-dispatches | FileCheck %s

!t = tensor<8xf32>

// CHECK:      weft.dispatch @first
// CHECK-NEXT: weft.dispatch @beside
// CHECK-NEXT: weft.dispatch after_barrier @second
func.func @branches_example(%x: !t) -> (!t, !t) {
  %a = weft.dispatch @first(%x) groups [1, 1, 1] {origins = [], schedule} : (!t) -> !t
  %b = weft.dispatch @second(%a) groups [1, 1, 1] {origins = [], schedule} : (!t) -> !t
  %c = weft.dispatch @beside(%x) groups [1, 1, 1] {origins = [], schedule} : (!t) -> !t
  return %b, %c : !t, !t
}

// What overwrites a tensor waits for its readers, though it needs nothing of theirs.
// CHECK-LABEL: @in_place
// CHECK-NEXT: weft.dispatch @first
// CHECK-NEXT: weft.dispatch after_barrier @reader
// CHECK-NEXT: weft.dispatch after_barrier @writer
func.func @in_place(%x: !t) -> (!t, !t) {
  %a = weft.dispatch @first() groups [1, 1, 1] {origins = []} : () -> !t
  %b = weft.dispatch @reader(%a, %x) groups [1, 1, 1] {origins = []} : (!t, !t) -> !t
  %c = weft.dispatch @writer() into %x : !t groups [1, 1, 1] {origins = []} : () -> !t
  return %b, %c : !t, !t
}
