// What lies behind the handles of weft-c/compiler.h.

#ifndef WEFT_LIB_CAPI_GRAPH_H
#define WEFT_LIB_CAPI_GRAPH_H

#include "weft-c/compiler.h"
#include "weft/Dialect/Weft/Control.h"
#include "weft/Dialect/Weft/Counts.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <deque>
#include <set>
#include <string>
#include <vector>

struct weft_compiler_error {
  std::string message;
};

struct weft_compiler_bytes {
  std::string data;
};

struct weft_extent {
  explicit weft_extent(weft::Extent given);

  weft::Extent value;
  std::string text;
  llvm::SmallVector<weft::Dim, 2> dims;
};

struct weft_value {
  mlir::RankedTensorType getType() const {
    return llvm::cast<mlir::RankedTensorType>(value.getType());
  }

  mlir::Value value;
  std::string elementType;
  bool isConstant;
  int32_t memory = WEFT_MEMORY_UNKNOWN;
  /// Whether it belongs to a body that has ended.
  bool isClosed = false;
};

namespace weft::capi {

/// What a loop or a branch takes.
struct Capture {
  bool operator==(const Capture &) const = default;

  mlir::Value tensor;
  /// The count that it gives the body, if it is taken for that.
  std::optional<Dim> count = {};
};

/// A body that is being built. Its operators follow the function's others until
/// it ends, so that they can use any earlier value.
struct Scope {
  enum class Kind : uint8_t { Loop, IfTrue, IfFalse, Inlined };

  Kind kind;
  /// The last operator before it, or null, and the number of counts and of
  /// requirements that the graph had then.
  mlir::Operation *last;
  size_t counts, requirements;
  /// It has a loop's carried values, and in the end the body's operators.
  mlir::Block *retired;
  /// The condition, and then a loop's first values.
  llvm::SmallVector<Capture> operands;
  /// A branch's first body, once that has ended, and its results' types.
  mlir::func::FuncOp ifTrue = {};
  llvm::SmallVector<mlir::Type> results = {};
};

} // namespace weft::capi

struct weft_graph {
  weft_graph();

  /// Starts a diagnostic that has no place in the graph.
  mlir::InFlightDiagnostic emitError();

  /// The handle of a value whose operands already have theirs.
  weft_value *wrap(mlir::Value value);
  /// Fails for a handle that is null or of another graph.
  mlir::FailureOr<llvm::SmallVector<mlir::Value>>
  unwrap(llvm::ArrayRef<weft_value *> values);

  /// A named operator that verifies, with inferred results, in no block; or
  /// null.
  mlir::OwningOpRef<mlir::Operation *> create(mlir::OperationState &state);
  mlir::OwningOpRef<mlir::Operation *>
  create(llvm::StringRef name, llvm::StringRef node,
         llvm::ArrayRef<weft_value *> operands,
         llvm::ArrayRef<weft_attribute> attributes);
  /// Adds what `create` gave.
  mlir::LogicalResult insert(mlir::OwningOpRef<mlir::Operation *> op,
                             llvm::MutableArrayRef<weft_value *> results);

  /// Fails with `message` if `required` never holds, and tells `defer` if it
  /// holds for only some sizes.
  mlir::LogicalResult
  check(const weft::Requirement &required, const llvm::Twine &message,
        llvm::function_ref<void(const weft::Requirement &, const llvm::Twine &)>
            defer);

  /// Reads and checks a module of one function and its bodies, in this graph's
  /// context.
  mlir::OwningOpRef<mlir::ModuleOp>
  parse(llvm::StringRef text, llvm::StringRef sourceName,
        llvm::ArrayRef<const char *> shapes = {},
        llvm::ArrayRef<const char *> dims = {});
  /// A copy without the operators and bodies that no output depends on, but
  /// with what those operators require: their shapes may have been used. If
  /// `marked`, each operator's location also names its handle.
  mlir::OwningOpRef<mlir::ModuleOp> cloneLive(bool marked = false);
  std::string print();

  /// Names that none of the graph's dimensions has.
  llvm::SmallVector<std::string> nameCounts(size_t number);
  /// Moves the results that are counts from the function to `counts`.
  void detachCounts();
  /// Makes results of the counts that the outputs depend on, in a copy of the
  /// function. Gives the other counts.
  std::set<weft::Dim> attachCounts(mlir::func::FuncOp copy,
                                   const mlir::IRMapping &mapping);

  mlir::func::FuncOp getFunction();
  mlir::Operation *getReturn();

  mlir::MLIRContext context;
  /// What the handles of bodies refer to. The module may use it, so it goes
  /// last.
  std::deque<mlir::Block> retired;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// The innermost comes last.
  std::vector<weft::capi::Scope> scopes;
  llvm::SmallVector<std::pair<weft::Dim, mlir::Value>, 0> counts;
  std::deque<weft_value> storage;
  llvm::DenseMap<mlir::Value, weft_value *> handles;
  weft_compiler_diagnostic_handler handler = nullptr;
  void *handlerData = nullptr;
  /// Why the graph can no longer be used, or even destroyed; or null.
  const char *fault = nullptr;
};

namespace weft::capi {

/// A pointer that a caller must pass.
struct Required {
  template <typename T>
  Required(T *pointer) : isMissing(!pointer) {}
  bool isMissing;
};

/// A list needs a pointer only if it has elements.
template <typename T>
Required listOf(T *elements, size_t count) {
  return count ? Required(elements) : Required("");
}

/// Runs the body of an API function, unless a pointer that it needs is null,
/// and makes an error of its first diagnostic if it fails.
weft_compiler_error *attempt(weft_graph *graph,
                             llvm::ArrayRef<Required> required,
                             llvm::function_ref<mlir::LogicalResult()> body);

/// Makes an error of a fault in `body`, which leaves `graphs` unusable.
weft_compiler_error *guard(llvm::ArrayRef<weft_graph *> graphs,
                           llvm::function_ref<weft_compiler_error *()> body);

/// Has `op`'s location, and so those of the kernels made of it, name `handle`.
void mark(mlir::Operation *op, weft_value *handle);
llvm::SmallVector<weft_value *> findMarks(mlir::Location loc);

/// False for the dialect's internal operations, as for other dialects'.
bool isNamedOperator(mlir::OperationName name);

std::string spellElementType(mlir::Type tensor);

/// Fails for a null handle.
mlir::FailureOr<Shape> unwrap(mlir::Location loc,
                              llvm::ArrayRef<const weft_extent *> extents);
/// Adds to what each call of `function` checks.
void require(mlir::func::FuncOp function, const Requirement &requirement,
             const llvm::Twine &message);

/// Has `function` check what `op` requires, though `op` will not be in it.
void keepRequirements(mlir::func::FuncOp function, mlir::Operation *op);
void dropRequirements(mlir::func::FuncOp function, const std::set<Dim> &about);
/// Makes `tensor` a further result, which gives `count`.
void addCountResult(mlir::func::FuncOp function, const Dim &count,
                    mlir::Value tensor);

/// Of the node with this name, which may be empty.
mlir::Location locate(mlir::MLIRContext *context, llvm::StringRef name);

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
