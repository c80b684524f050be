weft_tablegen(WeftKernelToSPIRVGen Conversion/KernelToSPIRV/Passes.td
  Conversion/KernelToSPIRV/Passes.h.inc "-gen-pass-decls -name KernelToSPIRV")

weft_add_library(WeftKernelToSPIRV
  SOURCES Arithmetic.cpp KernelToSPIRV.cpp Memory.cpp
  LINK WeftKernel MLIRSPIRVDialect
  DEPENDS WeftKernelToSPIRVGen)
