#include "Graph.h"
#include "weft/Transforms/Passes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_INFERVALIDREGIONS
#include "weft/Transforms/Passes.h.inc"
} // namespace weft

namespace weft::transforms {
namespace {

/// The indices from `start` to before `end`.
struct Span {
  Span operator&(Span other) const {
    return {std::max(start, other.start), std::min(end, other.end)};
  }
  bool operator==(const Span &) const = default;
  bool isEmpty() const { return start >= end; }

  int64_t start = 0, end = 0;
};

/// The valid elements of a tensor: a span for each axis, or none at all.
using Box = SmallVector<Span, 4>;
using MaybeBox = std::optional<Box>;

Box getWhole(Value tensor) {
  return llvm::map_to_vector<4>(getTensorType(tensor).getShape(),
                                [](int64_t extent) { return Span{0, extent}; });
}

bool isWhole(const Box &box, Value tensor, int64_t axis) {
  return box[axis] == Span{0, getTensorType(tensor).getDimSize(axis)};
}

/// Moves each side of `box` that is not the tensor's own edge, since a border
/// repeats only valid pixels there.
void mapInnerSides(Box &box, Value from, Value to, int64_t axis,
                   function_ref<Span(Span)> map) {
  Span mapped = map(box[axis]);
  box[axis] = {box[axis].start == 0 ? 0 : mapped.start,
               box[axis].end == getTensorType(from).getDimSize(axis)
                   ? getTensorType(to).getDimSize(axis)
                   : mapped.end};
}

template <typename Op>
Box passStencil(Op op, Box box) {
  for (auto [i, size] : llvm::enumerate(op.getSize())) {
    int64_t axis = getRowAxis(std::ssize(box)) + static_cast<int64_t>(i);
    int64_t before = size / 2, after = (size - 1) / 2;
    // What a box of even size sees in the mirror lies a pixel beyond its end.
    if (op.getBorder() == Border::Reflect101)
      after = before;
    auto shrink = [&](Span x) { return Span{x.start + before, x.end - after}; };
    if (op.getBorder() == Border::Undefined)
      box[axis] = shrink(box[axis]);
    else
      mapInnerSides(box, op.getSrc(), op, axis, shrink);
  }
  return box;
}

/// A pixel is made of those that it covers, and at most one more on each side.
Box passResize(ResizeOp op, Box box) {
  for (int64_t axis : {1, 2}) {
    int64_t from = op.getInput().getType().getDimSize(axis);
    int64_t to = op.getType().getDimSize(axis);
    if (std::optional<ArrayRef<int64_t>> step = op.getStep()) {
      from = (*step)[2 * axis - 2];
      to = (*step)[2 * axis - 1];
    } else if (op.getCoordinates() == ResizeCoordinates::AlignCorners) {
      from = std::max<int64_t>(from - 1, 1);
      to = std::max<int64_t>(to - 1, 1);
    }
    mapInnerSides(box, op.getInput(), op, axis, [&](Span x) {
      return Span{llvm::divideCeilSigned((x.start + 1) * to, from),
                  (x.end - 1) * to / from};
    });
  }
  return box;
}

Box passSlice(SliceOp op, Box box) {
  for (auto [span, first, step] :
       llvm::zip_equal(box, op.getStart(), op.getStep())) {
    Span away = step > 0 ? Span{span.start - first, span.end - first}
                         : Span{first - span.end + 1, first - span.start + 1};
    span = {llvm::divideCeilSigned(away.start, std::abs(step)),
            llvm::divideCeilSigned(away.end, std::abs(step))};
  }
  return box;
}

Box passPad(PadOp op, Box box) {
  for (auto [axis, before] : llvm::enumerate(op.getBefore())) {
    auto shift = [&](Span x) { return Span{x.start + before, x.end + before}; };
    auto along = static_cast<int64_t>(axis);
    if (op.getBorder() == Border::Reflect101 &&
        !isWhole(box, op.getInput(), along))
      box[axis] = shift(box[axis]);
    else
      mapInnerSides(box, op.getInput(), op, along, shift);
  }
  return box;
}

/// Each axis that is cut short must survive as it is.
MaybeBox passReshape(ReshapeOp op, const Box &box) {
  ArrayRef<int64_t> from = op.getInput().getType().getShape();
  auto describe = [](ArrayRef<int64_t> shape) {
    SmallVector<std::pair<int64_t, int64_t>> axes;
    for (auto [extent, stride] : llvm::zip(shape, computeSuffixProduct(shape)))
      axes.emplace_back(extent, stride);
    return axes;
  };
  auto targets = describe(op.getShape());
  Box result = getWhole(op);
  for (auto [span, axis] : llvm::zip_equal(box, describe(from))) {
    if (span == Span{0, axis.first})
      continue;
    auto *found = llvm::find(targets, axis);
    if (found == targets.end())
      return std::nullopt;
    result[found - targets.begin()] = span;
  }
  return result;
}

/// Along the axis, takes the first run of valid elements.
Box passConcat(ConcatOp op, ArrayRef<Box> parts) {
  Box result = getWhole(op);
  Span run;
  int64_t axis = op.getAxis(), offset = 0;
  for (auto [part, input] : llvm::zip_equal(parts, op.getInputs())) {
    if (offset == 0)
      run = part[axis];
    else if (run.end == offset && part[axis].start == 0)
      run.end += part[axis].end;
    offset += getTensorType(input).getDimSize(axis);
    for (auto [span, own] : llvm::zip_equal(result, part))
      span = span & own;
  }
  result[axis] = run;
  return result;
}

/// For operators whose operands broadcast to the result, or are subsampled.
Box intersect(Operation *op, ArrayRef<Box> boxes) {
  Box result = getWhole(op->getResult(0));
  for (auto [box, operand] : llvm::zip_equal(boxes, op->getOperands()))
    for (auto [span, own, whole, full] :
         llvm::zip(llvm::reverse(result), llvm::reverse(box),
                   llvm::reverse(getTensorType(operand).getShape()),
                   llvm::reverse(getTensorType(op->getResult(0)).getShape())))
      if (int64_t factor = whole == full ? 1 : 2; own != Span{0, whole})
        span = span & Span{own.start * factor, own.end * factor};
  return result;
}

/// For operators that need a whole axis, and put `replacement` in its place.
MaybeBox replaceAxis(Box box, Value input, int64_t axis,
                     ArrayRef<Span> replacement) {
  if (!isWhole(box, input, axis))
    return std::nullopt;
  box.insert(box.erase(box.begin() + axis), replacement.begin(),
             replacement.end());
  return box;
}

MaybeBox infer(Operation *op, ArrayRef<Box> in, bool allWhole) {
  if (op->hasTrait<trait::Pointwise>() || isa<BroadcastOp, YuvToRgbOp>(op))
    return intersect(op, in);
  return llvm::TypeSwitch<Operation *, MaybeBox>(op)
      .Case<DilateOp, ErodeOp, MedianOp, FilterOp>(
          [&](auto op) { return passStencil(op, in[0]); })
      .Case([&](ResizeOp op) { return passResize(op, in[0]); })
      .Case([&](SliceOp op) { return passSlice(op, in[0]); })
      .Case([&](PadOp op) { return passPad(op, in[0]); })
      .Case([&](ReshapeOp op) { return passReshape(op, in[0]); })
      .Case([&](ConcatOp op) { return passConcat(op, in); })
      .Case([&](TransposeOp op) {
        return Box(applyPermutation(ArrayRef(in[0]), op.getPermutation()));
      })
      .Case([&](GatherOp op) {
        return replaceAxis(in[0], op.getInput(), op.getAxis(), in[1]);
      })
      .Case([&](RgbToYuvOp op) {
        return replaceAxis(in[0], op.getSrc(), std::ssize(in[0]) - 1,
                           in[0].back());
      })
      .Case<RemapOp, WarpOp>([&](auto op) {
        return allWhole && op.getBorder() != Border::Undefined
                   ? MaybeBox(getWhole(op))
                   : std::nullopt;
      })
      .Default(allWhole ? MaybeBox(getWhole(op->getResult(0))) : std::nullopt);
}

bool leavesUndefined(Operation *op) {
  auto border = op->getAttrOfType<BorderAttr>("border");
  return border && border.getValue() == Border::Undefined;
}

struct InferValidRegions : impl::InferValidRegionsBase<InferValidRegions> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!function.getBody().hasOneBlock())
      return;
    ValueRange outputs = function.front().getTerminator()->getOperands();
    partial.clear();
    do {
      for (Operation *op : getOperators(function))
        visit(op);
    } while (feedStates(outputs));

