#ifndef WEFT_DIALECT_WEFT_OPERATORBASE_TD
#define WEFT_DIALECT_WEFT_OPERATORBASE_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "weft/Dialect/ElementInterface.td"
include "weft/Dialect/Traits.td"
include "weft/Dialect/Weft/Enums.td"
include "weft/Dialect/Weft/Shapes.td"

class Weft_TensorOf<list<Type> elements> : RankedTensorOf<elements>;

def Weft_Float : AnyTypeOf<[F32, F16], "f32 or f16">;
def Weft_Integer : AnyTypeOf<[UI8, I8, UI16, I16, UI32, I32, I64],
                             "ui8, i8, ui16, i16, ui32, i32 or i64">;
def Weft_Numeric : AnyTypeOf<[Weft_Float, Weft_Integer],
                             "f32, f16, ui8, i8, ui16, i16, ui32, i32 or i64">;
def Weft_Element : AnyTypeOf<[Weft_Numeric, I1],
    "f32, f16, i1, ui8, i8, ui16, i16, ui32, i32 or i64">;

def Weft_FloatTensor : Weft_TensorOf<[Weft_Float]>;
def Weft_IntegerTensor : Weft_TensorOf<[Weft_Integer]>;
def Weft_NumericTensor : Weft_TensorOf<[Weft_Numeric]>;
def Weft_Tensor : Weft_TensorOf<[Weft_Element]>;

// The integers that images are made of. Sums of them fit a kernel's 32 bits.
defvar Weft_Levels = [UI8, I8, UI16, I16];
def Weft_PixelTensor : Weft_TensorOf<Weft_Levels # [F32, F16]>;

class Weft_TypeAttrOf<Type allowed> : ConfinedAttr<TypeAttr, [AttrConstraint<
    SubstLeaves<"$_self", "::llvm::cast<::mlir::TypeAttr>($_self).getValue()",
                allowed.predicate>,
    !strconcat("that is ", allowed.summary)>]>;

// I64Attr and F64Attr, read as int64_t and double.
def Weft_IntAttr : TypedSignlessIntegerAttrBase<I64, "int64_t", "integer"> {
  let convertFromStorage = "$_self.getInt()";
}
def Weft_NumberAttr : FloatAttrBase<F64, "number"> {
  let returnType = "double";
  let convertFromStorage = "$_self.getValueAsDouble()";
}

def Weft_LiteralAttr : Attr<Or<[F64Attr.predicate, I64Attr.predicate]>, "number"> {
  let storageType = "::mlir::TypedAttr";
  let returnType = "::weft::Literal";
  let convertFromStorage = "::weft::Literal($_self)";
  let constBuilderCall = "::weft::Literal($0).toAttribute($_builder)";
}

// Lists whose entries have names in the C++ builder: a height and a width, and
// a top, a bottom, a left and a right.
def Weft_SizeAttr : DenseArrayAttrBase<"DenseI64ArrayAttr", "int64_t", "i64">;
def Weft_ResultSizeAttr : Weft_ExtentsAttrBase;
def Weft_PaddingAttr : DenseArrayAttrBase<"DenseI64ArrayAttr", "int64_t", "i64">;

defvar Weft_BorderAttributes = (ins
  DefaultValuedAttr<Weft_BorderAttr, "::weft::Border::Replicate">:$border,
  DefaultValuedAttr<Weft_LiteralAttr, "0.0">:$border_value);
defvar Weft_RoundingAttribute = (ins
  DefaultValuedAttr<Weft_RoundingAttr, "::weft::Rounding::Truncate">:$rounding);

class Weft_CountArguments<dag arguments, list<int> indices = !range(!size(arguments))> {
  int operands = !size(!filter(i, indices,
      !initialized(!getdagarg<TypeConstraint>(arguments, i))));
  int optional = !size(!filter(i, indices,
      !initialized(!getdagarg<Optional>(arguments, i))));
  int variadic = !size(!filter(i, indices,
      !initialized(!getdagarg<Variadic>(arguments, i))));
}

// A named operator. Its one rule, `inferType`, checks the operands and
// attributes and gives the result's type. Inference and the verifier share it.
// Its `buildElements` says how to compute it.
class Weft_Operator<string mnemonic, list<Trait> traits = [],
                    list<Trait> computed = [
                        DeclareOpInterfaceMethods<Weft_ElementOpInterface>]>
    : Weft_Op<mnemonic, traits # computed # [
          Pure, DeclareOpInterfaceMethods<InferTypeOpInterface, ["refineReturnTypes"]>]> {
  let results = (outs Weft_Tensor:$result);
  let hasVerifier = 1;

  // Operators are written `operands name value ... : operand types -> type`.
  string signature = " attr-dict `:` type(operands) `->` type(results)";
  string borderSyntax = [{
    `border` custom<Keyword>($border) | `border_value` custom<Literal>($border_value)
  }];
  string roundingSyntax = "`rounding` custom<Keyword>($rounding)";
  code declarations = "";
  code definitions = "";
  Weft_CountArguments counts = Weft_CountArguments<arguments>;
  // One that is written without its result's type has its operand's.
  string keepsType = !if(!lt(!find(assemblyFormat, "type(results)"), 0), "true", "false");

  let extraClassDeclaration = [{
    static ::mlir::FailureOr<::mlir::RankedTensorType>
    inferType(Adaptor op, ::weft::ErrorEmitter error);
  }] # declarations;

  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::inferReturnTypes(
        ::mlir::MLIRContext *context, std::optional<::mlir::Location> location,
        ::mlir::ValueRange operands, ::mlir::DictionaryAttr attributes,
        ::mlir::OpaqueProperties properties, ::mlir::RegionRange,
        ::llvm::SmallVectorImpl<::mlir::Type> &types) {
      return ::weft::inferOperator<$cppClass>(
          context, location, operands, attributes, properties,
          {}] # counts.operands # ", " # counts.optional # ", " #
              counts.variadic # "}, " # keepsType # [{, types);
    }
    ::llvm::LogicalResult $cppClass::refineReturnTypes(
        ::mlir::MLIRContext *context, std::optional<::mlir::Location> location,
        ::mlir::ValueRange operands, ::mlir::DictionaryAttr attributes,
        ::mlir::OpaqueProperties properties, ::mlir::RegionRange regions,
        ::llvm::SmallVectorImpl<::mlir::Type> &types) {
      return ::weft::refineOperator<$cppClass>(
          context, location, operands, attributes, properties, regions, types);
    }
    ::llvm::LogicalResult $cppClass::verify() {
      return ::weft::verifyOperator(*this);
    }
  }] # definitions;
}

#endif // WEFT_DIALECT_WEFT_OPERATORBASE_TD
