add_executable(weft-run Npy.cpp Options.cpp Timing.cpp weft-run.cpp)
target_link_libraries(weft-run PRIVATE weft-runtime WeftRuntimeFiles)
if(MINGW)
  target_link_options(weft-run PRIVATE -static)
endif()
# It also runs from a folder that it and the library were copied to.
set_target_properties(weft-run PROPERTIES BUILD_RPATH "$ORIGIN")
