#include "weft/Schedule/FragmentEpilogue.h"
#include "weft/Analysis/Access.h"
#include "weft/Support/Constants.h"

using namespace mlir;

namespace weft {

Point FragmentEpilogue::locate(ReadOp read, ArrayRef<Index> point) {
  return locateRead(read, place(read->getParentOfType<ComputeOp>(), point));
}

/// Whether `read` takes one float for each column, as of a bias, and those lie
/// side by side in whole vectors.
static bool readsColumns(ReadOp read, const Domain &domain,
                         const Contraction &contraction) {
  RankedTensorType type = read.getTensor().getType();
  if (!isConstantTensor(read.getTensor()) ||
      !isa<FloatType>(type.getElementType()) ||
      read.getOutside() != Outside::Never || !isAffine(read))
    return false;
  IndexContext indices;
  Point origin = domain.getOrigin(indices.makePoint(domain.tiles));
  auto findOffset = [&](const Index &row, const Index &column) {
    return linearize(
        FragmentEpilogue::locate(
            read, add(origin, contraction.getPoint(0, row, column))),
        type.getShape());
  };
  Point at = indices.makePoint({contraction.m.size, contraction.n.size});
  Index first = findOffset(0, 0), offset = findOffset(at[0], at[1]);
  return offset == first + at[1] && offset.isWithin(type.getNumElements()) &&
         first.mod(16 / getByteWidth(type.getElementType())) == 0;
}

static bool hasFragmentsOfHalves(const Target &target,
                                 const MatrixShape &shape) {
  return target.has(feature::kRoundFloat16) &&
         llvm::any_of(target.matrixShapes, [&](const MatrixShape &other) {
           return other.accumulator == "f16" && other.m == shape.m &&
                  other.n == shape.n && other.k == shape.k;
         });
}

std::optional<FragmentEpilogue>
FragmentEpilogue::match(const Domain &domain, const Contraction &contraction,
                        const Target &target) {
  const MatrixShape &shape = *contraction.findMatrixShape(target);
  bool fitsBox = contraction.batch.size == 1 &&
                 kSharedRowMultiple % shape.m == 0 &&
                 contraction.m.size.isAtLeast(kSharedRowMultiple / 2) &&
                 contraction.n.size == domain.extents.back() &&
                 contraction.n.size.isMultipleOf(shape.n);
  if (!fitsBox || domain.storedResults.any() || contraction.multipliesBytes() ||
      !hasFragmentsOfHalves(target, shape) ||
      !llvm::all_of(domain.kernel.getResultTypes(), [](Type result) {
        return isa<FloatType>(cast<ShapedType>(result).getElementType());
      }))
    return std::nullopt;
  FragmentEpilogue epilogue;
  for (ComputeOp compute : domain.kernel.getOps<ComputeOp>()) {
    if (!compute.getPlacement())
      continue;
    if (!compute.getOps<PositionOp>().empty())
      return std::nullopt;
    for (ReadOp read : compute.getOps<ReadOp>()) {
      auto producer = read.getTensor().getDefiningOp<ComputeOp>();
      if (read.getDims().empty() || (producer && producer.getPlacement()))
        continue;
      if (!readsColumns(read, domain, contraction))
        return std::nullopt;
      epilogue.reads.push_back(read);
    }
  }
  return epilogue;
}

} // namespace weft
