include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "weft/Dialect/ElementInterface.td"

def Acme_Dialect : Dialect {
  let name = "acme";
  let cppNamespace = "::acme";
}

def Acme_SoftsignOp : Op<Acme_Dialect, "softsign", [
    Pure, SameOperandsAndResultType,
    DeclareOpInterfaceMethods<Weft_ElementOpInterface>]> {
  let summary = "x / (1 + |x|)";
  let arguments = (ins StaticShapeTensorOf<[F32]>:$input);
  let results = (outs StaticShapeTensorOf<[F32]>:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
}
