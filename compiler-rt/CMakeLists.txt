# What code from Clang 22 needs on OHOS and the SDK's clang 15 runtimes lack.
# The driver links these from lib/clang/22/ohos/<target>/:
#
#   libcompat.a            ohos/*.c, before the SDK's builtins
#   libbuiltins.a          upstream's builtins, after the SDK's
#   libclang_rt.profile.a  upstream's, as the SDK's refuses today's counters
#
# Debian has upstream's runtimes for x86-64 and AArch64, but for 32-bit Arm only
# with hard float. That rules out its builtins, but not its profile runtime.

set(ohos_runtimes "${PROJECT_BINARY_DIR}/${BISHENG_RESOURCE_DIR}/ohos")
set(upstream_runtimes "${BISHENG_RESOURCE_DIR}/lib/linux")
foreach(header IN ITEMS coroutines/experimental/coroutine include/omp.h)
  configure_file(ohos/${header} "${ohos_runtimes}/${header}" COPYONLY)
endforeach()

# Build scripts add -latomic on 32-bit Arm. The SDK has none, and Armv7 needs none.
file(CONFIGURE OUTPUT "${ohos_runtimes}/fallbacks/libatomic.a" CONTENT "!<arch>\n")

# ohos_runtime(name FLAGS flags... [UPSTREAM folder CPU cpu [CPU_MODEL archive-member]])
function(ohos_runtime name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "UPSTREAM;CPU;CPU_MODEL" FLAGS)
  set(folder "${ohos_runtimes}/${name}")
  set(scratch "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  file(MAKE_DIRECTORY "${folder}" "${scratch}")
  set(tools "${LLVM_TOOLS_BINARY_DIR}")
  set(outputs "${folder}/libcompat.a")

  foreach(source IN ITEMS bfloat16 fortify openmp tsan)
    list(APPEND members "${scratch}/${source}.o")
    add_custom_command(OUTPUT "${scratch}/${source}.o" DEPENDS ohos/${source}.c VERBATIM
      COMMAND "${tools}/clang" ${arg_FLAGS} -O2 -fPIC -ffreestanding -nostdlibinc
        -fvisibility=hidden -Wall -Wextra -Werror
        -c "${CMAKE_CURRENT_SOURCE_DIR}/ohos/${source}.c" -o "${scratch}/${source}.o")
  endforeach()

  if(arg_CPU_MODEL)
    set(builtins "${arg_UPSTREAM}/libclang_rt.builtins-${arg_CPU}.a")
    # 15's CPU detection defines some of the same symbols, and smaller, so 22's
    # has to be found first.
    list(APPEND members "${scratch}/${arg_CPU_MODEL}")
    list(APPEND outputs "${folder}/libbuiltins.a")
    add_custom_command(DEPENDS "${builtins}" VERBATIM
      OUTPUT "${scratch}/${arg_CPU_MODEL}" "${folder}/libbuiltins.a"
      COMMAND "${tools}/llvm-ar" x "--output=${scratch}" "${builtins}" ${arg_CPU_MODEL}
      COMMAND "${tools}/llvm-objcopy" "${builtins}" "${folder}/libbuiltins.a"
        --redefine-sym=__fprintf_chk=__bisheng_fprintf_chk)
  endif()

  if(arg_UPSTREAM)
    set(profile "${arg_UPSTREAM}/libclang_rt.profile-${arg_CPU}.a")
    set(edits --redefine-sym=__fprintf_chk=__bisheng_fprintf_chk
      --redefine-sym=__snprintf_chk=__bisheng_snprintf_chk)
    if(arg_CPU STREQUAL armhf)
      # It passes no floating-point values, and musl's offsets all have 64 bits.
      list(APPEND edits --remove-section=.ARM.attributes)
      foreach(function IN ITEMS fcntl fopen ftruncate mmap open)
        list(APPEND edits --redefine-sym=${function}64=${function})
      endforeach()
    endif()
    list(APPEND outputs "${folder}/libclang_rt.profile.a")
    add_custom_command(OUTPUT "${folder}/libclang_rt.profile.a" DEPENDS "${profile}" VERBATIM
      COMMAND "${tools}/llvm-objcopy" "${profile}" "${folder}/libclang_rt.profile.a" ${edits})
  endif()

  add_custom_command(OUTPUT "${folder}/libcompat.a" DEPENDS ${members} VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${folder}/libcompat.a"
    COMMAND "${tools}/llvm-ar" rcs "${folder}/libcompat.a" ${members})
  add_custom_target(runtime-${name} ALL DEPENDS ${outputs})
endfunction()

# find_upstream_runtimes(cpu debian-architecture setting severity): sets
# <cpu>_runtimes. Debian cannot install the package for two architectures at once.
function(find_upstream_runtimes cpu architecture setting severity)
  set(${setting} "" CACHE PATH
    "A folder with upstream's libclang_rt.*-${cpu}.a; unpacked from Debian's if empty")
  set(folder "${${setting}}")
  if(NOT folder)
    execute_process(OUTPUT_VARIABLE unpacked OUTPUT_STRIP_TRAILING_WHITESPACE
      RESULT_VARIABLE failed
      COMMAND "${Python3_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/utils/unpack-debian"
        libclang-rt-${LLVM_VERSION_MAJOR}-dev ${architecture} ${LLVM_PACKAGE_VERSION})
    if(failed)
      message(${severity} "Cannot fetch upstream's ${cpu} runtimes. Without a "
        "network, name a folder that has them with -D${setting}=.")
      return()
    endif()
    set(folder "${unpacked}/usr/lib/llvm-${LLVM_VERSION_MAJOR}/${upstream_runtimes}")
    # If the cache is emptied, the next build unpacks them again.
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
      "${folder}/libclang_rt.builtins-${cpu}.a")
  endif()
  set(${cpu}_runtimes "${folder}" PARENT_SCOPE)
endfunction()

set(x86_64_runtimes "${BISHENG_UPSTREAM}/${upstream_runtimes}")
find_upstream_runtimes(aarch64 arm64 BISHENG_AARCH64_RUNTIMES FATAL_ERROR)
# Only profiling needs these.
find_upstream_runtimes(armhf armhf BISHENG_ARMHF_RUNTIMES WARNING)

ohos_runtime(aarch64-linux-ohos
  FLAGS --target=aarch64-linux-ohos -mbranch-protection=standard
  UPSTREAM "${aarch64_runtimes}" CPU aarch64 CPU_MODEL aarch64.c.o)
ohos_runtime(x86_64-linux-ohos FLAGS --target=x86_64-linux-ohos
  UPSTREAM "${x86_64_runtimes}" CPU x86_64 CPU_MODEL x86.c.o)
ohos_runtime(arm-linux-ohos FLAGS --target=armv7-linux-ohos -mfloat-abi=softfp
  UPSTREAM "${armhf_runtimes}" CPU armhf)
ohos_runtime(arm-linux-ohos-hard-float FLAGS --target=armv7-linux-ohos -mfloat-abi=hard
  UPSTREAM "${armhf_runtimes}" CPU armhf)

add_subdirectory(profile)
