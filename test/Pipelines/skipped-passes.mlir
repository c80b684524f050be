// RUN: rm -f %t.weft
// RUN: not weft-opt %s --weft-generate-kernels 2>&1 | FileCheck %s --check-prefix=UNFUSED
// RUN: not weft-opt %s --weft-expand-elements --weft-fuse --weft-generate-kernels 2>&1 | FileCheck %s --check-prefix=UNSCHEDULED
// RUN: weft-opt %s --weft-expand-elements --weft-fuse --weft-schedule=stages=false --weft-generate-kernels -o %t
// RUN: not weft-opt %t --weft-plan-memory --weft-save-program=file=%t.weft 2>&1 | FileCheck %s --check-prefix=UNORDERED
// RUN: not weft-opt %t --weft-generate-kernels=target=mali 2>&1 | FileCheck %s --check-prefix=OTHER
// RUN: test ! -e %t.weft

// UNFUSED: 'weft.matmul' op is in no kernel
// UNSCHEDULED: needs a schedule
// UNORDERED: reads a result with no barrier between
// OTHER: has been lowered for the target "baseline", not for "mali"

!t = tensor<8x8xf32>

func.func @main(%x: !t) -> !t {
  %0 = weft.matmul %x, %x : !t, !t -> !t
  %1 = weft.matmul %0, %0 : !t, !t -> !t
  return %1 : !t
}
