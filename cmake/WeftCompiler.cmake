# Finds MLIR and defines the helpers that the compiler's libraries are built with.

find_package(MLIR 22.1 REQUIRED CONFIG PATHS /usr/lib/llvm-22)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_library(WEFT_ZSTD zstd REQUIRED)

# Distributions make MLIR's archives depend on libLLVM.so (150 MB). Two of
# LLVM's archives are all that Weft needs, so the tools can be copied anywhere.
add_library(WeftLLVM INTERFACE)
target_link_libraries(WeftLLVM INTERFACE
  $<TARGET_FILE:LLVMSupport> $<TARGET_FILE:LLVMDemangle>
  ZLIB::ZLIB ${WEFT_ZSTD} Threads::Threads ${CMAKE_DL_LIBS})
foreach(library IN LISTS MLIR_EXPORTED_TARGETS)
  get_target_property(needs ${library} INTERFACE_LINK_LIBRARIES)
  if(needs)
    list(TRANSFORM needs REPLACE "^LLVM(Support)?$" WeftLLVM)
    set_target_properties(${library} PROPERTIES INTERFACE_LINK_LIBRARIES "${needs}")
  endif()
endforeach()

add_library(WeftHeaders INTERFACE)
target_include_directories(WeftHeaders INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(WeftHeaders SYSTEM INTERFACE
  ${PROJECT_BINARY_DIR}/include ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_compile_options(WeftHeaders INTERFACE -fno-exceptions)

# MLIR's core headers dominate the build, so they are parsed once.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(WeftPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(WeftPrecompiled PRIVATE WeftHeaders)
target_precompile_headers(WeftPrecompiled PRIVATE
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/IR/Builders.h>
  <mlir/IR/BuiltinOps.h>
  <mlir/IR/DialectImplementation.h>
  <mlir/IR/IRMapping.h>
  <mlir/IR/OpImplementation.h>
  <mlir/IR/PatternMatch.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>
  <llvm/ADT/TypeSwitch.h>)

# weft_add_library(name SOURCES ... [LINK ...] [DEPENDS ...])
function(weft_add_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK;DEPENDS" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  set_property(GLOBAL APPEND PROPERTY WEFT_LIBRARIES ${name})
  target_link_libraries(${name} PUBLIC WeftHeaders ${ARG_LINK})
  target_precompile_headers(${name} REUSE_FROM WeftPrecompiled)
  if(ARG_DEPENDS)
    add_dependencies(${name} ${ARG_DEPENDS})
  endif()
endfunction()

# weft_tablegen(target source.td output.inc "flags" [output.inc "flags" ...])
# Paths are relative to include/weft.
function(weft_tablegen target source)
  set(input ${PROJECT_SOURCE_DIR}/include/weft/${source})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  set(outputs)
  while(ARGN)
    list(POP_FRONT ARGN name flags)
    separate_arguments(flags)
    set(output ${PROJECT_BINARY_DIR}/include/weft/${name})
    get_filename_component(folder ${output} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(OUTPUT ${output}
      COMMAND mlir-tblgen ${flags} ${includes} -I${PROJECT_SOURCE_DIR}/include
              ${input} --write-if-changed -o ${output} -d ${output}.d
      DEPENDS ${input} DEPFILE ${output}.d
      COMMENT "Generating ${name}")
    list(APPEND outputs ${output})
  endwhile()
  add_custom_target(${target} DEPENDS ${outputs})
endfunction()
