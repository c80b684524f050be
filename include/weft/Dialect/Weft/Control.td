// Loops, branches and appending. Unlike operators, they have no element code,
// so nothing fuses across them.

#ifndef WEFT_DIALECT_WEFT_CONTROL_TD
#define WEFT_DIALECT_WEFT_CONTROL_TD

include "weft/Dialect/Weft/Shapes.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Weft_ControlOp<string mnemonic> : Weft_Op<mnemonic, [
    NoMemoryEffect, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let results = (outs Variadic<Weft_ShapedTensor>:$results);
  let hasVerifier = 1;
}

def Weft_WhileOp : Weft_ControlOp<"while"> {
  let summary = "runs a body for as long as a condition holds";
  let description = [{
    The body takes all operands, and gives the next values of the first few,
    which are carried. The results are their last values. The first is the
    condition. The loop also ends after `max_steps`.
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<Weft_ShapedTensor>:$inputs,
                       OptionalAttr<I64Attr>:$max_steps);
  let assemblyFormat = [{
    $callee `(` $inputs `)` (`max_steps` $max_steps^)? attr-dict `:`
    functional-type($inputs, $results)
  }];
}

def Weft_IfOp : Weft_ControlOp<"if"> {
  let summary = "runs one of two bodies";
  let description = [{
    Both take all operands, of which the first is the condition. `offsets` is as
    for `weft.dispatch`.
  }];
  let arguments = (ins FlatSymbolRefAttr:$if_true, FlatSymbolRefAttr:$if_false,
                       Variadic<Weft_ShapedTensor>:$inputs,
                       OptionalAttr<DenseI64ArrayAttr>:$offsets);
  let assemblyFormat = [{
    $if_true `else` $if_false `(` $inputs `)` (`offsets` $offsets^)? attr-dict `:`
    functional-type($inputs, $results)
  }];
}

def Weft_AppendOp : Weft_Op<"append", [
    NoMemoryEffect, AllTypesMatch<["storage", "result"]>]> {
  let summary = "writes rows after those that are in use";
  let description = [{
    The result is `storage`, with `rows` from `length` on along the first axis.
    Rows that do not fit are a fault.
  }];
  let arguments = (ins Weft_ShapedTensor:$storage, Weft_ShapedTensor:$rows,
                       0DTensorOf<[I32]>:$length);
  let results = (outs Weft_ShapedTensor:$result);
  let assemblyFormat = [{
    $rows `to` $storage `at` $length attr-dict `:` type($rows) `,` type($storage) `,`
    type($length)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    int64_t getCapacity();
    std::string describeFault();
  }];
}

#endif // WEFT_DIALECT_WEFT_CONTROL_TD
