cmake_minimum_required(VERSION 3.24)
project(engine LANGUAGES C)

find_package(Weft REQUIRED)
find_package(Vulkan REQUIRED)
add_executable(engine app.c main.c)
target_link_libraries(engine PRIVATE weft::runtime Vulkan::Vulkan)
