#include "Skeletons/ByLane.h"
#include "weft/Support/Constants.h"

using namespace mlir;

namespace weft {

void relyOn(KernelBuilder &builder, const LaneLayouts &lanes) {
  const MatrixShape &shape = lanes.shape;
  auto list = [&](ArrayRef<int64_t> numbers) {
    return builder.getDenseI64ArrayAttr(numbers);
  };
  Attribute layouts = builder.getDictionaryAttr(
      {{"shape", list({shape.m, shape.n, shape.k})},
       {"operand", builder.getStringAttr(shape.operand)},
       {"lhs", list(shape.lanes->lhs)},
       {"rhs", list(shape.lanes->rhs)},
       {"accumulator", list(shape.lanes->accumulator)}});
  kernel::FuncOp function = builder.getFunction();
  SetVector<Attribute> all;
  if (ArrayAttr earlier = function.getLaneLayoutsAttr())
    all.insert_range(earlier);
  all.insert(layouts);
  function.setLaneLayoutsAttr(builder.getArrayAttr(all.getArrayRef()));
}

Values packWords(Evaluator &evaluator, ArrayRef<Value> elements, Type element) {
  size_t perWord = kernel::kWordBytes / getByteWidth(element);
  Values words;
  for (; !elements.empty(); elements = elements.drop_front(perWord))
    words.push_back(
        evaluator.memory.pack(elements.take_front(perWord), element));
  return words;
}

Values fetchByLane(Evaluator &evaluator, const Index &lane,
                   const LaneLayout &layout, int64_t rows, int64_t columns,
                   const PanelSource &source) {
  Points own;
  for (int64_t element : llvm::seq(layout.count))
    own.push_back(layout.locate(lane, element));
  SmallVector<PanelSource::Place, 0> places;
  for (int64_t row : llvm::seq(rows))
    for (int64_t column : llvm::seq(columns))
      for (const Point &at : own)
        places.push_back(source.locate(at[0] + row * layout.shape[0],
                                       at[1] + column * layout.shape[1]));
  return packWords(evaluator, evaluateOperand(evaluator, source, places),
                   source.getElementType());
}

Value joinFragment(KernelBuilder &builder, kernel::FragmentType type,
                   ArrayRef<Value> &registers) {
  int64_t count = type.getRows() * type.getColumns() *
                  kernel::countBytes(type.getElementType()) /
                  kernel::kWordBytes / builder.getSubgroupSize();
  Value fragment = kernel::FragmentJoinOp::create(builder, type,
                                                  registers.take_front(count));
  registers = registers.drop_front(count);
  return fragment;
}

} // namespace weft
