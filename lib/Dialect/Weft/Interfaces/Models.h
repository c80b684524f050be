// Ways to choose the operators that a model serves.

#ifndef WEFT_LIB_DIALECT_WEFT_INTERFACES_MODELS_H
#define WEFT_LIB_DIALECT_WEFT_INTERFACES_MODELS_H

#include "Registration.h"
#include "weft/Dialect/GraphInterfaces.h"

namespace weft {

template <typename Op, typename... Ops>
concept OneOf = llvm::is_one_of<Op, Ops...>::value;

template <template <typename> class Model, typename... Ops>
void attach(mlir::MLIRContext &context) {
  (Ops::template attachInterface<Model<Ops>>(context), ...);
}

/// Calls `visit.operator()<Op>()` for each named operator.
template <typename Visitor>
void forEachOperator(Visitor visit) {
  auto visitAll = [&]<typename... Ops>() {
    (visit.template operator()<Ops>(), ...);
  };
  visitAll.template operator()<
#define GET_OP_LIST
#include "weft/Dialect/Weft/Operators.cpp.inc"
      >();
}

} // namespace weft

#endif // WEFT_LIB_DIALECT_WEFT_INTERFACES_MODELS_H
