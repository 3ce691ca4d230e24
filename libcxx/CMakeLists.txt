# What -stdlib=libc++-latest uses, in lib/clang/22/ohos/:
#
#   libc++/include/c++/v1     upstream's headers, with patches/ applied
#   libc++/modules            the sources of `import std`
#   <target>/libc++latest.a   what those headers call and the SDK's runtime lacks or gets wrong

set(upstream "${BISHENG_SOURCE_TREE}/libcxx")
set(ohos_runtimes "${PROJECT_BINARY_DIR}/${BISHENG_RESOURCE_DIR}/ohos")
set(library "${ohos_runtimes}/libc++")
set(headers "${library}/include/c++/v1")

set(BISHENG_MUSL_HEADERS "" CACHE PATH
  "A folder where Debian's musl-dev is unpacked in arm64/, amd64/ and armel/; fetched if empty")
set(musl "${BISHENG_MUSL_HEADERS}")
if(NOT musl)
  execute_process(OUTPUT_VARIABLE unpacked
    COMMAND "${Python3_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/utils/unpack-debian"
      musl-dev arm64,amd64,armel 1)
  string(REGEX REPLACE "/arm64\n.*" "" musl "${unpacked}")
endif()
if(NOT musl OR NOT EXISTS "${upstream}/src" OR NOT EXISTS "${BISHENG_SOURCE_TREE}/libc/shared")
  message(WARNING "Leaving out -stdlib=libc++-latest. It needs libcxx/, libcxxabi/ and libc/ in "
    "upstream's source, and musl's headers, which -DBISHENG_MUSL_HEADERS= can name.")
  file(REMOVE_RECURSE "${library}")
  return()
endif()

