#ifndef WEFT_DIALECT_WEFT_ENUMS_TD
#define WEFT_DIALECT_WEFT_ENUMS_TD

include "mlir/IR/EnumAttr.td"
include "weft/Dialect/Weft/Dialect.td"

class Weft_Enum<string name, string summary, list<I32EnumCase> cases>
    : I32Enum<name, summary, cases> {
  let cppNamespace = "::weft";
}

// The mnemonic is the name of the operators' attribute, so that a front end can
// write `#weft.NAME<case>` without a table.
class Weft_EnumAttr<EnumInfo info, string mnemonic>
    : EnumAttr<Weft_Dialect, info, mnemonic> {
  let assemblyFormat = "`<` $value `>`";
}

def Weft_SizeRounding : Weft_Enum<"SizeRounding", "rounding of a window count", [
  I32EnumCase<"Floor", 0, "floor">,
  I32EnumCase<"Ceil", 1, "ceil">,
  I32EnumCase<"CeilInside", 2, "ceil_inside">]>;
def Weft_SizeRoundingAttr : Weft_EnumAttr<Weft_SizeRounding, "size_rounding">;

def Weft_PoolingKind : Weft_Enum<"PoolingKind", "kind of pooling", [
  I32EnumCase<"Max", 0, "max">,
  I32EnumCase<"Avg", 1, "avg">,
  I32EnumCase<"L2", 2, "l2">,
  I32EnumCase<"Sum", 3, "sum">]>;
def Weft_PoolingKindAttr : Weft_EnumAttr<Weft_PoolingKind, "pooling">;

// Each letter names an axis, outermost first. Those with a K are for weights.
// Attributes named `..._layout` share this mnemonic.
def Weft_Layout : Weft_Enum<"Layout", "order of named axes", [
  I32EnumCase<"NHWC", 0, "NHWC">,
  I32EnumCase<"NCHW", 1, "NCHW">,
  I32EnumCase<"HWC", 2, "HWC">,
  I32EnumCase<"CHW", 3, "CHW">,
  I32EnumCase<"KHWC", 4, "KHWC">,
  I32EnumCase<"KCHW", 5, "KCHW">,
  I32EnumCase<"HWCK", 6, "HWCK">,
  I32EnumCase<"HWKC", 7, "HWKC">,
  I32EnumCase<"CHWK", 8, "CHWK">,
  I32EnumCase<"CKHW", 9, "CKHW">]>;
def Weft_LayoutAttr : Weft_EnumAttr<Weft_Layout, "layout">;

def Weft_Scaling : Weft_Enum<"Scaling", "rounding of a fixed-point product", [
  I32EnumCase<"Single", 0, "single">,
  I32EnumCase<"SingleAway", 1, "single_away">,
  I32EnumCase<"Double", 2, "double">,
  I32EnumCase<"DoubleUp", 3, "double_up">]>;
def Weft_ScalingAttr : Weft_EnumAttr<Weft_Scaling, "scaling">;

def Weft_Ties : Weft_Enum<"Ties", "choice between two equally near levels", [
  I32EnumCase<"Even", 0, "even">,
  I32EnumCase<"Away", 1, "away">,
  I32EnumCase<"OffsetAway", 2, "offset_away">]>;
def Weft_TiesAttr : Weft_EnumAttr<Weft_Ties, "ties">;

def Weft_Overflow : Weft_Enum<"Overflow", "treatment of integer overflow", [
  I32EnumCase<"Saturate", 0, "saturate">,
  I32EnumCase<"Wrap", 1, "wrap">]>;
def Weft_OverflowAttr : Weft_EnumAttr<Weft_Overflow, "overflow">;

def Weft_ReductionKind : Weft_Enum<"ReductionKind", "kind of reduction", [
  I32EnumCase<"Sum", 0, "sum">,
  I32EnumCase<"Mean", 1, "mean">,
  I32EnumCase<"Max", 2, "max">,
  I32EnumCase<"Min", 3, "min">,
  I32EnumCase<"Prod", 4, "prod">]>;
def Weft_ReductionKindAttr : Weft_EnumAttr<Weft_ReductionKind, "reduction">;

def Weft_ResizeMethod : Weft_Enum<"ResizeMethod", "interpolation", [
  I32EnumCase<"Nearest", 0, "nearest">,
  I32EnumCase<"Bilinear", 1, "bilinear">,
  I32EnumCase<"Area", 2, "area">]>;
def Weft_ResizeMethodAttr : Weft_EnumAttr<Weft_ResizeMethod, "method">;

def Weft_ResizeCoordinates
    : Weft_Enum<"ResizeCoordinates", "mapping to source positions", [
  I32EnumCase<"HalfPixel", 0, "half_pixel">,
  I32EnumCase<"Asymmetric", 1, "asymmetric">,
  I32EnumCase<"AlignCorners", 2, "align_corners">]>;
def Weft_ResizeCoordinatesAttr
    : Weft_EnumAttr<Weft_ResizeCoordinates, "coordinates">;

