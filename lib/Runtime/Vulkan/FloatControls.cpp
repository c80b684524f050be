#include "Vulkan/FloatControls.h"

#include "Format/Error.h"

namespace weft::runtime {
namespace {

using namespace spirv;

// Numbers from the SPIR-V specification.
constexpr uint32_t kNoContraction = 42, kPreserveMode = 4461,
                   kRoundToNearestMode = 4462, kPreserveCapability = 4466,
                   kFastMathDefaultMode = 6028,
                   kFloatControls2Capability = 6029;

Module::Place findExtension(Module &module) {
  return module.findIf(
      [wanted = spell("SPV_KHR_float_controls")](const Instruction &each) {
        return each.opcode == OpExtension && each.operands == wanted;
      });
}

bool preservesSpecialValues(const Instruction &mode) {
  return mode.has(OpExecutionMode, 1, kPreserveMode);
}

/// One default of no freedoms covers every instruction, where the older mode
/// leaves out functions. It replaces that, and the decorations.
void useFloatControls2(Module &module) {
  std::erase_if(module.body, [](const Instruction &each) {
    return each.has(OpDecorate, 1, kNoContraction);
  });
  uint32_t noFreedoms = module.makeId();
  auto word = module.find(OpTypeInt, 1, 32);
  module.body.insert(word + 1,
                     {OpConstant, {word->operands[0], noFreedoms, 0}});
  for (Instruction &mode : module.body)
    if (preservesSpecialValues(mode) && mode.operands.size() == 3)
      mode = {OpExecutionModeId,
              {mode.operands[0], kFastMathDefaultMode,
               module.find(OpTypeFloat, 1, mode.operands[2])->operands[0],
               noFreedoms}};
  module.find(OpCapability, 0, kPreserveCapability)->operands = {
      kFloatControls2Capability};
  module.body.insert(findExtension(module),
                     {OpExtension, spell("SPV_KHR_float_controls2")});
}

void dropPreservation(Module &module, bool keepsExtension) {
  std::erase_if(module.body, preservesSpecialValues);
  module.body.erase(module.find(OpCapability, 0, kPreserveCapability));
  if (!keepsExtension)
    module.body.erase(findExtension(module));
}

/// Where the kernel rounds f16 to nearest, f32 does so too.
void tieRoundingModes(Module &module) {
  auto mode = std::ranges::find_if(module.body, [](const Instruction &each) {
    return each.has(OpExecutionMode, 1, kRoundToNearestMode) &&
           each.has(OpExecutionMode, 2, 16);
  });
  if (mode != module.body.end())
    module.body.insert(
        mode, {OpExecutionMode, {mode->operands[0], kRoundToNearestMode, 32}});
}

} // namespace

void adaptFloatControls(Module &module, const Adapter &adapter) {
  if (adapter.tiesRoundingModes)
    tieRoundingModes(module);
  if (std::ranges::none_of(module.body, preservesSpecialValues))
    return;
  if (adapter.floatControls == FloatControls::Missing)
    fail("the program cannot run on ", adapter.getName(),
         ": its driver does not promise to keep NaN and infinity; update the "
         "driver, or set WEFT_DISABLE_FEATURES=float_controls to do without");
  if (adapter.floatControls == FloatControls::Declined)
    dropPreservation(module, /*keepsExtension=*/std::ranges::count(
                         adapter.featureNames, "float16_round_to_nearest"));
  else if (adapter.features.floatControls2.shaderFloatControls2)
    useFloatControls2(module);
}

} // namespace weft::runtime
