// The module's frame, control flow and memory.

#include "Shader.h"
#include "weft/Dialect/Program/Bindings.h"
#include "weft/Dialect/Program/Status.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using spirv::Capability;
using spirv::Extension;
using spirv::MemorySemantics;
using spirv::StorageClass;

namespace weft {

Shader::Shader(OpBuilder at, Location loc, StringRef name, const Target &target,
               int64_t threads, bool usesMatrixUnits)
    : builder(at), loc(loc), target(target), threads(threads),
      usesMatrixUnits(usesMatrixUnits) {
  module =
      spirv::ModuleOp::create(builder, loc, spirv::AddressingModel::Logical,
                              usesMatrixUnits ? spirv::MemoryModel::Vulkan
                                              : spirv::MemoryModel::GLSL450,
                              std::nullopt, name);
  builder.setInsertionPointToStart(&module->getRegion(0).front());
  auto main = spirv::FuncOp::create(builder, loc, "main",
                                    builder.getFunctionType({}, {}));
  function = main;
  builder.setInsertionPointToStart(main.addEntryBlock());
  builder.setInsertionPoint(spirv::ReturnOp::create(builder, loc));
  if (usesMatrixUnits)
    features.insert_range(
        std::array{feature::kCooperativeMatrix, feature::kFloat16});
}

static spirv::VerCapExtAttr getRequirements(ArrayRef<StringRef> features,
                                            bool usesSubgroups, bool usesFloats,
                                            MLIRContext *context) {
  SmallVector<Capability> capabilities = {Capability::Shader};
  SmallVector<Extension> extensions;
  if (usesSubgroups)
    capabilities.push_back(Capability::GroupNonUniform);
  if (usesFloats)
    capabilities.push_back(Capability::SignedZeroInfNanPreserve);
  if (usesFloats || llvm::is_contained(features, feature::kRoundFloat16))
    extensions.push_back(Extension::SPV_KHR_float_controls);
  for (StringRef name : features) {
    if (name == feature::kFloat16) {
      capabilities.push_back(Capability::Float16);
    } else if (name == feature::kInt8) {
      capabilities.push_back(Capability::Int8);
    } else if (name == feature::kDotProduct) {
      capabilities.append(
          {Capability::DotProduct, Capability::DotProductInput4x8BitPacked});
      extensions.push_back(Extension::SPV_KHR_integer_dot_product);
    } else if (name == feature::kRoundFloat16) {
      capabilities.push_back(Capability::RoundingModeRTE);
    } else if (name == feature::kStorage8) {
      capabilities.push_back(Capability::StorageBuffer8BitAccess);
      extensions.push_back(Extension::SPV_KHR_8bit_storage);
    } else if (name == feature::kStorage16) {
      capabilities.push_back(Capability::StorageBuffer16BitAccess);
    } else if (name == feature::kSubgroupShuffle) {
      capabilities.push_back(Capability::GroupNonUniformShuffle);
    } else if (name == feature::kCooperativeMatrix) {
      capabilities.append(
          {Capability::CooperativeMatrixKHR, Capability::VulkanMemoryModel});
      extensions.append({Extension::SPV_KHR_cooperative_matrix,
                         Extension::SPV_KHR_vulkan_memory_model});
    }
  }
  return spirv::VerCapExtAttr::get(spirv::Version::V_1_3, capabilities,
                                   extensions, context);
}

static void eraseDeadCode(Operation *parent) {
  for (Region &region : parent->getRegions())
    for (Block &block : llvm::reverse(region))
      for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
        if (op.getNumRegions())
          eraseDeadCode(&op);
        else if (op.use_empty() &&
                 (isa<spirv::LoadOp>(op) || wouldOpBeTriviallyDead(&op)))
          op.erase();
      }
}

static bool holdsFloats(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return isa<FloatType>(shaped ? shaped.getElementType() : type);
}

