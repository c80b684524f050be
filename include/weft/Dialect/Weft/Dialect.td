#ifndef WEFT_DIALECT_WEFT_DIALECT_TD
#define WEFT_DIALECT_WEFT_DIALECT_TD

include "mlir/IR/OpBase.td"

def Weft_Dialect : Dialect {
  let name = "weft";
  let cppNamespace = "::weft";
  let summary = "Network and image operators on tensors";
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::math::MathDialect"];
  let hasConstantMaterializer = 1;
  let useDefaultAttributePrinterParser = 1;
  let extraClassDeclaration = [{
  private:
    // Each is defined beside the generated code that it registers.
    void registerAttributes();
    void registerOperators();
    void registerControlOps();
    void registerElementOps();
    void registerProgramOps();
  }];
}

class Weft_Op<string mnemonic, list<Trait> traits = []>
    : Op<Weft_Dialect, mnemonic, traits>;

#endif // WEFT_DIALECT_WEFT_DIALECT_TD
