find_program(WEFT_FLATC flatc REQUIRED)
find_path(WEFT_FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h REQUIRED)

add_custom_command(OUTPUT Program_generated.h
  COMMAND ${WEFT_FLATC} --cpp --scoped-enums ${CMAKE_CURRENT_SOURCE_DIR}/Program.fbs
  DEPENDS Program.fbs)
add_custom_target(WeftFormatGen DEPENDS Program_generated.h)

add_library(WeftFormat INTERFACE)
add_dependencies(WeftFormat WeftFormatGen)
target_include_directories(WeftFormat INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(WeftFormat SYSTEM INTERFACE
  ${PROJECT_BINARY_DIR}/include ${WEFT_FLATBUFFERS_INCLUDE})
