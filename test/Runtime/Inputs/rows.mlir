// y = x + 5 * row, written without the generator. Its one kernel adds a row to
// each row of a tensor, and takes the number of elements and the row's length.

#h = #weft.dim<"h" from 1 to 32768 typical 64>
#w = #weft.dim<"w" from 2 to 32768 multiple 2 typical 48>
#n = #weft.dim<"n" from 1 to 4>
!image = tensor<?x?xf32, #weft.shape<#h, #w>>
!row = tensor<?xf32, #weft.shape<#w>>
!odd = tensor<?x1xf32, #weft.shape<2 * #n + 1, 1>>

!floats = !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0]), Block>, StorageBuffer>
!float = !spirv.ptr<f32, StorageBuffer>
!words = !spirv.ptr<!spirv.struct<(i32 [0], i32 [4], i32 [8], i32 [12]), Block>, Uniform>
!word = !spirv.ptr<i32, Uniform>
!ids = !spirv.ptr<vector<3xi32>, Input>

module attributes {weft.target = "baseline"} {
  func.func @main(%x: !image {weft.name = "x"}, %row: !row {weft.name = "row"}, %odd: !odd {weft.name = "odd"})
      -> (!image {weft.name = "y", weft.valid_region = #weft.shape<1, #h - 1, 0, #w>})
      attributes {weft.requires = [#weft.requirement<#h at_least #n, "node 'sum': the image is too low">]} {
    %twice = weft.dispatch @add(%row, %row) groups [#w ceildiv 32, 1, 1]
        parameters [#w, #w] divisors [#w] {origins = [], schedule} : (!row, !row) -> !row
    %a = weft.dispatch @add(%x, %twice) groups [(#h * #w) ceildiv 32, 1, 1]
        parameters [#h * #w, #w] divisors [#w] {origins = [], schedule} : (!image, !row) -> !image
    %b = weft.dispatch @add(%a, %row) groups [(#h * #w) ceildiv 32, 1, 1]
        parameters [#h * #w, #w] divisors [#w] {origins = [], schedule} : (!image, !row) -> !image
    %y = weft.dispatch @add(%b, %twice) groups [(#h * #w) ceildiv 32, 1, 1]
        parameters [#h * #w, #w] divisors [#w] {origins = [], schedule} : (!image, !row) -> !image
    return %y : !image
  }

  spirv.module @add Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> attributes {weft.needs = {
      threads = 32, shared_bytes = 0, subgroup_size = 0, loop_turns = 0, features = [], multiplications = []}} {
    spirv.GlobalVariable @a bind(0, 0) {non_writable} : !floats
    spirv.GlobalVariable @b bind(0, 1) {non_writable} : !floats
    spirv.GlobalVariable @c bind(0, 2) : !floats
    spirv.GlobalVariable @words bind(0, 3) : !words
    spirv.GlobalVariable @group built_in("WorkgroupId") : !ids
    spirv.GlobalVariable @thread built_in("LocalInvocationId") : !ids

    spirv.func @main() "None" {
      %0 = spirv.Constant 0 : i32
      %1 = spirv.Constant 1 : i32
      %2 = spirv.Constant 2 : i32
      %3 = spirv.Constant 3 : i32
      %words = spirv.mlir.addressof @words : !words
      %p0 = spirv.AccessChain %words[%0] : !words, i32 -> !word
      %p1 = spirv.AccessChain %words[%1] : !words, i32 -> !word
      %p2 = spirv.AccessChain %words[%2] : !words, i32 -> !word
      %p3 = spirv.AccessChain %words[%3] : !words, i32 -> !word
      %count = spirv.Load "Uniform" %p0 : i32
      %width = spirv.Load "Uniform" %p1 : i32
      %magic = spirv.Load "Uniform" %p2 : i32
      %shift = spirv.Load "Uniform" %p3 : i32
      %group = spirv.mlir.addressof @group : !ids
      %thread = spirv.mlir.addressof @thread : !ids
      %groups = spirv.Load "Input" %group : vector<3xi32>
      %threads = spirv.Load "Input" %thread : vector<3xi32>
      %size = spirv.Constant dense<32> : vector<3xi32>
      %first = spirv.IMul %groups, %size : vector<3xi32>
      %ids = spirv.IAdd %first, %threads : vector<3xi32>
      %i = spirv.CompositeExtract %ids[0 : i32] : vector<3xi32>
      %double = spirv.IAdd %i, %i : i32
      %product = spirv.UMulExtended %double, %magic : !spirv.struct<(i32, i32)>
      %high = spirv.CompositeExtract %product[1 : i32] : !spirv.struct<(i32, i32)>
      %y = spirv.ShiftRightLogical %high, %shift : i32, i32
      %start = spirv.IMul %y, %width : i32
      %x = spirv.ISub %i, %start : i32
      %inside = spirv.ULessThan %i, %count : i32
      spirv.mlir.selection {
        spirv.BranchConditional %inside, ^add, ^done
      ^add:
        %a = spirv.mlir.addressof @a : !floats
        %b = spirv.mlir.addressof @b : !floats
        %c = spirv.mlir.addressof @c : !floats
        %pa = spirv.AccessChain %a[%0, %i] : !floats, i32, i32 -> !float
        %pb = spirv.AccessChain %b[%0, %x] : !floats, i32, i32 -> !float
        %pc = spirv.AccessChain %c[%0, %i] : !floats, i32, i32 -> !float
        %lhs = spirv.Load "StorageBuffer" %pa : f32
        %rhs = spirv.Load "StorageBuffer" %pb : f32
        %sum = spirv.FAdd %lhs, %rhs : f32
        spirv.Store "StorageBuffer" %pc, %sum : f32
        spirv.Branch ^done
      ^done:
        spirv.mlir.merge
      }
      spirv.Return
    }
    spirv.EntryPoint "GLCompute" @main, @group, @thread
    spirv.ExecutionMode @main "LocalSize", 32, 1, 1
  }
}
