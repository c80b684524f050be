# scripts/sanitize builds these. Any other build only gives clang-tidy their flags.
set(npy ${PROJECT_SOURCE_DIR}/tools/weft-run)
add_executable(weft-fuzz-npy EXCLUDE_FROM_ALL NpyReader.cpp ${npy}/Npy.cpp)
target_include_directories(weft-fuzz-npy PRIVATE ${npy})
target_link_libraries(weft-fuzz-npy PRIVATE WeftRuntimeFiles -fsanitize=fuzzer)

add_executable(weft-fuzz-program EXCLUDE_FROM_ALL ProgramReader.cpp)
target_link_libraries(weft-fuzz-program PRIVATE weft-runtime WeftRuntimeFormat -fsanitize=fuzzer)
