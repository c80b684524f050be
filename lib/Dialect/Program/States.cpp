#include "weft/Dialect/Program/States.h"
#include "weft/Support/Constants.h"

using namespace mlir;

FailureOr<SmallVector<weft::State>> weft::findStates(func::FuncOp function) {
  SmallVector<State> states;
  for (auto [result, type] : llvm::enumerate(function.getResultTypes())) {
    Attribute feeds = function.getResultAttr(result, kFeedsAttribute);
    if (!feeds)
      continue;
    auto error = [&] {
      return emitError(function.getLoc()) << "output " << result;
    };
    auto number = dyn_cast<IntegerAttr>(feeds);
    if (!number || number.getValue().uge(function.getNumArguments()))
      return error() << " feeds an input that does not exist: " << feeds;
    auto argument = static_cast<unsigned>(number.getValue().getZExtValue());
    if (Type fed = function.getArgumentTypes()[argument]; fed != type)
      return error() << " is a " << type << " and cannot feed input "
                     << argument << ", a " << fed;
    if (auto tensor = dyn_cast<ShapedType>(type);
        tensor && !tensor.hasStaticShape())
      return error() << " is a state, which expects a fixed shape, got "
                     << type;
    if (llvm::is_contained(
            llvm::map_range(states, std::mem_fn(&State::argument)), argument))
      return error() << " feeds input " << argument
                     << ", as another output does";

    Attribute given = function.getResultAttr(result, kInitialAttribute);
    auto initial = dyn_cast_or_null<ElementsAttr>(given);
    std::vector<char> storage;
    if (given && (!isa<DenseElementsAttr, DenseResourceElementsAttr>(given) ||
                  initial.getType() != type ||
                  std::ssize(getBytes(initial, storage)) !=
                      getByteSize(initial.getShapedType())))
      return error() << " needs an initial value of its own type, " << type;
    states.push_back({argument, static_cast<unsigned>(result), initial});
  }
  return states;
}
