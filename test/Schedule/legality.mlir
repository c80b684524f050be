// DEFINE: %{kind} = is #weft.contraction<batch = [], m = [0], n = [1]>
// DEFINE: %{schedule} =
// DEFINE: %{lower} = sed 's/KIND/%{kind}/; s/SCHEDULE/#weft.%{schedule}/' %s | weft-opt --convert-element-to-kernel=target=nvidia -o %t 2>&1
// DEFINE: %{refuse} = sed 's/KIND/%{kind}/; s/SCHEDULE/#weft.%{schedule}/' %s | not weft-opt --convert-element-to-kernel=target=nvidia 2>&1 | FileCheck %s --check-prefix

// REDEFINE: %{schedule} = matrix_tiles<fragment = [16, 16, 16], fragments = [1, 1, 1], subgroups = [1, 1, 2]>
// RUN: %{lower}

// REDEFINE: %{schedule} = matrix_tiles<fragment = [8, 8, 8], fragments = [1, 1, 1], subgroups = [1, 1, 1]>
// RUN: %{refuse} FRAGMENT
// FRAGMENT: illegal schedule: the target's matrix units do not multiply such fragments

// REDEFINE: %{schedule} = matrix_tiles<fragment = [16, 16, 16], fragments = [1, 1, 1], subgroups = [1, 1, 1], direct = true>
// RUN: %{refuse} DIRECT
// DIRECT: only f16 weights

// REDEFINE: %{schedule} = matrix_tiles<fragment = [16, 16, 16], fragments = [1, 1, 1], subgroups = [1, 1, 1], direct_lhs = true>
// RUN: %{refuse} LEFT
// LEFT: a direct left operand needs lane layouts, direct weights and no strip

// REDEFINE: %{schedule} = attention_in_registers<subgroups = 1, queries = 16, keys = 16>
// RUN: %{refuse} ATTENTION
// ATTENTION: the kernel is no attention

// REDEFINE: %{schedule} = matrix_tiles<fragment = [16, 16, 16], fragments = [1, 1, 1], subgroups = [8, 8, 1]>
// RUN: %{refuse} THREADS
// THREADS: the target allows no workgroup of that size

// REDEFINE: %{schedule} = thread_tiles<threads = 128, tile = [4]>
// RUN: %{refuse} RANK
// RANK: the tile needs an extent for each axis

// REDEFINE: %{schedule} = thread_tiles<threads = 96, tile = [1, 1], team = 3>
// RUN: %{refuse} TEAM
// TEAM: must be powers of two

// REDEFINE: %{schedule} = matrix_tiles<fragment = [16, 16], fragments = [1, 0, 1], subgroups = [1, 1, 1]>
// RUN: %{refuse} FORM
// FORM: expects a positive M, N and K in each list

// REDEFINE: %{schedule} = shared_bins<threads = 128, run = 1>
// RUN: %{refuse} BINS
// BINS: the kernel is no histogram

// REDEFINE: %{kind} = is #weft.histogram
// RUN: %{refuse} MISNAMED
// MISNAMED: does not have the form of a #weft.histogram

!t = tensor<32x32xf16>

func.func @main(%x: !t) -> !t {
  %y = weft.kernel KIND schedule SCHEDULE(%x) : (!t) -> !t {
  ^bb0(%a: !t):
    %product = weft.compute at affine_map<(d0, d1) -> (d0, d1)> : !t {
    ^bb0(%row: index, %column: index):
      %zero = arith.constant 0.0 : f32
      %sum = weft.reduction [32] from %zero : f32 {
      ^bb0(%k: index):
        %left = weft.read %a[%row, %k] : !t
        %right = weft.read %a[%k, %column] : !t
        %term = arith.mulf %left, %right : f32
        weft.yield %term : f32
      } with {
      ^bb0(%p: f32, %q: f32):
        %r = arith.addf %p, %q : f32
        weft.yield %r : f32
      }
      weft.yield %sum : f32
    }
    weft.yield %product : !t
  }
  return %y : !t
}
