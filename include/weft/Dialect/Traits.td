#ifndef WEFT_DIALECT_TRAITS_TD
#define WEFT_DIALECT_TRAITS_TD

include "mlir/IR/OpBase.td"

// Operators.h defines and describes these.
class Weft_Trait<string name> : NativeOpTrait<name> {
  let cppNamespace = "::weft::trait";
}
def Weft_Pointwise : Weft_Trait<"Pointwise">;
def Weft_View : Weft_Trait<"View">;
def Weft_Image : Weft_Trait<"Image">;

#endif // WEFT_DIALECT_TRAITS_TD
