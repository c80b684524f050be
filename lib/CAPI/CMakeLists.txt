add_library(weft-compiler SHARED
  Build.cpp
  Compile.cpp
  Digest.cpp
  Graph.cpp
  Interpret.cpp
  Rewrite.cpp
  Text.cpp)
target_link_libraries(weft-compiler PRIVATE
  WeftConversion WeftProgram WeftReference MLIRBytecodeWriter MLIRParser)
target_include_directories(weft-compiler INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(weft-compiler PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
target_precompile_headers(weft-compiler REUSE_FROM WeftPrecompiled)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(weft-compiler PRIVATE
  LINKER:--version-script=${exports} LINKER:--no-undefined)
set_target_properties(weft-compiler PROPERTIES LINK_DEPENDS ${exports})
