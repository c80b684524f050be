#include "Graph.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "llvm/Support/BLAKE3.h"

using namespace mlir;

namespace {

class HashingStream : public llvm::raw_ostream {
public:
  HashingStream() : raw_ostream(/*unbuffered=*/true) {}

  llvm::BLAKE3 hash;

private:
  void write_impl(const char *data, size_t size) override {
    hash.update(StringRef(data, size));
    position += size;
  }
  uint64_t current_pos() const override { return position; }

  uint64_t position = 0;
};

} // namespace

weft_compiler_error *weft_graph_digest(weft_graph *graph,
                                       weft_compiler_bytes **digest) {
  return weft::capi::attempt(graph, {digest}, [&] {
    // Bytecode holds all of the IR, with its locations and its blobs.
    HashingStream stream;
    if (failed(writeBytecodeToFile(*graph->cloneLive(), stream)))
      return failure();
    auto bytes = stream.hash.final();
    *digest = new weft_compiler_bytes{{bytes.begin(), bytes.end()}};
    return success();
  });
}
