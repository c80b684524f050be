// RUN: weft-opt %s --split-input-file --verify-diagnostics | weft-opt --split-input-file | FileCheck %s

// CHECK: #h = #weft.dim<"h" from 32 to 1088 multiple 32 typical 544>
// CHECK: #w = #weft.dim<"w" from 1 to 100 typical 7>
#h = #weft.dim<"h" from 32 to 1088 multiple 32>
#w = #weft.dim<"w" from 1 to 100 typical 7>

// Extents are kept in a normal form.
// CHECK: halves = #weft.shape<(#h floordiv 32) * 16, (#w + 3) floordiv 4>
// CHECK-SAME: proved = #weft.shape<#w, #h, 0, #w - 1>
// CHECK-SAME: unproved = #weft.shape<min(#w, 50), #h floordiv #w>
func.func private @normal_form() attributes {
  halves = #weft.shape<(#h - 1) floordiv 2 + 1, (#w ceildiv 2) ceildiv 2>,
  proved = #weft.shape<max(#w, #w ceildiv 2), min(#h, #h * #w), #h mod 16, (#h * #w - 1) floordiv #h>,
  unproved = #weft.shape<min(50, #w), #h floordiv #w>}

// -----

// expected-error @below {{to be multiples of 4}}
#odd = #weft.dim<"odd" from 4 to 10 multiple 4>

// -----

// expected-error @below {{expects a positive divisor}}
#zero = #weft.shape<4 floordiv 0>
