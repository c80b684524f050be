// The one layer that loads and stores tensors. Buffers hold 32-bit words,
// whatever the element type; elements that share 8 or 16 aligned bytes move
// together.

#ifndef WEFT_CONVERSION_ELEMENTTOKERNEL_MEMORY_H
#define WEFT_CONVERSION_ELEMENTTOKERNEL_MEMORY_H

#include "weft/Dialect/Kernel/Indexer.h"
#include "weft/Dialect/Program/Bindings.h"

namespace weft {

using Points = llvm::SmallVector<Point, 1>;

/// A tensor in a storage buffer, or a box of one in shared memory.
struct Buffer {
  Buffer(Slot slot, mlir::RankedTensorType type)
      : slot(slot), type(type), shape(shapeOf(type)),
        bytes(getBufferBytes(type)) {}

  bool isShared() const { return shared != nullptr; }
  /// The row-major offset of a point of the tensor.
  Index locate(llvm::ArrayRef<Index> point) const;
  llvm::SmallVector<Index> locateAll(llvm::ArrayRef<Point> points) const;

  Slot slot;
  mlir::RankedTensorType type;
  Shape shape;
  /// With the padding.
  Extent bytes;
  mlir::Value shared;
  Point origin;
  /// Whether this workgroup is the one to write it; null if all are.
  mlir::Value isOurs;
  /// Whether its elements are faults, which all go to the status word.
  bool isStatus = false;
};

class Memory {
public:
  Memory(KernelBuilder &builder, Indexer &indexer)
      : builder(builder), indexer(indexer) {}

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
  /// As the builder's, but halves that share a word share the choice of a zero.
  mlir::Value select(mlir::Value condition, mlir::Value ifTrue,
                     mlir::Value ifFalse);
  /// The nearest f16, as an f32.
  mlir::Value roundToHalf(mlir::Value value);

private:
  /// Loads those elements whose place in a word is known, for `findWord`.
  void loadBlocks(const Buffer &buffer, llvm::ArrayRef<Index> offsets);
  mlir::Value getMemory(const Buffer &buffer, bool reads);
  /// The widest access to `buffer` that has at most `bytes`.
  static int64_t getAccessBytes(const Buffer &buffer, int64_t bytes);
  mlir::Value loadWords(const Buffer &buffer, const Index &byte, int64_t bytes);
  void storeWords(const Buffer &buffer, const Index &byte, mlir::Value words);
  /// The word that holds `byte`, or null if it has not been loaded.
  mlir::Value &findWord(const Buffer &buffer, const Index &byte);
  /// For a `byte` whose place in its word is not known.
  mlir::Value loadWordAround(const Buffer &buffer, const Index &byte);
  /// Loads the words that hold these bytes of an aligned block.
  void loadBlock(const Buffer &buffer, const Index &start,
                 llvm::ArrayRef<int64_t> bytes);
  mlir::Value unpack(mlir::Value word, mlir::Type element, const Index &lane);
  mlir::Value choose(mlir::Value condition, mlir::Value ifTrue,
                     mlir::Value ifFalse);
  mlir::Value widen(mlir::Value word, mlir::Type element, const Index &lane);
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

  KernelBuilder &builder;
  Indexer &indexer;
  /// The words loaded so far, by buffer and byte.
  std::map<std::tuple<const void *, unsigned, int64_t, Index>, mlir::Value>
      loaded;
  /// An element is one value in all lanes, so that its word can be found again.
  llvm::DenseMap<std::tuple<mlir::Value, mlir::Type, mlir::Value>, mlir::Value>
      unpacked;
  llvm::DenseMap<std::tuple<mlir::Value, mlir::Value, mlir::Value>, mlir::Value>
      chosen;
  llvm::DenseMap<mlir::Value, Origin> origins;
  llvm::DenseMap<mlir::Value, mlir::Value> beforeRounding;
};

} // namespace weft

#endif // WEFT_CONVERSION_ELEMENTTOKERNEL_MEMORY_H
