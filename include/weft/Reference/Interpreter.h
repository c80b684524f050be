// An obvious interpreter of the named operators, which defines what they
// compute. It shares no code with the kernel generator, which is tested against
// it. Sums are taken in double and each result is rounded to its element type.
//
// Failures arrive as located diagnostics. A result may borrow the bytes of a
// constant or of an input, so it must not outlive them.

#ifndef WEFT_REFERENCE_INTERPRETER_H
#define WEFT_REFERENCE_INTERPRETER_H

#include "weft/Reference/Tensor.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace weft::reference {

/// Computes the result of a verified operator whose extents are constant.
mlir::FailureOr<Tensor> evaluate(mlir::Operation *op,
                                 llvm::ArrayRef<Tensor> operands);

/// Computes a value that depends on constants alone. Each intermediate is freed
/// after its last use. It goes back no further than the values in `earlier`.
mlir::FailureOr<Tensor>
evaluateConstant(mlir::Value value,
                 const llvm::DenseMap<mlir::Value, Tensor> *earlier = nullptr);

using Receiver = llvm::function_ref<void(mlir::Value, const Tensor &)>;

/// Computes several such values, and what they share only once. `receive` gets
/// each as soon as it is known, so that they need not all be alive together.
mlir::LogicalResult evaluateConstants(mlir::ValueRange values,
                                      Receiver receive);

/// The types of a verified function for inputs of these shapes, with each
/// result at its capacity. Fails for shapes that its program would refuse.
mlir::FailureOr<mlir::FunctionType>
findSignature(mlir::func::FuncOp function,
              llvm::ArrayRef<llvm::ArrayRef<int64_t>> inputShapes);

/// Computes the results of a verified function, whose dimensions follow from
/// the inputs' shapes. Those that depend on counts have their true size.
mlir::FailureOr<llvm::SmallVector<Tensor>> run(mlir::func::FuncOp function,
                                               llvm::ArrayRef<Tensor> inputs);

} // namespace weft::reference

#endif // WEFT_REFERENCE_INTERPRETER_H
