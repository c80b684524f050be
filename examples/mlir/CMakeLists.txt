cmake_minimum_required(VERSION 3.24)
project(acme LANGUAGES C CXX)

find_package(Weft REQUIRED COMPONENTS dialect)

set(includes "$<TARGET_PROPERTY:weft::dialect,INTERFACE_INCLUDE_DIRECTORIES>")
foreach(kind dialect-decls dialect-defs op-decls op-defs)
  add_custom_command(OUTPUT ${kind}.inc
    COMMAND mlir-tblgen -gen-${kind} "-I$<JOIN:${includes},;-I>"
            ${CMAKE_CURRENT_SOURCE_DIR}/Acme.td -o ${kind}.inc
    DEPENDS Acme.td COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND generated ${kind}.inc)
endforeach()
add_custom_target(acme-generated DEPENDS ${generated})

add_executable(acme-compile main.cpp)
add_dependencies(acme-compile acme-generated)
target_include_directories(acme-compile SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(acme-compile PRIVATE weft::dialect)