void Shader::finish() {
  eraseDeadCode(function);
  auto main = cast<spirv::FuncOp>(function);
  builder.setInsertionPointAfter(main);
  spirv::EntryPointOp::create(builder, loc, spirv::ExecutionModel::GLCompute,
                              main, interface);
  spirv::ExecutionModeOp::create(
      builder, loc, main, spirv::ExecutionMode::LocalSize,
      ArrayRef<int32_t>{static_cast<int32_t>(threads), 1, 1});
  bool usesFloats = false;
  function->walk([&](Operation *op) {
    usesFloats |= llvm::any_of(op->getResultTypes(), holdsFloats);
  });
  if (usesFloats)
    spirv::ExecutionModeOp::create(
        builder, loc, main, spirv::ExecutionMode::SignedZeroInfNanPreserve,
        ArrayRef<int32_t>{32});
  if (features.contains(feature::kRoundFloat16))
    spirv::ExecutionModeOp::create(builder, loc, main,
                                   spirv::ExecutionMode::RoundingModeRTE,
                                   ArrayRef<int32_t>{16});
  cast<spirv::ModuleOp>(module).setVceTripleAttr(getRequirements(
      features.getArrayRef(), usesSubgroups, usesFloats, builder.getContext()));
  KernelNeeds{threads,
              sharedBytes,
              usesSubgroups ? target.subgroupSize : 0,
              loopTurns,
              SmallVector<StringRef>(features.getArrayRef()),
              SmallVector<Type>(multiplications.getArrayRef())}
      .attachTo(module);
}

Type Shader::getWordsType(int64_t count) {
  Type word = builder.getI32Type();
  return count == 1 ? word : VectorType::get(count, word);
}

Value Shader::emit(StringRef name, Type type, ValueRange operands,
                   ArrayRef<NamedAttribute> attributes) {
  SmallVector<const void *, 6> key = {name.data(), type.getAsOpaquePointer()};
  for (NamedAttribute attribute : attributes)
    key.push_back(attribute.getValue().getAsOpaquePointer());
  for (Value operand : operands)
    key.push_back(operand.getAsOpaquePointer());
  auto &[value, madeIn] = emitted[key];
  if (!value || !isOpen(madeIn)) {
    value =
        builder.create(OperationState(loc, name, operands, type, attributes))
            ->getResult(0);
    madeIn = scope;
  }
  return value;
}

OpBuilder Shader::atEntry() {
  return OpBuilder::atBlockBegin(&function->getRegion(0).front());
}

Value Shader::constant(TypedAttr value) {
  Value &made = constants[value];
  if (!made) {
    OpBuilder entry = atEntry();
    made = spirv::ConstantOp::create(entry, loc, value.getType(), value);
  }
  return made;
}

Value Shader::getAddress(Operation *global) {
  OpBuilder entry = atEntry();
  return spirv::AddressOfOp::create(entry, loc,
                                    cast<spirv::GlobalVariableOp>(global));
}

Value Shader::declareVariable(Type type) {
  OpBuilder entry = atEntry();
  return spirv::VariableOp::create(
      entry, loc, spirv::PointerType::get(type, StorageClass::Function),
      StorageClass::Function, Value());
}

Value Shader::builtin(Builtin which) {
  // The group's coordinates are components of one variable.
  bool isGroup = which <= Builtin::GroupZ;
  Value &address = builtins[isGroup ? Builtin::GroupX : which];
  Type type = getWordsType(isGroup ? 3 : 1);
  if (!address) {
    spirv::BuiltIn id = isGroup ? spirv::BuiltIn::WorkgroupId
                        : which == Builtin::Thread
                            ? spirv::BuiltIn::LocalInvocationIndex
                        : which == Builtin::Subgroup
                            ? spirv::BuiltIn::SubgroupId
                            : spirv::BuiltIn::SubgroupLocalInvocationId;
    OpBuilder globals(function);
    auto global = spirv::GlobalVariableOp::create(
        globals, loc, spirv::PointerType::get(type, StorageClass::Input),
        stringifyBuiltIn(id), id);
    interface.push_back(SymbolRefAttr::get(global));
    address = getAddress(global);
  }
  usesSubgroups |= which == Builtin::Subgroup || which == Builtin::Lane;
  Value loaded = emit<spirv::LoadOp>(type, address);
  safeLoads[loaded.getDefiningOp()] = 0;
  return extract(loaded, isGroup ? static_cast<int64_t>(which) : 0);
}

