# Applies our patches to upstream's source, and compiles the files that they
# touch. docs/development/patches.md describes them.

set(BISHENG_UPSTREAM_SOURCE "" CACHE PATH
  "The source of upstream's libraries; unpacked from Debian's if empty")

find_package(Python3 REQUIRED COMPONENTS Interpreter)
execute_process(OUTPUT_VARIABLE patched RESULT_VARIABLE failed
  COMMAND "${Python3_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/utils/patch"
    --build "${PROJECT_BINARY_DIR}" --upstream "${BISHENG_UPSTREAM}"
    "--source=${BISHENG_UPSTREAM_SOURCE}" apply)
if(failed)
  message(FATAL_ERROR "Cannot patch upstream's source, for the reason above.")
endif()

file(GLOB patch_inputs CONFIGURE_DEPENDS
  llvm/patches/*.patch clang/patches/*.patch lld/patches/*.patch libcxx/patches/*.patch
  utils/patching/*.py)
# An upgraded library may be older than this build, but dpkg's record is not.
file(GLOB package_record "/var/lib/dpkg/info/llvm-${LLVM_VERSION_MAJOR}-dev.list")
string(JSON BISHENG_SOURCE_TREE GET "${patched}" source)
string(JSON BISHENG_PATCHED_HEADERS GET "${patched}" headers)
string(JSON cached GET "${patched}" cached)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  utils/patch ${patch_inputs} ${package_record} ${cached})

# Whatever links patched-<part> gets its objects ahead of all libraries. The
# linker then has no reason to take upstream's own, and reports duplicate
# symbols if it does.
foreach(part IN ITEMS llvm clang lld)
  add_library(patched-${part}-objects OBJECT "${PROJECT_BINARY_DIR}/Empty.cpp")
  target_link_libraries(patched-${part}-objects PRIVATE upstream-flags)
  target_compile_options(patched-${part}-objects PRIVATE
    -fvisibility-inlines-hidden -Wno-deprecated-declarations)
  add_library(patched-${part} INTERFACE)
  target_link_libraries(patched-${part} INTERFACE $<TARGET_OBJECTS:patched-${part}-objects>)
  add_dependencies(patched-${part} patched-${part}-objects)
endforeach()

string(JSON remaining LENGTH "${patched}" files)
while(remaining)
  math(EXPR remaining "${remaining} - 1")
  string(JSON file GET "${patched}" files ${remaining} file)
  string(JSON includes GET "${patched}" files ${remaining} includes)
  string(REGEX MATCH "^[a-z]+" part "${file}")
  set(path "${PROJECT_BINARY_DIR}/patched/${file}")
  target_sources(patched-${part}-objects PRIVATE "${path}")
  set_property(SOURCE "${path}" PROPERTY INCLUDE_DIRECTORIES ${includes})
  # The flags that upstream's build adds for these files.
  if(file MATCHES "^llvm/lib/Target/[^/]+/")
    set_property(SOURCE "${path}" PROPERTY COMPILE_OPTIONS -fvisibility=hidden)
  elseif(file STREQUAL "llvm/lib/Analysis/ConstantFolding.cpp")
    set_property(SOURCE "${path}" PROPERTY COMPILE_OPTIONS -ftrapping-math)
  endif()
  if(file MATCHES "/(AsmPrinter|ConstantFolding|ELF/Driver).cpp$")
    set_property(SOURCE "${path}" APPEND PROPERTY
      INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/cmake/private")
  endif()
endwhile()
