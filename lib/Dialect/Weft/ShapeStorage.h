#ifndef WEFT_DIALECT_WEFT_SHAPESTORAGE_H
#define WEFT_DIALECT_WEFT_SHAPESTORAGE_H

#include "weft/Dialect/Weft/Shapes.h"

namespace weft::detail {

/// Written by hand, since the allocator's arrays never run destructors.
struct ShapeAttrStorage : mlir::AttributeStorage {
  using KeyTy = Shape;

  explicit ShapeAttrStorage(Shape key) : extents(std::move(key)) {
    for (const Extent &extent : extents)
      sizes.push_back(extent.asConstant().value_or(mlir::ShapedType::kDynamic));
  }
  bool operator==(const KeyTy &key) const { return extents == key; }
  static llvm::hash_code hashKey(const KeyTy &key) {
    return llvm::hash_combine_range(key);
  }
  static ShapeAttrStorage *construct(mlir::AttributeStorageAllocator &allocator,
                                     const KeyTy &key) {
    return new (allocator.allocate<ShapeAttrStorage>()) ShapeAttrStorage(key);
  }

  Shape extents;
  llvm::SmallVector<int64_t> sizes;
};

} // namespace weft::detail

#endif // WEFT_DIALECT_WEFT_SHAPESTORAGE_H
