#ifndef WEFT_DIALECT_PROGRAM_FIELDWRITER_H
#define WEFT_DIALECT_PROGRAM_FIELDWRITER_H

#include "Expressions.h"
#include "weft/Dialect/Program/States.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringMap.h"

namespace weft {

template <typename T>
using ListOffset = flatbuffers::Offset<flatbuffers::Vector<T>>;

/// The states' first values that the file holds, by their bytes.
using Initials = llvm::StringMap<ListOffset<uint8_t>>;

format::ElementType getElementType(mlir::Type type);

/// Adds the strings, lists, expressions and tensors of one variant to a file.
struct FieldWriter {
  FieldWriter(flatbuffers::FlatBufferBuilder &builder, Initials &initials)
      : builder(builder), initials(initials) {}

  flatbuffers::Offset<flatbuffers::String> addString(llvm::StringRef text) {
    return builder.CreateSharedString(text.data(), text.size());
  }

  template <typename Range, typename Add>
  auto addEach(const Range &range, Add add) {
    auto offsets = llvm::map_to_vector(range, add);
    return builder.CreateVector(offsets.data(), offsets.size());
  }

  template <typename Range>
  auto addStrings(const Range &texts) {
    return addEach(texts,
                   [&](llvm::StringRef text) { return addString(text); });
  }

  /// `texts` may be null.
  auto addStrings(mlir::ArrayAttr texts) {
    return addEach(texts ? texts.getValue() : llvm::ArrayRef<mlir::Attribute>(),
                   [&](mlir::Attribute text) {
                     return addString(llvm::cast<mlir::StringAttr>(text));
                   });
  }

  /// Leaves out an empty list.
  ListOffset<ExpressionId> addExpressions(ShapeRef extents);
  flatbuffers::Offset<format::Tensor> addTensor(mlir::Type type,
                                                mlir::DictionaryAttr attributes,
                                                const State *state = nullptr);

  /// The typical size may be one that the program refuses.
  uint64_t getTypical(ExpressionId id) const {
    return std::max<int64_t>(table.getTypical(id), 0);
  }

  flatbuffers::FlatBufferBuilder &builder;
  ExpressionTable table;

private:
  ListOffset<int64_t> addTypical(ShapeRef extents);
  flatbuffers::Offset<format::Axis> addAxis(const Extent &extent,
                                            const Extent &capacity);

  Initials &initials;
};

} // namespace weft

#endif // WEFT_DIALECT_PROGRAM_FIELDWRITER_H
