// What lies behind the handles of weft-c/compiler.h.

#ifndef WEFT_LIB_CAPI_GRAPH_H
#define WEFT_LIB_CAPI_GRAPH_H

#include "weft-c/compiler.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <deque>
#include <string>
#include <vector>

struct weft_compiler_error {
  std::string message;
};

struct weft_compiler_bytes {
  std::string data;
};

struct weft_value {
  mlir::RankedTensorType getType() const {
    return llvm::cast<mlir::RankedTensorType>(value.getType());
  }

  mlir::Value value;
  std::string elementType;
  bool isConstant;
};

struct weft_graph {
  weft_graph();

  /// Runs `body`, and makes an error of its first diagnostic if it fails.
  weft_compiler_error *attempt(llvm::function_ref<mlir::LogicalResult()> body);
  /// Starts a diagnostic that has no place in the graph.
  mlir::InFlightDiagnostic emitError();

  /// The handle of a value whose operands already have theirs.
  weft_value *wrap(mlir::Value value);
  /// Fails for a handle that is null or of another graph.
  mlir::FailureOr<llvm::SmallVector<mlir::Value>>
  unwrap(llvm::ArrayRef<weft_value *> values);

  /// Adds a named operator, whose result types it infers, if that verifies.
  mlir::LogicalResult insert(mlir::OperationState &state,
                             llvm::MutableArrayRef<weft_value *> results);

  /// Reads and checks a module of one function, in this graph's context.
  mlir::OwningOpRef<mlir::ModuleOp> parse(llvm::StringRef text,
                                          llvm::StringRef sourceName);
  /// A copy without the operators that no output depends on.
  mlir::OwningOpRef<mlir::ModuleOp> cloneLive();
  std::string print();

  mlir::func::FuncOp getFunction();
  mlir::Operation *getReturn();

  mlir::MLIRContext context;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::deque<weft_value> storage;
  llvm::DenseMap<mlir::Value, weft_value *> handles;
};

namespace weft::capi {

/// False for the dialect's internal operations, as for other dialects'.
bool isNamedOperator(mlir::OperationName name);

std::string spellElementType(mlir::Type tensor);

/// Fails unless a program can hold a tensor of this type.
mlir::LogicalResult checkTensorType(mlir::Location loc, mlir::Type type);
/// Fails unless `callee` has this many inputs and outputs.
mlir::LogicalResult checkCounts(weft_graph &graph, const weft_graph &callee,
                                size_t inputs, size_t outputs);
/// Fails unless a caller's buffer has exactly the size of a tensor.
mlir::LogicalResult checkBuffer(weft_graph &graph, const llvm::Twine &role,
                                mlir::Type type, const void *data, size_t size);

} // namespace weft::capi

#endif // WEFT_LIB_CAPI_GRAPH_H
