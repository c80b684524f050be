// What threads do together: barriers, shuffles, votes and operations on
// fragments.

#include "Decode/Decoder.h"
#include "Execute/Arithmetic.h"
#include "Format/LaneLayouts.h"

#include <algorithm>
#include <numeric>

namespace weft::simulator {

Semantics Decoder::decodeSemantics(Id scope, Id flags) const {
  using namespace semantics;
  Scope memory{module.getConstant(scope)};
  uint32_t given = module.getConstant(flags);
  if (!(given & kUniformMemory) || memory == Scope::Invocation)
    given = 0;
  return {.isWide = memory == Scope::QueueFamily || memory == Scope::Device,
          .acquires = (given & (kAcquire | kAcquireRelease)) != 0,
          .releases = (given & (kRelease | kAcquireRelease)) != 0,
          .makesAvailable = (given & kMakeAvailable) != 0,
          .makesVisible = (given & kMakeVisible) != 0};
}

void Decoder::decodeBarrier(const Instruction &instruction) {
  using namespace semantics;
  Scope execution{module.getConstant(instruction[0])},
      memory{module.getConstant(instruction[1])};
  uint32_t given = module.getConstant(instruction[2]);
  uint32_t needed = kAcquireRelease;
  if (module.hasVulkanMemoryModel)
    needed |= kMakeAvailable | kMakeVisible;
  bool orders = (given & needed) == needed && memory != Scope::Invocation;
  Barrier barrier{.waitsForWorkgroup = execution != Scope::Subgroup,
                  .ordersWorkgroup =
                      execution != Scope::Subgroup && memory != Scope::Subgroup,
                  .ordersShared = orders && (given & kWorkgroupMemory),
                  .ordersBuffers = orders && (given & kUniformMemory),
                  .semantics = decodeSemantics(instruction[1], instruction[2])};
  if (!barrier.ordersWorkgroup)
    module.getSubgroupSize();
  emit(waitAt(barrier), {}, 0);
}

static format::ElementType getElementType(const Type &fragment, bool isSigned) {
  using enum format::ElementType;
  uint32_t bits = fragment.element->bits;
  if (fragment.isFloat())
    return bits == 16 ? F16 : F32;
  if (isSigned)
    return bits == 8 ? I8 : bits == 16 ? I16 : I32;
  return bits == 8 ? U8 : bits == 16 ? U16 : U32;
}

/// The layout that the program relies on for this type, if any.
static std::optional<runtime::LaneSteps>
findLaneSteps(const runtime::ProgramFile &file, const Type &type,
              uint32_t subgroupSize) {
  std::optional<runtime::LaneSteps> found;
  for (const runtime::LaneLayouts &layouts : runtime::readLaneLayouts(file))
    for (runtime::Use use : runtime::kUses) {
      runtime::FragmentType given(layouts.shape, use);
      if (use != type.use || layouts.subgroupSize != subgroupSize ||
          given.rows != type.rows || given.columns != type.columns ||
          (given.element != getElementType(type, false) &&
           given.element != getElementType(type, true)))
        continue;
      if (found && found != layouts.steps[use])
        unsupported("two lane layouts for one type of fragment");
      found = layouts.steps[use];
    }
  return found;
}

/// Vulkan does not say which lane holds which element. Unless the program does,
/// this is a layout that no kernel can have been written for. It differs by
/// use, as on GPUs.
Fragment Decoder::layOut(const Type &type) const {
  if (!type.rows || !type.element->bits)
    malformed("an operand is not a fragment");
  uint32_t lanes = module.getSubgroupSize();
  std::optional<runtime::LaneSteps> steps = findLaneSteps(file, type, lanes);
  uint32_t size = type.rows * type.columns, step = 37 + 22 * (type.use % 3);
  while (std::gcd(step, size) != 1)
    ++step;
  Fragment fragment{type.rows, type.columns, {}};
  fragment.elements.resize(size_t{type.count} * lanes);
  for (uint64_t i = 0; i < fragment.elements.size(); ++i) {
    uint32_t element =
        steps ? runtime::locateSlot(*steps, i % lanes * type.count + i / lanes)
              : (i * step + 5) % size;
    fragment.elements[i] = {element / type.columns, element % type.columns};
  }
  return fragment;
}

FragmentPlace Decoder::accessFragment(const Type &type, const Pointer &pointer,
                                      AccessKind kind, Id layout,
                                      uint32_t memoryOperands) {
  Fragment fragment = layOut(type);
  Place place = access(pointer, kind, memoryOperands);
  place.scalarBytes = type.element->bytes;
  return {std::move(place), std::move(fragment), pointer.pointee->bytes,
          module.getConstant(layout) == kColumnMajor};
}

void Decoder::decodeMultiplication(const Instruction &instruction) {
  using namespace matrix_operands;
  const Operand &a = get(instruction[2]), &b = get(instruction[3]),
                &c = get(instruction[4]);
  uint32_t flags = instruction.getOptional(5);
  if (flags & kSaturating)
    unsupported("a saturating product of fragments");
  Multiplication product{layOut(*a.type), layOut(*b.type), layOut(*c.type),
                         c.type->isFloat()};
  uint32_t m = product.c.rows, n = product.c.columns, k = product.a.columns;
  if (product.a.rows != m || product.b.rows != k || product.b.columns != n)
    malformed("the fragments of %", instruction[1], " do not fit each other");

  if (std::ranges::none_of(
          runtime::elementsOf(file->matrix_shapes()),
          [&](const format::MatrixShape *shape) {
            return shape->m() == m && shape->n() == n && shape->k() == k &&
                   shape->operand() ==
                       getElementType(*a.type, flags & kSignedA) &&
                   shape->operand() ==
                       getElementType(*b.type, flags & kSignedB) &&
                   shape->accumulator() ==
                       getElementType(*c.type, flags & kSignedA);
          }))
    runtime::fail("it multiplies fragments of ", m, 'x', n, 'x', k,
                  " in types that the program does not ask of the device");

  Registers operands = widen(a, flags & kSignedA);
  operands = join(operands, widen(b, flags & kSignedB));
  operands = join(operands, widen(c, false));
  define(instruction,
         narrow(emit(multiply(std::move(product)), operands, c.scalars.size()),
                *c.type));
}

bool Decoder::decodeCollective(const Instruction &instruction) {
  switch (instruction.op) {
  case Op::ControlBarrier:
    decodeBarrier(instruction);
    return true;
  case Op::MemoryBarrier:
    emit(fence(decodeSemantics(instruction[0], instruction[1])), {}, 0);
    return true;
  case Op::GroupNonUniformShuffle:
  case Op::GroupNonUniformShuffleXor: {
    module.getSubgroupSize();
    const Registers &scalars = get(instruction[3]).scalars;
    define(instruction,
           emit(shuffle(instruction.op == Op::GroupNonUniformShuffleXor),
                join(scalars, {getScalar(instruction[4])}), scalars.size()));
    return true;
  }
  case Op::GroupNonUniformAll:
  case Op::GroupNonUniformAny: {
    module.getSubgroupSize();
    Op combine = instruction.op == Op::GroupNonUniformAll ? Op::LogicalAnd
                                                          : Op::LogicalOr;
    define(instruction,
           emit(vote(*findOperation(combine)), {getScalar(instruction[3])}, 1));
    return true;
  }
  case Op::CooperativeMatrixLengthKHR:
    define(instruction, {getConstant(module.getType(instruction[2]).count)});
    return true;
  case Op::CooperativeMatrixLoadKHR: {
    const Type &type = getResultType(instruction);
    const Pointer &pointer = getPointer(instruction[2]);
    define(instruction, emit(loadFragment(accessFragment(
                                 type, pointer, AccessKind::Read,
                                 instruction[3], instruction.getOptional(5))),
                             join(pointer.indices, {getScalar(instruction[4])}),
                             type.scalars));
    return true;
  }
  case Op::CooperativeMatrixStoreKHR: {
    const Pointer &pointer = getPointer(instruction[0]);
    const Operand &fragment = get(instruction[1]);
    emit(storeFragment(accessFragment(*fragment.type, pointer,
                                      AccessKind::Write, instruction[2],
                                      instruction.getOptional(4))),
         join(join(pointer.indices, {getScalar(instruction[3])}),
              fragment.scalars),
         0);
    return true;
  }
  case Op::CooperativeMatrixMulAddKHR:
    decodeMultiplication(instruction);
    return true;
  default:
    return false;
  }
}

} // namespace weft::simulator
