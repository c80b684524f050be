#include "weft/Dialect/Program/States.h"
#include "weft/Dialect/Program/Ops.h"
#include "weft/Dialect/Weft/Control.h"
#include "weft/Support/Constants.h"

using namespace mlir;

static LogicalResult findGrowth(func::FuncOp function, weft::State &state,
                                ArrayRef<weft::State> states) {
  Attribute given =
      function.getResultAttr(state.result, weft::kLengthAttribute);
  if (!given)
    return success();
  auto error = [&] {
    return emitError(function.getLoc())
           << "output " << state.result << " grows, so it expects ";
  };
  auto number = dyn_cast<IntegerAttr>(given);
  Type scalar = weft::getTensorType({}, Builder(function).getI32Type());
  const weft::State *length = llvm::find_if(states, [&](const auto &other) {
    return number && number.getValue() == other.argument &&
           function.getArgumentTypes()[other.argument] == scalar;
  });
  if (length == states.end())
    return error() << "its length to be a state of type " << scalar;

  Value storage = function.front().getTerminator()->getOperand(state.result);
  while (auto append = storage.getDefiningOp<weft::AppendOp>())
    storage = append.getStorage();
  if (storage.getDefiningOp<weft::DispatchOp>())
    storage = weft::findRoot(storage);
  if (storage != function.getArgument(state.argument))
    return error() << "to follow from its input by appending alone";

  auto axis = function.getResultAttrOfType<IntegerAttr>(state.result,
                                                        weft::kAxisAttribute);
  uint64_t shown = axis ? axis.getValue().getLimitedValue() : 0;
  if (shown >= weft::shapeOf(storage).size())
    return error() << "an axis that " << storage.getType() << " has";
  state.length = length - states.begin();
  state.axis = shown;
  return success();
}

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
    states.push_back({argument, static_cast<unsigned>(result), initial, {}});
  }
  for (State &state : states)
    if (failed(findGrowth(function, state, states)))
      return failure();
  return states;
}
