# How our libraries and programs are compiled and linked.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# The files of upstream's that we patch get these flags, and our code gets more.
foreach(flags IN ITEMS upstream-flags bisheng-flags)
  add_library(${flags} INTERFACE)
  target_include_directories(${flags} INTERFACE "${PROJECT_SOURCE_DIR}")
  target_include_directories(${flags} SYSTEM INTERFACE
    ${LLVM_INCLUDE_DIRS} ${CLANG_INCLUDE_DIRS})
  # NDEBUG changes some of upstream's classes, so it has to match their libraries.
  target_compile_definitions(${flags} INTERFACE
    $<$<NOT:$<BOOL:${LLVM_ENABLE_ASSERTIONS}>>:NDEBUG>)
  target_compile_options(${flags} INTERFACE
    -fno-exceptions -ffunction-sections -fdata-sections)
endforeach()
target_compile_options(bisheng-flags INTERFACE
  -Wall -Wextra -Wimplicit-fallthrough $<$<BOOL:${BISHENG_WERROR}>:-Werror>
  "SHELL:-Xclang -fno-pch-timestamp")
if(NOT BISHENG_ASSERTIONS)
  target_compile_definitions(bisheng-flags INTERFACE BISHENG_ASSERTIONS=0)
endif()
if(NOT BISHENG_LIBRARIES)
  target_link_options(bisheng-flags INTERFACE "--ld-path=${LLVM_TOOLS_BINARY_DIR}/ld.lld")
endif()
target_link_options(bisheng-flags INTERFACE LINKER:--gc-sections)
if(WIN32)
  # Clang's guards against deep recursion assume 8 MB.
  target_link_options(bisheng-flags INTERFACE LINKER:--stack,16777216,-Xlink=-Brepro)
else()
  target_link_options(bisheng-flags INTERFACE LINKER:--as-needed,--build-id=fast)
endif()

# LLVM's headers take ten seconds to parse, so all our code shares one
# precompiled header.
set(precompiled_headers
  <llvm/ADT/STLExtras.h>
  <llvm/ADT/SetVector.h>
  <llvm/ADT/StringExtras.h>
  <llvm/Analysis/AliasAnalysis.h>
  <llvm/Analysis/AssumptionCache.h>
  <llvm/Analysis/LoopAccessAnalysis.h>
  <llvm/Analysis/LoopInfo.h>
  <llvm/Analysis/OptimizationRemarkEmitter.h>
  <llvm/Analysis/ScalarEvolutionExpressions.h>
  <llvm/Analysis/TargetLibraryInfo.h>
  <llvm/Analysis/TargetTransformInfo.h>
  <llvm/Analysis/ValueTracking.h>
  <llvm/IR/Dominators.h>
  <llvm/IR/IRBuilder.h>
  <llvm/IR/IntrinsicInst.h>
  <llvm/IR/Module.h>
  <llvm/IR/PassManager.h>
  <llvm/IR/PatternMatch.h>
  <llvm/Option/ArgList.h>
  <llvm/Support/CommandLine.h>
  <llvm/Support/Error.h>
  <llvm/Support/FileSystem.h>
  <llvm/Support/Path.h>
  <llvm/Support/VirtualFileSystem.h>
  <llvm/Transforms/Utils/BasicBlockUtils.h>
  <llvm/Transforms/Utils/Cloning.h>
  <llvm/Transforms/Utils/LoopUtils.h>
  <llvm/Transforms/Utils/ScalarEvolutionExpander.h>)

if(BISHENG_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr,function,null)
  target_compile_options(bisheng-flags INTERFACE ${sanitizers}
    -O1 -gline-tables-only -fno-omit-frame-pointer -fno-sanitize-recover=all
    -fsanitize-address-outline-instrumentation)
  target_compile_definitions(bisheng-flags INTERFACE _GLIBCXX_ASSERTIONS)
  target_link_options(bisheng-flags INTERFACE ${sanitizers})
  list(PREPEND precompiled_headers <cmake/Assertions.h>)
  add_library(bisheng-sanitizer-options OBJECT cmake/SanitizerOptions.c)
endif()

# CMake would also name the header's source, by a path that ccache cannot share.
set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -include-pch <PCH_FILE>)
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/Empty.cpp" CONTENT "")
add_library(bisheng-pch OBJECT "${PROJECT_BINARY_DIR}/Empty.cpp")
target_link_libraries(bisheng-pch PRIVATE bisheng-flags)
target_precompile_headers(bisheng-pch PRIVATE ${precompiled_headers})

# Set after bisheng-pch, which holds absolute paths and so is never cached.
find_program(BISHENG_CCACHE_PROGRAM ccache)
if(BISHENG_CCACHE AND BISHENG_CCACHE_PROGRAM AND NOT BISHENG_LIBRARIES)
  # ccache hashes this file in place of the precompiled header, so that
  # checkouts share hits. It finds the headers themselves in the depfile.
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/CMakeFiles/bisheng-pch.dir/cmake_pch.hxx.pch.sum"
    CONTENT "${LLVM_PACKAGE_VERSION} ${precompiled_headers}")
  set(CMAKE_CXX_COMPILER_LAUNCHER env
    "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_DEPEND=1 CCACHE_PCH_EXTSUM=1
    CCACHE_SLOPPINESS=pch_defines,time_macros "${BISHENG_CCACHE_PROGRAM}")
endif()

function(bisheng_compile_as_ours target)
  target_link_libraries(${target} PUBLIC bisheng-flags)
  target_precompile_headers(${target} REUSE_FROM bisheng-pch)
endfunction()

# bisheng_add_library(name sources...): a static library that may use LLVM.
function(bisheng_add_library name)
  add_library(${name} STATIC ${ARGN})
  bisheng_compile_as_ours(${name})
  target_link_libraries(${name} PUBLIC upstream-llvm)
endfunction()

# bisheng_add_executable(name sources...): a program in bin/.
function(bisheng_add_executable name)
  add_executable(${name} ${ARGN})
  bisheng_compile_as_ours(${name})
  # Relocating LLVM's tables would take longer than compiling a small file.
  target_link_options(${name} PRIVATE $<$<NOT:$<BOOL:${WIN32}>>:-no-pie>)
  target_link_libraries(${name} PRIVATE $<TARGET_NAME_IF_EXISTS:bisheng-sanitizer-options>)
endfunction()
