add_executable(weft-runtime-client Inputs/Client.c)
target_link_libraries(weft-runtime-client PRIVATE weft-runtime Threads::Threads)
add_executable(weft-state-client Inputs/StateClient.c)
target_link_libraries(weft-state-client PRIVATE weft-runtime)

find_package(Vulkan REQUIRED)
set(app ${PROJECT_SOURCE_DIR}/examples/vulkan)
add_executable(weft-vulkan-client Inputs/VulkanClient.c ${app}/app.c)
target_include_directories(weft-vulkan-client PRIVATE ${app})
target_link_libraries(weft-vulkan-client PRIVATE weft-runtime Vulkan::Vulkan)

add_library(WeftMockLoader MODULE Inputs/MockLoader.c)
target_include_directories(WeftMockLoader SYSTEM PRIVATE ${WEFT_VULKAN_INCLUDE})
target_link_libraries(WeftMockLoader PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(WeftMockLoader PROPERTIES
  OUTPUT_NAME vulkan SUFFIX .so.1 C_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/mock)

add_dependencies(check-weft weft-run weft-runtime-client weft-state-client
  weft-vulkan-client WeftMockLoader)
