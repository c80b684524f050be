// The functions of weft-c/runtime.h that are about sizes, and need no device.

#include "CAPI/Handles.h"

using namespace weft::runtime;

static const Sizes *getSizes(const weft_sizes *sizes) {
  return sizes ? sizes->signature.getSizes() : nullptr;
}

weft_error *weft_sizes_create(const void *data, size_t bytes, size_t variant,
                              weft_sizes **sizes) {
  return catchErrors<weft_error>([&] {
    weft_sizes *&place = REQUIRE(sizes);
    ProgramFile file =
        ProgramFile(toSpan<const std::byte>(data, bytes)).select(variant);
    Signature signature(file);
    if (!file.hasDims())
      signature.setSizes(std::make_shared<const Sizes>(file, nullptr));
    place = new weft_sizes{std::move(signature)};
  });
}

void weft_sizes_destroy(weft_sizes *sizes) { delete sizes; }

weft_error *weft_sizes_set_input_shapes(weft_sizes *sizes,
                                        const int64_t *const *shapes) {
  return catchErrors<weft_error>([&] {
    Signature &signature = REQUIRE(sizes).signature;
    if (!signature.getSizes() || !signature.getSizes()->hasInputShapes(shapes))
      signature.setSizes(
          std::make_shared<const Sizes>(signature.getFile(), shapes));
  });
}

const weft_tensor_info *weft_sizes_input(const weft_sizes *sizes,
                                         size_t index) {
  return getSizes(sizes) ? elementOrNull(sizes->signature.inputs, index)
                         : nullptr;
}

const weft_tensor_info *weft_sizes_output(const weft_sizes *sizes,
                                          size_t index) {
  return getSizes(sizes) ? elementOrNull(sizes->signature.outputs, index)
                         : nullptr;
}

int64_t weft_sizes_dim(const weft_sizes *sizes, size_t index) {
  const Sizes *known = getSizes(sizes);
  return known && index < known->dims.size() ? known->dims[index] : -1;
}

size_t weft_sizes_count_outputs(const weft_sizes *sizes) {
  return sizes ? sizeOf(sizes->signature.getFile()->counts()) : 0;
}

static const Sizes &requireSizes(const weft_sizes *sizes) {
  const Sizes *known = REQUIRE(sizes).signature.getSizes();
  if (!known)
    fail("the program has no size yet: set the shapes of its inputs");
  return *known;
}

weft_error *weft_sizes_apply_counts(const weft_sizes *sizes,
                                    const int32_t *counts,
                                    int64_t *const *output_shapes) {
  return catchErrors<weft_error>([&] {
    const Sizes &known = requireSizes(sizes);
    known.applyCounts(weft_sizes_count_outputs(sizes) ? &REQUIRE(counts)
                                                      : nullptr,
                      &REQUIRE(output_shapes));
  });
}

uint64_t weft_sizes_arena_bytes(const weft_sizes *sizes) {
  const Sizes *known = getSizes(sizes);
  return known && known->arenaBytes ? padToVectors(known->arenaBytes) : 0;
}

weft_error *weft_sizes_describe(const weft_sizes *sizes, char **json) {
  return catchErrors<weft_error>([&] {
    char *&result = REQUIRE(json);
    result = toCString(describe(requireSizes(sizes)));
  });
}
