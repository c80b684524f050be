// Turns a module into steps. A composite becomes a list of registers, so
// building it or taking it apart costs nothing when the kernel runs.

#ifndef WEFT_SIMULATOR_DECODE_DECODER_H
#define WEFT_SIMULATOR_DECODE_DECODER_H

#include "Decode/Module.h"
#include "Execute/Actions.h"
#include "Format/ProgramFile.h"

namespace weft::simulator {

Kernel decode(const format::Kernel &kernel, const runtime::ProgramFile &file);

/// Lets values that are never alive together share a register, which keeps a
/// workgroup in the processor's cache. Persistent ones keep their own.
void allocateRegisters(Kernel &kernel, std::vector<bool> isPersistent);

class Decoder {
public:
  Decoder(const format::Kernel &source, const runtime::ProgramFile &file);

  Kernel run() &&;

private:
  struct Operand {
    const Type *type;
    Registers scalars;
  };
  struct Pointer {
    const Type *pointee;
    /// It points into one of the kernel's arrays, or else into `variable`.
    std::optional<uint32_t> array;
    Registers variable;
    Address address;
    Registers indices;
  };

  // Decoder.cpp
  void decodeInstruction(const Instruction &instruction);
  void decodeTerminator(const BasicBlock &block);
  const Registers &getIncoming(const Instruction &phi);
  bool decodeConstant(const Instruction &instruction);
  bool decodeComposite(const Instruction &instruction);

  const Operand &get(Id id) const { return lookUp(values, id, "a value"); }
  Register getScalar(Id id) const;
  const Type &getResultType(const Instruction &instruction) const {
    return module.getType(instruction[0]);
  }
  void define(const Instruction &instruction, Registers scalars);
  Registers makeRegisters(uint64_t count, bool arePersistent = false);
  Register getConstant(uint32_t bits, uint32_t undefined = 0);
  Registers getUndefined(const Type &type);
  /// Gives the step's results.
  Registers emit(Action action, Registers operands, uint64_t resultCount);
  void emitInto(Action action, Registers operands, Registers variable);

  // DecodeArithmetic.cpp
  bool decodeArithmetic(const Instruction &instruction);
  bool decodeElementwise(const Instruction &instruction, Op op);
  Registers bitcast(const Operand &operand, const Type &to);
  Register apply(Op op, Registers operands);
  /// To and from the 32 bits that all arithmetic is done in.
  Registers widen(const Operand &operand, bool isSigned);
  Registers narrow(Registers wide, const Type &type);

  // DecodeMemory.cpp
  bool decodeMemory(const Instruction &instruction);
  void decodeVariable(const Instruction &instruction);
  void decodeAccessChain(const Instruction &instruction);
  /// A load has no `update`.
  void decodeAtomic(const Instruction &instruction, std::optional<Op> update);
  Registers load(const Pointer &pointer, uint32_t memoryOperands);
  void store(const Pointer &pointer, const Registers &scalars,
             uint32_t memoryOperands);
  const Pointer &getPointer(Id id) const {
    return lookUp(pointers, id, "a pointer");
  }
  /// Also notes how the kernel uses the array.
  Place access(const Pointer &pointer, AccessKind kind,
               uint32_t memoryOperands);

  // DecodeCollectives.cpp
  bool decodeCollective(const Instruction &instruction);
  Semantics decodeSemantics(Id scope, Id flags) const;
  void decodeBarrier(const Instruction &instruction);
  void decodeMultiplication(const Instruction &instruction);
  FragmentPlace accessFragment(const Type &type, const Pointer &pointer,
                               AccessKind kind, Id layout,
                               uint32_t memoryOperands);
  Fragment layOut(const Type &type) const;

  const format::Kernel &source;
  const runtime::ProgramFile &file;
  Module module;
  Kernel kernel;
  std::vector<bool> isPersistent;
  std::unordered_map<Id, uint32_t> blockNumbers;
  std::unordered_map<Id, Operand> values;
  std::unordered_map<Id, Pointer> pointers;
  std::unordered_map<Id, Registers> incoming;
  std::map<std::pair<uint32_t, uint32_t>, Register> constants;
};

inline Registers join(Registers first, const Registers &second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

} // namespace weft::simulator

#endif // WEFT_SIMULATOR_DECODE_DECODER_H
