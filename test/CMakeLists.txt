find_file(WEFT_LIT NAMES lit llvm-lit REQUIRED
  HINTS ${LLVM_TOOLS_BINARY_DIR})
if(TARGET weft-onnxruntime)
  get_target_property(onnxruntime_headers weft-onnxruntime INCLUDE_DIRECTORIES)
endif()
find_path(WEFT_TIDY_HEADERS clang-tidy/ClangTidyCheck.h HINTS ${LLVM_INCLUDE_DIRS} NO_DEFAULT_PATH)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_executable(weft-test-compile CAPI/compile.c)
add_executable(weft-test-graph CAPI/graph.c)
add_executable(weft-test-interpret Reference/interpret.c)
target_link_libraries(weft-test-compile PRIVATE weft-compiler)
target_link_libraries(weft-test-graph PRIVATE weft-compiler)
target_link_libraries(weft-test-interpret PRIVATE weft-compiler)
add_executable(weft-test-builder CAPI/builder.cpp)
target_link_libraries(weft-test-builder PRIVATE weft-compiler Threads::Threads)
add_executable(weft-test-faults CAPI/faults.c)
target_link_libraries(weft-test-faults PRIVATE weft-compiler)
add_executable(weft-test-compare Transforms/compare.cpp)
target_link_libraries(weft-test-compare PRIVATE WeftReference MLIRParser)
add_executable(weft-test-index Support/index.cpp)
target_link_libraries(weft-test-index PRIVATE WeftSupport)

add_custom_target(check-weft
  COMMAND Python3::Interpreter ${WEFT_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS weft-compile weft-opt weft-test-compare weft-test-compile weft-test-graph
          weft-test-builder weft-test-faults weft-test-index weft-test-interpret
          weft-run weft-simulator weft-fault-client weft-runtime-client weft-opening-client
          weft-process-client weft-sizes-client weft-soak-client weft-state-client
          weft-transfer-client weft-vulkan-client
          WeftMockLoader
  USES_TERMINAL)

if(WEFT_TIDY_HEADERS)
  add_library(weft-tidy MODULE Lint/ScopeCheck.cpp)
  target_include_directories(weft-tidy SYSTEM PRIVATE ${WEFT_TIDY_HEADERS})
  # The registry must be clang-tidy's own.
  set_target_properties(weft-tidy PROPERTIES CXX_VISIBILITY_PRESET default)
  add_dependencies(check-weft weft-tidy)
endif()

add_subdirectory(Runtime)
add_subdirectory(fuzz)

# Tests build the examples against an installed copy. Here they are only
# configured, so that clang-tidy knows their flags.
if(TARGET weft-dialect)
  file(TOUCH ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/weft-config.cmake)
  add_library(weft::runtime ALIAS weft-runtime)
  add_library(weft::compiler ALIAS weft-compiler)
  add_library(weft::dialect ALIAS WeftHeaders)
  foreach(example builder c mlir onnx vulkan)
    add_subdirectory(../examples/${example} examples/${example} EXCLUDE_FROM_ALL)
  endforeach()
  add_dependencies(check-weft acme-generated weft-plugin)
endif()
if(TARGET weft-onnxruntime)
  add_library(WeftSessionExample OBJECT EXCLUDE_FROM_ALL ../examples/onnxruntime/main.c)
  target_include_directories(WeftSessionExample SYSTEM PRIVATE ${onnxruntime_headers})
  add_dependencies(check-weft weft-onnxruntime)
endif()
