# Stands in for the file that hvigor picks for `nativeCompiler: "BiSheng"`.
include("${OHOS_SDK_NATIVE}/build/cmake/ohos.toolchain.cmake")

get_filename_component(HMOS_SDK_NATIVE "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
set(_bisheng "${HMOS_SDK_NATIVE}/BiSheng")
foreach(_lang C CXX ASM)
  set(CMAKE_${_lang}_COMPILER_EXTERNAL_TOOLCHAIN "${_bisheng}")
endforeach()
set(CMAKE_C_COMPILER "${_bisheng}/bin/clang")
set(CMAKE_CXX_COMPILER "${_bisheng}/bin/clang++")
set(CMAKE_AR "${_bisheng}/bin/llvm-ar" CACHE FILEPATH "" FORCE)
set(CMAKE_RANLIB "${_bisheng}/bin/llvm-ranlib" CACHE FILEPATH "" FORCE)
include_directories("${HMOS_SDK_NATIVE}/sysroot/usr/include")
