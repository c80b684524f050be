#ifndef WEFT_DIALECT_PROGRAM_WEIGHTS_H
#define WEFT_DIALECT_PROGRAM_WEIGHTS_H

#include "weft/Dialect/Program/Bindings.h"
#include "weft/Dialect/Program/Ops.h"

#include <deque>
#include <map>

namespace weft {

/// The weights' bytes, as pieces that stay where they are until written.
/// Equal constants and equal pools are stored once, even across modules.
class Weights {
public:
  /// Where the pool of `dispatch` starts.
  uint64_t placePool(DispatchOp dispatch, const BindingLayout &layout);
  /// Where `constant` starts, which may be inside a pool.
  uint64_t place(mlir::Value constant);
  uint64_t place(mlir::ElementsAttr constant);

  std::vector<llvm::ArrayRef<char>> pieces;
  uint64_t size = 0;

private:
  using Hash = std::pair<uint64_t, uint64_t>;

  struct Member {
    mlir::ElementsAttr value;
    int64_t offset;
  };

  uint64_t place(llvm::ArrayRef<Member> members, int64_t bytes);
  Hash getHash(mlir::ElementsAttr value);
  void append(llvm::ArrayRef<char> bytes);
  void padTo(uint64_t end) { append(storage.emplace_back(end - size)); }

  std::deque<std::vector<char>> storage;
  llvm::DenseMap<mlir::Attribute, Hash> hashes;
  std::map<std::vector<Hash>, uint64_t> starts;
};

} // namespace weft

#endif // WEFT_DIALECT_PROGRAM_WEIGHTS_H
