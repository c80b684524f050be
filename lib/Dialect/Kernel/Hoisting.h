#ifndef WEFT_DIALECT_KERNEL_HOISTING_H
#define WEFT_DIALECT_KERNEL_HOISTING_H

#include "mlir/IR/Operation.h"

namespace weft::kernel {

/// The registers of a thread that the load fills.
int64_t countRegisters(mlir::Operation *load);
/// Does nothing to an access that is no load.
void setPinned(mlir::Operation *access, bool pinned);

/// The first operation of `block` that is more than arithmetic and loads from
/// read-only buffers, or null.
mlir::Operation *findFirstEffect(mlir::Block &block);

/// Moves operations up to one place, with the arithmetic that they need.
class Hoister {
public:
  explicit Hoister(mlir::Operation *place) : place(place) {}

  bool isEarly(mlir::Value value) const;
  /// Whether `op` needs only early values, and arithmetic on those.
  bool canMove(mlir::Operation *op);
  /// Whether `value` is early, or can be made so.
  bool canMove(mlir::Value value);
  void move(mlir::Value value);

private:
  mlir::Operation *place;
  llvm::DenseMap<mlir::Operation *, bool> movable;
};

} // namespace weft::kernel

#endif // WEFT_DIALECT_KERNEL_HOISTING_H
