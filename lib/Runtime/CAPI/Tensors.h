// A file's tensors as the C API describes them. They point into the file.

#ifndef WEFT_RUNTIME_CAPI_TENSORS_H
#define WEFT_RUNTIME_CAPI_TENSORS_H

#include "Format/ProgramFile.h"
#include "weft-c/runtime.h"

namespace weft::runtime {

static_assert(WEFT_TYPE_BOOL == int(format::ElementType::Bool) &&
                  WEFT_TYPE_F32 == int(format::ElementType::F32),
              "weft_type follows the file's ElementType");

inline std::vector<weft_tensor_info> describeTensors(
    const flatbuffers::Vector<flatbuffers::Offset<format::Tensor>> *tensors) {
  std::vector<weft_tensor_info> infos;
  for (const format::Tensor *tensor : elementsOf(tensors))
    infos.push_back({.name = tensor->name()->c_str(),
                     .type = weft_type(tensor->type()),
                     .rank = tensor->shape()->size(),
                     .shape = tensor->shape()->data(),
                     .bytes = getByteSize(*tensor)});
  return infos;
}

inline std::vector<std::vector<weft_tensor_info>>
describeVariantInputs(const ProgramFile &file) {
  std::vector<std::vector<weft_tensor_info>> variants(file.getVariantCount());
  for (size_t i = 0; i < variants.size(); ++i)
    variants[i] = describeTensors(file.select(i)->inputs());
  return variants;
}

} // namespace weft::runtime

#endif // WEFT_RUNTIME_CAPI_TENSORS_H
