// Writes dispatches, kernels and weights as a .weft file.

#include "ArenaLayout.h"
#include "Dims.h"
#include "FieldWriter.h"
#include "Placement.h"
#include "Weights.h"
#include "weft/Analysis/Access.h"
#include "weft/Dialect/Element/Notes.h"
#include "weft/Dialect/Program/Ops.h"
#include "weft/Dialect/Program/States.h"
#include "weft/Dialect/Program/Status.h"
#include "weft/Dialect/Weft/Control.h"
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

/// The words of a dispatch's uniform buffer.
uint32_t countParameterWords(DispatchOp dispatch) {
  return dispatch.getParameters().value_or(Shape()).size() +
         2 * dispatch.getDivisors().value_or(Shape()).size();
}

bool waits(DispatchOp dispatch) {
  ElementsAttr rows = dispatch.getCountersAttr();
  return dispatch.getOverlaps() ||
         (rows && rows.getShapedType().getDimSize(1) > 1);
}

/// Describes one variant.
class Writer : FieldWriter {
public:
  Writer(ModuleOp module, func::FuncOp function, ArrayRef<State> states,
         flatbuffers::FlatBufferBuilder &builder, Weights &weights,
         Initials &initials)
      : FieldWriter(builder, initials), module(module), function(function),
        states(states), counts(findCounts(function)), symbols(module),
        weights(weights) {}

  /// Whether a reader of version 1 could run it.
  bool isPlain() const {
    return !needsTable && !placement->launchBytes && laneLayouts.empty() &&
           !counterBytes &&
           llvm::none_of(states, [](const State &x) { return x.length; });
  }

  FailureOr<Offset<format::Program>> write(Variants others) {
    // The inputs go first, which numbers the dimensions in their order.
    for (Value argument : function.getArguments())
      for (const Extent &extent : shapeOf(argument))
        table.add(extent);
    for (const Count &count : counts)
      table.add(Extent(count.dim));
    if (failed(list(function)))
      return failure();
    for (DispatchOp dispatch : sequence)
      if (ElementsAttr rows = dispatch.getCountersAttr())
        counterBytes += rows.getShapedType().getDimSize(0) * sizeof(uint32_t);
    needsTable |= !table.getDims().empty() || !requirements.empty();
    placement.emplace(function, states, table);
    if (auto budget = function->getAttrOfType<IntegerAttr>(kBudgetAttr))
      if (int64_t bytes = table.evaluateAtGreatest(placement->arenaBytes);
          bytes > budget.getInt())
        return refuseBudget(function, bytes, budget.getInt());
    if (!llvm::equal(ArrayRef(placement->outputs).take_back(counts.size()),
                     llvm::map_range(counts, std::mem_fn(&Count::result))))
      return function.emitError(
          "expects its counts to follow its other outputs");

    // Pools of several constants go first, so that a constant that is also
    // bound alone is found in them.
    for (DispatchOp dispatch : sequence)
      if (BindingLayout layout(dispatch);
          llvm::any_of(layout.operands, std::mem_fn(&Slot::byteOffset)))
        weights.placePool(dispatch, layout);
    for (DispatchOp dispatch : sequence)
      if (failed(addDispatch(dispatch)))
        return failure();
    return describeProgram(others);
  }

private:
  /// Lists the dispatches, loops and requirements, with those of the bodies.
  LogicalResult list(func::FuncOp owner) {
    if (auto all = owner->getAttrOfType<ArrayAttr>(kRequiresAttribute))
      llvm::append_range(requirements, all.getAsRange<RequirementAttr>());
    for (Operation &op : owner.getOps()) {
      if (isa<DispatchOp, IfOp>(op) &&
          (!getOffsets(&op) || getOffsets(&op).size() != op.getNumResults()))
        return op.emitOpError("has no place in the memory plan");
      if (auto dispatch = dyn_cast<DispatchOp>(op)) {
        sequence.push_back(dispatch);
        needsTable |=
            countParameterWords(dispatch) > 0 || dispatch.getVariants();
      } else if (isUnfused(&op) && failed(listBodies(&op))) {
        return failure();
      }
    }
    return success();
  }