# copy_file(from to): keeps the time of a file that has not changed.
function(copy_file from to)
  cmake_path(GET to PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  file(COPY_FILE "${from}" "${to}" ONLY_IF_DIFFERENT)
endfunction()

file(GLOB_RECURSE names RELATIVE "${upstream}/include" "${upstream}/include/*")
list(FILTER names EXCLUDE REGEX "^__cxx03/|\\.in$|^CMakeLists")
foreach(name IN LISTS names)
  if("libcxx/include/${name}" IN_LIST BISHENG_PATCHED_HEADERS)
    copy_file("${PROJECT_BINARY_DIR}/patched/libcxx/include/${name}" "${headers}/${name}")
    list(APPEND patched_headers "${headers}/${name}")
  else()
    copy_file("${upstream}/include/${name}" "${headers}/${name}")
  endif()
endforeach()
foreach(name IN ITEMS cxxabi.h __cxxabi_config.h)
  copy_file("${BISHENG_SOURCE_TREE}/libcxxabi/include/${name}" "${headers}/${name}")
endforeach()
copy_file("${upstream}/vendor/llvm/default_assertion_handler.in" "${headers}/__assertion_handler")

# The SDK's configuration. What is not set here is off, as the time zone database is.
set(_LIBCPP_ABI_VERSION 1)
set(_LIBCPP_ABI_NAMESPACE __n1)
foreach(feature IN ITEMS FILESYSTEM LOCALIZATION MONOTONIC_CLOCK MUSL_LIBC RANDOM_DEVICE
    TERMINAL THREADS UNICODE WIDE_CHARACTERS)
  set(_LIBCPP_HAS_${feature} ON)
endforeach()
set(_LIBCPP_PSTL_BACKEND_SERIAL ON)
set(_LIBCPP_HARDENING_MODE_DEFAULT _LIBCPP_HARDENING_MODE_NONE)
set(_LIBCPP_ASSERTION_SEMANTIC_DEFAULT _LIBCPP_ASSERTION_SEMANTIC_HARDENING_DEPENDENT)
configure_file("${upstream}/include/__config_site.in" "${headers}/__config_site" @ONLY)
set(LIBCXX_CONFIG_SITE_MODULE_ENTRY "textual header \"__config_site\"")
configure_file("${upstream}/include/module.modulemap.in" "${headers}/module.modulemap" @ONLY)

foreach(module IN ITEMS std std.compat)
  string(TOUPPER "LIBCXX_MODULE_${module}_INCLUDE_SOURCES" includes)
  string(MAKE_C_IDENTIFIER "${includes}" includes)
  file(GLOB parts RELATIVE "${upstream}/modules" "${upstream}/modules/${module}/*.inc")
  foreach(part IN LISTS parts)
    copy_file("${upstream}/modules/${part}" "${library}/modules/${part}")
    string(APPEND ${includes} "#include \"${part}\"\n")
  endforeach()
  configure_file("${upstream}/modules/${module}.cppm.in" "${library}/modules/${module}.cppm" @ONLY)
endforeach()
set(LIBCXX_MODULE_RELATIVE_PATH modules)
configure_file("${upstream}/modules/modules.json.in" "${library}/libc++.modules.json" @ONLY)

set(sources "${upstream}/src/memory_resource.cpp" "${upstream}/src/ostream.cpp"
  "${upstream}/src/print.cpp")
# from_chars stands for upstream's charconv.cpp, which would also define the runtime's to_chars.
foreach(stem IN ITEMS from_chars notify_at_exit unbuffer)
  configure_file(${stem}.cpp.in ${stem}.cpp COPYONLY)
  list(APPEND sources "${CMAKE_CURRENT_BINARY_DIR}/${stem}.cpp")
endforeach()

# cut(variable from to): removes the text that starts at `from` and ends before `to`.
function(cut variable from to)
  string(FIND "${${variable}}" "${from}" start)
  string(FIND "${${variable}}" "${to}" end)
  if(start EQUAL -1 OR end LESS start)
    message(FATAL_ERROR "Upstream's source no longer has `${from}` before `${to}`.")
  endif()
  string(SUBSTRING "${${variable}}" 0 ${start} before)
  string(SUBSTRING "${${variable}}" ${end} -1 after)
  set(${variable} "${before}${after}" PARENT_SCOPE)
endfunction()

# Of the file system's operations, only copy and copy_file. They do without copy_file_range,
# which the SDK's runtime never calls, so an app's sandbox is not known to allow it.
file(READ "${upstream}/src/filesystem/operations.cpp" operations)
cut(operations "// since Linux 4.5" "#if __has_include(<sys/sendfile.h>)")
cut(operations "static path __do_absolute(" "void __copy(")
cut(operations "void __copy_symlink(" "_LIBCPP_END_NAMESPACE_FILESYSTEM")
file(CONFIGURE OUTPUT copy_file.cpp CONTENT "@operations@" @ONLY)
list(APPEND sources "${CMAKE_CURRENT_BINARY_DIR}/copy_file.cpp")

# support_library(name musl-folder flags...)
function(support_library name musl_folder)
  set(archive "${ohos_runtimes}/${name}/libc++latest.a")
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM stem)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}/${stem}.o")
    list(APPEND members "${object}")
    add_custom_command(OUTPUT "${object}" VERBATIM
      DEPENDS "${source}" "${headers}/__config_site" ${patched_headers}
      COMMAND "${LLVM_TOOLS_BINARY_DIR}/clang++" ${ARGN} -std=c++23 -O2 -DNDEBUG -fPIC -w
        -fclang-abi-compat=15 -fno-sized-deallocation -fstack-protector-strong
        -ffunction-sections -fdata-sections -fvisibility=hidden
        -D_LIBCPP_BUILDING_LIBRARY -DLIBC_NAMESPACE=__llvm_libc_common_utils
        -nostdlibinc -isystem "${headers}" -idirafter "${musl}/${musl_folder}"
        "-I${upstream}/src" "-iquote${upstream}/src/filesystem" "-I${BISHENG_SOURCE_TREE}/libc"
        -c "${source}" -o "${object}")
  endforeach()
  add_custom_command(OUTPUT "${archive}" DEPENDS ${members} VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${archive}"
    COMMAND "${LLVM_TOOLS_BINARY_DIR}/llvm-ar" rcs "${archive}" ${members})
  add_custom_target(libcxx-${name} ALL DEPENDS "${archive}")
endfunction()

set(arm_musl armel/usr/include/arm-linux-musleabi)
support_library(aarch64-linux-ohos arm64/usr/include/aarch64-linux-musl
  --target=aarch64-linux-ohos -mbranch-protection=standard)
support_library(x86_64-linux-ohos amd64/usr/include/x86_64-linux-musl --target=x86_64-linux-ohos)
support_library(arm-linux-ohos ${arm_musl} --target=armv7-linux-ohos -mfloat-abi=softfp)
support_library(arm-linux-ohos-hard-float ${arm_musl} --target=armv7-linux-ohos -mfloat-abi=hard)
