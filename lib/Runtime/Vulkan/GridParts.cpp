#include "Vulkan/GridParts.h"

#include <cstddef>
#include <map>
#include <utility>

namespace weft::runtime {

using namespace spirv;

// Numbers from the SPIR-V specification.
constexpr uint32_t kBlock = 2, kBuiltIn = 11, kOffset = 35;
constexpr uint32_t kNumWorkgroups = 24, kWorkgroupId = 26;
constexpr uint32_t kPushConstant = 9;
/// From this version on, an entry point lists all of its variables.
constexpr uint32_t kVersion14 = 0x10400;

/// Gives the variable. `triple` is the type of its members.
static uint32_t declareGridPart(Module &module, uint32_t block,
                                uint32_t triple) {
  uint32_t pointer = module.makeId(), variable = module.makeId();
  module.body.insert(
      module.find(OpDecorate),
      {{OpDecorate, {block, kBlock}},
       {OpMemberDecorate, {block, 0, kOffset, offsetof(GridPart, first)}},
       {OpMemberDecorate, {block, 1, kOffset, offsetof(GridPart, whole)}}});
  module.body.insert(module.find(OpFunction),
                     {{OpTypeStruct, {block, triple, triple}},
                      {OpTypePointer, {pointer, kPushConstant, block}},
                      {OpVariable, {pointer, variable, kPushConstant}}});
  if (module.getVersion() >= kVersion14)
    module.find(OpEntryPoint)->operands.push_back(variable);
  return variable;
}

void readGridPart(Module &module) {
  // Kernels know their place in the grid only from whole loads of these two.
  std::map<uint32_t, uint32_t> builtIns;
  for (const Instruction &each : module.body)
    for (uint32_t builtIn : {kWorkgroupId, kNumWorkgroups})
      if (each.has(OpDecorate, 1, kBuiltIn) && each.has(OpDecorate, 2, builtIn))
        builtIns[each.operands[0]] = builtIn;
  auto loadsBuiltIn = [&](const Instruction &each) {
    return each.opcode == OpLoad && each.operands.size() > 2 &&
           builtIns.contains(each.operands[2]);
  };
  auto first = std::ranges::find_if(module.body, loadsBuiltIn);
  if (first == module.body.end())
    return;
  uint32_t triple = first->operands[0], block = module.makeId();
  uint32_t variable = declareGridPart(module, block, triple);

  std::vector<Instruction> &body = module.body;
  for (Instruction &each : std::exchange(body, {})) {
    if (!loadsBuiltIn(each)) {
      body.push_back(std::move(each));
      continue;
    }
    uint32_t result = each.operands[1], builtIn = each.operands[2];
    uint32_t part = module.makeId();
    body.push_back({OpLoad, {block, part, variable}});
    if (builtIns[builtIn] == kNumWorkgroups) {
      body.push_back({OpCompositeExtract, {triple, result, part, 1}});
      continue;
    }
    uint32_t start = module.makeId(), own = module.makeId();
    body.push_back({OpCompositeExtract, {triple, start, part, 0}});
    body.push_back({OpLoad, {triple, own, builtIn}});
    body.push_back({OpIAdd, {triple, result, start, own}});
  }
}

} // namespace weft::runtime
