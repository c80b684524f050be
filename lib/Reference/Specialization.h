// Gives a function with dimensions the constant extents of one call, so that no
// operator's reference code has to know of any others.

#ifndef WEFT_LIB_REFERENCE_SPECIALIZATION_H
#define WEFT_LIB_REFERENCE_SPECIALIZATION_H

#include "weft/Dialect/Weft/Counts.h"

#include "mlir/IR/OwningOpRef.h"

#include <map>

namespace weft::reference {

class Specialization {
public:
  /// Fails for shapes that the function's program would refuse.
  static mlir::FailureOr<Specialization>
  create(mlir::func::FuncOp function,
         llvm::ArrayRef<llvm::ArrayRef<int64_t>> inputShapes);

  /// That of a body of this function, with the values that it has so far.
  mlir::FailureOr<Specialization> enter(mlir::func::FuncOp body) const;

  /// A copy, in which only the counts that are yet to be set vary.
  mlir::func::FuncOp getFunction() const { return copy.get(); }
  /// Each follows those that it depends on.
  llvm::ArrayRef<Count> getCounts() const { return counts; }
  /// Fails for a value that an operator cannot take.
  mlir::LogicalResult setCount(const Dim &count, int64_t value);

  /// For an extent whose dimensions all have their values.
  int64_t evaluate(const Extent &extent) const;

private:
  struct InputAxis {
    Extent extent;
    int64_t given;
    /// As in "axis 1 of the input 'image'".
    std::string name;
  };

  explicit Specialization(mlir::func::FuncOp function)
      : copy(function.clone()) {}

  mlir::FailureOr<llvm::SmallVector<InputAxis>>
  listAxes(llvm::ArrayRef<llvm::ArrayRef<int64_t>> shapes) const;
  mlir::LogicalResult findValues(llvm::ArrayRef<InputAxis> axes);
  mlir::LogicalResult solve(const InputAxis &axis);
  void addRequirements(mlir::func::FuncOp function, bool withCounts);
  mlir::LogicalResult specialize();
  mlir::LogicalResult applyValues();
  Extent substitute(const Extent &extent) const;
  std::string explain(ShapeRef extents) const;
  mlir::InFlightDiagnostic error() const;

  mlir::OwningOpRef<mlir::func::FuncOp> copy;
  llvm::SmallVector<Count> counts;
  std::vector<std::pair<Requirement, std::string>> requirements;
  std::map<Dim, int64_t> values;
};

} // namespace weft::reference

#endif // WEFT_LIB_REFERENCE_SPECIALIZATION_H
