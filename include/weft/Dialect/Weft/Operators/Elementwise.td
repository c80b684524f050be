#ifndef WEFT_DIALECT_WEFT_OPERATORS_ELEMENTWISE_TD
#define WEFT_DIALECT_WEFT_OPERATORS_ELEMENTWISE_TD

include "weft/Dialect/Weft/OperatorBase.td"

class Weft_BinaryOperator<string mnemonic, string meaning,
                          Type tensor = Weft_NumericTensor, string element = "f32">
    : Weft_Operator<mnemonic, [Weft_Pointwise]> {
  let description = meaning # [{

```mlir
%y = weft.}] # mnemonic # " %a, %b : tensor<2x3x" # element # ">, tensor<3x" #
      element # "> -> tensor<2x3x" # element # [{>
```

- C1: the operands have one element type.
- C2: their shapes broadcast, as in NumPy.
}];
  let arguments = (ins tensor:$lhs, tensor:$rhs);
  let assemblyFormat = "$lhs `,` $rhs" # signature;
  let definitions = [{
    ::mlir::FailureOr<::mlir::RankedTensorType>
    $cppClass::inferType(Adaptor op, ::weft::ErrorEmitter error) {
      return ::weft::inferBroadcastType(op.getLhs(), op.getRhs(), error);
    }
  }];
}

let hasFolder = 1 in {
def Weft_AddOp : Weft_BinaryOperator<"add", "`lhs + rhs`. Integers wrap."> {
  let summary = "Sum";
}
def Weft_SubOp : Weft_BinaryOperator<"sub", "`lhs - rhs`. Integers wrap."> {
  let summary = "Difference";
}
def Weft_MulOp : Weft_BinaryOperator<"mul", "`lhs * rhs`. Integers wrap."> {
  let summary = "Product";
}
def Weft_DivOp : Weft_BinaryOperator<"div",
    "`lhs / rhs`. An integer quotient is truncated, and is 0 where `rhs` is 0."> {
  let summary = "Quotient";
}
def Weft_PowOp : Weft_BinaryOperator<"pow",
    "`lhs` to the power `rhs`. As in C, a negative base takes whole exponents.",
    Weft_FloatTensor> {
  let summary = "Power";
}
}
def Weft_MaximumOp : Weft_BinaryOperator<"maximum", "`max(lhs, rhs)`."> {
  let summary = "The greater of two values";
}
def Weft_MinimumOp : Weft_BinaryOperator<"minimum", "`min(lhs, rhs)`."> {
  let summary = "The lesser of two values";
}

class Weft_UnaryOperator<string mnemonic, string meaning,
                         Type tensor = Weft_FloatTensor, string example = "">
    : Weft_Operator<mnemonic, [Weft_Pointwise]> {
  let description = meaning # [{

```mlir
%y = weft.}] # mnemonic # " %x" # example # [{ : tensor<2x3xf32>
```
}];
  let arguments = (ins tensor:$input);
  string keywords = "";
  let assemblyFormat = "$input " # keywords # " attr-dict `:` type($input)";
  let definitions = [{
    ::mlir::FailureOr<::mlir::RankedTensorType>
    $cppClass::inferType(Adaptor op, ::weft::ErrorEmitter) {
      return ::weft::getTensorType(op.getInput());
    }
  }];
}

def Weft_NegOp
    : Weft_UnaryOperator<"neg", "`-x`. Integers wrap.", Weft_NumericTensor> {
  let summary = "Negation";
}
def Weft_AbsOp
    : Weft_UnaryOperator<"abs", "`|x|`. Integers wrap.", Weft_NumericTensor> {
  let summary = "Absolute value";
}
def Weft_ReluOp : Weft_UnaryOperator<"relu", "`max(x, 0)`.", Weft_NumericTensor> {
  let summary = "Rectified linear unit";
}
def Weft_ExpOp : Weft_UnaryOperator<"exp", "`e` to the power `x`."> {
  let summary = "Exponential";
}
def Weft_LogOp : Weft_UnaryOperator<"log", "The logarithm of `x` to base `e`."> {
  let summary = "Natural logarithm";
}
def Weft_SqrtOp : Weft_UnaryOperator<"sqrt", "The non-negative root of `x`."> {
  let summary = "Square root";
}
def Weft_ReciprocalOp : Weft_UnaryOperator<"reciprocal", "`1 / x`."> {
  let summary = "Reciprocal";
}
def Weft_ErfOp : Weft_UnaryOperator<"erf",
    "`2 / sqrt(pi)` times the integral of `exp(-t * t)` from 0 to `x`."> {
  let summary = "Error function";
}
def Weft_FloorOp
    : Weft_UnaryOperator<"floor", "The greatest whole number not above `x`."> {
  let summary = "Rounding down";
}
def Weft_CeilOp
    : Weft_UnaryOperator<"ceil", "The least whole number not below `x`."> {
  let summary = "Rounding up";
}
def Weft_RoundOp : Weft_UnaryOperator<"round",
    "The whole number nearest to `x`; of two, the even one."> {
  let summary = "Rounding to nearest";
}
def Weft_SigmoidOp : Weft_UnaryOperator<"sigmoid", "`1 / (1 + exp(-x))`."> {
  let summary = "Logistic function";
}
def Weft_TanhOp : Weft_UnaryOperator<"tanh", "`2 * sigmoid(2 * x) - 1`."> {
  let summary = "Hyperbolic tangent";
}
def Weft_GeluOp : Weft_UnaryOperator<"gelu", "`x * (1 + erf(x / sqrt(2))) / 2`."> {
  let summary = "Gaussian error linear unit";
}
def Weft_SiluOp : Weft_UnaryOperator<"silu", "`x * sigmoid(x)`."> {
  let summary = "Sigmoid linear unit";
}
def Weft_HardSwishOp
    : Weft_UnaryOperator<"hard_swish", "`x * clamp(x / 6 + 1 / 2, 0, 1)`."> {
  let summary = "Piecewise approximation of silu";
}

