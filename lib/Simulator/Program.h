// Runs a .weft program of any target on the CPU, and checks every access.

#ifndef WEFT_SIMULATOR_PROGRAM_H
#define WEFT_SIMULATOR_PROGRAM_H

#include "Format/Sizes.h"
#include "Kernel.h"
#include "Memory.h"

namespace weft::simulator {

/// One variant of a file, with its kernels decoded. Threads may share it.
class Program {
public:
  Program(std::span<const std::byte> bytes, size_t variant);

  const runtime::ProgramFile &getFile() const { return file; }

  /// Each pointer is to as many bytes as its tensor has at `sizes`, which are
  /// of this program's file. A run that meets a fault throws, and changes
  /// neither the outputs nor the states.
  void run(const runtime::Sizes &sizes, const void *const *inputs,
           void *const *outputs, void *const *states) const;

private:
  runtime::ProgramFile file;
  std::vector<Kernel> kernels;
  std::unique_ptr<Memory> weights;
};

} // namespace weft::simulator

#endif // WEFT_SIMULATOR_PROGRAM_H
