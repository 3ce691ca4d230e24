# Makes the build folder a working toolchain, by links to upstream's files.

# bisheng_link_file(target path): a symbolic link at path in the build folder.
function(bisheng_link_file target path)
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  file(CREATE_LINK "${target}" "${PROJECT_BINARY_DIR}/${path}" SYMBOLIC)
endfunction()

# The other names of bin/clang.
set(BISHENG_CLANG_NAMES
  bisheng-clang bisheng-clang++ clang++ clang-cl clang-cpp clang-scan-deps
  clangd clang-tidy lld ld.lld ld64.lld lld-link wasm-ld xiar xild zcc)
# CMake would take this name anywhere on PATH before the plain one beside us.
list(APPEND BISHENG_CLANG_NAMES clang-scan-deps-${LLVM_VERSION_MAJOR})
foreach(cpu IN ITEMS aarch64 armv7 x86_64)
  list(APPEND BISHENG_CLANG_NAMES
    ${cpu}-unknown-linux-ohos-clang ${cpu}-unknown-linux-ohos-clang++)
endforeach()

# The tools that are upstream's own binaries.
set(BISHENG_UPSTREAM_TOOLS
  llvm-addr2line llvm-ar llvm-as llvm-cov llvm-cxxfilt llvm-dis llvm-dwarfdump
  llvm-dwp llvm-link llvm-nm llvm-objcopy llvm-objdump llvm-ranlib
  llvm-readelf llvm-readobj llvm-size llvm-strings llvm-strip llvm-symbolizer)

set(BISHENG_RESOURCE_DIR "lib/clang/${LLVM_VERSION_MAJOR}")

foreach(name IN LISTS BISHENG_CLANG_NAMES)
  bisheng_link_file(clang "bin/${name}")
endforeach()
foreach(name IN LISTS BISHENG_UPSTREAM_TOOLS)
  bisheng_link_file("${LLVM_TOOLS_BINARY_DIR}/${name}" "bin/${name}")
endforeach()
# Our program of this name runs upstream's.
bisheng_link_file("${LLVM_TOOLS_BINARY_DIR}/llvm-profdata" libexec/bisheng/llvm-profdata)
# libomp.so is there once Debian's libomp-22-dev is installed.
foreach(path IN ITEMS lib/LLVMgold.so lib/libomp.so "${BISHENG_RESOURCE_DIR}/bin"
    "${BISHENG_RESOURCE_DIR}/include" "${BISHENG_RESOURCE_DIR}/lib"
    "${BISHENG_RESOURCE_DIR}/share")
  bisheng_link_file("${BISHENG_UPSTREAM}/${path}" "${path}")
endforeach()
