#include "CAPI/Tensors.h"

namespace weft::runtime {

static_assert(WEFT_TYPE_BOOL == int(format::ElementType::Bool) &&
                  WEFT_TYPE_F32 == int(format::ElementType::F32),
              "weft_type follows the file's ElementType");

Signature::Signature(ProgramFile described) : file(std::move(described)) {
  for (auto [infos, tensors] : {std::pair(&inputs, file->inputs()),
                                std::pair(&outputs, file->outputs()),
                                std::pair(&states, file->states())})
    for (const format::Tensor *tensor : elementsOf(tensors))
      infos->push_back(add(*tensor));
}

weft_tensor_info Signature::add(const format::Tensor &tensor) {
  uint32_t rank = tensor.shape()->size();
  Axes &own = axes.emplace_back();
  own.texts.resize(rank);
  for (uint32_t i = 0; i < rank; ++i) {
    int64_t typical = tensor.shape()->Get(i);
    const format::Axis *axis =
        file.varies(tensor, i) ? tensor.axes()->Get(i) : nullptr;
    own.shape.push_back(axis ? -1 : typical);
    own.texts[i] = axis ? axis->text()->str() : std::to_string(typical);
    own.extents.push_back({own.texts[i].c_str(), axis ? axis->min() : typical,
                           axis ? axis->max() : typical, typical});
  }
  return {.name = tensor.name()->c_str(),
          .type = weft_type(tensor.type()),
          .rank = rank,
          .shape = tensor.axes() ? own.shape.data() : tensor.shape()->data(),
          .bytes = tensor.axes() ? 0 : getByteSize(tensor),
          .extents = own.extents.data()};
}

void Signature::setSizes(std::shared_ptr<const Sizes> given) noexcept {
  sizes = std::move(given);
  for (auto [infos, tensors] : {std::pair(&inputs, &sizes->inputs),
                                std::pair(&outputs, &sizes->outputs)})
    for (size_t i = 0; const SizedTensor &tensor : *tensors)
      if (weft_tensor_info &info = (*infos)[i++]; tensor.source->axes()) {
        info.shape = tensor.shape.data();
        info.bytes = tensor.bytes;
      }
}

std::vector<Signature> describeVariants(const ProgramFile &file) {
  std::vector<Signature> variants;
  variants.reserve(file.getVariantCount());
  for (size_t i = 0; i < file.getVariantCount(); ++i)
    variants.emplace_back(file.select(i));
  return variants;
}

} // namespace weft::runtime
