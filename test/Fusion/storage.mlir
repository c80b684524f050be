// RUN: weft-opt %s --weft-expand-elements --weft-fuse | FileCheck %s

!bytes = tensor<64x64xi8>
!floats = tensor<64x64xf32>
!halves = tensor<64x64xf16>

// Both products dequantize for themselves.
// CHECK-LABEL: @a_residual_is_stored_as_bytes
// CHECK: weft.kernel is {{.*}} -> tensor<64x64xi8>
// CHECK: weft.kernel is
// CHECK: weft.kernel is
// CHECK-NOT: weft.kernel
func.func @a_residual_is_stored_as_bytes(%x: !floats, %w: !floats) -> !floats {
  %scale = weft.constant dense<0.1> : tensor<f32>
  %zero = weft.constant dense<3> : tensor<i8>
  %0 = weft.matmul %x, %w : !floats, !floats -> !floats
  %1 = weft.quantize %0, %scale, %zero : !floats, tensor<f32>, tensor<i8> -> !bytes
  %2 = weft.dequantize %1, %scale, %zero : !bytes, tensor<f32>, tensor<i8> -> !floats
  %3 = weft.matmul %2, %w : !floats, !floats -> !floats
  %4 = weft.matmul %3, %w : !floats, !floats -> !floats
  %5 = weft.add %4, %2 : !floats, !floats -> !floats
  return %5 : !floats
}

// CHECK-LABEL: @a_cast_for_storage_need_not_round
// CHECK: arith.truncf {{.*}} fastmath<contract>
func.func @a_cast_for_storage_need_not_round(%x: !floats) -> !halves {
  %0 = weft.cast %x to f16 {weft.for_storage} : !floats -> !halves
  %1 = weft.relu %0 : !halves
  return %1 : !halves
}

// CHECK-LABEL: @unless_an_integer_depends_on_it
// CHECK-NOT: arith.truncf {{.*}} fastmath
// CHECK: return
func.func @unless_an_integer_depends_on_it(%x: !floats) -> !bytes {
  %0 = weft.cast %x to f16 {weft.for_storage} : !floats -> !halves
  %1 = weft.cast %0 to i8 : !halves -> !bytes
  return %1 : !bytes
}

// CHECK-LABEL: @a_comparison_that_picks_an_operand_is_no_such_integer
// CHECK-NOT: arith.truncf %{{[0-9]+}} : f32
// CHECK: return
func.func @a_comparison_that_picks_an_operand_is_no_such_integer(%x: !halves) -> !halves {
  %wide_zero = weft.constant dense<0.0> : tensor<f32>
  %zero = weft.constant dense<0.0> : tensor<f16>
  %0 = weft.mul %x, %x : !halves, !halves -> !halves
  %1 = weft.cast %0 to f32 {weft.for_storage} : !halves -> !floats
  %2 = weft.compare greater %1, %wide_zero : !floats, tensor<f32> -> tensor<64x64xi1>
  %3 = weft.where %2, %0, %zero : tensor<64x64xi1>, !halves, tensor<f16> -> !halves
  return %3 : !halves
}

// CHECK-LABEL: @one_that_picks_another_number_is
// CHECK: arith.truncf %{{[0-9]+}} : f32
func.func @one_that_picks_another_number_is(%x: !halves) -> !halves {
  %wide_one = weft.constant dense<1.0> : tensor<f32>
  %zero = weft.constant dense<0.0> : tensor<f16>
  %0 = weft.mul %x, %x : !halves, !halves -> !halves
  %1 = weft.cast %0 to f32 {weft.for_storage} : !halves -> !floats
  %2 = weft.compare greater %1, %wide_one : !floats, tensor<f32> -> tensor<64x64xi1>
  %3 = weft.where %2, %0, %zero : tensor<64x64xi1>, !halves, tensor<f16> -> !halves
  return %3 : !halves
}
