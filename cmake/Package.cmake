# `cmake --install` and CPack, which both turn the build folder's toolchain into
# a tree that needs no LLVM on the host.

# The package's own folder for shared libraries. lib/ itself will not do, since
# an SDK's tools look there for their own versions of them.
set(private_libraries lib/bisheng)
set(CMAKE_BUILD_RPATH "$ORIGIN/../${private_libraries}")

configure_file(cmake/bisheng.toolchain.cmake share/bisheng/bisheng.toolchain.cmake COPYONLY)
configure_file(cmake/BiShengConfig.cmake share/bisheng/BiShengConfig.cmake COPYONLY)
configure_file(cmake/Optimize.cmake share/bisheng/Optimize.cmake COPYONLY)
configure_file(cmake/OHOS.cmake share/bisheng/modules/Platform/OHOS.cmake COPYONLY)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
string(CONFIGURE [[
  get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}" ABSOLUTE)
  message(STATUS "Installing: $ENV{DESTDIR}${prefix}")
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
    "@Python3_EXECUTABLE@" "@PROJECT_SOURCE_DIR@/cmake/package.py"
    --source "@PROJECT_SOURCE_DIR@" --build "@PROJECT_BINARY_DIR@"
    --prefix "$ENV{DESTDIR}${prefix}" --libraries "@private_libraries@"
    --strip "@LLVM_TOOLS_BINARY_DIR@/llvm-strip"
    --linked-in "@LLVM_LIBRARY_DIR@/libLLVMSupport.a" "@BISHENG_JEMALLOC@")
  file(STRINGS "$ENV{DESTDIR}${prefix}/share/bisheng/files.txt" files)
  list(TRANSFORM files PREPEND "${prefix}/")
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES ${files})
]] install_code @ONLY)
install(CODE "${install_code}")

set(CPACK_GENERATOR TXZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_FILE_NAME "bisheng-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}-linux")
set(CPACK_THREADS 0)
include(CPack)