  LogicalResult listBodies(Operation *op) {
    auto isLaunched = [](func::FuncOp body) {
      return llvm::any_of(body.getOps<DispatchOp>(),
                          std::mem_fn(&DispatchOp::getLauncher));
    };
    if (!isControl(op) || !llvm::all_of(getBodies(op), isLaunched))
      return op->emitOpError("is not lowered: run --weft-generate-kernels");
    size_t first = sequence.size(), outer = loops.size();
    for (func::FuncOp body : getBodies(op))
      if (failed(list(body)))
        return failure();
    if (auto loop = dyn_cast<WhileOp>(op))
      loops.insert(loops.begin() + outer,
                   format::Loop(first, sequence.size() - first,
                                loop.getMaxSteps().value_or(0)));
    return success();
  }

  int64_t getCounterBytes() const {
    return llvm::alignTo(counterBytes, format::kVectorBytes);
  }

  Place bindFixed(format::Space space, int64_t offset, const Extent &bytes) {
    return {space, 0, table.add(offset), table.add(bytes)};
  }

  flatbuffers::Optional<uint32_t> findLaunch(DispatchOp dispatch) const {
    if (!dispatch.getLaunches())
      return flatbuffers::nullopt;
    return getTypical(placement->find(dispatch.getLaunches()).offset) +
           *dispatch.getRow() * format::kLaunchBytes;
  }

  std::vector<Place> bindAll(DispatchOp dispatch, const BindingLayout &layout) {
    std::vector<Place> places;
    for (Value input : dispatch.getInputs())
      if (!isConstantTensor(input))
        places.push_back(placement->find(input));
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
      places.push_back(placement->find(result));
    if (ElementsAttr rows = dispatch.getCountersAttr())
      places.insert(
          places.end(),
          {bindFixed(format::Space::Weights, weights.place(rows),
                     getBufferBytes(rows.getType())),
           bindFixed(format::Space::Counters, 0, getCounterBytes()),
           bindFixed(format::Space::Status, 0, format::kVectorBytes)});
    for (auto windows = dispatch.getWindows().value_or(ArrayRef<int64_t>());
         !windows.empty(); windows = windows.drop_front(3)) {
      Place &place = places.at(windows[0]);
      place.offset = table.combine(format::Operation::Add, place.offset,
                                   table.add(windows[1]));
      place.size = table.add(windows[2]);
    }
    return places;
  }

  FailureOr<uint32_t> addKernel(DispatchOp dispatch, StringRef symbol,
                                uint32_t bindings) {
    Operation *kernel = symbols.lookup(symbol);
    if (auto known = kernelNumbers.find(kernel); known != kernelNumbers.end())
      return known->second;
    std::optional<KernelNeeds> needs =
        kernel ? KernelNeeds::of(kernel) : std::nullopt;
    SmallVector<uint32_t> words;
    if (!needs || failed(serializeKernel(kernel, words)))
      return dispatch.emitOpError("does not run a generated kernel");

    features.insert_range(needs->features);
    multiplications.insert_range(needs->multiplications);
    for (Attribute layouts : needs->laneLayouts)
      laneLayouts.insert({cast<DictionaryAttr>(layouts), needs->subgroupSize});
    auto name = addString(symbol);
    kernels.push_back(format::CreateKernel(
        builder, name, builder.CreateVector(words.data(), words.size()),
        bindings, needs->threads, needs->sharedBytes, needs->subgroupSize,
        std::min<int64_t>(needs->loopTurns, UINT32_MAX),
        countParameterWords(dispatch)));
    return kernelNumbers[kernel] = kernels.size() - 1;
  }

  /// What a dispatch runs at the typical size, and at some others.
  struct Kernels {
    uint32_t typical;
    format::Groups grid;
    std::vector<format::Alternative> others;
  };

  format::Groups addGrid(ShapeRef groups) {
    auto ids = llvm::map_to_vector(
        groups, [&](const Extent &x) { return table.add(x); });
    return {ids[0], ids[1], ids[2]};
  }

