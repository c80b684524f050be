#include "IntegerProduct.h"

#include "weft/Dialect/Operators.h"
#include "weft/Dialect/Weft/Contractions.h"
#include "weft/Support/Constants.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace weft {

std::optional<std::vector<int64_t>> matchIntegers(Value tensor) {
  ElementsAttr constant;
  if (!matchPattern(tensor, m_Constant(&constant)))
    return std::nullopt;
  return getIntegers(constant);
}

namespace {

bool isZero(Value tensor) {
  std::optional<std::vector<int64_t>> integers = matchIntegers(tensor);
  return integers && llvm::all_of(*integers, std::logical_not<>());
}

class ProductBuilder {
public:
  ProductBuilder(ElementBuilder &b, Operation *op,
                 const IntegerProduct &product)
      : b(b), product(product), weights(op->getOperand(1)),
        inputZero(op->getOperand(2)), weightZero(op->getOperand(3)),
        bias(op->getNumOperands() > 4 ? op->getOperand(4) : Value()),
        type(getTensorType(op->getResult(0))), sums(type.getElementType()) {}

  /// Each term is a tensor of its own. Fusion joins them where a kernel can
  /// bind their buffers.
  Value build() {
    Value weightSums = isZero(inputZero) ? Value() : sumWeights();
    if (weightSums && foldIntoBias(weightSums))
      weightSums = {};
    bool centers = !isZero(weightZero) && prefersCentering();
    Value inputSums = isZero(weightZero) || centers ? Value() : sumInputs();

    Value total = sumProducts(centers);
    auto update = [&](ElementBuilder::ElementFn term) {
      total = b.compute([&](Coords at) {
        Scalar before = b.read(total, at);
        return before + term(at);
      });
    };
    auto subtract = [&](Value zero, Value terms, const Extent &sharing) {
      update([&](Coords at) {
        Scalar factor = -b.readBroadcast(zero, at).wrap(sums);
        SmallVector<Coord> source(at);
        source.back() = at.back().floorDiv(b.coord(sharing));
        return factor * b.readBroadcast(terms, source);
      });
    };
    if (inputSums)
      subtract(weightZero, inputSums, countSharing());
    if (weightSums)
      subtract(inputZero, weightSums, 1);
    if (bias)
      update([&](Coords at) { return b.readBroadcast(bias, at); });
    return total;
  }

private:
  /// Whether to subtract the weights' zero point in each term, which is cheaper
  /// where no matrix unit applies. The least target binds three operands.
  bool prefersCentering() const {
    auto isConstant = [](Value v) { return matchPattern(v, m_Constant()); };
    return (!product.sharesInputs || sums.isInteger(64)) &&
           isConstant(weightZero) &&
           (isConstant(weights) || isConstant(inputZero));
  }

  /// How many neighbouring channels of the result read the same inputs.
  Extent countSharing() const {
    return product.sharesInputs ? shapeOf(type).back().floorDiv(product.groups)
                                : 1;
  }

  Value sumInputs() {
    Shape shape = shapeOf(type);
    shape.back() = shape.back().floorDiv(countSharing());
    return b.compute(getTensorType(shape, sums), [&](Coords at) {
      return sum([&](Coords tap) { return readInput(at, tap).wrap(sums); });
    });
  }

  Value sumProducts(bool centers) {
    // The group is an axis of its own, so that each group is a matrix product.
    Shape shape = shapeOf(type);
    Extent groupSize = shape.back().floorDiv(product.groups);
    shape.back() = groupSize;
    bool grouped = product.groups > 1;
    if (grouped)
      shape.insert(shape.end() - 1, product.groups);
    Value result = b.compute(getTensorType(shape, sums), [&](Coords split) {
      SmallVector<Coord> at(split.take_front(type.getRank()));
      if (grouped)
        at.back() = at.back() * b.coord(groupSize) + split.back();
      return sum([&](Coords tap) {
        Scalar x = readInput(split.take_front(type.getRank()), tap);
        return multiply(x, centers ? readCentered(at, tap)
                                   : product.readWeight(at, tap));
      });
    });
    return grouped ? b.reshape(result, type) : result;
  }