void Shader::inNewScope(function_ref<void()> body) {
  unsigned outer = std::exchange(scope, openScopes.size());
  openScopes.push_back(true);
  body();
  openScopes[std::exchange(scope, outer)] = false;
}

// Carried values live in variables, which drivers turn into registers: upstream
// serializes some block arguments of nested loops wrongly.
Values Shader::loop(int64_t count, ArrayRef<Value> initial, LoopBody body,
                    LoopTest proceeds) {
  if (count <= 1 && !proceeds)
    return count == 1 ? body(integer(0), Values(initial)) : Values(initial);

  Values variables;
  for (Value value : initial) {
    variables.push_back(declareVariable(value.getType()));
    spirv::StoreOp::create(builder, loc, variables.back(), value);
  }
  auto loadCarried = [&] {
    return llvm::map_to_vector(variables, [&](Value variable) -> Value {
      return spirv::LoadOp::create(builder, loc, variable);
    });
  };
  auto mayProceed = [&](Value step) {
    return proceeds ? proceeds(step, loadCarried()) : Value();
  };
  // Unrolling the loops around matrix units multiplies their registers.
  Unrolling unrolling = usesMatrixUnits ? Unrolling::Never : Unrolling::Free;
  repeat(integer(count), count, unrolling, mayProceed, [&](Value step) {
    Values next = body(step, loadCarried());
    for (auto [variable, value] : llvm::zip_equal(variables, next))
      spirv::StoreOp::create(builder, loc, variable, value);
  });
  return loadCarried();
}

void Shader::checkLoops(unsigned statusBinding, int64_t fault) {
  // From then on, every loop ends after its first turn.
  Value last = declareVariable(builder.getI32Type());
  repeat(integer(2), 2, Unrolling::Never, nullptr,
         [&](Value step) { spirv::StoreOp::create(builder, loc, last, step); });
  report(statusBinding, integer(fault),
         apply(IntOp::Equal, spirv::LoadOp::create(builder, loc, last), 0));
  loopTurns = 0;
}

void Shader::repeat(Value count, int64_t mostCount, Unrolling unrolling,
                    function_ref<Value(Value)> proceeds,
                    function_ref<void(Value)> body) {
  Value counter = declareVariable(builder.getI32Type());
  spirv::StoreOp::create(builder, loc, counter, integer(0));

  // Saturating at 2^31 keeps the products within 64 bits.
  constexpr int64_t kMany = INT32_MAX;
  mostCount = std::min(mostCount, kMany);
  loopTurns = std::min(loopTurns + repeats * (mostCount + 1), kMany);
  llvm::SaveAndRestore inner(repeats, std::min(repeats * mostCount, kMany));

  constexpr std::array kControls = {spirv::LoopControl::None,
                                    spirv::LoopControl::Unroll,
                                    spirv::LoopControl::DontUnroll};
  auto op = spirv::LoopOp::create(builder, loc,
                                  kControls[static_cast<size_t>(unrolling)]);
  op.addEntryAndMergeBlock(builder);
  inNewScope([&] {
    Block *header = builder.createBlock(op.getMergeBlock());
    Block *main = builder.createBlock(op.getMergeBlock());
    Block *latch = builder.createBlock(op.getMergeBlock());
    builder.setInsertionPointToEnd(op.getEntryBlock());
    spirv::BranchOp::create(builder, loc, header);

    builder.setInsertionPointToEnd(header);
    Value step = spirv::LoadOp::create(builder, loc, counter);
    Value more = apply(IntOp::ULess, step, count);
    if (proceeds)
      more = both(more, proceeds(step));
    spirv::BranchConditionalOp::create(builder, loc, more, main, {},
                                       op.getMergeBlock(), {});

    builder.setInsertionPointToEnd(main);
    body(step);
    spirv::BranchOp::create(builder, loc, latch);

    builder.setInsertionPointToEnd(latch);
    spirv::StoreOp::create(builder, loc, counter, apply(IntOp::Add, step, 1));
    spirv::BranchOp::create(builder, loc, header);
  });
  builder.setInsertionPointAfter(op);
}

