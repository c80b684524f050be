#include "Graph.h"

#include "weft/Fusion/Notes.h"
#include "weft/Program/Compile.h"
#include "weft/Transforms/Passes.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/InterleavedRange.h"

#include <cstring>
#include <set>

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

namespace {

/// A copy of a graph on its way through the compiler.
class Compilation {
public:
  explicit Compilation(weft_graph &graph)
      : blobs(&graph.context), module(graph.cloneLive()) {
    DialectRegistry registry;
    weft::registerDialects(registry);
    graph.context.appendDialectRegistry(registry);
  }

  ModuleOp getModule() const { return *module; }

  /// Packs weights as `earlier` did, which is of another context, or null.
  void shareWeightsWith(const Compilation *earlier) {
    Builder builder(module->getContext());
    NamedAttrList packings;
    if (earlier)
      for (NamedAttribute packing :
           earlier->getFunction()->getAttrOfType<DictionaryAttr>(
               weft::note::kPackings))
        packings.append(packing.getName().getValue(), builder.getUnitAttr());
    getFunction()->setAttr(weft::note::kPackings,
                           builder.getDictionaryAttr(packings));
  }

  LogicalResult run(const weft_compile_options &options) {
    weft::CompileOptions pipeline;
    if (options.target)
      pipeline.target = options.target;
    pipeline.float16 = options.precision == WEFT_PRECISION_F16;
    pipeline.fuse = !options.no_fuse;

    auto passes = PassManager::on<ModuleOp>(module->getContext());
    if (options.emit == WEFT_EMIT_SIMPLIFIED)
      weft::addGraphPasses(passes.nest<func::FuncOp>(), pipeline.float16);
    else
      weft::addCompilerPasses(passes, pipeline);
    return passes.run(*module);
  }

private:
  func::FuncOp getFunction() const {
    return *getModule().getOps<func::FuncOp>().begin();
  }

  BlobScope blobs;
  OwningOpRef<ModuleOp> module;
};

} // namespace

static LogicalResult emit(ArrayRef<ModuleOp> modules, int32_t kind,
                          raw_ostream &os) {
  if (kind == WEFT_EMIT_PROGRAM)
    return weft::writeProgram(modules, os);
  for (ModuleOp module : modules)
    module->print(os, kind == WEFT_EMIT_SIMPLIFIED
                          ? OpPrintingFlags().enableDebugInfo()
                          : OpPrintingFlags()
                                .elideLargeElementsAttrs()
                                .elideLargeResourceString(0));
  return success();
}

/// What all variants have in common: names and element types.
static std::vector<std::string> listPorts(weft_graph *graph) {
  std::vector<std::string> ports;
  for (size_t i = 0; i < weft_graph_input_count(graph); ++i)
    ports.insert(ports.end(), {"input", weft_graph_input_name(graph, i),
                               weft_graph_input(graph, i)->elementType});
  for (size_t i = 0; i < weft_graph_output_count(graph); ++i)
    ports.insert(ports.end(), {"output", weft_graph_output_name(graph, i),
                               weft_graph_output(graph, i)->elementType});
  return ports;
}

static LogicalResult checkVariants(ArrayRef<weft_graph *> graphs) {
  std::set<std::string> shapes;
  for (weft_graph *graph : graphs) {
    if (listPorts(graph) != listPorts(graphs.front()))
      return graphs.front()->emitError()
             << "for each shape, the inputs and outputs must have the same "
                "names and element types";
    std::string types =
        llvm::interleaved(graph->getFunction().getArgumentTypes()).str();
    if (!shapes.insert(types).second)
      return graphs.front()->emitError()
             << "the same shapes are given twice: " << types;
  }
  return success();
}

weft_compiler_error *weft_graph_compile(weft_graph *graph,
                                        const weft_compile_options *given,
                                        weft_compiler_bytes **output) {
  return weft_graph_compile_variants(&graph, 1, given, output);
}

weft_compiler_error *
weft_graph_compile_variants(weft_graph *const *graphs, size_t count,
                            const weft_compile_options *given,
                            weft_compiler_bytes **output) {
  if (count == 0)
    return new weft_compiler_error{"there are no shapes to compile for"};
  FailureOr<weft_compile_options> options;
  if (weft_compiler_error *error = graphs[0]->attempt([&] {
        options = readOptions(*graphs[0], given);
        return failure(failed(options) ||
                       failed(checkVariants({graphs, count})));
      }))
    return error;

  std::deque<Compilation> compilations;
  SmallVector<ModuleOp> modules;
  for (weft_graph *graph : ArrayRef(graphs, count)) {
    const Compilation *earlier =
        modules.empty() ? nullptr : &compilations.back();
    Compilation &compilation = compilations.emplace_back(*graph);
    if (count > 1 && options->emit != WEFT_EMIT_SIMPLIFIED)
      compilation.shareWeightsWith(earlier);
    if (weft_compiler_error *error =
            graph->attempt([&] { return compilation.run(*options); }))
      return error;
    modules.push_back(compilation.getModule());
  }

  return graphs[0]->attempt([&] {
    // The writer reports through the context of the module at fault.
    std::deque<ScopedDiagnosticHandler> relays;
    for (weft_graph *graph : ArrayRef(graphs, count).drop_front())
      relays.emplace_back(&graph->context, [&](Diagnostic &diagnostic) {
        graphs[0]->emitError() << diagnostic.str();
      });
    std::string bytes;
    llvm::raw_string_ostream os(bytes);
    if (failed(emit(modules, options->emit, os)))
      return failure();
    *output = new weft_compiler_bytes{std::move(bytes)};
    return success();
  });
}
