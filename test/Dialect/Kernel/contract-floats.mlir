// RUN: weft-opt %s --weft-contract-floats | FileCheck %s

// CHECK-LABEL: @difference_example
// CHECK: %[[X:.*]] = arith.uitofp
// CHECK: %[[NEGATED:.*]] = arith.negf %[[X]]
// CHECK: math.fma %[[NEGATED]], %[[X]], %cst
weft_kernel.func @difference_example grid [1, 1, 1] threads 32 {
  %one = arith.constant 1.0 : f32
  %i = weft_kernel.id thread
  %x = arith.uitofp %i : i32 to f32
  %square = arith.mulf %x, %x fastmath<contract> : f32
  %rest = arith.subf %one, %square fastmath<contract> : f32
}

// CHECK-LABEL: @both_must_agree
// CHECK-NOT: math.fma
weft_kernel.func @both_must_agree grid [1, 1, 1] threads 32 {
  %x = arith.constant 0.1 : f32
  %rounded = arith.mulf %x, %x : f32
  %a = arith.addf %rounded, %x fastmath<contract> : f32
  %free = arith.mulf %x, %a fastmath<contract> : f32
  %b = arith.addf %free, %x : f32
}