void Shader::when(Value condition, function_ref<void()> body) {
  if (!condition)
    return body();
  spirv::SelectionOp::createIfThen(
      loc, condition, [&](OpBuilder &) { inNewScope(body); }, builder);
}

static int64_t countBytes(Type element) {
  auto vector = dyn_cast<VectorType>(element);
  return vector ? vector.getNumElements() * 4
                : std::max<int64_t>(element.getIntOrFloatBitWidth() / 8, 1);
}

Array Shader::bindBuffer(unsigned binding, Type element, Array::Kind kind) {
  bool isPinned = kind == Array::Kind::Pinned;
  Array &array = buffers[{binding, element, isPinned}];
  if (array.base)
    return array;
  int64_t bytes = countBytes(element);
  if (bytes < 4)
    features.insert(bytes == 1 ? feature::kStorage8 : feature::kStorage16);
  auto block = spirv::StructType::get(
      {spirv::RuntimeArrayType::get(element, bytes)}, {0});
  OpBuilder globals(function);
  auto global = spirv::GlobalVariableOp::create(
      globals, loc, spirv::PointerType::get(block, StorageClass::StorageBuffer),
      ("buffer" + Twine(binding) + "_by" + Twine(bytes) +
       (isPinned ? "_pinned" : ""))
          .str(),
      0, binding);
  // A buffer may be bound in several widths, but no byte is written by two.
  global->setAttr("restrict", builder.getUnitAttr());
  if (kind == Array::Kind::ReadOnly)
    global->setAttr("non_writable", builder.getUnitAttr());
  return array = {getAddress(global), element, kind};
}

Array Shader::declareShared(Type element, int64_t count) {
  sharedBytes += count * countBytes(element);
  OpBuilder globals(function);
  auto global = spirv::GlobalVariableOp::create(
      globals, loc,
      spirv::PointerType::get(spirv::ArrayType::get(element, count),
                              StorageClass::Workgroup),
      ("shared" + Twine(sharedArrays++)).str(), FlatSymbolRefAttr());
  return {getAddress(global), element, Array::Kind::Shared};
}

Array Shader::getScratch(Type element, int64_t count) {
  Array &array = scratch[element];
  if (!array.base)
    return array = declareShared(element, count);
  auto declared = cast<spirv::ArrayType>(
      cast<spirv::PointerType>(array.base.getType()).getPointeeType());
  if (int64_t more = count - declared.getNumElements(); more > 0) {
    sharedBytes += more * countBytes(element);
    auto type = spirv::PointerType::get(spirv::ArrayType::get(element, count),
                                        StorageClass::Workgroup);
    array.base.setType(type);
    SymbolTable::lookupNearestSymbolFrom<spirv::GlobalVariableOp>(
        module,
        array.base.getDefiningOp<spirv::AddressOfOp>().getVariableAttr())
        .setType(type);
  }
  return array;
}

Value Shader::getPointer(const Array &array, Value index) {
  if (array.declaredWords > 1)
    return emit<spirv::AccessChainOp>(
        spirv::PointerType::get(array.element, StorageClass::Workgroup),
        {array.base,
         apply(IntOp::ShiftRight, index, llvm::Log2_64(array.declaredWords)),
         apply(IntOp::And, index, array.declaredWords - 1)});
  if (array.kind == Array::Kind::Shared)
    return emit<spirv::AccessChainOp>(
        spirv::PointerType::get(array.element, StorageClass::Workgroup),
        {array.base, index});
  return emit<spirv::AccessChainOp>(
      spirv::PointerType::get(array.element, StorageClass::StorageBuffer),
      {array.base, integer(0), index});
}

/// Under Vulkan's memory model a barrier orders only accesses marked as shared
/// between threads.
static spirv::MemoryAccessAttr getAccess(const Array &array, bool vulkanModel) {
  if (array.kind != Array::Kind::Shared || !vulkanModel)
    return {};
  return spirv::MemoryAccessAttr::get(array.element.getContext(),
                                      spirv::MemoryAccess::NonPrivatePointer);
}

