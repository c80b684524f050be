include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "weft/Dialect/ElementInterface.td"
include "weft/Dialect/GraphInterfaces.td"

def Acme_Dialect : Dialect {
  let name = "acme";
  let cppNamespace = "::acme";
}

def Acme_SoftsignOp : Op<Acme_Dialect, "softsign", [
    Pure, SameOperandsAndResultType, Weft_PointwiseOperator,
    DeclareOpInterfaceMethods<Weft_ElementOpInterface>,
    DeclareOpInterfaceMethods<Weft_RangeOpInterface, ["estimateRange"]>]> {
  let summary = "x / (1 + |x|)";
  let arguments = (ins StaticShapeTensorOf<[F32, F16]>:$input);
  let results = (outs StaticShapeTensorOf<[F32, F16]>:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
}
