# Finds LLVM, Clang and lld, and makes their targets link statically.

set(BISHENG_UPSTREAM "/usr/lib/llvm-22" CACHE PATH
  "Where upstream LLVM is installed, with its static libraries")

set(BISHENG_LIBRARIES "" CACHE PATH
  "A build of upstream to link in place of those. Only the host's programs are then built")
mark_as_advanced(BISHENG_LIBRARIES)

set(libraries ${BISHENG_LIBRARIES} "${BISHENG_UPSTREAM}")
list(GET libraries 0 libraries)
find_package(LLVM 22.1 REQUIRED CONFIG PATHS "${libraries}" NO_DEFAULT_PATH)
find_package(Clang REQUIRED CONFIG PATHS "${libraries}" NO_DEFAULT_PATH)
find_package(LLD REQUIRED CONFIG PATHS "${libraries}" NO_DEFAULT_PATH)
# These run during the build.
set(LLVM_TOOLS_BINARY_DIR "${BISHENG_UPSTREAM}/bin")
if(BISHENG_LIBRARIES)
  list(APPEND CLANG_INCLUDE_DIRS "${LLVM_BUILD_MAIN_SRC_DIR}/../clang-tools-extra" ${LLD_INCLUDE_DIRS})
endif()
if(NOT WIN32)
  find_library(BISHENG_JEMALLOC libjemalloc_pic.a REQUIRED)
else()
  # CMake would use --push-state, which lld has only for ELF.
  set(CMAKE_LINK_LIBRARY_USING_WHOLE_ARCHIVE
    LINKER:--whole-archive <LINK_ITEM> LINKER:--no-whole-archive)
endif()

# Debian's static Clang and lld libraries name the shared libLLVM, whose calls
# our patched files cannot reach.
foreach(library IN LISTS CLANG_EXPORTED_TARGETS LLD_EXPORTED_TARGETS ITEMS LLVMOptDriver)
  if(NOT TARGET ${library})
    continue()
  endif()
  get_target_property(needs ${library} INTERFACE_LINK_LIBRARIES)
  if(needs)
    list(REMOVE_ITEM needs LLVM "$<LINK_ONLY:clang-cpp>")
    set_target_properties(${library} PROPERTIES INTERFACE_LINK_LIBRARIES "${needs}")
  endif()
endforeach()

llvm_map_components_to_libnames(llvm_libraries
  AllTargetsAsmParsers AllTargetsCodeGens AllTargetsDescs AllTargetsInfos
  Coverage DTLTO Extensions FrontendDriver FrontendHLSL FrontendOpenACC
  LibDriver LTO Option Passes Plugins Symbolize TextAPIBinaryReader
  WindowsDriver WindowsManifest)

# Every part of LLVM that Clang and lld use.
add_library(upstream-llvm INTERFACE)
target_link_libraries(upstream-llvm INTERFACE ${llvm_libraries})

# Nothing refers to clangd's code actions, which register themselves.
add_library(upstream-code-actions INTERFACE)
target_link_libraries(upstream-code-actions INTERFACE
  "$<LINK_LIBRARY:WHOLE_ARCHIVE,$<TARGET_FILE:clangDaemonTweaks>>")

# clangd and clang-tidy. clangdMain's own target would bring gRPC, for remote indexes.
add_library(upstream-tools INTERFACE)
target_link_libraries(upstream-tools INTERFACE
  "$<TARGET_FILE:clangdMain>" clangDaemon clangTidyMain clangAnalysisFlowSensitiveModels
  clangDynamicASTMatchers clangStaticAnalyzerFrontend clangToolingInclusionsStdlib
  clangToolingRefactoring clangToolingSyntax clangTransformer clangQuery)
