cmake_minimum_required(VERSION 3.24)
project(softmax LANGUAGES C)

find_package(Weft REQUIRED)
add_executable(softmax main.c)
target_link_libraries(softmax PRIVATE weft::compiler weft::runtime)