Value Shader::load(const Array &array, Value index) {
  Value pointer = getPointer(array, index);
  if (array.kind == Array::Kind::ReadOnly) {
    Value loaded = emit<spirv::LoadOp>(array.element, pointer);
    safeLoads[loaded.getDefiningOp()] = countBytes(array.element) / 4;
    return loaded;
  }
  return spirv::LoadOp::create(builder, loc, array.element, pointer,
                               getAccess(array, usesMatrixUnits),
                               IntegerAttr());
}

/// A driver keeps the order of accesses to a buffer that might be written.
void Shader::pin(Operation *load) {
  auto pointer = load->getOperand(0).getDefiningOp<spirv::AccessChainOp>();
  auto bound = llvm::find_if(buffers, [&](const auto &buffer) {
    return buffer.second.base == pointer.getBasePtr();
  });
  auto [binding, element, isPinned] = bound->first;
  // Small GPUs may read through a better cache what cannot be written.
  if (isPinned || getTarget().machine.quirks.hasReadOnlyCache)
    return;
  Operation *pinned = OpBuilder(load).clone(*pointer);
  pinned->setOperand(0, bindBuffer(binding, element, Array::Kind::Pinned).base);
  load->setOperand(0, pinned->getResult(0));
}

void Shader::store(const Array &array, Value index, Value value) {
  if (value.getType() != array.element)
    value = emit<spirv::UConvertOp>(array.element, value);
  spirv::StoreOp::create(builder, loc, getPointer(array, index), value,
                         getAccess(array, usesMatrixUnits), IntegerAttr());
}

/// The threads among which an atomic access to `array` is atomic.
static spirv::Scope getReach(const Array &array, bool vulkanModel) {
  if (array.kind == Array::Kind::Shared)
    return spirv::Scope::Workgroup;
  return vulkanModel ? spirv::Scope::QueueFamily : spirv::Scope::Device;
}

void Shader::storeBits(const Array &array, Value index, Value mask,
                       Value bits) {
  Value pointer = getPointer(array, index);
  spirv::Scope reach = getReach(array, usesMatrixUnits);
  spirv::AtomicAndOp::create(builder, loc, pointer, reach,
                             MemorySemantics::None,
                             apply(IntOp::Xor, mask, -1));
  spirv::AtomicOrOp::create(builder, loc, pointer, reach, MemorySemantics::None,
                            bits);
}

void Shader::increment(const Array &array, Value index) {
  spirv::AtomicIAddOp::create(builder, loc, getPointer(array, index),
                              spirv::Scope::Workgroup, MemorySemantics::None,
                              integer(1));
}

void Shader::lower(const Array &array, Value index, Value value) {
  spirv::AtomicUMinOp::create(builder, loc, getPointer(array, index),
                              getReach(array, usesMatrixUnits),
                              MemorySemantics::None, value);
}

void Shader::report(unsigned binding, Value fault, Value guard) {
  Array word = bindBuffer(binding, fault.getType(), Array::Kind::WriteOnly);
  when(both(guard, apply(IntOp::NotEqual, fault, status::kNoFault)),
       [&] { lower(word, integer(0), fault); });
}

void Shader::barrier(bool justSubgroup) {
  auto reach = justSubgroup ? spirv::Scope::Subgroup : spirv::Scope::Workgroup;
  auto semantics =
      MemorySemantics::AcquireRelease | MemorySemantics::WorkgroupMemory;
  if (usesMatrixUnits)
    semantics = semantics | MemorySemantics::MakeAvailable |
                MemorySemantics::MakeVisible;
  spirv::ControlBarrierOp::create(builder, loc, reach, reach, semantics);
}

Value Shader::shuffleXor(Value value, int64_t mask) {
  features.insert(feature::kSubgroupShuffle);
  return spirv::GroupNonUniformShuffleXorOp::create(
      builder, loc, spirv::Scope::Subgroup, value, integer(mask));
}

} // namespace weft
