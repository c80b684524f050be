// RUN: weft-opt %s --split-input-file --verify-diagnostics

weft_kernel.func @f grid [1, 1, 1] threads 8 subgroup_size 8 {
  // expected-error @below {{expects a workgroup for each of 6 tiles, but the grid has 1}}
  weft_kernel.tiles [2, 3] of [1, 1] {
  ^bb0(%a: i32, %b: i32):
  }
}

// -----

weft_kernel.func @f grid [1, 1, 1] threads 8 subgroup_size 8 {
  // expected-error @below {{expects one i32 argument for each of 2 axes}}
  weft_kernel.tiles [1, 1] of [1, 1] {
  ^bb0(%a: i32):
  }
}

// -----

weft_kernel.func @f grid [1, 1, 1] threads 8 subgroup_size 8 {
  %i = weft_kernel.id thread
  %in = weft_kernel.buffer 0 read_only
  // expected-error @below {{writes a read-only buffer}}
  weft_kernel.store %i, %in[%i] : i32
}

// -----

weft_kernel.func @f grid [1, 1, 1] threads 8 subgroup_size 8 {
  %i = weft_kernel.id thread
  %out = weft_kernel.buffer 0
  // expected-error @below {{expects a read-only buffer, since it is pinned}}
  %x = weft_kernel.load pinned %out[%i] : i32
}

// -----

weft_kernel.func @f grid [1, 1, 1] threads 8 subgroup_size 8 {
  %i = weft_kernel.id thread
  %s = weft_kernel.shared 4 x vector<4xi32>
  // expected-error @below {{expects a word or an element of the array ('vector<4xi32>'), got 'vector<2xi32>'}}
  %x = weft_kernel.load %s[%i] : vector<2xi32>
}

// -----

weft_kernel.func @f grid [1, 1, 1] threads 8 subgroup_size 8 {
  // expected-error @below {{expects a body without stores or barriers}}
  weft_kernel.fetch {
    weft_kernel.barrier workgroup
    weft_kernel.yield
  }
}

// -----

weft_kernel.func @f grid [1, 1, 1] threads 8 subgroup_size 8 {
  %i = weft_kernel.id thread
  // expected-error @below {{expects its body to yield ('f32')}}
  %x = weft_kernel.fetch : f32 {
    weft_kernel.yield %i : i32
  }
}

// -----

weft_kernel.func @f grid [1, 1, 1] threads 8 subgroup_size 8 {
  %i = weft_kernel.id thread
  // expected-error @below {{expects loads from read-only buffers}}
  weft_kernel.prefetch %i : i32
}

// -----

weft_kernel.func @f grid [1, 1, 1] threads 8 subgroup_size 8 {
  %i = weft_kernel.id thread
  // expected-error @below {{expects a mask below the subgroup size (8), got 8}}
  %x = weft_kernel.shuffle_xor %i, 8 : i32
}

// -----

weft_kernel.func @f grid [1, 1, 1] threads 8 subgroup_size 8 {
  // expected-error @below {{the matrix units have no lhs of 'f32'}}
  %x = weft_kernel.fragment_zero : !weft_kernel.fragment<lhs, 8 x 8 x f32>
}

// -----

weft_kernel.func @f grid [1, 1, 1] threads 8 subgroup_size 8 {
  %a = weft_kernel.fragment_zero : !weft_kernel.fragment<lhs, 8 x 32 x i8>
  %b = weft_kernel.fragment_zero : !weft_kernel.fragment<rhs, 16 x 8 x i8>
  %c = weft_kernel.fragment_zero : !weft_kernel.fragment<accumulator, 8 x 8 x i32>
  // expected-error @below {{expects shapes of M x K, K x N and M x N}}
  %d = weft_kernel.mma %a, %b, %c : !weft_kernel.fragment<lhs, 8 x 32 x i8>,
      !weft_kernel.fragment<rhs, 16 x 8 x i8> -> !weft_kernel.fragment<accumulator, 8 x 8 x i32>
}

// -----

weft_kernel.func @f grid [1, 1, 1] threads 8 subgroup_size 8 {
  %i = weft_kernel.id thread
  // expected-error @below {{expects bits within the word}}
  %x = weft_kernel.insert_bits %i into %i[24, 16]
}

// -----

weft_kernel.func @f grid [1, 1, 1] threads 8 subgroup_size 8 {
  %i = weft_kernel.id thread
  // expected-error @below {{cannot take "weft_kernel.pipeline"}}
  scf.for %k = %i to %i step %i : i32 {
  } {weft_kernel.pipeline = #weft_kernel.pipeline<depth = 0>}
}

// -----

weft_kernel.func @f grid [1, 1, 1] threads 32 subgroup_size 32 {
  %i = weft_kernel.id thread
  // expected-error @below {{expects a function that names its lane layouts}}
  %x = weft_kernel.fragment_join %i : i32 to !weft_kernel.fragment<lhs, 8 x 8 x f16>
}

// -----

weft_kernel.func @f grid [1, 1, 1] threads 32 subgroup_size 32 attributes {lane_layouts = [{}]} {
  %i = weft_kernel.id thread
  // expected-error @below {{expects 4 registers of 'i32'}}
  %x = weft_kernel.fragment_join %i : i32 to !weft_kernel.fragment<lhs, 16 x 16 x f16>
}

// -----

weft_kernel.func @f grid [1, 1, 1] threads 32 subgroup_size 32 attributes {lane_layouts = [{}]} {
  %x = weft_kernel.fragment_zero : !weft_kernel.fragment<accumulator, 8 x 8 x f32>
  // expected-error @below {{expects 2 registers of 'f32'}}
  %y:2 = weft_kernel.fragment_split %x : !weft_kernel.fragment<accumulator, 8 x 8 x f32> to i32, i32
}

// -----

weft_kernel.func @f grid [1, 1, 1] threads 32 subgroup_size 32 attributes {lane_layouts = [{}]} {
  %x = weft_kernel.fragment_zero : !weft_kernel.fragment<lhs, 8 x 8 x f16>
  // expected-error @below {{expects a fragment of sums}}
  %y = weft_kernel.fragment_split %x : !weft_kernel.fragment<lhs, 8 x 8 x f16> to i32
}