def Weft_NearestRounding
    : Weft_Enum<"NearestRounding", "rounding of a source position", [
  I32EnumCase<"Floor", 0, "floor">,
  I32EnumCase<"Ceil", 1, "ceil">,
  I32EnumCase<"HalfUp", 2, "half_up">,
  I32EnumCase<"HalfDown", 3, "half_down">]>;
def Weft_NearestRoundingAttr : Weft_EnumAttr<Weft_NearestRounding, "nearest">;

def Weft_Border : Weft_Enum<"Border", "values outside a tensor", [
  I32EnumCase<"Undefined", 0, "undefined">,
  I32EnumCase<"Constant", 1, "constant">,
  I32EnumCase<"Replicate", 2, "replicate">,
  I32EnumCase<"Reflect101", 3, "reflect101">]>;
def Weft_BorderAttr : Weft_EnumAttr<Weft_Border, "border">;

def Weft_Rounding : Weft_Enum<"Rounding", "rounding to an integer", [
  I32EnumCase<"Truncate", 0, "truncate">,
  I32EnumCase<"Nearest", 1, "nearest">]>;
def Weft_RoundingAttr : Weft_EnumAttr<Weft_Rounding, "rounding">;

def Weft_Predicate : Weft_Enum<"Predicate", "comparison", [
  I32EnumCase<"Equal", 0, "equal">,
  I32EnumCase<"NotEqual", 1, "not_equal">,
  I32EnumCase<"Less", 2, "less">,
  I32EnumCase<"LessEqual", 3, "less_equal">,
  I32EnumCase<"Greater", 4, "greater">,
  I32EnumCase<"GreaterEqual", 5, "greater_equal">]>;
def Weft_PredicateAttr : Weft_EnumAttr<Weft_Predicate, "predicate">;

def Weft_MathFunction : Weft_Enum<"MathFunction", "function of a real number", [
  I32EnumCase<"Sin", 0, "sin">,
  I32EnumCase<"Cos", 1, "cos">,
  I32EnumCase<"Tan", 2, "tan">,
  I32EnumCase<"Asin", 3, "asin">,
  I32EnumCase<"Acos", 4, "acos">,
  I32EnumCase<"Atan", 5, "atan">,
  I32EnumCase<"Sinh", 6, "sinh">,
  I32EnumCase<"Cosh", 7, "cosh">,
  I32EnumCase<"Asinh", 8, "asinh">,
  I32EnumCase<"Acosh", 9, "acosh">,
  I32EnumCase<"Atanh", 10, "atanh">,
  I32EnumCase<"Expm1", 11, "expm1">,
  I32EnumCase<"Log1p", 12, "log1p">]>;
def Weft_MathFunctionAttr : Weft_EnumAttr<Weft_MathFunction, "function">;

def Weft_Update : Weft_Enum<"Update", "effect of a scattered element", [
  I32EnumCase<"Replace", 0, "replace">,
  I32EnumCase<"Add", 1, "add">,
  I32EnumCase<"Mul", 2, "mul">,
  I32EnumCase<"Min", 3, "min">,
  I32EnumCase<"Max", 4, "max">]>;
def Weft_UpdateAttr : Weft_EnumAttr<Weft_Update, "update">;

def Weft_Interpolation : Weft_Enum<"Interpolation", "interpolation on a grid", [
  I32EnumCase<"Nearest", 0, "nearest">,
  I32EnumCase<"Linear", 1, "linear">,
  I32EnumCase<"Cubic", 2, "cubic">]>;
def Weft_InterpolationAttr : Weft_EnumAttr<Weft_Interpolation, "interpolation">;

def Weft_GridPadding : Weft_Enum<"GridPadding", "values outside a grid", [
  I32EnumCase<"Zeros", 0, "zeros">,
  I32EnumCase<"Border", 1, "border">,
  I32EnumCase<"Reflection", 2, "reflection">]>;
def Weft_GridPaddingAttr : Weft_EnumAttr<Weft_GridPadding, "padding">;

def Weft_Norm : Weft_Enum<"Norm", "length of a vector", [
  I32EnumCase<"L1", 0, "l1">,
  I32EnumCase<"L2", 1, "l2">]>;
def Weft_NormAttr : Weft_EnumAttr<Weft_Norm, "norm">;

def Weft_Angles : Weft_Enum<"Angles", "encoding of a direction", [
  I32EnumCase<"Signed", 0, "signed">,
  I32EnumCase<"Unsigned", 1, "unsigned">]>;
def Weft_AnglesAttr : Weft_EnumAttr<Weft_Angles, "angles">;

def Weft_ColorMatrix : Weft_Enum<"ColorMatrix", "standard that defines YUV", [
  I32EnumCase<"BT601", 0, "bt601">,
  I32EnumCase<"BT709", 1, "bt709">]>;
def Weft_ColorMatrixAttr : Weft_EnumAttr<Weft_ColorMatrix, "matrix">;

def Weft_ColorRange : Weft_Enum<"ColorRange", "levels that YUV uses", [
  I32EnumCase<"Full", 0, "full">,
  I32EnumCase<"Limited", 1, "limited">]>;
def Weft_ColorRangeAttr : Weft_EnumAttr<Weft_ColorRange, "range">;

#endif // WEFT_DIALECT_WEFT_ENUMS_TD
