# Builds for HarmonyOS with this toolchain, and leaves the SDK as it is.
#
#   cmake -DCMAKE_TOOLCHAIN_FILE=<toolchain>/share/bisheng/bisheng.toolchain.cmake \
#         -DOHOS_SDK_NATIVE=<sdk>/default/openharmony/native ...
#
# The SDK's ohos.toolchain.cmake sets the target and every flag from the usual
# OHOS_* variables. This file then changes the programs, and nothing else.

get_filename_component(_bisheng_bin "${CMAKE_CURRENT_LIST_DIR}/../../bin" ABSOLUTE)
if(NOT EXISTS "${_bisheng_bin}/bisheng")
  message(FATAL_ERROR
    "There is no toolchain in ${_bisheng_bin}. Use the copy of this file in "
    "share/bisheng/ of a package or of the build folder.")
endif()

if(NOT OHOS_SDK_NATIVE)
  # Cached, because a build that regenerates itself may lack the variable.
  set(OHOS_SDK_NATIVE "$ENV{OHOS_SDK_NATIVE}" CACHE PATH "The SDK's native folder" FORCE)
endif()
# Giving a type makes a relative path from the command line absolute.
set(OHOS_SDK_NATIVE "" CACHE PATH "The SDK's native folder")
if(NOT EXISTS "${OHOS_SDK_NATIVE}/build/cmake/ohos.toolchain.cmake")
  message(FATAL_ERROR
    "OHOS_SDK_NATIVE is '${OHOS_SDK_NATIVE}', which has no "
    "build/cmake/ohos.toolchain.cmake. Pass "
    "-DOHOS_SDK_NATIVE=<sdk>/default/openharmony/native.")
endif()
include("${OHOS_SDK_NATIVE}/build/cmake/ohos.toolchain.cmake")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES OHOS_SDK_NATIVE HMOS_SDK_NATIVE)

set(CMAKE_C_COMPILER "${_bisheng_bin}/clang")
set(CMAKE_CXX_COMPILER "${_bisheng_bin}/clang++")
set(CMAKE_ASM_COMPILER "${_bisheng_bin}/clang")
# The SDK's archiver cannot index our bitcode.
set(OHOS_AR "${_bisheng_bin}/llvm-ar")
set(OHOS_RANLIB "${_bisheng_bin}/llvm-ranlib")
set(CMAKE_AR "${OHOS_AR}" CACHE FILEPATH "Archiver" FORCE)
set(CMAKE_RANLIB "${OHOS_RANLIB}" CACHE FILEPATH "Ranlib" FORCE)

# The kits that only HarmonyOS has, which hvigor's own toolchain files add.
if(HMOS_SDK_NATIVE)
  include_directories("${HMOS_SDK_NATIVE}/sysroot/usr/include")
  list(APPEND CMAKE_FIND_ROOT_PATH "${HMOS_SDK_NATIVE}/sysroot/usr")
endif()
