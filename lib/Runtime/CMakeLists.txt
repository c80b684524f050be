find_package(Threads REQUIRED)
find_path(WEFT_VULKAN_INCLUDE vulkan/vulkan_core.h REQUIRED)
find_path(WEFT_XXHASH_INCLUDE xxhash.h REQUIRED)

# The tools and the compiler read and write files in the same way.
add_library(WeftRuntimeFiles STATIC Files.cpp Overwriting.cpp)
target_include_directories(WeftRuntimeFiles INTERFACE .)

add_library(weft-runtime SHARED
  Adapter.cpp
  AdapterQuery.cpp
  Allocation.cpp
  Buffer.cpp
  CAPI.cpp
  Checksum.cpp
  Commands.cpp
  Description.cpp
  Device.cpp
  Execution.cpp
  Features.cpp
  FloatControls.cpp
  Image.cpp
  Instance.cpp
  Json.cpp
  Loader.cpp
  Pipeline.cpp
  PipelineCache.cpp
  Process.cpp
  Program.cpp
  ProgramFile.cpp
  Recording.cpp
  Requirements.cpp
  State.cpp
  Status.cpp
  Transfers.cpp
  Vulkan.cpp
  VulkanAPI.cpp
  Weights.cpp)
target_include_directories(weft-runtime PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(weft-runtime SYSTEM PRIVATE
  ${WEFT_VULKAN_INCLUDE} ${WEFT_XXHASH_INCLUDE})
target_link_libraries(weft-runtime PRIVATE
  WeftFormat WeftRuntimeFiles Threads::Threads ${CMAKE_DL_LIBS})
# Vulkan's structures are meant to be zero wherever they are not set.
target_compile_options(weft-runtime PRIVATE -Wno-missing-field-initializers)
target_compile_definitions(weft-runtime PRIVATE WEFT_BUILDING_RUNTIME NOMINMAX)
if(MINGW)
  target_link_options(weft-runtime PRIVATE -static)
elseif(NOT APPLE AND NOT WIN32 AND NOT WEFT_SANITIZE)
  # It stays loaded, since it leaves exit handlers behind.
  target_link_options(weft-runtime PRIVATE LINKER:--no-undefined LINKER:-z,nodelete
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()
