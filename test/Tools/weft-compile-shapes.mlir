// RUN: weft-compile %s --target baseline --shape image=Hx8 --dim H=2..64/2 --emit spirv | FileCheck %s
// CHECK: #weft.dim<"H" from 2 to 64 multiple 2 typical 32>
// CHECK: weft.dispatch {{.*}} -> tensor<8x?xf32, #weft.shape<8, #H>>

// RUN: weft-compile %s --target baseline --emit spirv | FileCheck %s --check-prefix=UNNAMED
// UNNAMED: weft.dispatch {{.*}} -> tensor<?x?xf32, #weft.shape<#image_1, #image_0>>

// Fixing every `?` gives the program that is written with numbers.
// RUN: weft-compile %s --target baseline --shape 4x8 -o %t.weft
// RUN: sed 's/<?x?xf32> {/<4x8xf32> {/; s/: tensor<?x?xf32> ->/: tensor<4x8xf32> ->/' %s \
// RUN:   | weft-compile - --target baseline -o - | cmp - %t.weft

// RUN: not weft-compile %s --target baseline --dim H=2..64 -o %t.weft 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: weft-compile: {{.*}}--dim names 'H', which is no dimension of the function
// RUN: not weft-compile %t.weft --validate --dim H=2..64 2>&1 | FileCheck %s --check-prefix=COMPILED
// COMPILED: is already compiled

func.func @main(%x: tensor<?x?xf32> {weft.name = "image"}) -> (tensor<?x?xf32>) {
  %0 = weft.transpose %x permutation [1, 0] : tensor<?x?xf32> -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}
