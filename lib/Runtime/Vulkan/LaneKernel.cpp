#include "Vulkan/LaneKernel.h"

#include "Vulkan/Spirv.h"

#include <map>

namespace weft::runtime {
namespace {

using namespace spirv;
using format::ElementType;
using Id = uint32_t;

constexpr uint32_t kMagic = 0x07230203, kVersion13 = 0x10300;
constexpr uint32_t kShader = 1, kFloat16 = 9, kInt8 = 39, kGroupNonUniform = 61,
                   kVulkanMemoryModel = 5345, kCooperativeMatrix = 6022;
constexpr uint32_t kLogical = 0, kVulkan = 3, kCompute = 5, kLocalSize = 17;
constexpr uint32_t kBlock = 2, kArrayStride = 6, kBuiltIn = 11, kBinding = 33,
                   kDescriptorSet = 34, kOffset = 35;
constexpr uint32_t kWorkgroupId = 26, kSubgroupLocalInvocationId = 41;
constexpr uint32_t kInput = 1, kStorageBuffer = 12;
constexpr uint32_t kSubgroupScope = 3, kRowMajor = 0, kAllSigned = 0xF;

bool isFloat(ElementType type) {
  return type == ElementType::F16 || type == ElementType::F32;
}

class Assembler {
public:
  Assembler(uint32_t subgroupSize, uint32_t groupWords);

  void add(const LaneTrial &trial);
  Words finish();

private:
  struct Fragment : FragmentType {
    Id scalarType, type;
    uint32_t length;
  };

  /// A type, or with `type` a constant or a variable. Each is declared once.
  Id declare(Opcode opcode, Words operands, Id type = 0);
  Id getConstant(uint32_t value) { return declare(OpConstant, {value}, word); }
  Id declareVariable(uint32_t storage, Id pointee);
  Fragment declareFragment(const format::MatrixShape &shape, Use use);
  Id emit(Opcode opcode, Id type, Words operands);

  /// To the word at `start + offset`.
  Id point(Id start, uint32_t offset);
  /// The start of the lane's own part of any list that gives each `length`.
  Id findOwn(uint32_t length);
  Id getStride(const Fragment &fragment);
  void extract(const Fragment &fragment, Id value, uint32_t list);
  Id insert(const Fragment &fragment, uint32_t list);

