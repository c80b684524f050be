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
