weft_tablegen(WeftProgramGen Program/Passes.td
  Program/Passes.h.inc "-gen-pass-decls -name Program")

weft_add_library(WeftProgram
  SOURCES
    Compile.cpp
    OrderDispatches.cpp
    PlanMemory.cpp
    SaveProgram.cpp
    States.cpp
    Weights.cpp
    Write.cpp
  LINK WeftCodegen WeftFormat WeftTransforms
  DEPENDS WeftProgramGen)
target_include_directories(WeftProgram SYSTEM PRIVATE ${WEFT_XXHASH_INCLUDE})
target_link_libraries(WeftProgram PRIVATE WeftRuntimeFiles)
