bisheng_add_library(bisheng-clang
  AppLibrary.cpp
  Archiver.cpp
  Assembler.cpp
  BlockOptions.cpp
  CommandLine.cpp
  Compiler.cpp
  Driver.cpp
  Environment.cpp
  Ipo.cpp
  Jobs.cpp
  OHOS/CallingConvention.cpp
  OHOS/Defaults.cpp
  OHOS/LibraryNote.cpp
  OHOS/Sdk.cpp
  OHOS/ToolChain.cpp
  Picolibc.cpp
  Profiles.cpp
  ScanDeps.cpp
  TargetQueries.cpp
  Tools/Commands.cpp)
target_link_libraries(bisheng-clang PUBLIC
  bisheng-iclang bisheng-llvm clangCodeGen clangDependencyScanning clangDriver
  clangFrontendTool clangTooling INTERFACE patched-clang)
set_property(SOURCE Driver.cpp PROPERTY
  COMPILE_DEFINITIONS BISHENG_VERSION="${PROJECT_VERSION}")

# The name "clang" is taken by upstream's imported target.
bisheng_add_executable(bisheng-compiler Main.cpp)
target_link_libraries(bisheng-compiler PRIVATE bisheng-clang bisheng-lld)
set_target_properties(bisheng-compiler PROPERTIES OUTPUT_NAME clang)

# The tools, and their static constructors, come only with these.
bisheng_add_library(bisheng-tools Tools/Clangd.cpp Tools/ClangTidy.cpp)
target_link_libraries(bisheng-tools PUBLIC bisheng-clang)

if(WIN32)
  foreach(tool IN ITEMS Clangd ClangTidy)
    bisheng_add_executable(bisheng-${tool} Tools/Separate.cpp)
    target_compile_definitions(bisheng-${tool} PRIVATE BISHENG_TOOL=run${tool})
    target_link_libraries(bisheng-${tool} PRIVATE bisheng-tools upstream-tools)
  endforeach()
  target_link_libraries(bisheng-Clangd PRIVATE upstream-code-actions)
  set_target_properties(bisheng-Clangd PROPERTIES OUTPUT_NAME clangd)
  set_target_properties(bisheng-ClangTidy PROPERTIES OUTPUT_NAME clang-tidy)
  return()
endif()

target_sources(bisheng-tools PRIVATE Tools/LinkedIn.cpp)
target_link_libraries(bisheng-compiler PRIVATE bisheng-tools upstream-code-actions upstream-tools)
set(initializers "${PROJECT_SOURCE_DIR}/cmake/tool-initializers.ld")
target_link_options(bisheng-compiler PRIVATE "SHELL:-T \"${initializers}\"")
set_property(TARGET bisheng-compiler PROPERTY LINK_DEPENDS "${initializers}")
# ASan brings its own allocator.
if(NOT BISHENG_SANITIZE)
  target_link_libraries(bisheng-compiler PRIVATE
    "$<LINK_LIBRARY:WHOLE_ARCHIVE,${BISHENG_JEMALLOC}>")
  # Page faults are half of a small compile, so what it touches is kept together.
  set(order "${PROJECT_SOURCE_DIR}/cmake/function-order.txt")
  set(script "${PROJECT_SOURCE_DIR}/cmake/sections.ld")
  target_link_options(bisheng-compiler PRIVATE LINKER:--no-warn-symbol-ordering
    "SHELL:-Xlinker \"--symbol-ordering-file=${order}\"" "SHELL:-T \"${script}\"")
  set_property(TARGET bisheng-compiler APPEND PROPERTY LINK_DEPENDS "${order}" "${script}")
endif()
# Plug-ins find Clang and LLVM among the program's exports.
set_target_properties(bisheng-compiler PROPERTIES ENABLE_EXPORTS ON)
