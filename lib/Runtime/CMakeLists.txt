find_package(Threads REQUIRED)
find_path(WEFT_VULKAN_INCLUDE vulkan/vulkan_core.h REQUIRED)
find_path(WEFT_XXHASH_INCLUDE xxhash.h REQUIRED)

function(weft_export_c_api library)
  if(MINGW)
    target_link_options(${library} PRIVATE -static)
  elseif(NOT APPLE AND NOT WIN32 AND NOT WEFT_SANITIZE)
    # It stays loaded, since it may leave exit handlers behind.
    target_link_options(${library} PRIVATE LINKER:--no-undefined LINKER:-z,nodelete
      LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CAPI/exports.map)
  endif()
endfunction()

# The tools and the compiler read and write files in the same way.
add_library(WeftRuntimeFiles STATIC Format/Files.cpp Format/Overwriting.cpp)
target_include_directories(WeftRuntimeFiles PUBLIC .)

# The reader of .weft files, which needs no device.
add_library(WeftRuntimeFormat STATIC
  CAPI/Tensors.cpp
  Format/Checksum.cpp
  Format/Counters.cpp
  Format/Description.cpp
  Format/Expressions.cpp
  Format/Json.cpp
  Format/LaneLayouts.cpp
  Format/Loops.cpp
  Format/ProgramFile.cpp
  Format/Sizes.cpp)
target_include_directories(WeftRuntimeFormat SYSTEM PRIVATE ${WEFT_XXHASH_INCLUDE})
target_link_libraries(WeftRuntimeFormat PUBLIC WeftFormat WeftRuntimeFiles)

add_library(weft-runtime SHARED
  CAPI/Runtime.cpp
  CAPI/Sizes.cpp
  CAPI/Vulkan.cpp
  Vulkan/Adapter.cpp
  Vulkan/AdapterQuery.cpp
  Vulkan/Allocation.cpp
  Vulkan/Arena.cpp
  Vulkan/Buffer.cpp
  Vulkan/Commands.cpp
  Vulkan/CopyThreads.cpp
  Vulkan/Device.cpp
  Vulkan/Execution.cpp
  Vulkan/Features.cpp
  Vulkan/FloatControls.cpp
  Vulkan/GridParts.cpp
  Vulkan/Image.cpp
  Vulkan/Instance.cpp
  Vulkan/LaneKernel.cpp
  Vulkan/LaneProbe.cpp
  Vulkan/Launches.cpp
  Vulkan/Loader.cpp
  Vulkan/Parameters.cpp
  Vulkan/PinnedMemory.cpp
  Vulkan/Pipeline.cpp
  Vulkan/PipelineCache.cpp
  Vulkan/Process.cpp
  Vulkan/Program.cpp
  Vulkan/Recording.cpp
  Vulkan/Requirements.cpp
  Vulkan/Sequencer.cpp
  Vulkan/SpirvModule.cpp
  Vulkan/Staging.cpp
  Vulkan/State.cpp
  Vulkan/Status.cpp
  Vulkan/Transfers.cpp
  Vulkan/Vulkan.cpp
  Vulkan/Watchdog.cpp
  Vulkan/Weights.cpp)
target_include_directories(weft-runtime PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(weft-runtime SYSTEM PRIVATE ${WEFT_VULKAN_INCLUDE})
target_link_libraries(weft-runtime PRIVATE WeftRuntimeFormat Threads::Threads ${CMAKE_DL_LIBS})
# Vulkan's structures are meant to be zero wherever they are not set.
target_compile_options(weft-runtime PRIVATE -Wno-missing-field-initializers)
target_compile_definitions(weft-runtime PRIVATE WEFT_BUILDING_RUNTIME NOMINMAX)
weft_export_c_api(weft-runtime)
