#ifndef WEFT_DIALECT_WEFT_OPERATORS_FUNCTIONS_TD
#define WEFT_DIALECT_WEFT_OPERATORS_FUNCTIONS_TD

include "weft/Dialect/Weft/Operators/Elementwise.td"

def Weft_MathOp : Weft_Operator<"math", [Weft_Pointwise]> {
  let summary = "Trigonometric and hyperbolic functions, and their inverses";
  let description = [{
    The function of that name in C's library. Vulkan's own trigonometry may be
    off by 2^-11, so it is not used: `sin`, `cos` and `tan` reduce any finite
    angle in integer arithmetic.

    ```mlir
    %y = weft.math sin %x : tensor<2x3xf32>
    ```
  }];
  let arguments = (ins Weft_FloatTensor:$input, Weft_MathFunctionAttr:$function);
  let assemblyFormat =
      "custom<Keyword>($function) $input attr-dict `:` type($input)";
}

def Weft_Atan2Op : Weft_BinaryOperator<"atan2",
    "The angle of the point at `y = lhs` and `x = rhs`, from `-pi` to `pi`.",
    Weft_FloatTensor> {
  let summary = "Angle of a point";
}

def Weft_RemainderOp : Weft_BinaryOperator<"remainder",
    "What is left of `lhs` by a quotient that is truncated, as in C, or with\n" #
    "`floored true` rounded down, as in Python. It is exact. Where `rhs` is 0,\n" #
    "it is 0 for integers and NaN for floats."> {
  let summary = "Remainder of a division";
  let arguments = (ins Weft_NumericTensor:$lhs, Weft_NumericTensor:$rhs,
                       DefaultValuedAttr<BoolAttr, "false">:$floored);
  let assemblyFormat = "$lhs `,` $rhs oilist(`floored` $floored)" # signature;
}

#endif // WEFT_DIALECT_WEFT_OPERATORS_FUNCTIONS_TD