def Weft_LeakyReluOp : Weft_UnaryOperator<"leaky_relu",
    "`alpha * x` where `x` is negative, else `x`.", Weft_FloatTensor,
    " alpha 0.1"> {
  let summary = "Rectified linear unit with a slope below zero";
  let arguments = (ins Weft_FloatTensor:$input, Weft_NumberAttr:$alpha);
  let keywords = "`alpha` custom<Number>($alpha)";
}

def Weft_HardSigmoidOp : Weft_UnaryOperator<"hard_sigmoid",
    "`clamp(alpha * x + beta, 0, 1)`.", Weft_FloatTensor,
    " alpha 0.2 beta 0.5"> {
  let summary = "Piecewise linear approximation of sigmoid";
  let arguments = (ins Weft_FloatTensor:$input, Weft_NumberAttr:$alpha,
                       Weft_NumberAttr:$beta);
  let keywords = "`alpha` custom<Number>($alpha) `beta` custom<Number>($beta)";
}

def Weft_ClampOp : Weft_Operator<"clamp", [Weft_Pointwise]> {
  let summary = "Restriction to an interval";
  let description = [{
    `min(max(x, min), max)`. Either bound may be infinite. One that is written
    as an integer keeps all its 64 bits.

    ```mlir
    %y = weft.clamp %x min 0.0 max 6.0 : tensor<2x3xf32>
    ```

    - C1: `min <= max`.
    - C2: for integers, the bounds are whole numbers or infinite.
  }];
  let arguments = (ins Weft_NumericTensor:$input, Weft_LiteralAttr:$min,
                       Weft_LiteralAttr:$max);
  let assemblyFormat = [{
    $input `min` custom<Literal>($min) `max` custom<Literal>($max) attr-dict
    `:` type($input)
  }];
  let hasFolder = 1;
}

def Weft_CastOp : Weft_Operator<"cast", [Weft_Pointwise]> {
  let summary = "Conversion to another element type";
  let description = [{
    An integer that does not fit an integer type saturates or wraps, as
    `overflow` says. A float becomes an integer by truncation and always
    saturates; NaN gives 0. A cast to `i1` is `x != 0`. A cast to a float rounds
    to nearest, ties to even.

    ```mlir
    %y = weft.cast %x to ui8 overflow wrap : tensor<4xi32> -> tensor<4xui8>
    ```
  }];
  let arguments = (ins
    Weft_Tensor:$input,
    Weft_TypeAttrOf<Weft_Element>:$to,
    DefaultValuedAttr<Weft_OverflowAttr, "::weft::Overflow::Saturate">:$overflow);
  let assemblyFormat =
      "$input `to` $to oilist(`overflow` custom<Keyword>($overflow))" # signature;
  let hasFolder = 1;
}

def Weft_BatchNormOp : Weft_Operator<"batch_norm"> {
  let summary = "Normalization by fixed statistics";
  let description = [{
    `(x - mean) * scale / sqrt(variance + epsilon) + bias`, with one value of
    each parameter for each index along `axis`.

    ```mlir
    %y = weft.batch_norm %x, %scale, %bias, %mean, %variance epsilon 1.0e-05 axis 1
       : tensor<1x8x4x4xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>
       -> tensor<1x8x4x4xf32>
    ```

    - C1: `axis` is an axis of the input.
    - C2: each parameter is a vector as long as that axis.
    - C3: each parameter has the input's element type, or f32.
    - C4: `epsilon` is not negative.
  }];
  let arguments = (ins
    Weft_FloatTensor:$input, Weft_FloatTensor:$scale, Weft_FloatTensor:$bias,
    Weft_FloatTensor:$mean, Weft_FloatTensor:$variance,
    Weft_NumberAttr:$epsilon, Weft_IntAttr:$axis);
  let assemblyFormat = [{
    $input `,` $scale `,` $bias `,` $mean `,` $variance
    `epsilon` custom<Number>($epsilon) `axis` $axis
  }] # signature;
}

#endif // WEFT_DIALECT_WEFT_OPERATORS_ELEMENTWISE_TD
