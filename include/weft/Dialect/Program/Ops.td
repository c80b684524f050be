// The IR of a finished program. Internal: it may change in any release.

#ifndef WEFT_DIALECT_PROGRAM_OPS_TD
#define WEFT_DIALECT_PROGRAM_OPS_TD

include "weft/Dialect/Weft/Shapes.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Weft_DispatchOp : Weft_Op<"dispatch", [Pure]> {
  let summary = "one run of a SPIR-V module";
  let description = [{
    It binds each operand that is not a constant, then the constants that
    `weft.own_bindings` numbers, then all other constants as one buffer, then
    each result. `barrier` makes it wait for all earlier
    dispatches. `offsets` places each result in the arena at the typical size, or is
    -1 for one of the program's outputs.

    A kernel that needs extents binds one uniform buffer after all these. It
    holds the low 32 bits of each of `parameters`, and then two words for each
    of `divisors`. For a divisor `d`, taken as 1 if it is less, these are
    `m = floor(2^(31 + s) / d) + 1` and `s = ceil(log2(d))`. The quotient of any
    `n` below 2^31 is then the high word of `2n * m`, shifted right by `s`.
  }];
  let arguments = (ins
    FlatSymbolRefAttr:$kernel, Variadic<Weft_ShapedTensor>:$inputs,
    Weft_ExtentsAttr:$groups, StrArrayAttr:$origins, AnyAttr:$schedule,
    UnitAttr:$barrier, OptionalAttr<DenseI64ArrayAttr>:$offsets,
    OptionalAttr<Weft_ShapeListAttr>:$parameters,
    OptionalAttr<Weft_ShapeListAttr>:$divisors);
  let results = (outs Variadic<Weft_ShapedTensor>:$results);
  let assemblyFormat = [{
    (`after_barrier` $barrier^)? $kernel `(` $inputs `)` `groups` $groups
    (`parameters` $parameters^)? (`divisors` $divisors^)?
    (`offsets` $offsets^)? attr-dict `:` functional-type($inputs, $results)
  }];
}

#endif // WEFT_DIALECT_PROGRAM_OPS_TD
