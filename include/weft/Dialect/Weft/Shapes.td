// Extents that are known only when a program runs.

#ifndef WEFT_DIALECT_WEFT_SHAPES_TD
#define WEFT_DIALECT_WEFT_SHAPES_TD

include "weft/Dialect/Weft/Dialect.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpAsmInterface.td"

def Weft_DimAttr : AttrDef<Weft_Dialect, "Dim", [
    DeclareAttrInterfaceMethods<OpAsmAttrInterface, ["getAlias"]>]> {
  let mnemonic = "dim";
  let summary = "a named dimension, and the values that it may have";
  let description = [{
    ```mlir
    #h = #weft.dim<"h" from 32 to 1088 multiple 32 typical 640>
    ```

    Schedules are chosen for the typical value. It is half the greatest, unless given.
  }];
  let parameters = (ins "::weft::Dim":$value);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Weft_ShapeAttr : AttrDef<Weft_Dialect, "Shape"> {
  let mnemonic = "shape";
  let summary = "extents, of which some depend on dimensions";
  let description = [{
    As a tensor's encoding, it tells what each `?` is:

    ```mlir
    tensor<1x?x3xf32, #weft.shape<1, (#h + 1) floordiv 2, 3>>
    ```

    An extent is made of dimensions, integers, `+`, `-`, `*`, `floordiv`,
    `ceildiv`, `mod`, `min(a, b)` and `max(a, b)`.
  }];
  let parameters = (ins "::weft::ShapeRef":$extents);
  let extraClassDeclaration = [{
    /// Has kDynamic for each extent that varies.
    ::llvm::ArrayRef<int64_t> getSizes() const;
  }];
  let skipDefaultBuilders = 1;
  let builders = [AttrBuilder<(ins "::weft::ShapeRef":$extents)>];
  let genStorageClass = 0;
  let hasCustomAssemblyFormat = 1;
}

def Weft_RequirementAttr : AttrDef<Weft_Dialect, "Requirement"> {
  let mnemonic = "requirement";
  let summary = "a relation between extents that each call must meet";
  let description = [{
    ```mlir
    #weft.requirement<#h at_least 3, "node 'blur': the image is smaller than the window">
    ```
  }];
  let parameters = (ins "::weft::Requirement":$value, "::mlir::StringAttr":$message);
  let hasCustomAssemblyFormat = 1;
}

def Weft_ShapedTensor : Type<CPred<"::weft::hasKnownShape($_self)">,
    "tensor with an expression for each extent", "::mlir::RankedTensorType">;

// A list of extents in brackets. Its accessor gives kDynamic for those that
// vary, and the attribute's `getExtents` gives their expressions.
class Weft_ExtentsAttrBase
    : Attr<CPred<"::llvm::isa<::weft::ExtentsAttr>($_self)">, "list of extents"> {
  let storageType = "::weft::ExtentsAttr";
  let returnType = "::weft::SizeList";
  let convertFromStorage = "$_self.asArrayRef()";
  let constBuilderCall = "::weft::ExtentsAttr($_builder.getDenseI64ArrayAttr($0))";
}
def Weft_ExtentsAttr : Weft_ExtentsAttrBase;

// The same, whose accessor gives the expressions.
def Weft_ShapeListAttr : Attr<Weft_ExtentsAttr.predicate, "list of extents"> {
  let storageType = "::weft::ExtentsAttr";
  let returnType = "::weft::Shape";
  let convertFromStorage = "$_self.getExtents()";
  let constBuilderCall = "::weft::ExtentsAttr::get($_builder.getContext(), $0)";
}

#endif // WEFT_DIALECT_WEFT_SHAPES_TD
