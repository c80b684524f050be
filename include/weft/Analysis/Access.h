// What element code reads, and in which order. Fusion and scheduling decide
// from these facts alone, never from an operator's name.

#ifndef WEFT_ANALYSIS_ACCESS_H
#define WEFT_ANALYSIS_ACCESS_H

#include "weft/Dialect/Element/Ops.h"
#include "weft/Support/Sizes.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/SmallBitVector.h"

namespace weft {

/// Every read inside `op`, at any depth.
llvm::SmallVector<ReadOp> getReads(mlir::Operation *op);

/// Which coordinates of `block`, a compute's or a reduction's, `value` depends
/// on.
llvm::SmallBitVector getAxesUsed(mlir::Value value, mlir::Block *block);

bool hasReductions(ComputeOp compute);
/// Whether a kernel computes `compute` at its root's own coordinates.
bool liesAtRoot(ComputeOp compute, ComputeOp root);

/// The element of a placed tensor that belongs to a point of its kernel's root.
Point place(ComputeOp compute, llvm::ArrayRef<Index> point);

/// A read's or a position's coordinates, given those of its dimensions.
Point applyMap(mlir::AffineMap map, mlir::ValueRange operands,
               llvm::function_ref<Index(mlir::Value)> coordinateOf);
/// Makes such an operation take the coordinates `at`. These are in terms of
/// `variables`, which stand for `dims`.
template <typename Op>
void setCoordinates(Op op, llvm::ArrayRef<Index> at,
                    llvm::ArrayRef<Index> variables,
                    llvm::ArrayRef<mlir::Value> dims) {
  Shape symbols;
  auto [map, operands] = dropUnusedDims(
      toAffineMap(at, variables, symbols, op.getContext()), dims);
  mlir::OpBuilder builder(op);
  for (const Extent &symbol : symbols)
    operands.push_back(SymbolOp::create(builder, op.getLoc(),
                                        builder.getIndexType(), Shape{symbol}));
  op.getDimsMutable().assign(operands);
  op.setMap(map);
}

/// Whether the coordinates of `read` are its compute's and its reduction's, and
/// none comes from data.
bool isAffine(ReadOp read);
/// Where such a read lands, for the element `at` and its reduction's `term`.
Point locateRead(ReadOp read, llvm::ArrayRef<Index> at,
                 llvm::ArrayRef<Index> term = {});

/// The same for a position outside any reduction.
Index locatePosition(PositionOp position, llvm::ArrayRef<Index> at);

/// Whether each element of the reader reads the element at its own coordinates.
bool isIdentity(ReadOp read);

/// If `read` lands at its reader's own coordinates plus constants, as a
/// stencil's taps do: those constants. Neighbouring readers then share
/// elements.
std::optional<llvm::SmallVector<int64_t>> getShift(ReadOp read);

/// How far, on each axis, the elements needed for one element lie from it.
struct Halo {
  Halo() = default;
  explicit Halo(size_t rank) : reach(rank) {}

  Halo shifted(llvm::ArrayRef<int64_t> shift) const;
  Halo united(const Halo &other) const;
  /// The elements that it adds to a tile on each axis.
  llvm::SmallVector<int64_t> getSpans() const;

  llvm::SmallVector<Bounds, 4> reach;
};

/// If `read` pairs its reader's elements one to one with its tensor's, as an
/// elementwise operator, a reshape or a transpose does: the coordinates of the
/// element that reads the one at `source`.
std::optional<Point> findReader(ReadOp read, llvm::ArrayRef<Index> source);
bool isOneToOne(ReadOp read);

/// How many elements apart in memory `read` lands when `coordinate` goes from
/// zero to one, looking through the virtual tensors of a kernel.
Extent measureStride(ReadOp read, mlir::Value coordinate);

// The counts below are those at the typical size.

Sizes getTypicalShape(mlir::Value tensor);
int64_t countElements(mlir::Value tensor);
int64_t countBytes(mlir::Value tensor);

/// How many elements of its compute make the same `read`.
int64_t countSharers(ReadOp read);

/// How often `op` runs for one element of its compute.
int64_t countRepeats(mlir::Operation *op);

/// How often an element is one read or else another, as in a concatenation.
/// Both are loaded.
int64_t countChoices(ComputeOp compute);

/// Roughly the instructions that one element's arithmetic takes. Zero for a
/// view, which only moves data.
int64_t estimateArithmetic(ComputeOp compute);

/// Whether `tensor`, in a function or as a kernel's argument, is a constant.
bool isConstantTensor(mlir::Value tensor);

} // namespace weft

#endif // WEFT_ANALYSIS_ACCESS_H
