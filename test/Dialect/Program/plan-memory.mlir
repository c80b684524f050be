// RUN: weft-opt %s --weft-order-dispatches --weft-plan-memory | FileCheck %s

!t = tensor<100xf32>

func.func @reuse_example(%x: !t) -> !t {
  %a = weft.dispatch @a(%x) groups [1, 1, 1] {origins = [], schedule} : (!t) -> !t
  %b = weft.dispatch @b(%a) groups [1, 1, 1] {origins = [], schedule} : (!t) -> !t
  %side = weft.dispatch @side(%a) groups [1, 1, 1] {origins = [], schedule} : (!t) -> !t
  %c = weft.dispatch @c(%b) groups [1, 1, 1] {origins = [], schedule} : (!t) -> !t
  %late = weft.dispatch @late(%x) groups [1, 1, 1] {origins = [], schedule} : (!t) -> !t
  %d = weft.dispatch @d(%c, %side, %late) groups [1, 1, 1] {origins = [], schedule} : (!t, !t, !t) -> !t
  return %d : !t
}
// Independent dispatches share a barrier, `c` takes the bytes of `a`, and the
// output is not in the arena.
// CHECK:      weft.dispatch @a{{.*}} offsets [0]
// CHECK-NEXT: weft.dispatch @late{{.*}} offsets [512]
// CHECK-NEXT: weft.dispatch after_barrier @b{{.*}} offsets [1024]
// CHECK-NEXT: weft.dispatch @side{{.*}} offsets [1536]
// CHECK-NEXT: weft.dispatch after_barrier @c{{.*}} offsets [0]
// CHECK-NEXT: weft.dispatch after_barrier @d{{.*}} offsets [-1]

#n = #weft.dim<"n" from 1 to 4096 typical 16>
!row = tensor<?xf32, #weft.shape<#n>>
!square = tensor<?x?xf32, #weft.shape<#n, #n>>

func.func @varying(%x: !row) -> !row {
  %a = weft.dispatch @a(%x) groups [#n, 1, 1] {origins = [], schedule} : (!row) -> !row
  %b = weft.dispatch @b(%a) groups [#n, 1, 1] {origins = [], schedule} : (!row) -> !square
  %c = weft.dispatch @c(%b) groups [#n, 1, 1] {origins = [], schedule} : (!square) -> !row
  return %c : !row
}
// The offsets are those of the typical size, not of the greatest.
// CHECK-LABEL: @varying
// CHECK-NEXT:  weft.dispatch @a{{.*}} offsets [1024]
// CHECK-NEXT:  weft.dispatch after_barrier @b{{.*}} offsets [0]