  Scalar sum(ElementBuilder::ElementFn term) {
    return b.fold(Combiner::Add, sums, product.taps, term);
  }

  Scalar readInput(Coords at, Coords tap) {
    return product.readInput(at, tap, b.readBroadcast(inputZero, at));
  }

  Scalar readCentered(Coords at, Coords tap) {
    Scalar weight = product.readWeight(at, tap);
    return weight - b.readBroadcast(weightZero, at);
  }

  /// A word holds the product, unless both factors have 16 bits.
  Scalar multiply(Scalar x, Scalar weight) {
    if (getTensorType(weights).getElementTypeBitWidth() == 8)
      return (x * weight).wrap(sums);
    Scalar wide = x.wrap(sums);
    return wide * weight.wrap(sums);
  }

  /// `sum(w - zw)` for each channel, as a constant where that is possible.
  Value sumWeights() {
    RankedTensorType channels = getTensorType(product.channels, sums);
    std::optional<std::vector<int64_t>> elements = matchIntegers(weights);
    std::optional<std::vector<int64_t>> zeros = matchIntegers(weightZero);
    if (!elements || !zeros || !isAlongLastAxis(weightZero))
      return b.compute(channels, [&](Coords at) {
        return sum(
            [&](Coords tap) { return readCentered(at, tap).wrap(sums); });
      });
    int64_t depth = weft::product(product.taps).getConstant();
    int64_t stride = product.tapStride.getConstant();
    std::vector<int64_t> totals(channels.getNumElements());
    for (int64_t i = 0; i < std::ssize(totals); ++i) {
      const int64_t *first =
          &(*elements)[i / stride * stride * depth + i % stride];
      totals[i] = -depth * (*zeros)[i % zeros->size()];
      for (int64_t tap = 0; tap < depth; ++tap)
        totals[i] += first[tap * stride];
    }
    return ConstantOp::create(b, makeIntegers(channels, totals));
  }

  static bool isAlongLastAxis(Value tensor) {
    RankedTensorType own = getTensorType(tensor);
    return own.getRank() == 0 || own.getShape().back() == own.getNumElements();
  }

  /// Makes one constant of `bias - zx * weightSums`, if all three are known.
  bool foldIntoBias(Value weightSums) {
    using Known = std::optional<std::vector<int64_t>>;
    Known totals = matchIntegers(weightSums), zero = matchIntegers(inputZero);
    Known biases = bias ? matchIntegers(bias) : std::vector<int64_t>{0};
    if (!totals || !zero || zero->size() != 1 || !biases)
      return false;
    for (auto [i, total] : llvm::enumerate(*totals))
      total =
          static_cast<int64_t>((*biases)[i % biases->size()] -
                               static_cast<uint64_t>(total) * zero->front());
    bias =
        ConstantOp::create(b, makeIntegers(getTensorType(weightSums), *totals));
    return true;
  }

  ElementBuilder &b;
  const IntegerProduct &product;
  Value weights, inputZero, weightZero, bias;
  RankedTensorType type;
  Type sums;
};

} // namespace

Value buildIntegerProduct(ElementBuilder &b, Operation *op,
                          const IntegerProduct &product) {
  return ProductBuilder(b, op, product).build();
}

Value IntegerMatmulOp::buildElements(ElementBuilder &b) {
  Shape channels = shapeOf(getRhs());
  channels.end()[-2] = 1;
  Extent depth = getMatmulDepth(*this);
  auto read = [&](Value matrix, Coords at, int depthAxis, Coords tap) {
    SmallVector<Coord> source(at);
    source.end()[depthAxis] = tap[0];
    return b.readBroadcast(matrix, source);
  };
  return buildIntegerProduct(
      b, *this,
      {.taps = depth,
       .channels = channels,
       .tapStride = channels.back(),
       .readInput = [&](Coords at, Coords tap,
                        Scalar) { return read(getLhs(), at, -1, tap); },
       .readWeight = [&](Coords at,
                         Coords tap) { return read(getRhs(), at, -2, tap); }});
}

} // namespace weft
