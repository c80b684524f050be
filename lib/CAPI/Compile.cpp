#include "Graph.h"

#include "weft/Program/Compile.h"
#include "weft/Transforms/Passes.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringSet.h"

#include <cstring>

using namespace mlir;

namespace {

/// Frees the blobs that are made during its life. A context would otherwise
/// keep the folded and packed weights of every compilation.
class BlobScope {
public:
  explicit BlobScope(MLIRContext *context)
      : manager(DenseResourceElementsHandle::getManagerInterface(context)
                    .getBlobManager()),
        older(getNames()) {}

  ~BlobScope() {
    for (const auto &name : getNames())
      if (!older.contains(name.getKey()))
        manager.update(name.getKey(), AsmResourceBlob());
  }

private:
  llvm::StringSet<> getNames() const {
    llvm::StringSet<> names;
    manager.getBlobMap(
        [&](const auto &map) { names.insert_range(map.keys()); });
    return names;
  }

  DialectResourceBlobManager &manager;
  llvm::StringSet<> older;
};

} // namespace

/// Reads options that were declared by any release's header.
static FailureOr<weft_compile_options>
readOptions(weft_graph &graph, const weft_compile_options *given) {
  weft_compile_options options = {};
  if (!given)
    return options;
  if (given->struct_size < sizeof(given->struct_size))
    return graph.emitError() << "the options' struct_size is not set";
  ArrayRef bytes(reinterpret_cast<const char *>(given), given->struct_size);
  size_t known = std::min(bytes.size(), sizeof(options));
  std::memcpy(&options, given, known);
  if (options.reserved || llvm::any_of(bytes.drop_front(known),
                                       [](char byte) { return byte != 0; }))
    return graph.emitError()
           << "an option is set that Weft " WEFT_VERSION " does not know";
  if (options.precision != WEFT_PRECISION_DEFAULT &&
      options.precision != WEFT_PRECISION_F16)
    return graph.emitError() << "unknown precision " << options.precision;
  if (options.emit < WEFT_EMIT_PROGRAM || options.emit > WEFT_EMIT_SIMPLIFIED)
    return graph.emitError() << "unknown kind of output " << options.emit;
  return options;
}

static LogicalResult compile(weft_graph &graph,
                             const weft_compile_options &options,
                             raw_ostream &os) {
  weft::CompileOptions pipeline;
  if (options.target)
    pipeline.target = options.target;
  pipeline.float16 = options.precision == WEFT_PRECISION_F16;
  pipeline.fuse = !options.no_fuse;

  DialectRegistry registry;
  weft::registerDialects(registry);
  graph.context.appendDialectRegistry(registry);

  BlobScope blobs(&graph.context);
  OwningOpRef<ModuleOp> module = graph.cloneLive();
  auto passes = PassManager::on<ModuleOp>(&graph.context);
  if (options.emit == WEFT_EMIT_SIMPLIFIED)
    weft::addGraphPasses(passes.nest<func::FuncOp>(), pipeline.float16);
  else
    weft::addCompilerPasses(passes, pipeline);
  if (failed(passes.run(*module)))
    return failure();
  if (options.emit == WEFT_EMIT_PROGRAM)
    return weft::writeProgram(*module, os);
  module->print(os, options.emit == WEFT_EMIT_SIMPLIFIED
                        ? OpPrintingFlags().enableDebugInfo()
                        : OpPrintingFlags()
                              .elideLargeElementsAttrs()
                              .elideLargeResourceString(0));
  return success();
}

weft_compiler_error *weft_graph_compile(weft_graph *graph,
                                        const weft_compile_options *given,
                                        weft_compiler_bytes **output) {
  return graph->attempt([&] {
    FailureOr<weft_compile_options> options = readOptions(*graph, given);
    std::string bytes;
    llvm::raw_string_ostream os(bytes);
    if (failed(options) || failed(compile(*graph, *options, os)))
      return failure();
    *output = new weft_compiler_bytes{std::move(bytes)};
    return success();
  });
}