  FailureOr<Kernels> addKernels(DispatchOp dispatch, uint32_t bindings) {
    SmallVector<DispatchOp::Variant, 0> variants = dispatch.listVariants();
    variants.push_back(
        {dispatch.getKernelAttr(), dispatch.getGroupsAttr().getExtents(), 0});
    Kernels runs{};
    // Later variants give way to the typical one.
    std::optional<Extent> isAtypical;
    for (const auto &[name, groups, unless] : variants) {
      FailureOr<uint32_t> kernel =
          addKernel(dispatch, name.getValue(), bindings);
      if (failed(kernel))
        return failure();
      format::Groups grid = addGrid(groups);
      if (!isAtypical && unless.getTypical() == 0) {
        std::tie(runs.typical, runs.grid) = std::pair(*kernel, grid);
        isAtypical = unless;
        continue;
      }
      Extent suits = (Extent(1) - unless).max(0).min(isAtypical.value_or(1));
      runs.others.emplace_back(*kernel, grid, table.add(suits));
    }
    return runs;
  }

  LogicalResult addDispatch(DispatchOp dispatch) {
    bool isOrdered = dispatch.getBarrier() || dispatch.getOverlaps();
    if (isOrdered)
      sinceBarrier.clear();
    for (Value input : dispatch->getOperands())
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
    FailureOr<Kernels> runs = addKernels(dispatch, layout.count);
    if (failed(runs))
      return failure();

    SetVector<StringRef> nodes;
    dispatch.getLoc()->walk([&](Location loc) {
      if (auto node = dyn_cast<NameLoc>(loc))
        nodes.insert(node.getName());
      return WalkResult::advance();
    });
    std::string schedule;
    if (Attribute chosen = dispatch.getScheduleAttr())
      llvm::raw_string_ostream(schedule) << chosen;
    auto count = [&](ExpressionId id) {
      return std::min<uint64_t>(getTypical(id), UINT32_MAX);
    };
    format::Groups groups(count(runs->grid.x()), count(runs->grid.y()),
                          count(runs->grid.z()));
    auto key = dispatch->getAttrOfType<StringAttr>(note::kKey);
    auto fusions = dispatch->getAttrOfType<ArrayAttr>(note::kFusions);
    auto getNote = [&](StringRef name) {
      auto number = dispatch->getAttrOfType<IntegerAttr>(name);
      return number ? number.getInt() : 0;
    };
    // A list's elements are evaluated in order, so files are reproducible.
    std::tuple fields{
        runs->typical,
        &groups,
        builder.CreateVectorOfStructs(bindings),
        isOrdered,
        addStrings(dispatch.getOrigins()),
        addStrings(nodes.getArrayRef()),
        addString(schedule),
        addString(key ? key.getValue() : ""),
        getNote(note::kChoices),
        addStrings(fusions),
        getNote(note::kFlops),
        dispatch.getNumResults() +
            (dispatch.getCounters() ? BindingLayout::kForCounters : 0),
        addStrings(note::getRefusals(dispatch)),
        needsTable ? &runs->grid : nullptr,
        needsTable ? builder.CreateVectorOfStructs(ranges) : 0,
        addExpressions(dispatch.getParameters().value_or(Shape())),
        addExpressions(dispatch.getDivisors().value_or(Shape())),
        findLaunch(dispatch),
        runs->others.empty() ? 0 : builder.CreateVectorOfStructs(runs->others),
        waits(dispatch)};
    dispatches.push_back(std::apply(
        std::bind_front(format::CreateDispatch, std::ref(builder)), fields));
    return success();
  }

