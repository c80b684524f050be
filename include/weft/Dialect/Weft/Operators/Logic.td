#ifndef WEFT_DIALECT_WEFT_OPERATORS_LOGIC_TD
#define WEFT_DIALECT_WEFT_OPERATORS_LOGIC_TD

include "weft/Dialect/Weft/Operators/Elementwise.td"

def Weft_CompareOp : Weft_Operator<"compare", [Weft_Pointwise]> {
  let summary = "Comparison";
  let description = [{
    An `i1` for each pair of elements. With NaN, only `not_equal` holds.

    ```mlir
    %y = weft.compare less %a, %b : tensor<2x3xf32>, tensor<3xf32> -> tensor<2x3xi1>
    ```

    - C1: the operands have one element type.
    - C2: their shapes broadcast, as in NumPy.
  }];
  let arguments = (ins Weft_Tensor:$lhs, Weft_Tensor:$rhs,
                       Weft_PredicateAttr:$predicate);
  let assemblyFormat = "custom<Keyword>($predicate) $lhs `,` $rhs" # signature;
}

def Weft_WhereOp : Weft_Operator<"where", [Weft_Pointwise]> {
  let summary = "Choice between two values";
  let description = [{
    `if_true` where `condition` holds, else `if_false`.

    ```mlir
    %y = weft.where %c, %a, %b : tensor<2x3xi1>, tensor<3xf32>, tensor<f32> -> tensor<2x3xf32>
    ```

    - C1: the two values have one element type.
    - C2: the three shapes broadcast, as in NumPy.
  }];
  let arguments = (ins Weft_TensorOf<[I1]>:$condition, Weft_Tensor:$if_true,
                       Weft_Tensor:$if_false);
  let assemblyFormat = "$condition `,` $if_true `,` $if_false" # signature;
}

class Weft_BitwiseOperator<string mnemonic, string meaning, list<Type> more = []>
    : Weft_BinaryOperator<mnemonic, meaning,
                          Weft_TensorOf<Weft_Levels # [UI32, I32, I64] # more>, "ui8">;

def Weft_BitwiseAndOp : Weft_BitwiseOperator<"bitwise_and", "`lhs & rhs`.", [I1]> {
  let summary = "The bits that both operands have";
}
def Weft_BitwiseOrOp : Weft_BitwiseOperator<"bitwise_or", "`lhs | rhs`.", [I1]> {
  let summary = "The bits that either operand has";
}
def Weft_BitwiseXorOp : Weft_BitwiseOperator<"bitwise_xor", "`lhs ^ rhs`.", [I1]> {
  let summary = "The bits that just one operand has";
}
def Weft_ShiftLeftOp : Weft_BitwiseOperator<"shift_left",
    "`lhs << rhs`, wrapped. A negative count shifts every bit out."> {
  let summary = "Shift toward the high bits";
}
def Weft_ShiftRightOp : Weft_BitwiseOperator<"shift_right",
    "`lhs >> rhs`, which keeps the sign. A negative count shifts every bit out."> {
  let summary = "Shift toward the low bits";
}

#endif // WEFT_DIALECT_WEFT_OPERATORS_LOGIC_TD
