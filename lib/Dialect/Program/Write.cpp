// Writes dispatches, kernels and weights as a .weft file.

#include "ArenaLayout.h"
#include "Dims.h"
#include "FieldWriter.h"
#include "Weights.h"
#include "weft/Analysis/Access.h"
#include "weft/Dialect/Element/Notes.h"
#include "weft/Dialect/Program/Ops.h"
#include "weft/Dialect/Program/States.h"
#include "weft/Dialect/Program/Status.h"
#include "weft/Dialect/Weft/Counts.h"
#include "weft/Format/Container.h"
#include "weft/Format/Program_generated.h"
#include "weft/Program/Compile.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

using namespace mlir;
using flatbuffers::Offset;

namespace weft {
namespace {

using Variants = Offset<flatbuffers::Vector<Offset<format::Program>>>;

/// A binding whose range may vary.
struct Place {
  format::Space space;
  uint32_t index;
  ExpressionId offset, size;
};

/// The words of a dispatch's uniform buffer.
uint32_t countParameterWords(DispatchOp dispatch) {
  return dispatch.getParameters().value_or(Shape()).size() +
         2 * dispatch.getDivisors().value_or(Shape()).size();
}

/// Describes one variant.
class Writer : FieldWriter {
public:
  Writer(ModuleOp module, func::FuncOp function, ArrayRef<State> states,
         flatbuffers::FlatBufferBuilder &builder, Weights &weights,
         Initials &initials)
      : FieldWriter(builder, initials), module(module), function(function),
        states(states), counts(findCounts(function)), symbols(module),
        weights(weights) {
    for (unsigned argument : llvm::seq(function.getNumArguments()))
      if (llvm::none_of(
              states, [&](State state) { return state.argument == argument; }))
        inputs.push_back(argument);
    for (unsigned result : llvm::seq(function.getNumResults()))
      if (!function.getResultAttr(result, status::kResult) &&
          llvm::none_of(states,
                        [&](State state) { return state.result == result; }))
        outputs.push_back(result);
    for (OpOperand &result : function.front().getTerminator()->getOpOperands())
      resultNumbers.try_emplace(result.get(), result.getOperandNumber());
  }

  /// Whether the file needs the table, as opposed to its typical values.
  bool hasExpressions() const { return needsTable; }

  FailureOr<Offset<format::Program>> write(Variants others) {
    // The inputs go first, which numbers the dimensions in their order.
    for (unsigned number : inputs)
      for (const Extent &extent : inputShapes.emplace_back(
               shapeOf(function.getArgumentTypes()[number])))
        table.add(extent);
    for (const Count &count : counts)
      table.add(Extent(count.dim));
    if (!llvm::equal(ArrayRef(outputs).take_back(counts.size()),
                     llvm::map_range(counts, std::mem_fn(&Count::result))))
      return function.emitError(
          "expects its counts to follow its other outputs");
    auto required = function->getAttrOfType<ArrayAttr>(kRequiresAttribute);
    needsTable = !table.getDims().empty() || (required && !required.empty());
    for (DispatchOp dispatch : function.getOps<DispatchOp>()) {
      if (!dispatch.getOffsets() ||
          dispatch.getOffsets()->size() != dispatch.getNumResults())
        return dispatch.emitOpError("has no place in the memory plan");
      needsTable |= countParameterWords(dispatch) > 0;
    }
    lifetimes = findLifetimes(function);
    arena.emplace(lifetimes, table);

    // Pools of several constants go first, so that a constant that is also
    // bound alone is found in them.
    for (DispatchOp dispatch : function.getOps<DispatchOp>())
      if (BindingLayout layout(dispatch);
          llvm::any_of(layout.operands, std::mem_fn(&Slot::byteOffset)))
        weights.placePool(dispatch, layout);
    for (DispatchOp dispatch : function.getOps<DispatchOp>())
      if (failed(addDispatch(dispatch)))
        return failure();
    return describeProgram(others);
  }

private:
  Place bindFixed(format::Space space, int64_t offset, const Extent &bytes) {
    return {space, 0, table.add(offset), table.add(bytes)};
  }

