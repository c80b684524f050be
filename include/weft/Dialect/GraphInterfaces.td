// What the passes on the graph ask of an operator, whatever its dialect. The
// operator has one result and no side effects, and works on ranked tensors.

#ifndef WEFT_DIALECT_GRAPHINTERFACES_TD
#define WEFT_DIALECT_GRAPHINTERFACES_TD

include "weft/Dialect/Traits.td"

class Weft_GraphInterface<string name> : OpInterface<name> {
  let cppNamespace = "::weft";
}

class Weft_DefaultMethod<string description, string result, string name,
                         dag arguments, code default>
    : InterfaceMethod<description, result, name, arguments, "", default>;

def Weft_LayoutOpInterface : Weft_GraphInterface<"LayoutOpInterface"> {
  let description = [{
    An operator that prefers an order of axes, or can work in any. One without
    this interface gets its operands in the order in which they were written.
  }];
  let methods = [
    Weft_DefaultMethod<[{
        Whether the operator slides a window over its first operand, which
        should therefore be stored in the order written, channels last.
      }], "bool", "needsChannelsLast", (ins), "return false;">,
    Weft_DefaultMethod<[{
        The leading operands that may be transposed together. By default these
        are all the operands of a pointwise operator, and none of any other.
      }], "::mlir::OperandRange", "getPermutableOperands", (ins),
      "return ::weft::getPointwiseOperands($_op);">,
    Weft_DefaultMethod<[{
        The rank to which those operands broadcast. By default it is the
        result's.
      }], "int64_t", "getPermutableRank", (ins),
      "return ::weft::getTensorType($_op->getResult(0)).getRank();">,
    Weft_DefaultMethod<[{
        Renumbers the axes in the attributes, once those operands have been
        transposed by `order`. Returns the permutation that this applies to the
        result, whose type the caller updates.
      }], "::weft::AxisOrder", "permuteAxes",
      (ins "::llvm::ArrayRef<int64_t>":$order),
      "return ::weft::AxisOrder(order);">,
    Weft_DefaultMethod<[{
        If attributes name the operands' layouts, builds an equal value from
        transposes and the operator in its default layout. Otherwise returns
        null.
      }], "::mlir::Value", "expandLayouts",
      (ins "::mlir::ImplicitLocOpBuilder &":$b), "return {};">
  ];
}

def Weft_PrecisionOpInterface : Weft_GraphInterface<"PrecisionOpInterface"> {
  let description = [{
    An operator that takes f16 in place of f32, or says why it must not. One
    without this interface keeps its types.
  }];
  let methods = [
    Weft_DefaultMethod<[{
        Whether f16 is exact enough. It is not where a slight change of an
        operand can change the result greatly, as in rounding.
      }], "bool", "allowsHalf", (ins "::weft::RangeQuery &":$ranges),
      "return true;">,
    Weft_DefaultMethod<[{
        The operands that become f16 with the result. By default these are all
        that hold floats.
      }], "::llvm::SmallVector<::mlir::OpOperand *>", "getHalfOperands", (ins),
      "return ::weft::getFloatOperands($_op);">,
    Weft_DefaultMethod<[{
        The operands that hold positions or angles. What computes them stays in
        f32.
      }], "::mlir::OperandRange", "getCoordinateOperands", (ins),
      "return $_op->getOperands().take_front(0);">,
    Weft_DefaultMethod<[{
        What the operator does to large values and to errors.
      }], "::weft::PrecisionRole", "getPrecisionRole", (ins),
      "return ::weft::PrecisionRole::Other;">,
    Weft_DefaultMethod<[{
        For a contraction, the most products that one element sums.
      }], "int64_t", "getContractionDepth", (ins), "return 0;">,
    Weft_DefaultMethod<[{
        Whether the result can stay in f32 when the operands become f16.
      }], "bool", "allowsWideResult", (ins), "return false;">,
    Weft_DefaultMethod<[{
        Gives the result its element type, once the operands are f16.
      }], "void", "setResultElementType", (ins "::mlir::Type":$element),
      "::weft::setElementType($_op->getResult(0), element);">
  ];
}

def Weft_RangeOpInterface : Weft_GraphInterface<"RangeOpInterface"> {
  let description = [{
    An operator that estimates how large its result is. The result of one
    without this interface is treated like an input of the function.
  }];
  let methods = [
    Weft_DefaultMethod<[{
        The range in which the elements are expected to lie. By default they are
        as large as the largest operand's, and of either sign.
      }], "::weft::RangeEstimate", "estimateRange",
      (ins "::weft::RangeQuery &":$ranges),
      "return ::weft::estimateLikeOperands($_op, ranges);">,
    Weft_DefaultMethod<[{
        Whether the estimate holds only for what is made of the result, so that
        the result itself must stay in f32. A reciprocal that normalizes is such
        a value.
      }], "bool", "isUnbounded", (ins), "return false;">
  ];
}

def Weft_ValidRegionOpInterface : Weft_GraphInterface<"ValidRegionOpInterface"> {
  let description = [{
    An operator that says which elements of its result no undefined border has
    reached. Without this interface, a pointwise operator's result has what its
    operands have in common. Any other's is valid throughout if all its operands
    are, and otherwise nowhere.
  }];
  let methods = [
    InterfaceMethod<[{
        The result's valid region, given each operand's, or nothing if no
        element is valid.
      }], "::std::optional<::weft::ValidRegion>", "inferValidRegion",
      (ins "::llvm::ArrayRef<::weft::ValidRegion>":$regions)>
  ];
}

// All that an operator needs if each element follows from the broadcast
// operands' elements at its index, and it takes any shape and both f32 and f16.
def Weft_PointwiseOperator : TraitList<[
  Weft_Pointwise, Weft_LayoutOpInterface, Weft_PrecisionOpInterface,
  Weft_RangeOpInterface]>;

#endif // WEFT_DIALECT_GRAPHINTERFACES_TD
