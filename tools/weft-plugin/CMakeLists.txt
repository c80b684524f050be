# The compiler for a host that has MLIR as libMLIR.so. A second copy of MLIR,
# from its archives, would have registries of its own.
get_property(parts GLOBAL PROPERTY WEFT_LIBRARIES)
list(APPEND parts WeftRuntimeFiles)
list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
add_library(weft-dialect STATIC ${parts})
set_target_properties(weft-dialect PROPERTIES LINKER_LANGUAGE CXX)
target_compile_features(weft-dialect INTERFACE cxx_std_20)

add_library(weft-plugin MODULE Plugin.cpp)
target_link_libraries(weft-plugin PRIVATE
  weft-dialect WeftHeaders $<TARGET_FILE:MLIR> $<TARGET_FILE:LLVM>)
target_compile_definitions(weft-plugin PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
target_precompile_headers(weft-plugin REUSE_FROM WeftPrecompiled)
target_link_options(weft-plugin PRIVATE LINKER:--no-undefined)