  Place bind(Value tensor) {
    if (status::isResult(tensor))
      return bindFixed(format::Space::Status, 0, format::kVectorBytes);
    ExpressionId zero = table.add(0);
    ExpressionId bytes = table.add(getBufferBytes(tensor.getType()));
    // An argument or a result that is not in `plain` belongs to a state.
    auto bindPort = [&](unsigned number, ArrayRef<unsigned> plain,
                        format::Space ofPlain, unsigned State::*side,
                        format::Space ofState) -> Place {
      if (const unsigned *found = llvm::lower_bound(plain, number);
          found != plain.end() && *found == number)
        return {ofPlain, static_cast<uint32_t>(found - plain.begin()), zero,
                bytes};
      const State *state = llvm::find_if(
          states, [&](State tied) { return tied.*side == number; });
      return {ofState, static_cast<uint32_t>(state - states.begin()), zero,
              bytes};
    };
    if (auto argument = dyn_cast<BlockArgument>(tensor))
      return bindPort(argument.getArgNumber(), inputs, format::Space::Input,
                      &State::argument, format::Space::State);
    if (auto result = resultNumbers.find(tensor); result != resultNumbers.end())
      return bindPort(result->second, outputs, format::Space::Output,
                      &State::result, format::Space::NextState);
    return {format::Space::Arena, 0, arena->offsets.at(tensor), bytes};
  }

  std::vector<Place> bindAll(DispatchOp dispatch, const BindingLayout &layout) {
    std::vector<Place> places;
    for (Value input : dispatch.getInputs())
      if (!isConstantTensor(input))
        places.push_back(bind(input));
    for (auto [input, slot] :
         llvm::zip_equal(dispatch.getInputs(), layout.operands))
      if (isConstantTensor(input) && slot.binding != layout.pool)
        places.push_back(bindFixed(format::Space::Weights, weights.place(input),
                                   getBufferBytes(input.getType())));
    if (layout.constantBytes)
      places.push_back(bindFixed(format::Space::Weights,
                                 weights.placePool(dispatch, layout),
                                 layout.constantBytes));
    for (Value result : dispatch.getResults())
      places.push_back(bind(result));
    return places;
  }

  FailureOr<uint32_t> addKernel(DispatchOp dispatch, uint32_t bindings) {
    Operation *kernel = symbols.lookup(dispatch.getKernel());
    if (auto known = kernelNumbers.find(kernel); known != kernelNumbers.end())
      return known->second;
    std::optional<KernelNeeds> needs =
        kernel ? KernelNeeds::of(kernel) : std::nullopt;
    SmallVector<uint32_t> words;
    if (!needs || failed(serializeKernel(kernel, words)))
      return dispatch.emitOpError("does not run a generated kernel");

    features.insert_range(needs->features);
    multiplications.insert_range(needs->multiplications);
    auto name = addString(dispatch.getKernel());
    kernels.push_back(format::CreateKernel(
        builder, name, builder.CreateVector(words.data(), words.size()),
        bindings, needs->threads, needs->sharedBytes, needs->subgroupSize,
        std::min<int64_t>(needs->loopTurns, UINT32_MAX),
        countParameterWords(dispatch)));
    return kernelNumbers[kernel] = kernels.size() - 1;
  }

