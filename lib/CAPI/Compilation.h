#ifndef WEFT_LIB_CAPI_COMPILATION_H
#define WEFT_LIB_CAPI_COMPILATION_H

#include "Graph.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringSet.h"

namespace weft::capi {

/// Reads options that were declared by any release's header.
mlir::FailureOr<weft_compile_options>
readOptions(weft_graph &graph, const weft_compile_options *given);

/// A copy of a graph, or of a part, on its way through the compiler.
class Compilation {
public:
  Compilation(mlir::OwningOpRef<mlir::ModuleOp> copy,
              const weft_compile_options &options);
  /// Frees the blobs that were made meanwhile. A context would otherwise keep
  /// the folded and packed weights of every compilation.
  ~Compilation();

  mlir::ModuleOp getModule() const { return *module; }
  mlir::func::FuncOp getFunction() const {
    return *getModule().getOps<mlir::func::FuncOp>().begin();
  }

  /// Packs weights as `earlier` did, which is of another context, or null.
  void shareWeightsWith(const Compilation *earlier);

  /// Either the first of these, or the other two in turn.
  mlir::LogicalResult simplify();
  mlir::LogicalResult formKernels();
  mlir::LogicalResult formProgram();

private:
  llvm::StringSet<> listBlobs() const;

  mlir::OwningOpRef<mlir::ModuleOp> module;
  weft_compile_options options;
  mlir::DialectResourceBlobManager &blobs;
  llvm::StringSet<> olderBlobs;
};

} // namespace weft::capi

#endif // WEFT_LIB_CAPI_COMPILATION_H
