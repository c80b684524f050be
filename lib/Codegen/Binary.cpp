#include "weft/Codegen/Binary.h"
#include "weft/Format/Container.h"
#include "weft/Fusion/Access.h"
#include "weft/Support/Constants.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace weft {

constexpr StringLiteral kNeedsAttr = "weft.needs";

void KernelNeeds::attachTo(Operation *module) const {
  Builder b(module);
  module->setAttr(
      kNeedsAttr,
      b.getDictionaryAttr(
          {{"threads", b.getI64IntegerAttr(threads)},
           {"shared_bytes", b.getI64IntegerAttr(sharedBytes)},
           {"subgroup_size", b.getI64IntegerAttr(subgroupSize)},
           {"features", b.getStrArrayAttr(features)},
           {"multiplications", b.getTypeArrayAttr(multiplications)}}));
}

std::optional<KernelNeeds> KernelNeeds::of(Operation *module) {
  auto fields = module->getAttrOfType<DictionaryAttr>(kNeedsAttr);
  if (!fields)
    return std::nullopt;
  auto number = [&](StringRef name) {
    return fields.getAs<IntegerAttr>(name).getInt();
  };
  return KernelNeeds{
      number("threads"), number("shared_bytes"), number("subgroup_size"),
      llvm::to_vector_of<StringRef>(
          fields.getAs<ArrayAttr>("features").getAsValueRange<StringAttr>()),
      llvm::to_vector_of<Type>(fields.getAs<ArrayAttr>("multiplications")
                                   .getAsValueRange<TypeAttr>())};
}

int64_t getBufferBytes(Type tensor) {
  return llvm::alignTo(getByteSize(cast<ShapedType>(tensor)),
                       format::kWordBytes);
}

BindingLayout::BindingLayout(ValueRange tensors, size_t results) {
  constexpr int64_t kCacheLineBytes = 128;
  unsigned variables =
      tensors.size() - llvm::count_if(tensors, isConstantTensor);
  unsigned next = 0;
  for (Value tensor : tensors) {
    if (!isConstantTensor(tensor)) {
      operands.push_back({next++, 0});
      continue;
    }
    constantBytes = llvm::alignTo(constantBytes, kCacheLineBytes);
    operands.push_back({variables, constantBytes});
    constantBytes += getBufferBytes(tensor.getType());
  }
  firstResult = variables + (constantBytes ? 1 : 0);
  count = firstResult + results;
}

} // namespace weft
