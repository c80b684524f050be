cmake_minimum_required(VERSION 3.24)
project(halve LANGUAGES C)

find_package(Weft REQUIRED)
add_executable(halve main.c)
target_link_libraries(halve PRIVATE weft::runtime)
