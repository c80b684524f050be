// RUN: split-file %s %t
// RUN: not weft-test-interpret < /dev/null 2>&1 | FileCheck %s --check-prefix=EMPTY
// RUN: not weft-test-interpret < %t/truncated 2>&1 | FileCheck %s --check-prefix=TRUNCATED
// RUN: not weft-test-interpret < %t/dynamic 2>&1 | FileCheck %s --check-prefix=DYNAMIC
// RUN: not weft-test-interpret < %t/foreign 2>&1 | FileCheck %s --check-prefix=FOREIGN
// RUN: not weft-test-interpret < %t/names 2>&1 | FileCheck %s --check-prefix=NAMES
// RUN: not weft-test-interpret < %t/weights 2>&1 | FileCheck %s --check-prefix=WEIGHTS

// A byte order mark and CRLF are fine.
// RUN: printf '\357\273\277func.func @f() -> tensor<i8> {\r\n%%%%c = weft.constant dense<7> : tensor<i8>\r\nreturn %%%%c : tensor<i8>\r\n}' \
// RUN:   | weft-test-interpret | FileCheck %s --check-prefix=WINDOWS
// WINDOWS: [ 7 ]

// EMPTY: <stdin>: expected a module that holds a function

//--- truncated
// TRUNCATED: <stdin>:2:{{[0-9]+}}: expected
func.func @main(%x: tensor<4x
//--- dynamic
// DYNAMIC: <stdin>:2:17: expected a tensor whose extents are known, got 'tensor<*xf32>'
func.func @main(%x: tensor<*xf32>) { return }
//--- foreign
// FOREIGN: <stdin>:3:3: cannot inline 'main': calls may be 32 deep, and not recursive
func.func @main() {
  call @main() : () -> ()
  return
}
//--- names
// NAMES: two inputs are named "input_1"
func.func @main(%a: tensor<f32> {weft.name = "input_1"}, %b: tensor<f32>) { return }
//--- weights
// WEIGHTS: 'weft.constant' op has no data for the resource 'lost'
func.func @main() -> tensor<4xf32> {
  %w = weft.constant dense_resource<lost> : tensor<4xf32>
  return %w : tensor<4xf32>
}
