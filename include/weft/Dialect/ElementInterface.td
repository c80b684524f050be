#ifndef WEFT_DIALECT_ELEMENTINTERFACE_TD
#define WEFT_DIALECT_ELEMENTINTERFACE_TD

include "mlir/IR/OpBase.td"

def Weft_ElementOpInterface : OpInterface<"ElementOpInterface"> {
  let cppNamespace = "::weft";
  let description = [{
    An operator that can say how one element of its result follows from the
    elements of its operands. That is all that fusion and the kernel generator
    need to know of it.
  }];
  let methods = [
    InterfaceMethod<[{
        Builds the result with `b.compute`, or emits an error and returns null.
      }], "::mlir::Value", "buildElements", (ins "::weft::ElementBuilder &":$b)>
  ];
}

#endif // WEFT_DIALECT_ELEMENTINTERFACE_TD
