// Writes dispatches, kernels and weights as a .weft file.

#include "Lifetimes.h"
#include "weft/Codegen/Binary.h"
#include "weft/Dialect/KernelOps.h"
#include "weft/Dialect/Operators.h"
#include "weft/Dialect/Schedules.h"
#include "weft/Format/Container.h"
#include "weft/Format/Program_generated.h"
#include "weft/Fusion/Access.h"
#include "weft/Program/Compile.h"
#include "weft/Support/Constants.h"

#include "llvm/ADT/SetVector.h"

#include <deque>
#include <map>
#include <set>

#define XXH_INLINE_ALL
#include <xxhash.h>

using namespace mlir;
using flatbuffers::Offset;

namespace weft {
namespace {

format::ElementType getElementType(Type type) {
  using enum format::ElementType;
  if (isa<FloatType>(type))
    return type.isF16() ? F16 : F32;
  bool isUnsigned = type.isUnsignedInteger();
  switch (type.getIntOrFloatBitWidth()) {
  case 1:
    return Bool;
  case 8:
    return isUnsigned ? U8 : I8;
  case 16:
    return isUnsigned ? U16 : I16;
  case 32:
    return isUnsigned ? U32 : I32;
  default:
    return I64;
  }
}

/// The weights' bytes, as pieces that stay where they are until written.
class Weights {
public:
  /// Where the constants of `dispatch` start, in the order of `layout`.
  uint64_t place(DispatchOp dispatch, const BindingLayout &layout) {
    auto constants = llvm::make_filter_range(
        llvm::zip_equal(dispatch.getInputs(), layout.operands),
        [](auto operand) { return isConstantTensor(std::get<0>(operand)); });
    std::vector<Operation *> key;
    for (auto [constant, slot] : constants)
      key.push_back(constant.getDefiningOp());
    uint64_t start = llvm::alignTo(size, format::kBindingAlignment);
    if (auto [known, isNew] = starts.try_emplace(key, start); !isNew)
      return known->second;

    for (auto [constant, slot] : constants) {
      padTo(start + slot.byteOffset);
      append(getBytes(constant.getDefiningOp<ConstantOp>().getValue(),
                      storage.emplace_back()));
    }
    padTo(start + layout.constantBytes);
    return start;
  }

  std::vector<ArrayRef<char>> pieces;
  uint64_t size = 0;

private:
  void append(ArrayRef<char> bytes) {
    pieces.push_back(bytes);
    size += bytes.size();
  }
  void padTo(uint64_t end) { append(storage.emplace_back(end - size)); }

  std::deque<std::vector<char>> storage;
  std::map<std::vector<Operation *>, uint64_t> starts;
};

class Writer {
public:
  Writer(ModuleOp module, func::FuncOp function)
      : module(module), function(function), symbols(module) {}

  LogicalResult write(raw_ostream &os) {
    for (DispatchOp dispatch : function.getOps<DispatchOp>())
      if (failed(addDispatch(dispatch)))
        return failure();
    describeProgram();

    ArrayRef description(
        reinterpret_cast<const char *>(builder.GetBufferPointer()),
        builder.GetSize());
    std::vector<ArrayRef<char>> pieces = {description};
    llvm::append_range(pieces, weights.pieces);
    XXH3_state_t hash;
    XXH3_INITSTATE(&hash);
    XXH3_64bits_reset(&hash);
    for (ArrayRef<char> piece : pieces)
      XXH3_64bits_update(&hash, piece.data(), piece.size());

    format::Header header{.checksum = XXH3_64bits_digest(&hash),
                          .programBytes = description.size(),
                          .weightBytes = weights.size};
    os.reserveExtraSpace(sizeof(header) + description.size() + weights.size);
    os.write(reinterpret_cast<const char *>(&header), sizeof(header));
    for (ArrayRef<char> piece : pieces)
      os.write(piece.data(), piece.size());
    return success();
  }

private:
  Offset<flatbuffers::String> addString(StringRef text) {
    return builder.CreateSharedString(text.data(), text.size());
  }

  template <typename Range>
  auto addStrings(Range texts) {
    std::vector<Offset<flatbuffers::String>> strings;
    for (StringRef text : texts)
      strings.push_back(addString(text));
    return builder.CreateVector(strings);
  }

  format::Binding bind(Value tensor) {
    uint64_t bytes = getBufferBytes(tensor.getType());
    if (auto argument = dyn_cast<BlockArgument>(tensor))
      return {format::Space::Input, argument.getArgNumber(), 0, bytes};
    for (OpOperand &use : tensor.getUses())
      if (isa<func::ReturnOp>(use.getOwner()))
        return {format::Space::Output, use.getOperandNumber(), 0, bytes};
    uint64_t offset =
        tensor.getDefiningOp<DispatchOp>()
            .getOffsetsAttr()[cast<OpResult>(tensor).getResultNumber()];
    arenaBytes = std::max(arenaBytes, offset + bytes);
    return {format::Space::Arena, 0, offset, bytes};
  }

