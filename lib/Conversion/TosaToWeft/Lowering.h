// What the rules that convert single operators are written in.

#ifndef WEFT_CONVERSION_TOSATOWEFT_LOWERING_H
#define WEFT_CONVERSION_TOSATOWEFT_LOWERING_H

#include "weft/Dialect/Operators.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringMap.h"

namespace weft::conversion {

using List = llvm::SmallVector<int64_t>;

/// The element type in which Weft holds one of TOSA's, or null.
mlir::Type convertElementType(mlir::Type element);

inline mlir::Type getElementType(mlir::Value tensor) {
  return getTensorType(tensor).getElementType();
}
inline List getShape(mlir::Value tensor) {
  return List(getTensorType(tensor).getShape());
}
inline bool isFloat(mlir::Value tensor) {
  return getElementType(tensor).isFloat();
}

/// Builds Weft's operators in place of one foreign operator.
///
/// TOSA's verifiers accept more than Weft's, so any step may fail. The first
/// failure is kept, and later steps give some tensor without building. A rule
/// therefore needs no checks, as long as it indexes only its operands' shapes.
class Lowering : public mlir::ImplicitLocOpBuilder {
public:
  explicit Lowering(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  /// Takes the arguments of `Op::create`.
  template <typename Op, typename... Arguments>
  mlir::Value make(Arguments &&...arguments) {
    mlir::OperationState state(getLoc(), Op::getOperationName());
    Op::build(*this, state, mlir::Type(getNoneType()),
              std::forward<Arguments>(arguments)...);
    return finish(state);
  }

  /// A tensor of rank 0.
  mlir::Value number(double value, mlir::Type element);
  mlir::Value like(mlir::Value tensor, double value) {
    return number(value, getElementType(tensor));
  }
  /// An integer keeps its low bits.
  mlir::Value cast(mlir::Value tensor, mlir::Type element);
  mlir::Value widen(mlir::Value tensor) { return cast(tensor, getI32Type()); }
  /// The same bits, read with or without a sign.
  mlir::Value withSign(mlir::Value tensor, bool isSigned);
  mlir::Value reshape(mlir::Value tensor, const List &shape);
  /// A tensor of one element, with rank 0.
  mlir::Value scalar(mlir::Value tensor);
  mlir::Value isNan(mlir::Value tensor);
  /// `filling` has one element, which need not be constant.
  mlir::Value pad(mlir::Value tensor, const List &before, const List &after,
                  mlir::Value filling);
  /// `weft.rescale`, with a zero point that need not be constant.
  mlir::Value rescale(mlir::Value input, mlir::Value multiplier,
                      mlir::Value shift, Scaling scaling, mlir::Value zero);
  /// `combine(input, kind)`, for a maximum or minimum over some windows, where
  /// one NaN gives NaN or, with `ignoresNan`, only a window full of them does.
  mlir::Value findExtremes(
      mlir::Value input, ReductionKind kind, bool ignoresNan,
      llvm::function_ref<mlir::Value(mlir::Value, ReductionKind)> combine);

  /// The extents of a constant `!tosa.shape`. Refuses others, and gives zeros.
  List getExtents(mlir::Value shape, size_t count);

  /// Gives up, and returns `any` for the rule to return.
  mlir::Value refuse(const llvm::Twine &reason, mlir::Value any = {});
  const std::optional<std::string> &getRefusal() const { return refusal; }
  /// Erases all that was built.
  void undo();

private:
  mlir::Value finish(mlir::OperationState &state);

  llvm::SmallVector<mlir::Operation *> built;
  std::optional<std::string> refusal;
};

/// The value of a constant whose elements are all equal.
std::optional<double> matchNumber(mlir::Value tensor);

/// An operator's attributes, with its converted operands.
template <typename Op>
using Source = typename Op::Adaptor;

template <typename Adaptor>
bool ignoresNan(Adaptor op) {
  return op.getNanMode() == decltype(op.getNanMode())::IGNORE;
}

/// How each operator with one result is converted, by its name.
class Rules {
public:
  using Rule = std::function<mlir::Value(Lowering &, mlir::Operation *,
                                         mlir::ValueRange operands)>;

  /// The type that `rule` takes is the converted element type of the result.
  template <typename Op>
  void add(mlir::Value (*rule)(Lowering &, Source<Op>, mlir::Type)) {
    rules[Op::getOperationName()] = [rule](Lowering &b, mlir::Operation *op,
                                           mlir::ValueRange operands) {
      auto result = llvm::cast<mlir::ShapedType>(op->getResult(0).getType());
      return rule(b, Source<Op>(operands, llvm::cast<Op>(op)),
                  convertElementType(result.getElementType()));
    };
  }

  /// For an operator that Weft has too. `extra` follows the operands.
  template <typename Op, typename Own, typename... Extra>
  void rename(Extra... extra) {
    rules[Op::getOperationName()] = [=](Lowering &b, mlir::Operation *,
                                        mlir::ValueRange operands) {
      if constexpr (Own::template hasTrait<mlir::OpTrait::OneOperand>())
        return b.make<Own>(operands[0], extra...);
      else
        return b.make<Own>(operands[0], operands[1], extra...);
    };
  }

  Rule find(mlir::Operation *op) const {
    return rules.lookup(op->getName().getStringRef());
  }

private:
  llvm::StringMap<Rule> rules;
};

void addElementwiseRules(Rules &rules);
void addShapeRules(Rules &rules);
void addWindowRules(Rules &rules);

} // namespace weft::conversion

#endif // WEFT_CONVERSION_TOSATOWEFT_LOWERING_H