  LogicalResult addDispatch(DispatchOp dispatch) {
    if (dispatch.getBarrier())
      sinceBarrier.clear();
    for (Value input : dispatch.getInputs())
      if (sinceBarrier.contains(input.getDefiningOp()))
        return dispatch.emitOpError("reads a result with no barrier between: "
                                    "run --weft-order-dispatches");
    sinceBarrier.insert(dispatch);
    BindingLayout layout(dispatch);
    std::vector<format::Binding> bindings;
    std::vector<format::Range> ranges;
    for (auto [space, index, offset, size] : bindAll(dispatch, layout)) {
      bindings.emplace_back(space, index, getTypical(offset), getTypical(size));
      ranges.emplace_back(offset, size);
    }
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
    auto grid = llvm::map_to_vector(
        dispatch.getGroupsAttr().getExtents(),
        [&](const Extent &count) { return table.add(count); });
    auto count = [&](size_t axis) {
      return std::min<uint64_t>(getTypical(grid[axis]), UINT32_MAX);
    };
    format::Groups groups(count(0), count(1), count(2));
    format::Groups groupExpressions(grid[0], grid[1], grid[2]);
    auto key = dispatch->getAttrOfType<StringAttr>(note::kKey);
    auto fusions = dispatch->getAttrOfType<ArrayAttr>(note::kFusions);
    auto getNote = [&](StringRef name) {
      auto number = dispatch->getAttrOfType<IntegerAttr>(name);
      return number ? number.getInt() : 0;
    };
    // A list's elements are evaluated in order, so files are reproducible.
    std::tuple fields{
        *kernel,
        &groups,
        builder.CreateVectorOfStructs(bindings),
        dispatch.getBarrier(),
        addStrings(dispatch.getOrigins()),
        addStrings(nodes.getArrayRef()),
        addString(schedule),
        addString(key ? key.getValue() : ""),
        getNote(note::kChoices),
        addStrings(fusions),
        getNote(note::kFlops),
        dispatch.getNumResults(),
        addStrings(note::getRefusals(dispatch)),
        needsTable ? &groupExpressions : nullptr,
        needsTable ? builder.CreateVectorOfStructs(ranges) : 0,
        addExpressions(dispatch.getParameters().value_or(Shape())),
        addExpressions(dispatch.getDivisors().value_or(Shape()))};
    dispatches.push_back(std::apply(
        std::bind_front(format::CreateDispatch, std::ref(builder)), fields));
    return success();
  }

  Offset<format::Tensor> addInput(unsigned number, ElementsAttr initial = {}) {
    return addTensor(function.getArgumentTypes()[number],
                     function.getArgAttrDict(number), initial);
  }

  auto addMatrixShapes() {
    std::vector<format::MatrixShape> shapes;
    for (Type type : multiplications) {
      auto signature = cast<FunctionType>(type);
      auto shape = cast<ShapedType>(signature.getInput(0));
      shapes.emplace_back(shape.getDimSize(0), shape.getDimSize(1),
                          shape.getDimSize(2),
                          getElementType(shape.getElementType()),
                          getElementType(signature.getResult(0)));
    }
    return builder.CreateVectorOfStructs(shapes);
  }

  Offset<flatbuffers::Vector<Offset<format::Requirement>>> addRequirements() {
    auto all = function->getAttrOfType<ArrayAttr>(kRequiresAttribute);
    if (!all || all.empty())
      return {};
    return addEach(all.getAsRange<RequirementAttr>(),
                   [&](RequirementAttr each) {
                     Requirement requirement = each.getValue();
                     ExpressionId lhs = table.add(requirement.lhs),
                                  rhs = table.add(requirement.rhs);
                     return format::CreateRequirement(
                         builder, lhs, rhs, requirement.isEquality,
                         addString(each.getMessage()),
                         dependsOnCounts(requirement.lhs) ||
                             dependsOnCounts(requirement.rhs));
                   });
  }