  Offset<format::Tensor> addInput(unsigned number,
                                  const State *state = nullptr) {
    return addTensor(function.getArgumentTypes()[number],
                     function.getArgAttrDict(number), state);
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

  Offset<format::LaneLayouts> addLaneLayouts(DictionaryAttr layouts,
                                             int64_t subgroupSize) {
    using enum format::ElementType;
    auto getList = [&](StringRef name) {
      ArrayRef<int64_t> list = layouts.getAs<DenseI64ArrayAttr>(name);
      return std::vector<uint32_t>(list.begin(), list.end());
    };
    StringRef name = layouts.getAs<StringAttr>("operand");
    auto [operand, sum] = name == "f16"  ? std::pair(F16, F32)
                          : name == "i8" ? std::pair(I8, I32)
                                         : std::pair(U8, U32);
    std::vector sides = getList("shape"), lhs = getList("lhs"),
                rhs = getList("rhs"), sums = getList("accumulator");
    format::MatrixShape shape(sides[0], sides[1], sides[2], operand, sum);
    return format::CreateLaneLayoutsDirect(builder, &shape, subgroupSize, &lhs,
                                           &rhs, &sums);
  }

  Offset<flatbuffers::Vector<Offset<format::Requirement>>> addRequirements() {
    if (requirements.empty())
      return {};
    return addEach(requirements, [&](RequirementAttr each) {
      Requirement requirement = each.getValue();
      ExpressionId lhs = table.add(requirement.lhs),
                   rhs = table.add(requirement.rhs);
      return format::CreateRequirement(
          builder, lhs, rhs, requirement.isEquality,
          addString(each.getMessage()),
          dependsOnCounts(requirement.lhs) || dependsOnCounts(requirement.rhs));
    });
  }

  FailureOr<Offset<format::Program>> describeProgram(Variants others) {
    std::tuple fields{
        addString(module->getAttrOfType<StringAttr>(kTargetAttr)),
        addStrings(features.getArrayRef()),
        addMatrixShapes(),
        addEach(placement->inputs,
                [&](unsigned number) { return addInput(number); }),
        addEach(placement->outputs,
                [&](unsigned number) {
                  return addTensor(function.getResultTypes()[number],
                                   function.getResultAttrDict(number));
                }),
        builder.CreateVector(kernels),
        builder.CreateVector(dispatches),
        getTypical(placement->arenaBytes),
        placement->peakLiveBytes,
        addEach(states,
                [&](const State &state) {
                  return addInput(state.argument, &state);
                }),
        others,
        addStrings(function->getAttrOfType<ArrayAttr>(status::kFaults))};
    auto required = addRequirements();
    auto inputShapes = llvm::map_to_vector(placement->inputs, [&](unsigned x) {
      return shapeOf(function.getArgument(x));
    });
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
        required,
        needsTable ? placement->arenaBytes : 0,
        counts.empty()
            ? 0
            : addEach(counts,
                      [&](const Count &count) {
                        return format::CreateCount(
                            builder, addString(count.dim.name), count.dim.max);
                      }),
        placement->launchBytes,
        loops.empty() ? 0 : builder.CreateVectorOfStructs(loops),
        laneLayouts.empty()
            ? 0
            : addEach(laneLayouts,
                      [&](auto each) {
                        return addLaneLayouts(each.first, each.second);
                      }),
        getCounterBytes()};
    return std::apply(std::bind_front(format::CreateProgram, std::ref(builder)),
                      std::tuple_cat(fields, ofTable));
  }

  ModuleOp module;
  func::FuncOp function;
  ArrayRef<State> states;
  SmallVector<Count> counts;
  SmallVector<DispatchOp> sequence;
  std::vector<format::Loop> loops;
  SmallVector<RequirementAttr> requirements;
  SymbolTable symbols;
  Weights &weights;
  std::vector<Offset<format::Kernel>> kernels;
  std::vector<Offset<format::Dispatch>> dispatches;
  DenseMap<Operation *, uint32_t> kernelNumbers;
  DenseSet<Operation *> sinceBarrier;
  SetVector<StringRef> features;
  SetVector<Type> multiplications;
  /// With the subgroup size of each.
  SetVector<std::pair<DictionaryAttr, int64_t>> laneLayouts;
  uint64_t counterBytes = 0;
  std::optional<Placement> placement;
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
  uint32_t version = format::kPlainVersion;
  auto write = [&](ModuleOp module,
                   Variants others) -> FailureOr<Offset<format::Program>> {
    auto functions = llvm::filter_to_vector(module.getOps<func::FuncOp>(),
                                            std::not_fn(isBody));
    if (functions.size() != 1 || !module->hasAttr(kTargetAttr))
      return module.emitError("expected a compiled module of one function");
    FailureOr<SmallVector<State>> states = findStates(functions[0]);
    if (failed(states) || failed(checkBodies(module)))
      return failure();
    Writer writer(module, functions[0], *states, builder, weights, initials);
    FailureOr<Offset<format::Program>> written = writer.write(others);
    if (succeeded(written) && !writer.isPlain())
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
