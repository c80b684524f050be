// The IR of a finished program. Internal: it may change in any release.

#ifndef WEFT_DIALECT_PROGRAM_OPS_TD
#define WEFT_DIALECT_PROGRAM_OPS_TD

include "weft/Dialect/Weft/Dialect.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Weft_DispatchOp : Weft_Op<"dispatch", [Pure]> {
  let summary = "one run of a SPIR-V module";
  let description = [{
    It binds each operand that is not a constant, then the constants that
    `weft.own_bindings` numbers, then all other constants as one buffer, then
    each result. `barrier` makes it wait for all earlier
    dispatches. `offsets` places each result in the arena, or is -1 for one of
    the program's outputs.
  }];
  let arguments = (ins
    FlatSymbolRefAttr:$kernel, Variadic<AnyStaticShapeTensor>:$inputs,
    DenseI64ArrayAttr:$groups, StrArrayAttr:$origins, AnyAttr:$schedule,
    UnitAttr:$barrier, OptionalAttr<DenseI64ArrayAttr>:$offsets);
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
  let assemblyFormat = [{
    (`after_barrier` $barrier^)? $kernel `(` $inputs `)` `groups` $groups
    (`offsets` $offsets^)? attr-dict `:` functional-type($inputs, $results)
  }];
}

#endif // WEFT_DIALECT_PROGRAM_OPS_TD
