# Builds for HarmonyOS with this toolchain, and leaves the SDK as it is.
#
#   cmake -DCMAKE_TOOLCHAIN_FILE=<toolchain>/share/bisheng/bisheng.toolchain.cmake \
#         -DOHOS_SDK_NATIVE=<sdk>/default/openharmony/native ...
#
# The SDK's ohos.toolchain.cmake sets the target and every flag from the usual
# OHOS_* variables. This file then changes the programs.
# -DOHOS_STL_LATEST=ON selects the headers of libc++ 22.

get_filename_component(_bisheng_bin "${CMAKE_CURRENT_LIST_DIR}/../../bin" ABSOLUTE)
set(_bisheng_exe "")
if(CMAKE_HOST_WIN32)
  set(_bisheng_exe .exe)
endif()
if(NOT EXISTS "${_bisheng_bin}/bisheng${_bisheng_exe}")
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
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES OHOS_SDK_NATIVE HMOS_SDK_NATIVE
  OHOS_STL_LATEST)

# The SDK's own CMake knows the system. Without this, another gives libraries no
# SONAME and records dependencies by their paths.
if(NOT EXISTS "${CMAKE_ROOT}/Modules/Platform/OHOS.cmake")
  list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}/modules")
  list(REMOVE_DUPLICATES CMAKE_MODULE_PATH)
endif()

if(OHOS_STL_LATEST)
  if(OHOS_STL STREQUAL none)
    message(FATAL_ERROR "OHOS_STL_LATEST needs an OHOS_STL of c++_shared or c++_static.")
  endif()
  # The link gets these flags too. CMake asks which library they select, for
  # `import std`, without passing the target or the sysroot.
  if(NOT CMAKE_CXX_FLAGS MATCHES "-stdlib=libc\\+\\+-latest")
    string(APPEND CMAKE_CXX_FLAGS " -stdlib=libc++-latest"
      " --target=${CMAKE_CXX_COMPILER_TARGET} \"--sysroot=${CMAKE_SYSROOT}\"")
  endif()
  # For `import std`.
  get_filename_component(_bisheng_libcxx "${_bisheng_bin}/../lib/clang/22/ohos/libc++" ABSOLUTE)
  set(CMAKE_CXX_STDLIB_MODULES_JSON "${_bisheng_libcxx}/libc++.modules.json")
  set(OHOS_STL_MODULES_DIR "${_bisheng_libcxx}/modules")
endif()

set(CMAKE_C_COMPILER "${_bisheng_bin}/clang${_bisheng_exe}")
set(CMAKE_CXX_COMPILER "${_bisheng_bin}/clang++${_bisheng_exe}")
set(CMAKE_ASM_COMPILER "${_bisheng_bin}/clang${_bisheng_exe}")
# The SDK's archiver cannot index our bitcode.
set(OHOS_AR "${_bisheng_bin}/llvm-ar${_bisheng_exe}")
set(OHOS_RANLIB "${_bisheng_bin}/llvm-ranlib${_bisheng_exe}")
set(CMAKE_AR "${OHOS_AR}" CACHE FILEPATH "Archiver" FORCE)
set(CMAKE_RANLIB "${OHOS_RANLIB}" CACHE FILEPATH "Ranlib" FORCE)

include("${CMAKE_CURRENT_LIST_DIR}/BiShengConfig.cmake")

# The kits that only HarmonyOS has, which hvigor's own toolchain files add.
if(HMOS_SDK_NATIVE)
  include_directories("${HMOS_SDK_NATIVE}/sysroot/usr/include")
  list(APPEND CMAKE_FIND_ROOT_PATH "${HMOS_SDK_NATIVE}/sysroot/usr")
endif()
