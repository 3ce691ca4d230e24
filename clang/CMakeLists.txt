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
  Tools.cpp)
target_link_libraries(bisheng-clang PUBLIC
  bisheng-iclang bisheng-llvm clangCodeGen clangDriver clangFrontendTool clangTooling
  INTERFACE patched-clang upstream-tools)
set_property(SOURCE Driver.cpp PROPERTY
  COMPILE_DEFINITIONS BISHENG_VERSION="${PROJECT_VERSION}")

# The name "clang" is taken by upstream's imported target.
bisheng_add_executable(bisheng-compiler Main.cpp)
target_link_libraries(bisheng-compiler PRIVATE bisheng-clang bisheng-lld)
set(initializers "${PROJECT_SOURCE_DIR}/cmake/tool-initializers.ld")
target_link_options(bisheng-compiler PRIVATE "SHELL:-T \"${initializers}\"")
set_property(TARGET bisheng-compiler PROPERTY LINK_DEPENDS "${initializers}")
# ASan brings its own allocator.
if(NOT BISHENG_SANITIZE)
  target_link_libraries(bisheng-compiler PRIVATE
    "$<LINK_LIBRARY:WHOLE_ARCHIVE,${BISHENG_JEMALLOC}>")
  # Page faults are half of a small compile, so what it touches is kept together.
  set(order "${PROJECT_SOURCE_DIR}/cmake/function-order.txt")
  set(script "${PROJECT_SOURCE_DIR}/cmake/type-info.ld")
  target_link_options(bisheng-compiler PRIVATE LINKER:--no-warn-symbol-ordering
    "SHELL:-Xlinker \"--symbol-ordering-file=${order}\"" "SHELL:-T \"${script}\"")
  set_property(TARGET bisheng-compiler APPEND PROPERTY LINK_DEPENDS "${order}" "${script}")
endif()
# Plug-ins find Clang and LLVM among the program's exports.
set_target_properties(bisheng-compiler PROPERTIES OUTPUT_NAME clang ENABLE_EXPORTS ON)
