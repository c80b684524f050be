#include "weft/Analysis/Access.h"
#include "weft/Dialect/Operators.h"
#include "weft/Schedule/Passes.h"
#include "weft/Schedule/Tiling.h"
#include "weft/Support/Constants.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <cstring>

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_PACKWEIGHTS
#include "weft/Schedule/Passes.h.inc"

namespace {

/// The offset in the weights' tensor of each batch, column and depth. An
/// element lies at the sum of its three. Each depth goes to its place in
/// `order`.
struct WeightOffsets {
  WeightOffsets(const Contraction &contraction, ReadOp read,
                Attribute schedule) {
    auto locate = [&](int64_t batch, int64_t column, int64_t depth) {
      Point point = contraction.getPoint(batch, 0, column);
      Point term = delinearize(depth, contraction.reduction.getBox());
      return linearize(locateRead(read, point, term),
                       read.getTensor().getType().getShape())
          .getConstant();
    };
    int64_t origin = locate(0, 0, 0);
    for (int64_t batch : llvm::seq(contraction.batch.size.getConstant()))
      batches.push_back(locate(batch, 0, 0));
    for (int64_t column : llvm::seq(contraction.n.size.getConstant()))
      columns.push_back(locate(0, column, 0) - origin);
    for (int64_t depth : llvm::seq(contraction.k.size.getConstant())) {
      depths.push_back(locate(0, 0, depth) - origin);
      order.push_back(reorderDepth(contraction, schedule, depth).getConstant());
    }
  }

  auto operator<=>(const WeightOffsets &) const = default;

  std::vector<int64_t> batches, columns, depths, order;
};

template <size_t Width>
std::vector<char> pack(ArrayRef<char> weights, const WeightOffsets &offsets,
                       ArrayRef<int64_t> shape) {
  std::vector<char> packed(product(shape) * Width);
  std::vector<int64_t> depthPlaces;
  depthPlaces.reserve(offsets.order.size());
  for (int64_t depth : offsets.order)
    depthPlaces.push_back(depth / shape[4] * shape[3] * shape[4] +
                          depth % shape[4]);
  for (int64_t batch : llvm::seq(shape[0]))
    for (int64_t column : llvm::seq(std::ssize(offsets.columns))) {
      int64_t to =
          linearize({batch, column / shape[3], 0, column % shape[3], 0}, shape)
              .getConstant();
      int64_t from = offsets.batches[batch] + offsets.columns[column];
      for (auto [place, offset] : llvm::zip_equal(depthPlaces, offsets.depths))
        std::memcpy(&packed[(to + place) * Width],
                    &weights[(from + offset) * Width], Width);
    }
  return packed;
}

/// Makes `read` find the same elements in `packed`.
void redirect(ReadOp read, const Contraction &contraction, Attribute schedule,
              Value packed) {
  ArrayRef<int64_t> shape = getTensorType(packed).getShape();
  IndexContext indices;
  Point point = indices.makePoint(contraction.root.getExtents());
  Point term = indices.makePoint(contraction.reduction.getBox());
  Index column = contraction.n.gather(point);
  Index depth = reorderDepth(contraction, schedule, contraction.k.gather(term));
  Point at = {contraction.batch.gather(point), column.floorDiv(shape[3]),
              depth.floorDiv(shape[4]), column.mod(shape[3]),
              depth.mod(shape[4])};

  point.append(term);
  auto dims =
      llvm::to_vector_of<Value>(contraction.root.getBody()->getArguments());
  llvm::append_range(dims, read->getBlock()->getArguments());
  read.getTensorMutable().set(packed);
  setCoordinates(read, at, point, dims);
}

/// The operand for which a kernel's argument stands.
OpOperand &getPassed(Value argument) {
  return argument.getParentBlock()->getParentOp()->getOpOperand(
      cast<BlockArgument>(argument).getArgNumber());
}

Value passInto(KernelOp kernel, Value tensor) {
  if (auto outer = dyn_cast<KernelOp>(kernel->getParentOp()))
    tensor = passInto(outer, tensor);
  kernel.getInputsMutable().append(tensor);
  return kernel.getBody()->addArgument(tensor.getType(), tensor.getLoc());
}

void dropIfUnused(Value tensor) {
  if (!isa<BlockArgument>(tensor) || !tensor.use_empty())
    return;
  OpOperand &passed = getPassed(tensor);
  Value outside = passed.get();
  unsigned number = passed.getOperandNumber();
  auto kernel = cast<KernelOp>(passed.getOwner());
  kernel.getBody()->eraseArgument(number);
  kernel.getInputsMutable().erase(number);
  dropIfUnused(outside);
}

struct PackWeightsPass : impl::PackWeightsBase<PackWeightsPass> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      if (auto staged = dyn_cast_or_null<StagesAttr>(kernel.getScheduleAttr()))
        for (auto [stage, schedule] :
             llvm::zip(kernel.getOps<KernelOp>(), staged.getStages()))
          packWeights(stage, schedule);
      else
        packWeights(kernel, kernel.getScheduleAttr());
    }
    packings.clear();
    for (ConstantOp constant :
         llvm::make_early_inc_range(getOperation().getOps<ConstantOp>()))
      if (constant.use_empty())
        constant.erase();
  }

  void packWeights(KernelOp kernel, Attribute schedule) {
    if (!isa_and_nonnull<ThreadTilesAttr, MatrixTilesAttr>(schedule))
      return;
    std::optional<Contraction> contraction = Contraction::of(kernel);
    ReadOp read = contraction ? contraction->getWeights() : nullptr;
    if (!read)
      return;
    Value weights = read.getTensor(), source = weights;
    while (isa<BlockArgument>(source))
      source = getPassed(source).get();
    auto constant = source.getDefiningOp<ConstantOp>();
    RankedTensorType type =
        constant.getType().clone(getPackedShape(*contraction, schedule));
    WeightOffsets offsets(*contraction, read, schedule);

    Value &packed = packings[{constant, type.getAsOpaquePointer(), offsets}];
    if (!packed) {
      std::vector<char> storage;
      ArrayRef<char> bytes = getBytes(constant.getValue(), storage);
      int64_t width = getByteWidth(type.getElementType());
      auto *packer = width == 1 ? pack<1> : width == 2 ? pack<2> : pack<4>;
      OpBuilder builder(constant);
      packed = ConstantOp::create(
          builder, constant.getLoc(),
          makeResource(type, packer(bytes, offsets, type.getShape())));
    }
    redirect(read, *contraction, schedule, passInto(kernel, packed));
    dropIfUnused(weights);
  }

  std::map<std::tuple<Operation *, const void *, WeightOffsets>, Value>
      packings;
};

} // namespace
} // namespace weft