  uint32_t subgroupSize;
  Id nextId = 1;
  Words decorations, globals, code;
  std::map<std::tuple<Opcode, Id, Words>, Id> declared;
  std::set<uint32_t> capabilities = {kShader, kGroupNonUniform,
                                     kVulkanMemoryModel, kCooperativeMatrix};
  Id word, buffer, laneInput, groupInput, main, lane, groupStart;
};

} // namespace

Assembler::Assembler(uint32_t subgroupSize, uint32_t groupWords)
    : subgroupSize(subgroupSize) {
  word = declare(OpTypeInt, {32, 0});
  Id triple = declare(OpTypeVector, {word, 3}),
     array = declare(OpTypeRuntimeArray, {word}),
     block = declare(OpTypeStruct, {array}), none = declare(OpTypeVoid, {});
  buffer = declareVariable(kStorageBuffer, block);
  laneInput = declareVariable(kInput, word);
  groupInput = declareVariable(kInput, triple);
  for (const Words &operands :
       {Words{array, kArrayStride, sizeof(uint32_t)},
        {block, kBlock},
        {buffer, kDescriptorSet, 0},
        {buffer, kBinding, 0},
        {laneInput, kBuiltIn, kSubgroupLocalInvocationId},
        {groupInput, kBuiltIn, kWorkgroupId}})
    append(decorations, OpDecorate, operands);
  append(decorations, OpMemberDecorate, {block, 0, kOffset, 0});

  main = emit(OpFunction, none, {0, declare(OpTypeFunction, {none})});
  append(code, OpLabel, {nextId++});
  lane = emit(OpLoad, word, {laneInput});
  Id group =
      emit(OpCompositeExtract, word, {emit(OpLoad, triple, {groupInput}), 0});
  groupStart = emit(OpIMul, word, {group, getConstant(groupWords)});
}

Id Assembler::declare(Opcode opcode, Words operands, Id type) {
  auto [found, isNew] = declared.try_emplace({opcode, type, operands}, nextId);
  if (isNew) {
    operands.insert(operands.begin(), nextId++);
    if (type)
      operands.insert(operands.begin(), type);
    append(globals, opcode, operands);
  }
  return found->second;
}

Id Assembler::declareVariable(uint32_t storage, Id pointee) {
  return declare(OpVariable, {storage},
                 declare(OpTypePointer, {storage, pointee}));
}

Assembler::Fragment Assembler::declareFragment(const format::MatrixShape &shape,
                                               Use use) {
  FragmentType type(shape, use);
  auto bits = uint32_t(getTraits(type.element).bytes * 8);
  if (bits < 32)
    capabilities.insert(isFloat(type.element) ? kFloat16 : kInt8);
  // As in the compiler's kernels, only a multiplication knows of signs.
  Id scalar = isFloat(type.element) ? declare(OpTypeFloat, {bits})
                                    : declare(OpTypeInt, {bits, 0});
  return {type, scalar,
          declare(OpTypeCooperativeMatrixKHR,
                  {scalar, getConstant(kSubgroupScope), getConstant(type.rows),
                   getConstant(type.columns), getConstant(use)}),
          type.getSize() / subgroupSize};
}

Id Assembler::emit(Opcode opcode, Id type, Words operands) {
  operands.insert(operands.begin(), {type, nextId});
  append(code, opcode, operands);
  return nextId++;
}

Id Assembler::point(Id start, uint32_t offset) {
  Id index = emit(OpIAdd, word, {start, getConstant(offset)});
  return emit(OpAccessChain, declare(OpTypePointer, {kStorageBuffer, word}),
              {buffer, getConstant(0), index});
}

Id Assembler::findOwn(uint32_t length) {
  return emit(OpIAdd, word,
              {groupStart, emit(OpIMul, word, {lane, getConstant(length)})});
}

Id Assembler::getStride(const Fragment &fragment) {
  return getConstant(fragment.columns * getTraits(fragment.element).bytes /
                     sizeof(uint32_t));
}

void Assembler::extract(const Fragment &fragment, Id value, uint32_t list) {
  Opcode convert = isFloat(fragment.element)     ? OpConvertFToU
                   : fragment.scalarType == word ? OpCopyObject
                                                 : OpUConvert;
  Id own = findOwn(fragment.length);
  for (uint32_t i = 0; i < fragment.length; ++i) {
    Id element = emit(OpCompositeExtract, fragment.scalarType, {value, i});
    append(code, OpStore,
           {point(own, list + i), emit(convert, word, {element})});
  }
}

Id Assembler::insert(const Fragment &fragment, uint32_t list) {
  Opcode convert = isFloat(fragment.element)     ? OpConvertUToF
                   : fragment.scalarType == word ? OpCopyObject
                                                 : OpUConvert;
  Id own = findOwn(fragment.length);
  Id value = emit(OpCompositeConstruct, fragment.type,
                  {declare(OpConstant, {0}, fragment.scalarType)});
  for (uint32_t i = 0; i < fragment.length; ++i) {
    Id element = emit(convert, fragment.scalarType,
                      {emit(OpLoad, word, {point(own, list + i)})});
    value = emit(OpCompositeInsert, fragment.type, {element, value, i});
  }
  return value;
}

void Assembler::add(const LaneTrial &trial) {
  std::array<Id, kUses.size()> loaded{}, inserted{};
  for (Use use : kUses) {
    Fragment fragment = declareFragment(trial.shape, use);
    const LaneTrial::Places &places = trial.places[use];
    Id layout = getConstant(kRowMajor), stride = getStride(fragment);
    loaded[use] = emit(OpCooperativeMatrixLoadKHR, fragment.type,
                       {point(groupStart, places.loaded), layout, stride});
    extract(fragment, loaded[use], places.extracted);
    inserted[use] = insert(fragment, places.inserted);
    append(code, OpCooperativeMatrixStoreKHR,
           {point(groupStart, places.stored), inserted[use], layout, stride});
    append(code, OpStore,
           {point(findOwn(1), places.lengths),
            emit(OpCooperativeMatrixLengthKHR, word, {fragment.type})});
  }

  Fragment sums = declareFragment(trial.shape, kAccumulator);
  Id sum = inserted[kAccumulator];
  for (Words operands : {Words{inserted[kLhs], loaded[kRhs]},
                         Words{loaded[kLhs], inserted[kRhs]}}) {
    operands.push_back(sum);
    if (trial.shape.operand() == ElementType::I8)
      operands.push_back(kAllSigned);
    sum = emit(OpCooperativeMatrixMulAddKHR, sums.type, operands);
  }
  extract(sums, sum, trial.product);
}

Words Assembler::finish() {
  append(code, OpReturn, {});
  append(code, OpFunctionEnd, {});

  Words module = {kMagic, kVersion13, 0, nextId, 0};
  for (uint32_t capability : capabilities)
    append(module, OpCapability, {capability});
  append(module, OpExtension, spell("SPV_KHR_cooperative_matrix"));
  append(module, OpExtension, spell("SPV_KHR_vulkan_memory_model"));
  append(module, OpMemoryModel, {kLogical, kVulkan});
  Words entry = spell("main");
  entry.insert(entry.begin(), {kCompute, main});
  entry.insert(entry.end(), {laneInput, groupInput});
  append(module, OpEntryPoint, entry);
  append(module, OpExecutionMode, {main, kLocalSize, subgroupSize, 1, 1});
  for (const Words *section : {&decorations, &globals, &code})
    module.insert(module.end(), section->begin(), section->end());
  return module;
}

std::vector<uint32_t> assembleLaneKernel(std::span<const LaneTrial> trials,
                                         uint32_t subgroupSize,
                                         uint32_t groupWords) {
  Assembler assembler(subgroupSize, groupWords);
  for (const LaneTrial &trial : trials)
    assembler.add(trial);
  return assembler.finish();
}

} // namespace weft::runtime
