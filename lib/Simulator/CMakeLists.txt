add_library(WeftSimulator STATIC
  Arena.cpp
  Handover.cpp
  Memory.cpp
  Program.cpp
  Races.cpp
  Reporter.cpp
  Decode/AllocateRegisters.cpp
  Decode/DecodeArithmetic.cpp
  Decode/DecodeCollectives.cpp
  Decode/DecodeMemory.cpp
  Decode/Decoder.cpp
  Decode/Module.cpp
  Execute/Accesses.cpp
  Execute/Arithmetic.cpp
  Execute/Collectives.cpp
  Execute/Definedness.cpp
  Execute/Faults.cpp
  Execute/Fragments.cpp
  Execute/Variables.cpp
  Execute/Workgroup.cpp)
target_include_directories(WeftSimulator PUBLIC .)
target_link_libraries(WeftSimulator PUBLIC WeftRuntimeFormat)
# Its loops over threads must vectorize, and round as they are written.
target_compile_options(WeftSimulator PRIVATE -O2 -ftree-vectorize -ffp-contract=off -fno-math-errno)

add_library(weft-simulator SHARED CAPI.cpp)
target_include_directories(weft-simulator PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(weft-simulator PRIVATE WeftSimulator)
target_compile_definitions(weft-simulator PRIVATE WEFT_BUILDING_SIMULATOR)
weft_export_c_api(weft-simulator)
