# An app's native code: a Node-API module, two C++ libraries that throw to each
# other, and a program that loads them as the system would.
cmake_minimum_required(VERSION 3.16)
project(App C CXX)
add_compile_options(-Wall -Wextra)

add_library(checksum STATIC checksum.c)
add_library(entry SHARED entry.c)
target_link_libraries(entry PRIVATE checksum libace_napi.z.so)

add_library(parser SHARED Parser.cpp)
add_library(workers SHARED Workers.cpp)
target_link_libraries(workers PRIVATE parser)

add_executable(app main.c)