  FailureOr<uint32_t> addKernel(DispatchOp dispatch, uint32_t bindings) {
    Operation *shader = symbols.lookup(dispatch.getKernel());
    if (auto known = kernelNumbers.find(shader); known != kernelNumbers.end())
      return known->second;
    std::optional<KernelNeeds> needs =
        shader ? KernelNeeds::of(shader) : std::nullopt;
    SmallVector<uint32_t> words;
    if (!needs || failed(serializeKernel(shader, words)))
      return dispatch.emitOpError("does not run a generated kernel");

    features.insert_range(needs->features);
    if (auto matrix = dyn_cast<MatrixTilesAttr>(dispatch.getSchedule()))
      fragments.insert(matrix.getFragment().asArrayRef().vec());
    auto name = addString(dispatch.getKernel());
    kernels.push_back(format::CreateKernel(
        builder, name, builder.CreateVector(words.data(), words.size()),
        bindings, needs->threads, needs->sharedBytes, needs->subgroupSize));
    return kernelNumbers[shader] = kernels.size() - 1;
  }

  LogicalResult addDispatch(DispatchOp dispatch) {
    if (!dispatch.getOffsets())
      return dispatch.emitOpError("has no place in the memory plan");
    BindingLayout layout(dispatch.getInputs(), dispatch.getNumResults());
    std::vector<format::Binding> bindings;
    for (Value input : dispatch.getInputs())
      if (!isConstantTensor(input))
        bindings.push_back(bind(input));
    if (layout.constantBytes)
      bindings.emplace_back(format::Space::Weights, 0,
                            weights.place(dispatch, layout),
                            layout.constantBytes);
    for (Value result : dispatch.getResults())
      bindings.push_back(bind(result));
    FailureOr<uint32_t> kernel = addKernel(dispatch, layout.count);
    if (failed(kernel))
      return failure();

    SetVector<StringRef> nodes;
    dispatch.getLoc()->walk([&](Location loc) {
      if (auto node = dyn_cast<NameLoc>(loc))
        nodes.insert(node.getName());
      return WalkResult::advance();
    });
    std::string schedule;
    llvm::raw_string_ostream(schedule) << dispatch.getSchedule();
    ArrayRef<int64_t> grid = dispatch.getGroups();
    format::Groups groups(grid[0], grid[1], grid[2]);
    // A list's elements are evaluated in order, so files are reproducible.
    std::tuple fields{
        *kernel,
        &groups,
        builder.CreateVectorOfStructs(bindings),
        dispatch.getBarrier(),
        addStrings(dispatch.getOrigins().getAsValueRange<StringAttr>()),
        addStrings(nodes.getArrayRef()),
        addString(schedule)};
    dispatches.push_back(std::apply(
        std::bind_front(format::CreateDispatch, std::ref(builder)), fields));
    return success();
  }

  auto addTensors(TypeRange types, ArrayAttr attributes) {
    std::vector<Offset<format::Tensor>> tensors;
    for (auto [number, type] : llvm::enumerate(types)) {
      auto tensor = cast<RankedTensorType>(type);
      StringAttr given;
      if (attributes)
        given = cast<DictionaryAttr>(attributes[number])
                    .getAs<StringAttr>(kNameAttribute);
      auto name = addString(given ? given.getValue() : "");
      tensors.push_back(format::CreateTensor(
          builder, name, getElementType(tensor.getElementType()),
          builder.CreateVector(tensor.getShape().vec())));
    }
    return builder.CreateVector(tensors);
  }

  auto addMatrixShapes() {
    std::vector<format::MatrixShape> shapes;
    for (ArrayRef<int64_t> shape : fragments)
      shapes.emplace_back(shape[0], shape[1], shape[2],
                          format::ElementType::F16, format::ElementType::F32);
    return builder.CreateVectorOfStructs(shapes);
  }

  void describeProgram() {
    std::tuple fields{
        addString(module->getAttrOfType<StringAttr>(kTargetAttr)),
        addStrings(features.getArrayRef()),
        addMatrixShapes(),
        addTensors(function.getArgumentTypes(), function.getArgAttrsAttr()),
        addTensors(function.getResultTypes(), function.getResAttrsAttr()),
        builder.CreateVector(kernels),
        builder.CreateVector(dispatches),
        arenaBytes,
        findPeakBytes(findLifetimes(function))};
    builder.Finish(std::apply(
        std::bind_front(format::CreateProgram, std::ref(builder)), fields));
  }

  ModuleOp module;
  func::FuncOp function;
  SymbolTable symbols;
  flatbuffers::FlatBufferBuilder builder;
  Weights weights;
  std::vector<Offset<format::Kernel>> kernels;
  std::vector<Offset<format::Dispatch>> dispatches;
  DenseMap<Operation *, uint32_t> kernelNumbers;
  SetVector<StringRef> features;
  std::set<std::vector<int64_t>> fragments;
  uint64_t arenaBytes = 0;
};

} // namespace

LogicalResult writeProgram(ModuleOp module, raw_ostream &os) {
  auto functions = module.getOps<func::FuncOp>();
  if (!llvm::hasSingleElement(functions) || !module->hasAttr(kTargetAttr))
    return module.emitError("expected a compiled module of one function");
  return Writer(module, *functions.begin()).write(os);
}

} // namespace weft
