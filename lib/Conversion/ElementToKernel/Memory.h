// The one layer that loads and stores tensors. Buffers hold 32-bit words,
// whatever the element type; elements that share 8 or 16 aligned bytes move
// together.

#ifndef WEFT_CONVERSION_ELEMENTTOKERNEL_MEMORY_H
#define WEFT_CONVERSION_ELEMENTTOKERNEL_MEMORY_H

#include "Indexer.h"
#include "weft/Dialect/Program/Bindings.h"

namespace weft {

/// A tensor in a storage buffer, or a box of one in shared memory.
struct Buffer {
  Buffer(Slot slot, mlir::RankedTensorType type) : slot(slot), type(type) {}

  bool isShared() const { return shared.base != nullptr; }
  /// The row-major offset of a point of the tensor.
  Index locate(llvm::ArrayRef<Index> point) const;
  llvm::SmallVector<Index> locateAll(llvm::ArrayRef<Point> points) const;

  Slot slot;
  mlir::RankedTensorType type;
  Array shared;
  Point origin;
  /// Whether this workgroup is the one to write it; null if all are.
  mlir::Value isOurs;
  /// Whether its elements are faults, which all go to the status word.
  bool isStatus = false;
};

class Memory {
public:
  Memory(Shader &shader, Indexer &indexer) : shader(shader), indexer(indexer) {}

  /// The widened elements at row-major `offsets`. An offset outside the tensor
  /// gives some other element's value, and never leaves the buffer.
  Values load(const Buffer &buffer, llvm::ArrayRef<Index> offsets);
  /// Only issues the loads. A driver would wait for them where they are
  /// widened.
  void prefetch(const Buffer &buffer, llvm::ArrayRef<Index> offsets);
  /// Stores each value whose guard holds. Those offsets must be in the buffer.
  void store(const Buffer &buffer, llvm::ArrayRef<Index> offsets,
             llvm::ArrayRef<mlir::Value> values,
             llvm::ArrayRef<mlir::Value> guards);

  /// These move a fragment of `type`'s shape and use, whose lines are `stride`
  /// elements apart. It is loaded as it is stored, and converted to be stored.
  mlir::Value loadFragment(const Buffer &buffer, mlir::Type type,
                           const Index &offset, int64_t stride,
                           bool columnMajor = false);
  void storeFragment(const Buffer &buffer, mlir::Value fragment,
                     const Index &offset, int64_t stride);

  /// 4, 8 or 16 bytes of elements of type `element`, as a vector of words.
  mlir::Value pack(llvm::ArrayRef<mlir::Value> values, mlir::Type element);
  /// As the shader's, but halves that share a word share the choice of a zero.
  mlir::Value select(mlir::Value condition, mlir::Value ifTrue,
                     mlir::Value ifFalse);
  /// The nearest f16, as an f32.
  mlir::Value roundToHalf(mlir::Value value);

private:
  /// Loads those elements whose place in a word is known, for `findWord`.
  void loadBlocks(const Buffer &buffer, llvm::ArrayRef<Index> offsets);
  /// `buffer` as an array whose elements have at most `bytes`.
  Array getArray(const Buffer &buffer, int64_t bytes, Array::Kind kind);
  mlir::Value loadWords(const Buffer &buffer, const Index &byte, int64_t bytes);
  void storeWords(const Buffer &buffer, const Index &byte, mlir::Value words);
  /// The word at an aligned `byte`, if it has been loaded.
  std::pair<mlir::Value, unsigned> &findWord(const Buffer &buffer,
                                             const Index &byte);
  /// Loads the words that hold these bytes of an aligned block.
  void loadBlock(const Buffer &buffer, const Index &start,
                 llvm::ArrayRef<int64_t> bytes);
  mlir::Value unpack(mlir::Value word, mlir::Type element, const Index &lane);
  mlir::Value packWord(llvm::ArrayRef<mlir::Value> values, mlir::Type element);
  void storeRun(const Buffer &buffer, const Index &base,
                const std::map<int64_t, mlir::Value> &values);
  void storeNarrow(const Buffer &buffer, const Index &byte, mlir::Value value);

  /// Where an unpacked element came from, so that packing it again is free.
  struct Origin {
    mlir::Value word;
    mlir::Type element;
    int64_t lane = 0;
  };

  Shader &shader;
  Indexer &indexer;
  /// The words loaded so far, by buffer and byte, with their scopes.
  std::map<std::tuple<const void *, unsigned, int64_t, Index>,
           std::pair<mlir::Value, unsigned>>
      loaded;
  llvm::DenseMap<mlir::Value, Origin> origins;
  llvm::DenseMap<mlir::Value, mlir::Value> beforeRounding;
};

} // namespace weft

#endif // WEFT_CONVERSION_ELEMENTTOKERNEL_MEMORY_H
