// RUN: weft-opt %s --weft-expand-elements --weft-fuse=target=%S/Inputs/lanes.json --weft-schedule=target=%S/Inputs/lanes.json -o %t
// DEFINE: %{schedule} = subgroups = 2, queries = 8, keys = 16, parts = 2
// DEFINE: %{edit} = sed 's/attention_in_registers<[^>]*>/attention_in_registers<%{schedule}>/' %t
// DEFINE: %{lower} = weft-opt --convert-element-to-kernel=target=%S/Inputs/lanes.json

// The probabilities are joined from the lanes' own scores.
// RUN: %{edit} | %{lower} | FileCheck %s
// CHECK: weft_kernel.func {{.*}}lane_layouts = [{{.*}}rhs = array<i64: 8, 1, 32, 2, 16, 4>
// CHECK: weft_kernel.fragment_split
// CHECK: math.exp2
// CHECK: weft_kernel.fragment_join
// CHECK-NOT: weft_kernel.fragment_store

// RUN: %{edit} | not weft-opt --convert-element-to-kernel=target=nvidia 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: illegal schedule: the target has no lane layouts that suit attention

// REDEFINE: %{schedule} = subgroups = 2, queries = 8, keys = 16, parts = 4
// RUN: %{edit} | not %{lower} 2>&1 | FileCheck %s --check-prefix=FORM
// REDEFINE: %{schedule} = subgroups = 2, queries = 12, keys = 16
// RUN: %{edit} | not %{lower} 2>&1 | FileCheck %s --check-prefix=FORM
// REDEFINE: %{schedule} = subgroups = 2, queries = 8, keys = 0
// RUN: %{edit} | not %{lower} 2>&1 | FileCheck %s --check-prefix=FORM
// FORM: the parts must divide the subgroups, and queries and keys fill fragments

!t = tensor<32x32xf16>

func.func @main(%q: !t, %k: !t, %v: !t) -> !t {
  %0 = weft.matmul %q, %k : !t, !t -> !t
  %1 = weft.softmax %0 axis 1 : !t
  %2 = weft.matmul %1, %v : !t, !t -> !t
  return %2 : !t
}