    auto name = StringAttr::get(&getContext(), kValidRegionAttribute);
    for (auto [number, output] : llvm::enumerate(outputs)) {
      function.removeResultAttr(number, name);
      if (partial.contains(output))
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
      MaybeBox next = partial.at(output);
      auto [known, isNew] = partial.try_emplace(state, next);
      bool shrinks = known->second && known->second != next;
      if (shrinks)
        known->second.reset();
      changed |= isNew || shrinks;
    }
    return changed;
  }

  void visit(Operation *op) {
    Value result = op->getResult(0);
    bool allWhole = llvm::none_of(op->getOperands(), [&](Value value) {
      return partial.contains(value);
    });
    if ((allWhole && !leavesUndefined(op)) ||
        getTensorType(result).getNumElements() == 0)
      return;
    SmallVector<Box> operands;
    for (Value operand : op->getOperands())
      if (MaybeBox box = partial.lookup_or(operand, getWhole(operand)))
        operands.push_back(*box);
    MaybeBox box;
    if (operands.size() == op->getNumOperands())
      box = infer(op, operands, allWhole);

    Box whole = getWhole(result);
    for (size_t axis = 0; box && axis < whole.size(); ++axis) {
      (*box)[axis] = (*box)[axis] & whole[axis];
      if ((*box)[axis].isEmpty())
        box.reset();
    }
    if (box != whole)
      partial[result] = box;
  }

  DenseI64ArrayAttr spell(Value output) {
    SmallVector<int64_t> bounds;
    for (Span span : partial.at(output).value_or(Box()))
      bounds.append({span.start, span.end});
    return DenseI64ArrayAttr::get(&getContext(), bounds);
  }

  /// The values that are not valid throughout.
  DenseMap<Value, MaybeBox> partial;
};

} // namespace
} // namespace weft::transforms