  FailureOr<Offset<format::Program>> describeProgram(Variants others) {
    std::tuple fields{
        addString(module->getAttrOfType<StringAttr>(kTargetAttr)),
        addStrings(features.getArrayRef()),
        addMatrixShapes(),
        addEach(inputs, [&](unsigned number) { return addInput(number); }),
        addEach(outputs,
                [&](unsigned number) {
                  return addTensor(function.getResultTypes()[number],
                                   function.getResultAttrDict(number));
                }),
        builder.CreateVector(kernels),
        builder.CreateVector(dispatches),
        getTypical(arena->bytes),
        findPeakBytes(lifetimes),
        addEach(states,
                [&](State state) {
                  return addInput(state.argument, state.initial);
                }),
        others,
        addStrings(function->getAttrOfType<ArrayAttr>(status::kFaults))};
    auto requirements = addRequirements();
    // Only now has every dimension been met.
    FailureOr<DimList> dims =
        writeDims(builder,
                  llvm::filter_to_vector(table.getDims(),
                                         [&](const Dim &dim) {
                                           return llvm::none_of(
                                               counts, [&](const Count &count) {
                                                 return count.dim == dim;
                                               });
                                         }),
                  inputShapes, function.getLoc());
    if (failed(dims))
      return failure();
    std::tuple ofTable{
        *dims,
        needsTable ? builder.CreateVectorOfStructs(table.getEntries()) : 0,
        requirements, needsTable ? arena->bytes : 0,
        counts.empty() ? 0 : addEach(counts, [&](const Count &count) {
          return format::CreateCount(builder, addString(count.dim.name),
                                     count.dim.max);
        })};
    return std::apply(std::bind_front(format::CreateProgram, std::ref(builder)),
                      std::tuple_cat(fields, ofTable));
  }

  ModuleOp module;
  func::FuncOp function;
  ArrayRef<State> states;
  SmallVector<Count> counts;
  /// The numbers of the other arguments and results, in rising order.
  SmallVector<unsigned> inputs, outputs;
  DenseMap<Value, unsigned> resultNumbers;
  SymbolTable symbols;
  Weights &weights;
  std::vector<Offset<format::Kernel>> kernels;
  std::vector<Offset<format::Dispatch>> dispatches;
  DenseMap<Operation *, uint32_t> kernelNumbers;
  DenseSet<Operation *> sinceBarrier;
  SetVector<StringRef> features;
  SetVector<Type> multiplications;
  SmallVector<Shape> inputShapes;
  std::vector<Lifetime> lifetimes;
  std::optional<ArenaLayout> arena;
  bool needsTable = false;
};

void writeContainer(const flatbuffers::FlatBufferBuilder &builder,
                    const Weights &weights, uint32_t version, raw_ostream &os) {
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

  format::Header header{.version = version,
                        .checksum = XXH3_64bits_digest(&hash),
                        .programBytes = description.size(),
                        .weightBytes = weights.size};
  os.reserveExtraSpace(sizeof(header) + description.size() + weights.size);
  os.write(reinterpret_cast<const char *>(&header), sizeof(header));
  for (ArrayRef<char> piece : pieces)
    os.write(piece.data(), piece.size());
}

} // namespace

LogicalResult writeProgram(ArrayRef<ModuleOp> modules, raw_ostream &os) {
  flatbuffers::FlatBufferBuilder builder;
  Weights weights;
  Initials initials;
  uint32_t version = format::kVersionWithoutExpressions;
  auto write = [&](ModuleOp module,
                   Variants others) -> FailureOr<Offset<format::Program>> {
    auto functions = module.getOps<func::FuncOp>();
    if (!llvm::hasSingleElement(functions) || !module->hasAttr(kTargetAttr))
      return module.emitError("expected a compiled module of one function");
    FailureOr<SmallVector<State>> states = findStates(*functions.begin());
    if (failed(states))
      return failure();
    Writer writer(module, *functions.begin(), *states, builder, weights,
                  initials);
    FailureOr<Offset<format::Program>> written = writer.write(others);
    if (writer.hasExpressions())
      version = format::kVersion;
    return written;
  };

  std::vector<Offset<format::Program>> others;
  for (ModuleOp module : modules.drop_front()) {
    FailureOr<Offset<format::Program>> other = write(module, {});
    if (failed(other))
      return failure();
    others.push_back(*other);
  }
  FailureOr<Offset<format::Program>> root =
      write(modules.front(),
            others.empty() ? Variants() : builder.CreateVector(others));
  if (failed(root))
    return failure();
  builder.Finish(*root);
  writeContainer(builder, weights, version, os);
  return success();
}

} // namespace weft
