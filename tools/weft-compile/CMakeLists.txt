add_executable(weft-compile weft-compile.cpp Validate.cpp)
target_link_libraries(weft-compile
  PRIVATE weft-compiler weft-runtime WeftFormat WeftHeaders WeftLLVM WeftRuntimeFiles)
