// Attributes in which a kernel, and later its dispatch, keeps what the profiler
// and the tuner need to know of it.

#ifndef WEFT_DIALECT_ELEMENT_NOTES_H
#define WEFT_DIALECT_ELEMENT_NOTES_H

#include "mlir/IR/Operation.h"

namespace weft::note {

/// Names the kernel, whatever model it is in.
inline constexpr llvm::StringLiteral kKey = "weft.key";
/// How many schedules it could have.
inline constexpr llvm::StringLiteral kChoices = "weft.choices";
/// Its arithmetic, without what fusion repeats.
inline constexpr llvm::StringLiteral kFlops = "weft.flops";
/// The keys of the optional fusions that concern it, each after a "+" if it was
/// taken and a "-" if not.
inline constexpr llvm::StringLiteral kFusions = "weft.fusions";
/// For people: why it is not part of the kernel before it, by each rule.
inline constexpr llvm::StringLiteral kRefusals = "weft.refusals";
/// On a function: the ways in which its file's variants have packed weights.
inline constexpr llvm::StringLiteral kPackings = "weft.packings";

/// On the product of floats that a compute yields: its readers get it rounded,
/// and may not contract with it.
inline constexpr llvm::StringLiteral kRounded = "weft.rounded";

/// A short name for `text` that stays the same from release to release.
std::string makeKey(llvm::StringRef text);

void addFusion(mlir::Operation *op, llvm::StringRef key, bool taken);
/// Adds those of `from` to those of `to`.
void moveFusions(mlir::Operation *from, mlir::Operation *to);

void addRefusal(mlir::Operation *op, const llvm::Twine &reason);
llvm::SmallVector<llvm::StringRef> getRefusals(mlir::Operation *op);

} // namespace weft::note

#endif // WEFT_DIALECT_ELEMENT_NOTES_H
