// RUN: weft-compile %s --target baseline -o %t.default
// RUN: weft-compile %s --target baseline --precision f16 -o %t.f16
// RUN: weft-compile %s --target baseline --precision f32 -o %t.f32
// RUN: not cmp %t.f16 %t.default
// RUN: cmp %t.f32 %t.default

// The tensor between the products is what f16 stores differently.
!matrix = tensor<64x64xf32>
func.func @main(%x: !matrix, %w: !matrix) -> !matrix {
  %0 = weft.matmul %x, %w : !matrix, !matrix -> !matrix
  %1 = weft.matmul %0, %w : !matrix, !matrix -> !matrix
  return %1 : !matrix
}
