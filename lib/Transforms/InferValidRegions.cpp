#include "Graph.h"
#include "weft/Dialect/GraphInterfaces.h"
#include "weft/Dialect/Weft/Control.h"
#include "weft/Transforms/Passes.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_INFERVALIDREGIONS
#include "weft/Transforms/Passes.h.inc"
} // namespace weft

namespace weft::transforms {
namespace {

/// Nothing if no element is valid.
using MaybeRegion = std::optional<ValidRegion>;

/// Raises negative margins to zero, and gives nothing if they meet at every
/// size.
MaybeRegion normalize(ValidRegion region, Value tensor) {
  for (auto [margins, extent] : llvm::zip_equal(region, shapeOf(tensor))) {
    margins = {std::max<int64_t>(margins.before, 0),
               std::max<int64_t>(margins.after, 0)};
    if (extent.isAtMost(margins.before + margins.after))
      return std::nullopt;
  }
  return region;
}

struct InferValidRegions : impl::InferValidRegionsBase<InferValidRegions> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!function.getBody().hasOneBlock())
      return;
    ValueRange outputs = function.front().getTerminator()->getOperands();
    partial.clear();
    do {
      for (Operation &op : function.front())
        visit(&op);
    } while (feedStates(outputs));

    auto name = StringAttr::get(&getContext(), kValidRegionAttribute);
    for (auto [number, output] : llvm::enumerate(outputs)) {
      function.removeResultAttr(number, name);
      if (!partial.contains(output))
        continue;
      if (isBody(function)) {
        emitError(output.getLoc(),
                  "an undefined border may not reach the result of a loop or "
                  "a branch: choose another border");
        return signalPassFailure();
      }
      function.setResultAttr(number, name, spell(output));
    }
  }

private:
  /// Gives each state the region of its next value, and says if any changed.
  /// One that shrinks again is taken to go on until nothing is left.
  bool feedStates(ValueRange outputs) {
    func::FuncOp function = getOperation();
    bool changed = false;
    for (auto [number, output] : llvm::enumerate(outputs)) {
      auto feeds =
          function.getResultAttrOfType<IntegerAttr>(number, kFeedsAttribute);
      if (!feeds || !partial.contains(output) ||
          feeds.getValue().uge(function.getNumArguments()))
        continue;
      Value state = function.getArgument(feeds.getValue().getZExtValue());
      if (state.getType() != output.getType())
        continue;
      MaybeRegion next = partial.at(output);
      auto [known, isNew] = partial.try_emplace(state, next);
      bool shrinks = known->second && known->second != next;
      if (shrinks)
        known->second.reset();
      changed |= isNew || shrinks;
    }
    return changed;
  }

  void visit(Operation *op) {
    if (!isOperator(op)) {
      if (readsPartial(op))
        for (Value result : op->getResults())
          partial[result] = std::nullopt;
      return;
    }
    Value result = op->getResult(0);
    if (isEmpty(result))
      return;
    MaybeRegion region = infer(op);
    if (!region || !isWhole(*region))
      partial[result] = region;
  }

  /// Looks into regions too.
  bool readsPartial(Operation *op) {
    auto isPartial = [&](Value value) { return partial.contains(value); };
    return op
        ->walk([&](Operation *inner) {
          return llvm::any_of(inner->getOperands(), isPartial)
                     ? WalkResult::interrupt()
                     : WalkResult::advance();
        })
        .wasInterrupted();
  }

  MaybeRegion infer(Operation *op) {
    SmallVector<ValidRegion> operands;
    for (Value operand : op->getOperands()) {
      MaybeRegion region = partial.lookup_or(operand, getWholeRegion(operand));
      if (!region)
        return std::nullopt;
      operands.push_back(*region);
    }
    auto rule = dyn_cast<ValidRegionOpInterface>(op);
    MaybeRegion region = rule ? rule.inferValidRegion(operands)
                              : inferDefaultRegion(op, operands);
    return region ? normalize(*region, op->getResult(0)) : std::nullopt;
  }

  /// A start and an end for each axis.
  ExtentsAttr spell(Value output) {
    Shape bounds;
    if (const MaybeRegion &region = partial.at(output))
      for (auto [margins, extent] : llvm::zip_equal(*region, shapeOf(output)))
        bounds.append({margins.before, extent - margins.after});
    return ExtentsAttr::get(&getContext(), bounds);
  }

  /// The values that are not valid throughout.
  DenseMap<Value, MaybeRegion> partial;
};

} // namespace
} // namespace weft::transforms
