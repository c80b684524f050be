// c = a + b, on buffers of two 16-byte words.
!words = !spirv.ptr<!spirv.struct<(!spirv.rtarray<vector<4xf32>, stride=16> [0]), Block>, StorageBuffer>
!word = !spirv.ptr<vector<4xf32>, StorageBuffer>

spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
  spirv.GlobalVariable @a bind(0, 0) {non_writable} : !words
  spirv.GlobalVariable @b bind(0, 1) {non_writable} : !words
  spirv.GlobalVariable @c bind(0, 2) : !words
  spirv.GlobalVariable @thread built_in("LocalInvocationIndex") : !spirv.ptr<i32, Input>

  spirv.func @main() "None" {
    %zero = spirv.Constant 0 : i32
    %two = spirv.Constant 2 : i32
    %thread = spirv.mlir.addressof @thread : !spirv.ptr<i32, Input>
    %i = spirv.Load "Input" %thread : i32
    %inside = spirv.ULessThan %i, %two : i32
    spirv.mlir.selection {
      spirv.BranchConditional %inside, ^add, ^done
    ^add:
      %a = spirv.mlir.addressof @a : !words
      %b = spirv.mlir.addressof @b : !words
      %c = spirv.mlir.addressof @c : !words
      %pa = spirv.AccessChain %a[%zero, %i] : !words, i32, i32 -> !word
      %pb = spirv.AccessChain %b[%zero, %i] : !words, i32, i32 -> !word
      %pc = spirv.AccessChain %c[%zero, %i] : !words, i32, i32 -> !word
      %x = spirv.Load "StorageBuffer" %pa : vector<4xf32>
      %y = spirv.Load "StorageBuffer" %pb : vector<4xf32>
      %sum = spirv.FAdd %x, %y : vector<4xf32>
      spirv.Store "StorageBuffer" %pc, %sum : vector<4xf32>
      spirv.Branch ^done
    ^done:
      spirv.mlir.merge
    }
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main, @thread
  spirv.ExecutionMode @main "LocalSize", 32, 1, 1
}
