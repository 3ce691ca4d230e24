cmake_minimum_required(VERSION 3.25)

# Upstream's libraries, the precompiled header and the lint all assume the
# Clang of the same release.
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  set(CMAKE_C_COMPILER clang-22)
  set(CMAKE_CXX_COMPILER clang++-22)
endif()

project(OpenBiSheng VERSION 0.1.0 LANGUAGES C CXX)

option(BISHENG_WERROR "Treat warnings in our code as errors" OFF)
option(BISHENG_ASSERTIONS "Check the invariants of our code" ON)
option(BISHENG_CCACHE "Compile through ccache if it is installed" ON)
option(BISHENG_SANITIZE "Build our code under ASan and UBSan, and the fuzzer" OFF)
option(BISHENG_TESTS "Build the tests and the developer tools" ON)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Upstream)
include(AddBisheng)
include(Patches)
if(NOT BISHENG_LIBRARIES)
  include(BuildTree)
  include(Package)
endif()

add_subdirectory(host)
add_subdirectory(bisheng-passes)
add_subdirectory(llvm)
add_subdirectory(lld)
add_subdirectory(iclang)
add_subdirectory(clang)
if(NOT BISHENG_LIBRARIES)
  add_subdirectory(compiler-rt)
  add_subdirectory(libcxx)
endif()
if(BISHENG_TESTS)
  add_subdirectory(test)
endif()
