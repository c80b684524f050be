cmake_minimum_required(VERSION 3.24)
project(delegate LANGUAGES CXX)

find_package(Weft REQUIRED)
add_executable(delegate main.cpp)
target_link_libraries(delegate PRIVATE weft::compiler weft::runtime)
