# `bisheng optimize` has CMake read this after project(), so that it builds as
# bisheng_use_profile() does, whether or not the project calls that.

if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  return()
endif()
if(CMAKE_VERSION VERSION_LESS 3.19)
  message(FATAL_ERROR "bisheng optimize --cmake needs CMake 3.19 or later.")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/BiShengConfig.cmake")
bisheng_use_profile("${CMAKE_BINARY_DIR}/bisheng-optimize/profile")
